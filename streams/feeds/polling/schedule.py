"""When to poll a feed next. State and time go in and a time comes out: there is no clock and no I/O."""

import math
from random import Random
from typing import Protocol

from streams.feeds.polling.bookmark import Bookmark
from streams.feeds.polling.budget import Budget
from streams.feeds.polling.settings import Polling

HOUR, DAY = 3600, 86_400
UNKNOWN_RATE = 1 / DAY  # until a feed has shown us something
WINDOW_SHARE = 0.5  # of a feed's listed items, that may be replaced between two polls
FIRST_RETRY = 60
INTERVAL_BACKOFF = 4  # under a fixed interval, a failing feed waits at most this many of them


class Outlook(Protocol):
    """What the analysis expects of a feed."""

    @property
    def bursting(self) -> bool: ...

    def expected(self, start: int, end: int) -> float:
        """Items between two times."""


class Scheduler:
    """With `interval`, every healthy feed is polled at that period instead."""

    def __init__(self, settings: Polling, interval: float | None = None, random: Random | None = None) -> None:
        self._settings, self._interval = settings, interval
        self._random = random or Random()
        self.budget = Budget(DAY / settings.budget, settings.shortest, settings.longest)

    def resume(self, bookmark: Bookmark, now: float) -> float:
        """When a stored feed is due, under settings and a clock that may have changed since."""
        if not self._interval:
            latest = now + self._settings.longest
        elif bookmark.failures:
            latest = now + INTERVAL_BACKOFF * self._interval
        else:
            latest = min(bookmark.polled or now - self._interval, now) + self._interval
        return max(min(bookmark.due, latest), bookmark.retry_at)

    def plan(self, bookmark: Bookmark, now: float, outlook: Outlook | None) -> None:
        """Set the `due` time and `weight` of a feed that was polled at `now`."""
        weight = 0.0
        if bookmark.failures:
            wait = self._back_off(bookmark, now)
        elif self._interval:
            wait = self._interval
        else:
            rates = _hourly_rates(bookmark, now, outlook)
            weight = sum(map(math.sqrt, rates)) / len(rates)
        self.budget.reweigh(bookmark.weight, weight)
        bookmark.weight = weight
        if weight:
            wait = self._adapt(bookmark, now, rates, bool(outlook and outlook.bursting))
        bookmark.due = max(now + wait, bookmark.retry_at)

    def _adapt(self, bookmark: Bookmark, now: float, rates: list[float], bursting: bool) -> float:
        settings = self._settings
        wait = _time_to_gather(self.budget.price, [math.sqrt(rate) for rate in rates], now)
        wait *= self._random.uniform(0.95, 1.05)
        if bookmark.window > 1:
            wait = min(wait, _time_to_gather(WINDOW_SHARE * bookmark.window, rates, now))
        if bursting:
            wait = 0
        return min(max(wait, settings.shortest, bookmark.ttl, bookmark.fresh_for), settings.longest)

    def _back_off(self, bookmark: Bookmark, now: float) -> float:
        doubled = 2.0 ** min(bookmark.failures, 30)
        if self._interval:
            first, ceiling = self._interval, max(self._interval, min(INTERVAL_BACKOFF * self._interval, HOUR))
        else:
            # The outage may be our own network's, so a feed is soon back after a short one.
            first, ceiling = FIRST_RETRY / 2, min(max(HOUR, (now - bookmark.failing_since) / 4), self._settings.longest)
        return min(first * doubled, ceiling) * self._random.uniform(0.75, 1)


def _hourly_rates(bookmark: Bookmark, now: float, outlook: Outlook | None) -> list[float]:
    """Items a second in this clock hour and the 23 after it."""
    if outlook is None or not bookmark.dated:
        return [bookmark.rate or UNKNOWN_RATE] * 24
    start = int(now - now % HOUR)
    return [max(outlook.expected(start + n * HOUR, start + (n + 1) * HOUR) / HOUR, 1e-9) for n in range(24)]


def _time_to_gather(amount: float, hourly: list[float], now: float) -> float:
    """How long until something that accrues at these rates, the last of which goes on, adds up to `amount`."""
    waited, stretch = 0.0, HOUR - now % HOUR
    for rate in hourly:
        if rate * stretch >= amount:
            break
        amount -= rate * stretch
        waited, stretch = waited + stretch, HOUR
    return waited + amount / rate
