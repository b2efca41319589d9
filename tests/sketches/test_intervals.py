"""Over many seeds, intervals hold the truth about 95% of the time and are no wider than the errors call for."""

import math

import numpy as np
import pytest

from sketches.census import Census
from sketches.distinct import DistinctCount
from sketches.frequencies import CountMin
from sketches.ranks import Ranking
from sketches.samples import HashSample
from sketches.variation import band_variation


def assert_honest(figures, widest=1.5):
    held = np.mean([truth in figure for figure, truth in figures])
    assert held >= 0.95 - 2.5 * math.sqrt(0.95 * 0.05 / len(figures))  # the allowance for chance
    error = math.sqrt(np.mean([(figure.estimate - truth) ** 2 for figure, truth in figures]))
    assert np.mean([figure.high - figure.low for figure, _ in figures]) / 2 < widest * 1.96 * error


def random_hashes(random, size):
    return random.integers(2**64, size=size, dtype=np.uint64)


@pytest.mark.parametrize("make", [lambda: DistinctCount(0.08), lambda: HashSample(400), lambda: Census(256)])
def test_size(make):
    random, figures = np.random.default_rng(1), []
    for _ in range(200):
        summary = make()
        summary.add(random_hashes(random, 3000))
        figures.append((summary.size(), 3000))
    assert_honest(figures)


def test_count_min():
    random, figures = np.random.default_rng(2), []
    for _ in range(20):
        hashes, counts, sketch = random_hashes(random, 3000), random.geometric(0.05, 3000), CountMin(1024)
        sketch.add(hashes, counts)
        figures += [(sketch.count(key), count) for key, count in zip(hashes[:50], counts[:50], strict=True)]
    assert_honest(figures)


def test_spectrum_ranks_and_a_footrule_deep_in_the_tail():
    random, hapaxes, ranks, footrules = np.random.default_rng(3), [], [], []
    rates, band = 6000 / np.arange(1, 8001) ** 1.1, (2000, 2250)
    for _ in range(150):
        hashes, earlier, later = random_hashes(random, len(rates)), random.poisson(rates), random.poisson(rates / 4)
        census = Census(1024)
        census.add(hashes[earlier > 0], earlier[earlier > 0])
        then = census.snapshot()
        census.follow(then)
        census.add(hashes[later > 0], later[later > 0])
        before, after = Ranking(earlier, hashes=hashes), Ranking(earlier + later, hashes=hashes)
        hapaxes.append((census.ranking().share_occurring(1, 1), np.mean(after.counts[after.counts > 0] == 1)))
        ranks.append((census.ranking().rank(3), after.rank(3).estimate))
        estimated = band_variation(census.ranking(then), census.ranking(), band).footrule
        footrules.append((estimated, band_variation(before, after, band).footrule.estimate))
    for figures in hapaxes, ranks, footrules:
        assert_honest(figures)


def test_a_census_is_exact_up_to_nine_eighths_of_its_capacity():
    random = np.random.default_rng(4)
    hashes, census, truth = random_hashes(random, 72), Census(64), np.zeros(72, np.int64)
    for chosen in random.integers(72, size=(20, 30)):
        census.add(hashes[chosen])
        truth += np.bincount(chosen, minlength=72)
    assert census.counts(hashes).tolist() == [truth.tolist()] * 3
    assert (census.size().low, census.size().high) == (72, 72)


def test_a_key_that_leaves_the_head_and_returns_is_not_counted_twice():
    random, census = np.random.default_rng(5), Census(64)
    key = np.array([2**64 - 1], np.uint64)
    census.add(random_hashes(random, 100))
    for count in 10, 100, 1000:
        census.add(key, np.array([count]))
        assert census.held_counts(key)[0] > 0
        census.add(key[0] - np.arange(count, count + 9, dtype=np.uint64), np.full(9, 3 * count))
        assert census.held_counts(key)[0] == 0
    assert census.count(key[0]).estimate == pytest.approx(1110, abs=5)
