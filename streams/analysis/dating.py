"""When a live item counts, and whether it is news or history."""

from collections.abc import Sequence

from streams.analysis.feed import FeedRecord
from streams.analysis.health import FAILURES_TO_ALERT
from streams.records import Item
from streams.times import DAY, HOUR, MINUTE

# Caches, slow builds and daylight-saving slips make items show up this long after their dates.
LATENESS = 3 * HOUR
_LONG_GAP = 6 * HOUR
_BACKDATING = 30 * DAY
_LEAST_BACKLOG = 8
_MOST_PINNED = 3


def is_catch_up(record: FeedRecord, now: int) -> bool:
    """Whether a document fetched now is history: the first, or the first after an outage or a long gap."""
    if record.last_success is None or record.last_poll is None or record.health.failures >= FAILURES_TO_ALERT:
        return True
    if now - record.last_success > _LONG_GAP:
        return True
    planned = record.next_poll - record.last_poll if record.next_poll else None
    return planned is not None and now - record.last_poll > 3 * planned + 10 * MINUTE


def plausible_dates(record: FeedRecord, items: Sequence[Item], now: int) -> list[int | None]:
    """Each item's date, or None when it has none that can be believed."""
    # A publisher's clock may run a little fast.
    dates = [min(item.published, now) if item.published and item.published <= now + HOUR else None for item in items]
    earliest = _earliest(record, sorted(date for date in dates if date and date > 0), now)
    return [date if date and date >= earliest else None for date in dates]


def _earliest(record: FeedRecord, dates: list[int], now: int) -> int:
    days = record.days
    if days.closed_before is not None:
        return days.closed_before * DAY
    if not record.items or days.first is None:
        return _past_pinned(dates)
    # A backlog that joins on to the observed days extends them. Stray old items would only stretch them.
    backlog = [date for date in dates if date < days.first * DAY]
    if len(backlog) >= _LEAST_BACKLOG and backlog[-1] >= days.first * DAY - _BACKDATING:
        return _past_pinned(backlog)
    return min(days.first * DAY, now - _BACKDATING)


def _past_pinned(dates: list[int]) -> int:
    """A busy feed with an ancient item or two pinned to it has not been observed ever since."""
    for pinned in range(min(_MOST_PINNED, len(dates) // 4), 0, -1):
        if dates[pinned] - dates[pinned - 1] > max(3 * _BACKDATING, 20 * (dates[-1] - dates[pinned])):
            return dates[pinned]
    return 1
