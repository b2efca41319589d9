"""When a live item counts, and whether it is news or history."""

from collections.abc import Sequence
from statistics import median

from streams.analysis.feed import FeedRecord
from streams.analysis.health import FAILURES_TO_ALERT
from streams.records import Item
from streams.times import DAY, HOUR, MINUTE

# Caches, slow builds and daylight-saving slips make items show up this long after their dates.
LATENESS = 3 * HOUR
_LONG_GAP = 6 * HOUR
_BACKDATING = 30 * DAY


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
    days = record.days
    if days.closed_before is not None:
        earliest = days.closed_before * DAY
    elif record.items and days.first is not None:
        earliest = min(days.first * DAY, now - _BACKDATING)
    else:
        earliest = _earliest_of_first([date for date in dates if date])
    return [date if date and date >= earliest else None for date in dates]


def _earliest_of_first(dates: list[int]) -> int:
    """A busy feed with one ancient item pinned to it has not been observed ever since."""
    if len(dates) < 8:
        return 0
    newest = max(dates)
    return newest - max(_BACKDATING, int(20 * (newest - median(dates))))
