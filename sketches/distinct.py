"""How many different keys a stream has held."""

import math

import datasketches
import msgspec
import numpy as np

from sketches.estimate import Estimate
from sketches.hashes import Hashes, checked_hashes
from sketches.stored import seal, unseal

_ERROR_OF_ONE_REGISTER = 1.96 * math.sqrt(math.log(2))
_BITS = range(7, 22)  # the sizes that datasketches can merge


class _State(msgspec.Struct, tag="distinct count"):
    bits: int
    sketch: bytes


class DistinctCount:
    """A HyperLogLog sketch, within `error` of the truth 95% of the time.

    >>> from sketches.hashes import hash_keys
    >>> words = DistinctCount()
    >>> words.add(hash_keys("to be or not to be".split()))
    >>> words.size()
    Estimate(estimate=4, low=4, high=4)
    """

    def __init__(self, error: float = 0.01) -> None:
        finest = _ERROR_OF_ONE_REGISTER / math.sqrt(2 ** _BITS[-1])
        if not finest <= error < 1:
            raise ValueError(f"error must be between {finest:.4f} and 1, not {error}")
        bits = max(math.ceil(2 * math.log2(_ERROR_OF_ONE_REGISTER / error)), _BITS[0])
        # The estimate depends on the sketch's layout in memory, which saving changes. Held as bytes between batches,
        # a sketch behaves the same whether or not it was ever saved.
        self._state = _State(bits, datasketches.hll_sketch(bits, datasketches.HLL_8).serialize_compact())

    def add(self, hashes: Hashes) -> None:
        """Count a batch of keys."""
        sketch = self._open()
        update = sketch.update
        for key in checked_hashes(hashes).view(np.int64).tolist():
            update(key)
        self._state.sketch = sketch.serialize_compact()

    def merge(self, other: "DistinctCount") -> None:
        """Count another stream's keys too. The interval widens by a quarter."""
        if other._state.bits != self._state.bits:
            raise ValueError("only distinct counts of the same error can be merged")
        union = datasketches.hll_union(self._state.bits)
        union.update(self._open())
        union.update(other._open())
        self._state.sketch = union.get_result(datasketches.HLL_8).serialize_compact()

    def size(self) -> Estimate:
        """The number of different keys."""
        sketch = self._open()
        return Estimate(
            round(sketch.get_estimate()), round(sketch.get_lower_bound(2)), round(sketch.get_upper_bound(2))
        )

    def to_bytes(self) -> bytes:
        """The stored form."""
        return seal(self._state)

    @classmethod
    def from_bytes(cls, data: bytes) -> "DistinctCount":
        """The inverse of `to_bytes`. Raises ValueError for any other bytes."""
        loaded = cls.__new__(cls)
        loaded._state = unseal(data, _State)
        return loaded

    def _open(self) -> datasketches.hll_sketch:
        return datasketches.hll_sketch.deserialize(self._state.sketch)
