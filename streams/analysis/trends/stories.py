"""The stories that have been told, so that none is told twice, and the bar that a new one must clear."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct, structs

from streams.analysis.alert import Alert
from streams.times import DAY, HOUR

_QUIET = 12 * HOUR  # a story ends when none of its keys has surged for so long
_MEMORY = 3 * DAY  # and a key is its story's for so long after its last surge
_MOST_KEYS = 10_000
_OVERLAP = 0.34  # the share of a surge's titles that ties it to a known story
_SAME_TOPIC = 15.0  # the summed rarity of shared terms that does so too: two rare ones, or three or four common ones

_STORIES_A_DAY = 10
_RISE = 0.02  # of the bar with each story


class Story(Struct, array_like=True):
    alert: Alert
    topic: list[int]
    surged: int


class Stories(Struct):
    open: dict[str, Story] = {}  # by alert id
    keys: dict[int, tuple[str, int]] = {}  # the story's alert id, and when the key last surged
    excess: float = 0.0  # stories beyond the daily allowance, as of the last one
    last_opened: int = 0

    def strictness(self, time: int) -> float:
        """What the bar is multiplied by: more than 1 while stories have been coming faster than people read them."""
        return math.exp(_RISE * self._excess(time))

    def owner(self, key: int, time: int) -> str | None:
        story, surged = self.keys.get(key, (None, 0))
        return story if time < surged + _MEMORY else None

    def teller(self, titles: Sequence[Iterable[int]], topic: dict[int, float], time: int) -> str | None:
        """The known story that these titles, given by their keys, are about."""
        votes = Counter(
            story for keys in titles for story in {self.owner(key, time) for key in self.keys.keys() & keys} if story
        )
        story = min(votes, key=lambda story: (-votes[story], story), default=None)
        if story and votes[story] >= _OVERLAP * len(titles):
            return story
        for story, told in self.open.items():
            if time < told.surged + _QUIET and sum(topic[key] for key in told.topic if key in topic) >= _SAME_TOPIC:
                return story
        return None

    def begin(self, alert: Alert, topic: Iterable[int], keys: Iterable[int]) -> None:
        self.excess, self.last_opened = self._excess(alert.at) + 1, alert.at
        self.open[alert.id] = Story(alert, list(topic), alert.at)
        for key in keys:
            if not self.owner(key, alert.at):
                self.keys[key] = alert.id, alert.at

    def extend(self, story: str, key: int, time: int) -> None:
        self.keys[key] = story, time
        if (told := self.open.get(story)) and time < told.surged + _QUIET:
            told.surged = time

    def end(self, time: int) -> list[Alert]:
        """End the stories that have fallen quiet by this time."""
        quiet = [story for story in self.open.values() if story.surged + _QUIET <= time]
        return [structs.replace(self.open.pop(story.alert.id).alert, ended=story.surged + _QUIET) for story in quiet]

    def forget(self, time: int) -> None:
        kept = [(key, told) for key, told in self.keys.items() if time < told[1] + _MEMORY]
        self.keys = dict(kept[-_MOST_KEYS:])

    def _excess(self, time: int) -> float:
        return max(0.0, self.excess - _STORIES_A_DAY * (time - self.last_opened) / DAY)
