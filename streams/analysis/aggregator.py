"""The aggregator owns everything that spans feeds.

It takes items in one fixed order and folds them in steps whose ends depend on the items alone, which is why no result
depends on partitions, batches or restarts.
"""

from typing import Any

import numpy as np
from msgspec import Struct

from streams.analysis.item_measures import ItemMeasures
from streams.analysis.options import Options
from streams.analysis.pane import Pane
from streams.analysis.replication import Replication
from streams.analysis.summary import STEP_ITEMS, Summary
from streams.analysis.vocabulary import Vocabulary
from streams.times import DAY, WEEK, week_name, week_start


class Progress(Struct):
    until: int = 0  # every item before this time has been taken
    began: int | None = None  # the first item's time
    week: int | None = None  # the start of the open week, once it has an item
    folds: int = 0  # goes up whenever the summaries change


class Aggregator:
    def __init__(
        self,
        options: Options,
        progress: Progress | None = None,
        saved: dict[str, bytes] | None = None,
        *,
        exact: bool = False,
    ) -> None:
        saved = saved or {}
        self.progress = progress or Progress()
        self.pending = Pane()  # taken, and waiting for its step to fill
        self.vocabulary = Vocabulary(options, saved.get("vocabulary"), exact=exact)
        self._summaries: dict[str, Summary] = {
            "items": ItemMeasures(options, saved.get("items"), exact=exact),
            "replication": Replication(options, saved.get("replication"), exact=exact),
            "vocabulary": self.vocabulary,
        }

    def take(self, pane: Pane, until: int) -> None:
        """Take, in order, all items that remain before a time."""
        progress = self.progress
        self.pending = Pane.join([self.pending, pane])
        progress.until = max(progress.until, until)
        if progress.began is None and len(pane):
            progress.began = int(pane.items["time"][0])
        while progress.week is not None or len(self.pending):
            if progress.week is None:
                progress.week = week_start(int(self.pending.items["time"][0]))
            in_week = int(np.searchsorted(self.pending.items["time"], progress.week + WEEK))
            if in_week >= STEP_ITEMS:
                self._fold(STEP_ITEMS)
            elif progress.until >= progress.week + WEEK:
                self._fold(in_week)
                self._end_week(progress.week)
            else:
                break

    def finish(self) -> None:
        """Fold what is pending, for a report. Do it on a copy, or at the stream's end: later steps would be shifted."""
        self._fold(len(self.pending))

    def save(self) -> dict[str, bytes]:
        """The summaries, as of the last step."""
        return {name: summary.to_bytes() for name, summary in self._summaries.items()}

    def report(self) -> dict[str, Any]:
        return {key: value for summary in self._summaries.values() for key, value in summary.report().items()}

    def _fold(self, count: int) -> None:
        if count:
            step = self.pending.take(slice(count)).compact()
            self.pending = self.pending.take(slice(count, None)).compact()
            for summary in self._summaries.values():
                summary.fold(step)
            self.progress.folds += 1

    def _end_week(self, start: int) -> None:
        complete = self.progress.began is not None and self.progress.began < start + DAY
        for summary in self._summaries.values():
            summary.end_week(week_name(start), complete=complete)
        self.progress.week = None
        self.progress.folds += 1
