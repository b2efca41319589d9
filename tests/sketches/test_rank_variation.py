import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata, spearmanr

from sketches.estimate import Estimate
from sketches.ranks import Ranking
from sketches.variation import band_variation, rho

counts = st.integers(1, 6) | st.integers(1020, 1028) | st.integers(1, 10**12)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(counts, counts), min_size=1, max_size=30), st.integers(1, 12), st.integers(0, 12))
def test_ranks_footrule_and_rho_follow_their_definitions(rows, first, more):
    earlier, later = zip(*rows, strict=True)
    before, after = Ranking(earlier), Ranking(later)
    old, new = rankdata([-count for count in earlier]), rankdata([-count for count in later])
    assert before.ranks().tolist() == old.tolist()
    assert before.rank(earlier[0]) == Estimate.exactly(old[0])
    varied = len(set(earlier)) > 1 and len(set(later)) > 1
    assert rho(before, after) == (pytest.approx(spearmanr(old, new).statistic, abs=1e-6) if varied else None)
    band = sorted(range(len(rows)), key=lambda key: (-earlier[key], key))[first - 1 : first + more]
    variation = band_variation(before, after, (first, first + more))
    if band:
        assert variation[:2] == (len(band), Estimate.exactly(sum(abs(old[key] - new[key]) for key in band)))
    else:
        assert variation is None


def test_a_new_key_pushes_others_down_and_is_in_no_band():
    variation = band_variation(Ranking([5, 3, 0]), Ranking([5, 3, 9]), (1, 250))
    assert variation == (2, Estimate.exactly(2), 1.0)


def test_a_band_can_be_chosen_by_a_third_ranking():
    before, after = Ranking([9, 5, 1]), Ranking([9, 5, 20])
    assert band_variation(before, after, (1, 1), chosen_by=Ranking([1, 1, 2])).footrule.estimate == 2


def test_an_empty_ranking_has_no_figures():
    empty = Ranking([])
    assert (band_variation(empty, empty, (1, 5)), rho(empty, empty), empty.share_occurring(1)) == (None, None, None)


@pytest.mark.parametrize(("later", "band"), [([1], (1, 2)), ([1, 2], (0, 2)), ([1, 2], (2, 1)), ([1, -2], (1, 2))])
def test_nonsense_is_refused(later, band):
    with pytest.raises(ValueError, match=r"same keys|a band runs|negative"):
        band_variation(Ranking([2, 1]), Ranking(later), band)
