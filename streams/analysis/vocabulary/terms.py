"""The terms of some of a step's items."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sketches.hashes import Counts, Hashes
from streams.analysis.pane import Pane, spans

PARTS = ("wordnet", "rest")  # V_W, and every other term


@dataclass(frozen=True)
class Terms:
    """Each distinct term once, by ascending hash, and where it occurs."""

    hashes: Hashes
    names: NDArray[np.object_]
    counts: Counts
    occurrences: NDArray[np.intp]  # indexes into the columns above, item after item
    lengths: NDArray[np.int32]  # the number of occurrences in each item

    @classmethod
    def of(cls, step: Pane, chosen: NDArray[np.bool_]) -> "Terms":
        lengths = step.items["terms"][chosen]
        occurrences = step.occurrences if chosen.all() else step.occurrences[spans(step.starts()[chosen], lengths)]
        counts = np.bincount(occurrences, minlength=len(step.hashes))
        used = np.flatnonzero(counts)
        renumbered = np.empty(len(counts), np.intp)
        renumbered[used] = np.arange(len(used))
        return cls(step.hashes[used], step.names[used], counts[used], renumbered.take(occurrences), lengths)

    def owners(self) -> NDArray[np.intp]:
        """For each occurrence, the index of its item."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def once_per_item(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Items and their terms side by side, without repeats; each item's terms ascend."""
        keys = np.sort(self.owners() << 32 | self.occurrences)
        keys = keys[np.diff(keys, prepend=-1) != 0]
        return keys >> 32, keys & 0xFFFF_FFFF


def in_part(part: str, hashes: Hashes) -> NDArray[np.bool_]:
    """Which of these terms belong to a part of the vocabulary."""
    belongs: NDArray[np.bool_] = hashes & np.uint64(1) == (part == "wordnet")
    return belongs
