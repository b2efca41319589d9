"""`analyze` with every measure on, start-up included, beside an item-by-item pipeline. Linux only."""

import gzip
import itertools
import json
import os
import statistics
import subprocess
import sys
import time

from benchmarks.item_by_item import ItemByItem
from tests.support.command import FEEDPULSE
from tests.support.needs import DATA

BASELINE_STEP = 10
ROUNDS = 5


def analyze(archive, cores):
    """The report, CPU seconds and elapsed seconds."""
    before = os.times()
    report = subprocess.check_output(
        [FEEDPULSE, "analyze", archive, "--json"], preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    after = os.times()
    return report, sum(after[2:4]) - sum(before[2:4]), after.elapsed - before.elapsed


def baseline_speed(lines):
    began = time.process_time()
    ItemByItem().read(lines)
    return len(lines) / (time.process_time() - began)


def measure(archive, lines):
    """One round. The machine's speed drifts, so the baseline runs before and after."""
    cores = sorted(os.sched_getaffinity(0))
    before = baseline_speed(lines)
    (report, cpu, elapsed), (same, two_cpu, two_elapsed) = (analyze(archive, cores[:count]) for count in (1, 2))
    assert report == same, "one core and two gave different reports"
    baseline, items = statistics.mean([before, baseline_speed(lines)]), json.loads(report)["items"]["count"]
    return {
        "item by item, items per CPU-second": baseline,
        "analyze on one core, items per CPU-second": items / cpu,
        "over the baseline, one core": items / cpu / baseline,
        "over the baseline, two cores": items / two_cpu / baseline,
        "two cores are so many times faster": elapsed / two_elapsed,
    }


def main():
    archive = sys.argv[1] if len(sys.argv) > 1 else DATA / "stream/link-database-2023.jsonl.gz"
    with gzip.open(archive) as file:
        lines = list(itertools.islice(file, 0, None, BASELINE_STEP))
    rounds = [measure(archive, lines) for _ in range(ROUNDS)]
    for name in rounds[0]:
        values = [each[name] for each in rounds]
        print(f"{name}: median {statistics.median(values):,.2f}, from {min(values):,.2f} to {max(values):,.2f}")


if __name__ == "__main__":
    main()
