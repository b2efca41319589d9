"""Sharing a number of polls among feeds.

A feed of rate r polled f times a day delays its items by r / 2f in all. For a fixed sum of f, the sum of delays is
least when each f is in proportion to the square root of r. That root, averaged over the day, is the feed's weight.
"""

import math
from collections import Counter

_STEPS = 16  # per doubling of weight; feeds this alike are counted together
_MEMORY = 2000  # polls over which early ones are paid for, or more if there are more feeds
_MOST_EARLY = 0.5  # of the budget; past it, early polls are extra and starve nobody further


class Budget:
    """Finds the `price` at which periods of price / weight, kept within their bounds, spend the budget."""

    def __init__(self, mean_period: float, shortest: float, longest: float) -> None:
        self._mean_period, self._shortest, self._longest = mean_period, shortest, longest
        self._feeds: Counter[int] = Counter()
        self._price = 0.0
        self._drift = self._count = 0
        self._early = self._early_when_priced = 0.0  # the share of recent polls that the price did not call for

    def reweigh(self, old: float, new: float) -> None:
        """A feed's weight has changed. Zero stands for a feed that is not being polled."""
        before, after = _step(old), _step(new)
        if before == after:
            return
        for step, change in ((before, -1), (after, 1)):
            if step is not None:
                self._feeds[step] += change
                self._count += change
        self._drift += 1

    def charge(self, priced: float, wait: float) -> None:
        """A feed that the price would have wait `priced` seconds waits `wait`. All feeds pay for an early poll."""
        self._early += (max(0, 1 - wait / priced) - self._early) / max(_MEMORY, self._count)

    @property
    def price(self) -> float:
        if self._drift > self._count // 50 or abs(self._early - self._early_when_priced) > 0.01:
            self._price, self._drift, self._early_when_priced = self._solve(), 0, self._early
        return self._price

    def _solve(self) -> float:
        weights = [(2 ** (step / _STEPS), feeds) for step, feeds in self._feeds.items() if feeds]
        if not weights:
            return 0
        low, high = min(weights)[0] * self._shortest, max(weights)[0] * self._longest
        allowed = self._count / self._mean_period * (1 - min(self._early, _MOST_EARLY))
        while high > low * 1.005:
            price = math.sqrt(low * high)
            spent = sum(feeds / min(max(price / weight, self._shortest), self._longest) for weight, feeds in weights)
            low, high = (price, high) if spent > allowed else (low, price)
        return high


def _step(weight: float) -> int | None:
    return round(math.log2(weight) * _STEPS) if weight > 0 else None
