"""Which of very many sets of keys an item contains: a trie of two levels, with flat buckets for leaves.

A set is stored once, under its rarest key, with its second rarest beside it. Items are matched 64 at a time, with a bit
for each in every key's mask. They read only the buckets of their own keys, of which the common ones are small, and test
all the second keys there in one array operation. The few sets that pass are tested in full.
"""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from streams.arrays import run_starts

WIDTH = 8  # the most keys in a set
_BLOCK = 64  # items, the bits of a mask
_NO_KEYS = [0] * WIDTH  # key 0 pads a set, and is in every item
_COUNT_EVERY = 256  # items
_MOVE_FROM = 8  # occurrences of a key

Numbers = NDArray[np.int32]  # of keys or of sets


class Index:
    """Sets are known by numbers, which are small and are used again after a removal.

    How keys are ordered changes the speed and never the answer.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        # By key. A bucket holds pairs: a set's second key, then the set.
        self._names = [""]
        self._buckets = [array("i")]
        self._uses = array("i", [0])
        self._counts = array("q", [2**62])
        self._masks = array("Q", [2**64 - 1])  # the items that have it, while they are matched
        # By set.
        self._rows = array("i")
        self._places = array("i")  # in its bucket
        self._free_keys: list[int] = []
        self._free_sets: list[int] = []
        self._uncounted: list[NDArray[np.intp]] = []  # the latest items' keys
        self._uncounted_items = 0

    def __contains__(self, key: str) -> bool:
        return key in self._numbers

    def add(self, keys: Iterable[str], counts: Mapping[str, int]) -> int:
        """Add a set of from 1 to WIDTH different keys. `counts` says how often new keys have occurred, if it knows."""
        row = [self._numbers.get(key) or self._add_key(key, counts.get(key, 0)) for key in keys]
        for key in row:
            self._uses[key] += 1
        row.sort(key=self._counts.__getitem__)
        row += _NO_KEYS[len(row) :]
        if self._free_sets:
            number = self._free_sets.pop()
            self._rows[number * WIDTH : (number + 1) * WIDTH] = array("i", row)
        else:
            number = len(self._places)
            self._rows.fromlist(row)
            self._places.append(0)
        self._insert(number, row[0], row[1])
        return number

    def remove(self, number: int) -> list[str]:
        """Returns the keys that no set has any longer."""
        unused = []
        row = self._rows[number * WIDTH : (number + 1) * WIDTH]
        self._delete(number, row[0])
        self._free_sets.append(number)
        for key in filter(None, row):
            self._uses[key] -= 1
            if not self._uses[key]:
                unused.append(self._names[key])
                del self._numbers[self._names[key]]
                self._names[key] = ""
                self._free_keys.append(key)
        return unused

    def numbers(self, keys: Iterable[str]) -> list[int]:
        """Of those keys that some set has. A key keeps its number for as long as that is so."""
        return list(filter(None, map(self._numbers.get, keys)))

    def match(self, items: Sequence[Numbers]) -> list[Numbers]:
        """For each item, the sets that lie within its keys, which may repeat."""
        keyed = list(filter(len, items))
        blocks = (keyed[start : start + _BLOCK] for start in range(0, len(keyed), _BLOCK))
        found = chain.from_iterable(map(self._match_block, blocks))
        return [next(found) if len(keys) else keys for keys in items]

    def _match_block(self, items: Sequence[Numbers]) -> list[Numbers]:
        if self._uncounted_items >= _COUNT_EVERY:
            self._update_counts()
        keys, masks = _masks_of(items)
        self._uncounted.append(np.repeat(keys, np.bitwise_count(masks)))
        self._uncounted_items += len(items)

        buckets = list(map(self._buckets.__getitem__, keys.tolist()))
        pairs, sizes = np.frombuffer(b"".join(buckets), np.int32), np.fromiter(map(len, buckets), np.intp) // 2
        all_masks = np.frombuffer(self._masks, np.uint64)
        all_masks[keys] = masks
        sets = pairs[1::2].compress(np.repeat(masks, sizes) & all_masks.take(pairs[::2]) != 0)
        rows = np.frombuffer(self._rows, np.int32).reshape(-1, WIDTH).take(sets, axis=0)
        found = np.bitwise_and.reduce(all_masks.take(rows.T))
        all_masks[keys] = 0

        sets, found = sets.compress(found != 0), found.compress(found != 0)
        bits = np.flatnonzero(np.unpackbits(found.astype("<u8").view(np.uint8), bitorder="little").view(bool))
        owners = (bits % _BLOCK).astype(np.uint8)  # which numpy sorts in one pass
        sets = sets.take(bits.take(np.argsort(owners, kind="stable")) // _BLOCK)
        ends = np.cumsum(np.bincount(owners, minlength=len(items))).tolist()
        return [sets[start:end] for start, end in pairwise([0, *ends])]

    def _add_key(self, name: str, count: int) -> int:
        if not self._free_keys:
            self._free_keys.append(len(self._names))
            self._names.append("")
            self._buckets.append(array("i"))
            self._uses.append(0)
            self._counts.append(0)
            self._masks.append(0)
        key = self._numbers[name] = self._free_keys.pop()
        self._names[key], self._counts[key] = name, count
        return key

    def _insert(self, number: int, first: int, second: int) -> None:
        bucket = self._buckets[first]
        self._places[number] = len(bucket)
        bucket.append(second)
        bucket.append(number)

    def _delete(self, number: int, first: int) -> None:
        bucket, place = self._buckets[first], self._places[number]
        last, second = bucket.pop(), bucket.pop()
        if last != number:
            bucket[place], bucket[place + 1] = second, last
            self._places[last] = place

    def _update_counts(self) -> None:
        """Count the latest items' keys. When a key's count has doubled, its sets may move to a rarer key."""
        keys, more = np.unique(np.concatenate(self._uncounted), return_counts=True)
        self._uncounted, self._uncounted_items = [], 0
        counts, rows = np.frombuffer(self._counts, np.int64), np.frombuffer(self._rows, np.int32).reshape(-1, WIDTH)
        before, after = counts[keys], counts[keys] + more
        counts[keys] = after
        doubled = keys[(before ^ after > before) & (after >= _MOVE_FROM)]
        numbers = np.frombuffer(b"".join([self._buckets[key] for key in doubled.tolist()]), np.int32)[1::2]
        for some in np.array_split(numbers, len(numbers) // 50_000 + 1):
            old = rows[some]
            new = np.take_along_axis(old, np.argsort(counts[old], axis=1, kind="stable"), axis=1)
            gains = (counts[old[:, :2]] // 2 > counts[new[:, :2]]).any(axis=1)
            rows[some[gains]] = new[gains]
            for number, left, first, second in np.column_stack([some, old[:, 0], new[:, :2]])[gains].tolist():
                self._delete(number, left)
                self._insert(number, first, second)


def _masks_of(items: Sequence[Numbers]) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Each key once, with a bit for each item that has it."""
    owners = np.repeat(np.arange(len(items)), list(map(len, items)))
    cells = np.sort(np.concatenate(items, dtype=np.intp) * _BLOCK + owners)
    keys, bits = cells // _BLOCK, np.uint64(1) << (cells % _BLOCK).astype(np.uint64)
    firsts = np.flatnonzero(run_starts(keys))
    return keys.take(firsts), np.bitwise_or.reduceat(bits, firsts)
