"""Two array idioms that numpy lacks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def strings(values: Sequence[str] = ()) -> NDArray[np.object_]:
    """A column of Python strings."""
    return np.fromiter(values, object, len(values))


def spans(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """The ranges [start, start + length), one after another."""
    ends = np.cumsum(lengths, dtype=np.int64)
    indexes: NDArray[np.int64] = np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)
    return indexes
