"""The pairs of terms that most often share an item.

An item's pairs grow with the square of its length, so they cannot all be counted. A sample of each step's pairs
nominates candidates. Those, and the pairs already in the table, are then counted exactly.
"""

from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from sketches.estimate import Estimate
from sketches.hashes import Counts, Hashes, find
from sketches.stored import Column, pack_hashes, unpack_hashes
from streams.analysis.vocabulary.terms import Terms

Indexes = NDArray[np.intp]

RANKED_PAIRS = 1000
_CAPACITY = 4096
_SAMPLE = 131_072  # pairs a step
# The table's rows: items since the pair was admitted; the head start that keeps it from being dropped at once, as in
# the Space-Saving algorithm; the most that it is likely to have had before.
_COUNTED, _CREDIT, _MISSED = range(3)


class Pair(NamedTuple):
    terms: list[str]
    items: Estimate


class SavedPairs(msgspec.Struct):
    hashes: bytes
    names: list[str]
    table: list[Column]
    dropped: int
    unseen: int


class Pairs:
    def __init__(self, saved: SavedPairs | None = None) -> None:
        self._hashes: Hashes = np.empty((2, 0), np.uint64)  # the lower hash first
        self._names: NDArray[np.object_] = np.empty((2, 0), object)
        self._table: Counts = np.empty((3, 0), np.int64)
        self._dropped = 0  # the highest count, with its credit, of any pair dropped from the table
        self._unseen = 0  # what a pair may have had in steps that did not nominate it
        if saved is not None:
            self._hashes = unpack_hashes(saved.hashes).reshape(2, -1)
            self._names = np.array(saved.names, object).reshape(2, -1)
            self._table = np.array([row.unpack() for row in saved.table])
            self._dropped, self._unseen = saved.dropped, saved.unseen

    def add(self, terms: Terms) -> None:
        owners, members = terms.once_per_item()
        if not len(members):
            return
        places, found = (column.reshape(2, -1) for column in find(terms.hashes, self._hashes.ravel()))
        present = found.all(axis=0)
        held = places[:, present]
        new, unseen = _nominate(owners, members, np.sort(held[0] << 32 | held[1]), seed=int(terms.counts.sum()))
        counts = _count_together(owners, members, np.hstack([held, new]), len(terms.hashes))
        self._table[_COUNTED, present] += counts[: held.shape[1]]
        rows = np.empty((3, new.shape[1]), np.int64)
        rows[_COUNTED], rows[_CREDIT] = counts[held.shape[1] :], self._dropped
        rows[_MISSED] = self._dropped + self._unseen
        self._unseen += unseen

        table = np.hstack([self._table, rows])
        standing = table[_COUNTED] + table[_CREDIT]
        order = np.argsort(-standing, kind="stable")
        kept = order[:_CAPACITY]
        self._dropped = int(standing[order[_CAPACITY:]].max(initial=self._dropped))
        self._hashes = np.hstack([self._hashes, terms.hashes[new]])[:, kept]
        self._names = np.hstack([self._names, terms.names[new]])[:, kept]
        self._table = table[:, kept]

    def ranked(self) -> list[Pair]:
        """The most frequent pairs, in order."""
        top = np.lexsort((self._hashes[1], self._hashes[0], -self._table[_COUNTED]))[:RANKED_PAIRS]
        return [
            Pair(sorted(names), Estimate(counted, counted, counted + missed))
            for names, (counted, _, missed) in zip(
                self._names.T[top].tolist(), self._table.T[top].tolist(), strict=True
            )
        ]

    def save(self) -> SavedPairs:
        table = [Column.pack(row) for row in self._table]
        return SavedPairs(pack_hashes(self._hashes), self._names.ravel().tolist(), table, self._dropped, self._unseen)


def _nominate(owners: Indexes, members: Indexes, held: Indexes, seed: int) -> tuple[Indexes, int]:
    """The step's likeliest pairs that are not held yet, and about the most that any other pair can have had."""
    partners = np.cumsum(np.bincount(owners))[owners] - np.arange(len(owners)) - 1  # the later terms of the same item
    ends = np.cumsum(partners)
    # Number all the pairs, and take one in every `stride`. Shifting each term's pairs by a random amount keeps items
    # of equal length from falling into step with the stride.
    stride = max(-(-int(ends[-1]) // _SAMPLE), 1)
    shifts = np.random.default_rng(seed).integers(stride, size=len(owners))
    taken = (partners - shifts + stride - 1) // stride
    first = np.repeat(np.arange(len(owners)), taken)
    second = (shifts + 1 - (np.cumsum(taken) - taken) * stride)[first] + first + np.arange(len(first)) * stride
    keys = np.sort(members[first] << 32 | members[second])
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, hits = keys[starts], np.diff(starts, append=len(keys))
    places = np.searchsorted(keys, held)
    hits[places[np.append(keys, -1)[places] == held]] = 0
    likely = np.flatnonzero(hits >= min(stride, 2))  # one hit in a sample says next to nothing
    likely = likely[np.argsort(-hits[likely], kind="stable")]
    passed_over = int(hits[likely[_CAPACITY:]].max(initial=0))
    keys = keys[likely[:_CAPACITY]]
    return np.array([keys >> 32, keys & 0xFFFF_FFFF]), max(passed_over, stride > 1) * stride


def _count_together(owners: Indexes, members: Indexes, pairs: Indexes, terms: int) -> Counts:
    """The number of items that hold each pair, from a row of bits for each term with a bit for each item."""
    wanted = np.zeros(terms, bool)
    wanted[pairs] = True
    rows, words = np.cumsum(wanted) - 1, int(owners[-1]) // 64 + 1
    kept = np.flatnonzero(wanted[members])
    owners = owners[kept]
    bits = np.zeros((np.count_nonzero(wanted), words), np.uint64)
    np.add.at(
        bits.ravel(), rows[members[kept]] * words + (owners >> 6), np.uint64(1) << (owners & 63).astype(np.uint64)
    )
    counts = np.empty(pairs.shape[1], np.int64)
    for start in range(0, len(counts), 256):  # in pieces that stay in the processor's cache
        first, second = rows[pairs[:, start : start + 256]]
        counts[start : start + 256] = np.bitwise_count(bits[first] & bits[second]).sum(axis=1, dtype=np.uint32)
    return counts
