"""CPU per item of one worker and of four, beside `analyze` on the same archive."""

import argparse
import resource
import tempfile
from pathlib import Path

import psutil

from tests.support import command
from tests.support.cluster import Cluster
from tests.support.faults import assert_same_report
from tests.support.needs import DATA

REAL = DATA / "stream" / "link-database-2023.jsonl.gz"


def cpu(*processes) -> float:
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def timed(action):
    """The result of something that runs a command, and that command's CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return action(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def through_cluster(archive: Path, workers: int, expected: dict) -> dict[str, float]:
    """The workers are ready and idle before the clock starts, and it stops once every item is on NAME.items."""
    with Cluster(partitions=8) as cluster:
        running = [cluster.start("worker") for _ in range(workers)]
        cluster.wait_until_shared(*running)
        groups = {"workers": running, "Redis": [cluster.redis.process], "Kafka": [cluster.kafka.process]}
        before = {name: cpu(*group) for name, group in groups.items()}
        _, replay = timed(lambda: cluster.run("replay", archive))
        cluster.wait_until_drained(900)
        cluster.wait_until_folded()
        seconds = {name: cpu(*group) - before[name] for name, group in groups.items()}
        assert_same_report(cluster.report(), expected)
        return {**seconds, "replay": replay, "start-up": before["workers"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", nargs="?", type=Path, default=REAL if REAL.exists() else None)
    archive = parser.parse_args().archive
    with tempfile.TemporaryDirectory() as folder:
        if not archive:
            archive = Path(folder) / "generated.jsonl"
            archive.write_text(command.run("generate", "--items", 300_000).stdout, encoding="utf-8")
        _, start_up = timed(lambda: command.run_json("analyze", "-", input='{"feed": "f", "title": "A word"}\n'))
        report, whole = timed(lambda: command.run_json("analyze", archive))
        runs = {workers: through_cluster(archive, workers, report) for workers in (1, 4)}

    items, analyze = report["items"]["count"], whole - start_up
    print(f"{archive.name}: {items:,} items. CPU seconds:")
    print(f"analyze    {analyze:6.1f}, and {start_up:.1f} to start")
    for workers, seconds in runs.items():
        print(f"{workers} worker(s)", ", ".join(f"{name} {taken:.1f}" for name, taken in seconds.items()))
    one, four = runs[1], runs[4]
    print(f"items per CPU-second: analyze {items / analyze:,.0f}, one worker {items / one['workers']:,.0f}")
    print(f"one worker against analyze: {analyze / one['workers']:.0%} (target: at least 60%)")
    print(f"  with start-up: {whole / (one['workers'] + one['start-up']):.0%}")
    print(f"four workers against one: {four['workers'] / one['workers'] - 1:+.0%} (target: at most +20%)")


if __name__ == "__main__":
    main()
