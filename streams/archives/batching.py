"""Ordered rows, cut into the log's batches with the outages between them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import attrgetter

from streams.archives.ordering import time_of
from streams.archives.outages import OutageWatch
from streams.records import Batch, Control, Row
from streams.times import DAY

BATCH_ROWS = 4_000

_feed_of = attrgetter("feed")


def in_batches(groups: Iterable[list[Row]]) -> Iterator[Batch]:
    """The same rows give the same batches, however they are grouped."""
    rows: list[Row] = []
    controls: list[Control] = []
    watch = None
    for day, more in _by_day(groups):
        watch = watch or OutageWatch(day)
        if outages := watch.move_to(day):
            yield Batch(controls=controls, rows=rows, tick=rows[-1].time, replayed=True)
            rows, controls = [], list(outages)
        watch.see(map(_feed_of, more))
        rows += more
        while len(rows) > BATCH_ROWS:
            yield Batch(controls=controls, rows=rows[:BATCH_ROWS], tick=rows[BATCH_ROWS - 1].time, replayed=True)
            rows, controls = rows[BATCH_ROWS:], []
    if rows:
        yield Batch(controls=controls, rows=rows, tick=rows[-1].time + 1, replayed=True)


def _by_day(groups: Iterable[list[Row]]) -> Iterator[tuple[int, list[Row]]]:
    for rows in groups:
        start = 0
        while start < len(rows):
            day = rows[start].time // DAY
            end = bisect_left(rows, (day + 1) * DAY, start, key=time_of)
            yield day, rows[start:end]
            start = end
