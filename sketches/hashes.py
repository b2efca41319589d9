"""Keys as arrays of 64-bit hashes, which is how the summaries take them."""

from collections.abc import Iterable

import numpy as np
import xxhash
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Counts = NDArray[np.int64]


def hash_keys(keys: Iterable[str]) -> Hashes:
    """The keys' hashes, which are the same in every process.

    >>> hash_keys(["feed", "pulse", "feed"]) == hash_keys(["feed"])
    array([ True, False,  True])
    """
    return np.fromiter((xxhash.xxh3_64_intdigest(key.encode(errors="surrogatepass")) for key in keys), np.uint64)


def checked_counts(counts: Counts | None, length: int) -> Counts:
    """One count for each of so many keys; 1 unless given."""
    if counts is None:
        return np.ones(length, np.int64)
    counts = np.asarray(counts)
    if counts.shape != (length,):
        raise ValueError(f"there are {length} keys and {counts.size} counts")
    if length and (counts.dtype.kind not in "iu" or counts.min() < 1):
        raise ValueError("counts must be whole numbers above zero")
    return counts.astype(np.int64, copy=False)


def checked_hashes(hashes: Hashes) -> Hashes:
    if getattr(hashes, "dtype", None) != np.uint64 or hashes.ndim != 1:
        raise TypeError("keys must be a flat array of uint64 hashes, such as hash_keys() returns")
    return hashes


def tally(hashes: Hashes, counts: Counts | None = None) -> tuple[Hashes, Counts]:
    """Each hash once, ascending, with the sum of its counts."""
    counts = checked_counts(counts, len(checked_hashes(hashes)))
    if np.all(hashes[1:] > hashes[:-1]):
        return hashes, counts
    order = np.argsort(hashes)
    hashes = hashes[order]
    starts = np.flatnonzero(np.r_[True, hashes[1:] != hashes[:-1]])
    return hashes[starts], np.add.reduceat(counts[order], starts)


def find(table: Hashes, hashes: Hashes) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Where each hash belongs in an ascending table, and whether it is there."""
    places = np.searchsorted(table, hashes)
    if not len(table):
        return places, np.zeros(len(hashes), bool)
    return places, table.take(places, mode="clip") == hashes


def look_up(table: Hashes, counts: Counts, hashes: Hashes) -> Counts:
    """The counts that an ascending table has for these hashes; 0 where it has none."""
    if not len(table):
        return np.zeros(len(hashes), np.int64)
    places, found = find(table, hashes)
    return counts.take(places, mode="clip") * found
