"""Stream time is in Unix seconds, days are UTC days, and weeks are ISO weeks."""

from datetime import UTC, datetime

MINUTE = 60
HOUR = 3600
DAY = 86_400
WEEK = 7 * DAY
_FIRST_MONDAY = 4 * DAY


def iso(time: float) -> str:
    """Like 2024-03-05T10:00:00Z."""
    return datetime.fromtimestamp(int(time), UTC).isoformat().replace("+00:00", "Z")


def week_start(time: int) -> int:
    """The Monday midnight at or before a time."""
    return time - (time - _FIRST_MONDAY) % WEEK


def week_name(time: int) -> str:
    """Like 2023-W20."""
    year, week, _ = datetime.fromtimestamp(time, UTC).isocalendar()
    return f"{year}-W{week:02}"
