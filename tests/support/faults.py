"""An archive sent bit by bit through a cluster that is being broken, and the answer it must still give."""

import signal
from typing import NamedTuple

from msgspec.structs import replace

from streams.archives.archive import Archive
from tests.support import command


class Workload(NamedTuple):
    path: object
    report: dict  # from `analyze`

    def batches(self, rows):
        """In batches of a size that `analyze` does not use."""
        for batch in Archive([str(self.path)], now=2**31).batches():
            for start in range(0, len(batch.rows), rows):
                some, last = batch.rows[start : start + rows], start + rows >= len(batch.rows)
                controls = [] if start else batch.controls
                yield replace(batch, controls=controls, rows=some, tick=batch.tick if last else some[-1].time)


def workload(folder, items, feeds):
    """Generated traffic with bursts."""
    path = folder / "archive.jsonl"
    generated = command.run("generate", "--items", items, "--feeds", feeds, "--bursts", folder / "bursts.jsonl")
    path.write_text(generated.stdout, encoding="utf-8")
    report = command.run_json("analyze", path)
    assert report["alerts"]
    assert report["ranks"]
    return Workload(path, report)


def assert_same_report(found, expected, path="report"):
    """Names the first difference, since a whole report is too long to compare by eye."""
    if found == expected:
        return
    if isinstance(expected, dict) and isinstance(found, dict) and found.keys() == expected.keys():
        for key in expected:
            assert_same_report(found[key], expected[key], f"{path}.{key}")
    if isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same_report(*pair, f"{path}[{index}]")
    raise AssertionError(f"{path} is {found!r:.300}, not {expected!r:.300}")


def assert_nothing_lost(cluster, expected):
    """The same report, and each item and alert on its topic at least once."""
    cluster.wait_until_drained()
    cluster.wait_until_folded()
    cluster.wait_until_drained()
    assert_same_report(cluster.report(), expected)
    assert len({message["id"] for message in cluster.consume("items")}) == expected["items"]["count"]
    assert {message["id"] for message in cluster.consume("alerts")} == {alert["id"] for alert in expected["alerts"]}


class Ordeal:
    """Each fault strikes while messages are in flight, and returns once the workers have caught up again."""

    def __init__(self, cluster, batches, workers=2):
        self.cluster, self._batches = cluster, list(batches)
        self.workers = [cluster.start("worker") for _ in range(workers)]
        self.send(1)
        self.settle()

    def send(self, count=2):
        assert len(self._batches) >= count, "the stream has ended"
        some, self._batches = self._batches[:count], self._batches[count:]
        self.cluster.send(some)

    def finish(self):
        self.send(len(self._batches))

    def settle(self):
        self.cluster.wait_until_shared(*self.workers)
        self.cluster.wait_until_drained()
        assert [worker.poll() for worker in self.workers] == [None] * len(self.workers)

    def strike(self, fault):
        self.send()
        getattr(self, fault)()
        self.send()
        self.settle()

    def kill_worker(self):
        self._replace(self._follower(), signal.SIGKILL)

    def kill_aggregator(self):
        self._replace(self._leader(), signal.SIGKILL)

    def terminate_worker(self):
        assert self._replace(self._leader(), signal.SIGTERM) == 0

    def join_and_leave(self):
        self.workers.append(self.cluster.start("worker"))
        self.send()
        self.cluster.wait_until_shared(*self.workers)
        self.send()
        leaver = self.workers.pop(0)
        leaver.terminate()
        assert leaver.wait(10) == 0

    def freeze_worker(self):
        """It wakes with unsaved work, after the others have taken its partitions and moved on."""
        frozen = self._leader()
        frozen.send_signal(signal.SIGSTOP)
        self.send()
        self.cluster.wait_until_shared(*(worker for worker in self.workers if worker is not frozen))
        self.cluster.wait_until_drained()
        frozen.send_signal(signal.SIGCONT)

    def restart_redis(self):
        self.cluster.redis.stop()
        self.cluster.redis.start()

    def restart_kafka(self):
        self.cluster.kafka.stop()
        self.cluster.kafka.start()

    def _replace(self, worker, how):
        worker.send_signal(how)
        self.workers.remove(worker)
        self.workers.append(self.cluster.start("worker"))
        return worker.wait(10)

    def _leader(self):
        return self.cluster.until(lambda: next((w for w in self.workers if 0 in self.cluster.held_by(w)), None))

    def _follower(self):
        leader = self._leader()
        return next(worker for worker in self.workers if worker is not leader)


FAULTS = (
    "kill_worker",
    "kill_aggregator",
    "terminate_worker",
    "join_and_leave",
    "freeze_worker",
    "restart_redis",
    "restart_kafka",
)
