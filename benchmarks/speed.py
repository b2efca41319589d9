"""`analyze` with every measure on, start-up included, beside an item-by-item pipeline. Linux only."""

import gzip
import itertools
import json
import os
import subprocess
import sys
import time

from benchmarks.item_by_item import ItemByItem
from tests.support.command import FEEDPULSE
from tests.support.needs import DATA

BASELINE_STEP = 10


def analyze(archive, cores):
    """The report, CPU seconds and elapsed seconds."""
    before = os.times()
    report = subprocess.check_output(
        [FEEDPULSE, "analyze", archive, "--json"], preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    after = os.times()
    return report, sum(after[2:4]) - sum(before[2:4]), after.elapsed - before.elapsed


def main():
    archive = sys.argv[1] if len(sys.argv) > 1 else DATA / "stream/link-database-2023.jsonl.gz"
    with gzip.open(archive) as file:
        lines = list(itertools.islice(file, 0, None, BASELINE_STEP))
    began = time.process_time()
    ItemByItem().read(lines)
    baseline = len(lines) / (time.process_time() - began)
    print(f"item by item: {baseline:,.0f} items per CPU-second")

    cores = sorted(os.sched_getaffinity(0))
    runs = [analyze(archive, cores[:count]) for count in (1, 2)]
    for count, (report, cpu, elapsed) in enumerate(runs, 1):
        speed = json.loads(report)["items"]["count"] / cpu
        print(f"analyze on {count}: {speed:,.0f} items per CPU-second, {speed / baseline:.1f} times; {elapsed:.1f} s")
    print(f"two cores are {runs[0][2] / runs[1][2]:.2f} times faster; same report: {runs[0][0] == runs[1][0]}")


if __name__ == "__main__":
    main()
