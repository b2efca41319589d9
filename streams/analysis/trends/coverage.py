"""How many sources have a key in the window, at each of its mentions. All of it is sorting of packed integers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streams.analysis.trends.baseline import Baseline
from streams.analysis.trends.titles import Titles
from streams.times import DAY, HOUR

FEWEST_SOURCES = 3
_LEAST_JUMP = 3  # times the expected count
_MOST_EACH = 3  # titles a source, on average, that add to a surge's weight

# The window is six hours long. A thin stream stretches it, up to a day, and a torrent shortens it.
_USUAL_SPAN, _LONGEST_SPAN = 6 * HOUR, DAY
_FEWEST_TITLES, _MOST_TITLES = 200, 5000
MOST_NEW_TITLES = 30_000  # with the window, they can be numbered in 16 bits

_TITLE, _KEY = np.uint64(0xFFFF), np.uint64(0xFFFF_FFFF << 32)


class Surge(NamedTuple):
    """A key that many sources have in the window which ends with a title that mentions it."""

    title: int
    time: int
    key: int
    score: float
    expected: float
    mentions: slice  # of Coverage.mentioning


def score(sources: Any, titles: Any, expected: Any) -> Any:
    """How unlikely so much coverage is, as the log-likelihood ratio of a Poisson count; 0 when it is no surge.

    The count lies between sources and titles: a source that writes again says something, but less than a new one.
    """
    count = np.sqrt(sources * np.minimum(titles, _MOST_EACH * sources))
    is_surge = (sources >= FEWEST_SOURCES) & (count >= _LEAST_JUMP * expected)
    return is_surge * (count * np.log(count / expected) - count + expected)


class Coverage:
    """The titles of the last window, followed by new ones."""

    def __init__(self, window: Titles, new: Titles, *, by_feed: bool) -> None:
        self.titles = window + new
        self.sources = self.titles.rows["feed" if by_feed else "publisher"]
        self.mentioning = np.empty(0, np.intp)  # titles, by key and then by time
        self._first_new = len(window)
        self._starts = _window_starts(np.ascontiguousarray(self.titles.rows["time"]))
        self._mark_repeats()
        self._originals = np.concatenate([[0], np.cumsum(~self.titles.rows["repeat"])])

    def last_window(self) -> Titles:
        return self.titles[int(self._starts[-1]) :]

    def before_last_window(self) -> Titles:
        return self.titles[: int(self._starts[-1])]

    def surges(self, baseline: Baseline, bar: float) -> Iterator[Surge]:
        """Those of the new titles that reach a score, in order of title and then strongest first."""
        mentions, observed = self._count_sources()
        self.mentioning = (mentions & _TITLE).astype(np.intp)
        places = np.flatnonzero((observed >= FEWEST_SOURCES) & (self.mentioning >= self._first_new))
        titles, observed = self.mentioning[places], observed[places]
        keys = (mentions[places] >> np.uint64(32)).astype(np.uint32)
        expected = baseline.shares(keys) * (self._originals[1:] - self._originals[self._starts])[titles]
        firsts = np.searchsorted(mentions, mentions[places] & _KEY | self._starts[titles].astype(np.uint64))
        scores = score(observed, places + 1 - firsts, expected)
        high = np.flatnonzero(scores >= bar)
        high = high[np.lexsort((-scores[high], titles[high]))]
        titles, places, firsts = titles[high], places[high], firsts[high]
        columns = titles, self.titles.rows["time"][titles], keys[high], scores[high], expected[high]
        spans = map(slice, firsts.tolist(), (places + 1).tolist())
        return map(Surge, *(column.tolist() for column in columns), spans)

    def _mark_repeats(self) -> None:
        rows = self.titles.rows
        order = np.argsort(rows["wording"], kind="stable")
        wordings = rows["wording"][order]
        alike = np.flatnonzero(wordings[1:] == wordings[:-1])
        earlier, later = order[alike], order[alike + 1]
        rows["repeat"][later[(later >= self._first_new) & (earlier >= self._starts[later])]] = True

    def _count_sources(self) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        """The mentions, as key and title, sorted; and for each the number of sources that then have its key."""
        numbers = np.arange(len(self.titles), dtype=np.uint64)
        sources = np.unique(self.sources, return_inverse=True)[1].astype(np.uint64)
        packed = self.titles.keys.astype(np.uint64) << np.uint64(32)
        packed |= self.titles.for_each_key(sources << np.uint64(16) | numbers)
        packed = packed[self.titles.for_each_key(~self.titles.rows["repeat"])]
        packed.sort()
        packed = _of_recurring_keys(packed)

        # A mention stands for its source until it leaves the window, or until the source's next mention takes over.
        titles = packed & _TITLE
        ends = np.searchsorted(self._starts, np.arange(len(numbers)), "right").astype(np.uint64)[titles.view(np.int64)]
        followed = np.flatnonzero(packed[1:] ^ packed[:-1] <= _TITLE)
        ends[followed] = np.minimum(ends[followed], titles[followed + 1])
        begun, ended = np.sort(packed & _KEY | titles), np.sort(packed & _KEY | ends)
        return begun, np.arange(1, len(begun) + 1) - np.searchsorted(ended, begun, "right")


def _window_starts(times: NDArray[np.int64]) -> NDArray[np.intp]:
    """For each title, the first of the window that ends with it."""
    after = np.arange(1, len(times) + 1)
    usual, longest = (np.searchsorted(times, times - span, "right") for span in (_USUAL_SPAN, _LONGEST_SPAN))
    starts: NDArray[np.intp] = np.maximum(np.clip(after - _FEWEST_TITLES, longest, usual), after - _MOST_TITLES)
    return starts


def _of_recurring_keys(packed: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Each mention once, without the keys that have too few to matter, which is most of them."""
    keys, reach = packed >> np.uint64(32), FEWEST_SOURCES - 1
    run_begins = keys[reach:] == keys[:-reach]
    kept = np.zeros(len(packed), bool)
    for offset in range(FEWEST_SOURCES):
        kept[offset : offset + len(run_begins)] |= run_begins
    kept[1:] &= packed[1:] != packed[:-1]
    return packed.compress(kept)
