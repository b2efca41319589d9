"""Items per CPU-second against feedparser, on real polls: python -m benchmarks.parsing [EVERY]."""

import sys
import tarfile
import time
from collections.abc import Callable, Iterator

import feedparser

from streams.feeds.parsing import NotAFeed, parse
from tests.support.needs import DATA


def snapshots(every: int) -> Iterator[tuple[str, list[bytes]]]:
    for path in sorted((DATA / "polls").glob("*.tar.xz")):
        with tarfile.open(path) as archive:
            bodies = [file.read() for member in archive if (file := archive.extractfile(member))]
        yield path.name.removesuffix(".tar.xz"), bodies[::every]


def ours(body: bytes) -> int:
    try:
        return len(parse(body).items)
    except NotAFeed:
        return 0


def theirs(body: bytes) -> int:
    return len(feedparser.parse(body).entries)


def timed(read: Callable[[bytes], int], bodies: list[bytes]) -> tuple[int, float]:
    start = time.process_time()
    return sum(map(read, bodies)), time.process_time() - start


def show(name: str, items: float, seconds: float, their_items: float, their_seconds: float) -> None:
    rate, their_rate = items / seconds, their_items / their_seconds
    print(f"{name:20}{items:9,.0f}{rate:12,.0f}{their_rate:12,.0f}{rate / their_rate:8.1f}")


def main() -> None:
    rows = []
    print(f"{'feed':20}{'items':>9}{'feedpulse':>12}{'feedparser':>12}{'ratio':>8}")
    for name, bodies in snapshots(int(sys.argv[1]) if len(sys.argv) > 1 else 10):
        rows.append((*timed(ours, bodies), *timed(theirs, bodies)))
        show(name, *rows[-1])
    if not rows:
        sys.exit(f"no polls in {DATA / 'polls'}: set FEEDPULSE_DATA")
    show("all", *map(sum, zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
