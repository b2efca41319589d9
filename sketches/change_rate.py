"""How often a source changes, and how current a polled copy of it is (after Cho and Garcia-Molina).

Changes are taken to be a Poisson process. Changes seen over time elapsed is too low an estimate of its rate, as a poll
shows at most one change. Rates are per unit of whatever the times are given in.
"""

import math
from collections.abc import Sequence


def regular_rate(changed: int, polls: int, period: float = 1.0) -> float:
    """The rate, when `changed` of `polls` evenly spaced polls found a change.

    The halves remove most of the bias, and keep the estimate finite when every poll found a change.

    >>> round(regular_rate(changed=6, polls=10), 2)  # the naive answer is 0.6
    0.85
    """
    if not 0 <= changed <= polls or period <= 0:
        raise ValueError(f"{changed} changes in {polls} polls, {period} apart, cannot have been observed")
    return math.log((polls + 0.5) / (polls - changed + 0.5)) / period


def irregular_rate(changed: Sequence[float], unchanged: float) -> float:
    """The likeliest rate, given the gaps between polls that held a change and the total time of those that did not.

    Half a mean changed gap is added to the unchanged time, so evenly spaced polls give exactly `regular_rate`.

    >>> round(irregular_rate(changed=[6, 3], unchanged=4 + 7), 3)
    0.115
    >>> round(irregular_rate(changed=[1] * 6, unchanged=4), 2)
    0.85
    """
    if unchanged < 0 or any(gap <= 0 for gap in changed):
        raise ValueError("the time between two polls must be positive")
    if not changed:
        return 0.0
    total = sum(changed)
    unchanged += total / len(changed) / 2
    # The likelihood's slope is convex and falling, so Newton's method climbs to its root from this lower bound.
    rate = len(changed) / (unchanged + total / 2)
    for _ in range(100):
        shares = [gap / math.expm1(min(rate * gap, 700)) for gap in changed]
        step = (sum(shares) - unchanged) / sum(
            share * (share + gap) for share, gap in zip(shares, changed, strict=True)
        )
        rate += step
        if step < 1e-9 * rate:
            break
    return rate


def dated_rate(ages: Sequence[float]) -> float:
    """The rate, given how long ago each of the latest changes happened, as a feed's item dates tell.

    The oldest change only marks where the record starts; counting it too would overstate the rate by n / (n - 1).

    >>> dated_rate([1, 4, 5, 9, 16])
    0.25
    """
    if any(age < 0 for age in ages):
        raise ValueError("a change cannot lie in the future")
    span = max(ages, default=0)
    return (len(ages) - 1) / span if span else 0.0


def freshness(rate: float, period: float) -> float:
    """The expected share of the time between two polls during which our copy is current.

    >>> round(freshness(rate=1, period=1), 3)
    0.632
    """
    changes = rate * period
    return -math.expm1(-changes) / changes if changes else 1.0


def age(rate: float, period: float) -> float:
    """How long our copy has been behind, averaged over the time between two polls. A current copy has age zero.

    >>> round(age(rate=1, period=1), 3)
    0.132
    """
    changes = rate * period
    if changes < 1e-3:  # the closed form cancels to noise here
        return period * changes * (1 / 6 - changes / 24)
    return period * (0.5 - (1 - freshness(rate, period)) / changes)
