"""Real processes are broken in mid-stream, and the answer stays that of `analyze`."""

import time

import pytest

from tests.support.cluster import Cluster
from tests.support.faults import Ordeal, assert_nothing_lost
from tests.support.services import Kafka, Redis


@pytest.mark.parametrize(
    "faults",
    [("kill_worker", "kill_aggregator"), ("join_and_leave", "terminate_worker"), ("freeze_worker",)],
    ids="+".join,
)
def test_nothing_is_lost_or_doubled_when_workers_come_and_go(cluster, archive, faults):
    ordeal = Ordeal(cluster, archive.batches(500))
    for fault in faults:
        ordeal.strike(fault)
    ordeal.finish()
    assert_nothing_lost(cluster, archive.report)


def test_workers_outlast_restarts_of_redis_and_kafka_and_stop_promptly_without_them(archive):
    with Kafka() as kafka, Redis() as redis, Cluster(kafka, redis) as cluster:
        ordeal = Ordeal(cluster, archive.batches(500))
        ordeal.strike("restart_redis")
        ordeal.strike("restart_kafka")
        ordeal.finish()
        assert_nothing_lost(cluster, archive.report)

        processes = [*ordeal.workers, cluster.start("poll")]
        cluster.until(lambda: all(position.live for position in cluster.positions()))
        kafka.stop()
        redis.stop()
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + 10
        assert [process.wait(deadline - time.monotonic()) for process in processes] == [0, 0, 0]
