"""The estimators against simulated Poisson sources whose rate is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from sketches.change_rate import age, dated_rate, freshness, irregular_rate, regular_rate


@pytest.mark.parametrize("rate", [0.1, 0.5, 1, 2])
def test_regular_polls_lose_the_naive_bias(rate):
    changed = (np.random.default_rng(1).poisson(rate, (4000, 50)) > 0).sum(axis=1)
    assert np.mean([regular_rate(count, 50) for count in changed]) == pytest.approx(rate, rel=0.02)
    assert changed.mean() / 50 < 0.96 * rate


@pytest.mark.parametrize("rate", [0.1, 0.5, 1, 2])
def test_irregular_polls_lose_the_naive_bias(rate):
    random = np.random.default_rng(2)
    gaps = random.exponential(1, (600, 60))
    changed = random.poisson(rate * gaps) > 0
    estimates = [irregular_rate(list(row[hit]), row[~hit].sum()) for row, hit in zip(gaps, changed, strict=True)]
    assert np.mean(estimates) == pytest.approx(rate, rel=0.06)
    assert changed.sum() / gaps.sum() < 0.93 * rate


@pytest.mark.parametrize("items", [4, 10, 30])
def test_known_change_times_give_an_unbiased_rate(items):
    ages = np.random.default_rng(3).exponential(1 / 7, (8000, items)).cumsum(axis=1)
    assert np.mean([dated_rate(row) for row in ages.tolist()]) == pytest.approx(7, rel=0.02)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 60), st.integers(0, 60), st.floats(1e-3, 1e6))
def test_even_gaps_make_the_two_poll_estimators_agree(changed, unchanged, period):
    expected = regular_rate(changed, changed + unchanged, period)
    assert irregular_rate([period] * changed, unchanged * period) == pytest.approx(expected, rel=1e-6)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.floats(1e-2, 1e5), min_size=1, max_size=20), st.floats(0, 1e6))
def test_the_irregular_estimate_maximises_the_likelihood(changed, unchanged):
    quiet = unchanged + np.mean(changed) / 2

    def unlikeliness(log_rate):
        return np.exp(log_rate) * quiet - np.log(-np.expm1(-np.exp(log_rate) * np.array(changed))).sum()

    best = np.exp(minimize_scalar(unlikeliness, bounds=(-20, 8), method="bounded").x)
    assert irregular_rate(changed, unchanged) == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize(("rate", "period"), [(0.05, 2), (1, 1), (3, 5)])
def test_freshness_and_age_match_a_simulated_copy(rate, period):
    random = np.random.default_rng(4)
    behind = random.uniform(0, period, 400_000) - random.exponential(1 / rate, 400_000)
    assert freshness(rate, period) == pytest.approx((behind < 0).mean(), rel=0.02)
    assert age(rate, period) == pytest.approx(behind.clip(0).mean(), rel=0.02)


def test_a_source_that_never_changes_is_always_fresh():
    assert (regular_rate(0, 9), irregular_rate([], 9), dated_rate([]), dated_rate([0, 0])) == (0, 0, 0, 0)
    assert (freshness(0, 60), age(0, 60)) == (1, 0)
    assert age(0.999e-3, 1) == pytest.approx(age(1.001e-3, 1), rel=0.003)


@pytest.mark.parametrize(
    "impossible",
    [
        lambda: regular_rate(3, 2),
        lambda: regular_rate(1, 2, 0),
        lambda: irregular_rate([0], 1),
        lambda: dated_rate([-1]),
    ],
)
def test_impossible_observations_are_refused(impossible):
    with pytest.raises(ValueError):
        impossible()
