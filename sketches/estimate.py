"""A figure that says how wrong it can be."""

import msgspec


class Estimate(msgspec.Struct, frozen=True):
    """A value with its 95% interval, whose ends meet when the value is exact.

    >>> 7 in Estimate(6, 4, 8)
    True
    >>> Estimate.exactly(3)
    Estimate(estimate=3, low=3, high=3)
    """

    estimate: float
    low: float
    high: float

    @classmethod
    def exactly(cls, value: float) -> "Estimate":
        """A value that is known for certain."""
        return cls(value, value, value)

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high
