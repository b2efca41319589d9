"""When each feed publishes: at random, with a daily and a weekly rhythm, and in the bursts asked for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from streams.archives.workload.feeds import Feed, apportion

HOUR, DAY = 3_600, 86_400
ARRIVAL = np.dtype([("time", "<i8"), ("feed", "<i8"), ("burst", "<i8")])  # indexes; the burst's is -1 for none

_RHYTHM = 1 + 0.7 * np.cos(np.arange(24) / 24 * 2 * np.pi)  # by hours since the peak


class Burst(NamedTuple):
    """Extra items of one feed from `start` until `end`, all with `term` in their titles."""

    feed: str
    start: int
    end: int
    items: int
    term: str


def arrivals(
    feeds: Sequence[Feed], start: int, end: int, items: int | None, bursts: Sequence[Burst], rng: Generator
) -> Iterator[NDArray[np.void]]:
    """Hour after hour, in order of time. A feed's total is fixed first; each hour takes its share of the rest."""
    rates = np.array([feed.rate for feed in feeds])
    peaks = np.array([feed.peak_hour for feed in feeds])
    weekends = np.array([feed.weekend for feed in feeds])
    hours = [(max(hour, start), min(hour + HOUR, end)) for hour in range(start - start % HOUR, end, HOUR)]

    def days_worth(since: int, until: int) -> NDArray[np.float64]:
        weekend = since // DAY % 7 in (2, 3)  # day 0 was a Thursday
        level = (weekends if weekend else 1) * 7 / (5 + 2 * weekends)
        worth: NDArray[np.float64] = _RHYTHM[(since // HOUR - peaks) % 24] * level * (until - since) / DAY
        return worth

    days_left = sum((days_worth(*hour) for hour in hours), np.zeros(len(feeds)))
    if items is None:
        left = rng.poisson(rates * days_left)
    else:
        left = _totals(items - sum(burst.items for burst in bursts), rates)
    extra = _burst_arrivals(feeds, bursts, rng)
    for since, until in hours:
        worth = days_worth(since, until)
        counts = left if until == end else rng.binomial(left, worth / np.maximum(days_left, worth + 1e-12))
        left, days_left = left - counts, days_left - worth
        hour = np.empty(counts.sum(), ARRIVAL)
        hour["time"], hour["burst"] = rng.integers(since, until, len(hour)), -1
        hour["feed"] = np.repeat(np.arange(len(feeds)), counts)
        if more := [arrival for arrival in extra.pop(since // HOUR, ()) if since <= arrival[0] < until]:
            hour = np.concatenate([hour, np.array(more, ARRIVAL)])
        yield hour[np.argsort(hour["time"], kind="stable")]


def _totals(items: int, rates: NDArray[np.float64]) -> NDArray[np.int64]:
    """In proportion to the rates, but with an item for every feed if there are enough."""
    if items <= len(rates):
        return (np.arange(len(rates)) < items).astype(np.int64)
    return 1 + apportion(items - len(rates), np.maximum(rates / rates.sum() * items - 1, 0))


def _burst_arrivals(
    feeds: Sequence[Feed], bursts: Sequence[Burst], rng: Generator
) -> dict[int, list[tuple[int, int, int]]]:
    numbers = {feed.url: number for number, feed in enumerate(feeds)}
    by_hour = defaultdict(list)
    for index, burst in enumerate(bursts):
        for time in rng.integers(burst.start, burst.end, burst.items).tolist():
            by_hour[time // HOUR].append((time, numbers[burst.feed], index))
    return by_hour
