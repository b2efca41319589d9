"""`feedpulse worker`."""

from streams.cli.flags import Broker, ClusterRedis, Namespace
from streams.settings import General, load


def worker(broker: Broker = None, redis: ClusterRedis = None, namespace: Namespace = None) -> None:
    """Analyse the polls, and checkpoint to Redis.

    Start up to one for each partition. Alerts go to the channels in the [delivery] settings.

    $ feedpulse worker --broker kafka:9092 --redis redis://redis:6379
    """
    from streams.runtime.cluster.worker import run_worker

    run_worker(load(General, broker=broker, redis=redis, namespace=namespace))
