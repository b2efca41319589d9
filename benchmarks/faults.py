"""A seeded run of random faults against real processes, which must end in the report of `analyze`."""

import argparse
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.support.cluster import Cluster
from tests.support.faults import FAULTS, Ordeal, assert_nothing_lost, workload
from tests.support.services import Kafka, Redis

ROWS_PER_BATCH = 100
MOST_BATCHES_PER_FAULT = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    faults = random.Random(arguments.seed).choices(FAULTS, k=arguments.faults)
    seconds = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka() as kafka,
        Redis() as redis,
        Cluster(kafka, redis, 8) as cluster,
    ):
        items = max(12_000, ROWS_PER_BATCH * (MOST_BATCHES_PER_FAULT * len(faults) + 1))
        archive = workload(Path(folder), items, feeds=200)
        ordeal = Ordeal(cluster, archive.batches(ROWS_PER_BATCH), workers=3)
        for number, fault in enumerate(faults, 1):
            started = time.monotonic()
            ordeal.strike(fault)
            seconds[fault].append(time.monotonic() - started)
            print(f"{number:4} {fault:18} {seconds[fault][-1]:5.1f} s", flush=True)
        ordeal.finish()
        assert_nothing_lost(cluster, archive.report)
        published = len(cluster.consume("items"))

    print(f"\n{'fault':18} {'times':>5} {'median s':>9} {'longest s':>9}")
    for fault, taken in sorted(seconds.items()):
        print(f"{fault:18} {len(taken):5} {statistics.median(taken):9.1f} {max(taken):9.1f}")
    counted, alerts = archive.report["items"]["count"], len(archive.report["alerts"])
    print(f"\nThe report equals that of analyze: {counted:,} items, and all {alerts} alerts published.")
    print(f"Item messages sent twice: {published - counted:,}.")


if __name__ == "__main__":
    main()
