"""Whole days on which an archive's collector was evidently down.

A day is judged from the days before it alone, so that one pass over the rows is enough.
"""

from collections import deque
from collections.abc import Iterable
from statistics import median_low

from streams.records import Outage
from streams.times import DAY

MANY_FEEDS = 10
NEXT_TO_NONE = 0.05  # of the usual number of feeds
LEAST_HISTORY = 3  # days
LONGEST_TRICKLE = 7  # days, after which a few feeds that still publish are all that the archive has


class OutageWatch:
    """Compares the number of feeds that publish on a day with the number that usually do on such a day."""

    def __init__(self, first_day: int) -> None:
        self.day = first_day
        self._feeds: set[str] = set()
        self._working: deque[tuple[int, int]] = deque(maxlen=28)  # day, feeds that published

    def see(self, feeds: Iterable[str]) -> None:
        """These feeds published on the current day."""
        self._feeds.update(feeds)

    def move_to(self, day: int) -> list[Outage]:
        """The outages from the current day until `day`, the next one with rows."""
        outages: list[Outage] = []
        for past in range(self.day, day):
            if self._was_down(past, len(self._feeds)):
                start = outages.pop().start if outages and outages[-1].end == past * DAY else past * DAY
                outages.append(Outage(start, (past + 1) * DAY))
            self._feeds.clear()
        self.day = day
        return outages

    def _was_down(self, day: int, feeds: int) -> bool:
        usual = self._usual(day)
        if usual >= MANY_FEEDS and feeds <= usual * NEXT_TO_NONE:
            if not feeds or day - self._working[-1][0] <= LONGEST_TRICKLE:
                return True
            self._working.clear()
        self._working.append((day, feeds))
        return False

    def _usual(self, day: int) -> int:
        if len(self._working) < LEAST_HISTORY:
            return 0
        lately = median_low([feeds for _, feeds in self._working][-7:])
        if same_weekday := [feeds for past, feeds in self._working if (day - past) % 7 == 0]:
            return min(lately, median_low(same_weekday))
        weekend = day % 7 in (2, 3)  # day 0 was a Thursday
        return 0 if weekend else lately
