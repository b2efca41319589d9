"""`feedpulse worker`."""

from streams.cli.app import CLUSTER, Broker, Namespace, Redis, app


@app.command(rich_help_panel=CLUSTER, epilog="Example: feedpulse worker --broker kafka:9092 --redis redis://redis:6379")
def worker(broker: Broker = None, redis: Redis = None, namespace: Namespace = None) -> None:
    """Analyse what Kafka carries, and checkpoint to Redis. Start as many as you need."""
    from streams.runtime.cluster.worker import run_worker
    from streams.settings import General, load

    run_worker(load(General, broker=broker, redis=redis, namespace=namespace))
