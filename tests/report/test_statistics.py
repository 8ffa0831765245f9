import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wilcoxon

from parge.report.statistics import differences, geometric_mean, holm, ranks, sets_needed, signed_rank_test


def test_darwins_maize():
    """Differences in height of 15 pairs of plants, in eighths of an inch: the textbook signed-rank case."""
    test = signed_rank_test(np.array([49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48]))
    assert (test.wins, test.ties, test.losses) == (2, 0, 13)
    assert test.statistic == 24  # the negative differences rank 14th and 10th
    assert test.p == pytest.approx(0.04126, abs=5e-6)


def test_zero_differences_are_dropped_and_equal_ones_share_a_rank():
    test = signed_rank_test(np.array([0, 0, -1, 1, 2, 3, 4, 5]))
    assert (test.wins, test.ties, test.losses, test.statistic) == (1, 2, 5, 1.5)
    assert test.p == pytest.approx(2 * 3 / 2**6)  # no minus sign, or one on either rank 1.5


@pytest.mark.parametrize("gaps", [[0] * 8, [0] * 7 + [1]])
def test_methods_that_hardly_ever_differ_have_p_one(gaps):
    assert signed_rank_test(np.array(gaps)).p == 1


@given(st.lists(st.integers(1, 99), min_size=6, max_size=9, unique=True), st.randoms())
def test_p_is_the_share_of_sign_patterns_as_extreme(sizes, random):
    signs = np.array([random.choice((-1, 1)) for _ in sizes])
    order = np.argsort(np.argsort(sizes)) + 1
    patterns = np.array(list(itertools.product((-1, 1), repeat=len(sizes))))
    assert signed_rank_test(signs * sizes).p == pytest.approx(
        np.mean(abs(patterns @ order) >= abs(signs @ order))
    )


@given(st.lists(st.integers(-3, 3).filter(bool), min_size=6, max_size=7))
def test_tied_ranks_give_scipys_answer(gaps):
    test = signed_rank_test(np.array(gaps))
    assert (test.statistic, test.p) == pytest.approx(tuple(wilcoxon(gaps)))


def test_five_sets_are_too_few_for_a_test():
    assert math.isnan(signed_rank_test(np.arange(1, 6)).p)
    assert signed_rank_test(np.arange(1, 7)).p == 2 / 2**6
    assert [sets_needed(pairs) for pairs in (1, 3, 10)] == [6, 7, 9]


def test_holm_on_a_worked_case():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_keeps_the_order_and_lies_between_p_and_bonferroni(p_values):
    raw, adjusted = np.array(p_values), holm(p_values)
    assert np.all((raw <= adjusted) & (adjusted <= np.minimum(1, raw * len(raw))))
    assert np.all(np.diff(adjusted[np.argsort(raw)]) >= 0)


def test_log_ratios_of_zeros_and_infinities():
    gaps = differences([0, np.inf, 0, np.inf, 2e-9], [0, np.inf, 1, 1, 1e-9], log_ratio=True)
    assert list(np.sign(gaps)) == [0, 0, -1, 1, 1]
    assert gaps[4] == pytest.approx(math.log(2))


def test_rounding_of_sums_does_not_break_a_tie():
    assert ranks(pd.DataFrame([[0.1 + 0.2, 0.3, np.inf, 0.1]])).to_numpy().tolist() == [[2.5, 2.5, 4, 1]]
    assert differences([0.1 + 0.2], [0.3], log_ratio=False) == 0


def test_geometric_mean():
    assert geometric_mean([0.01, 400]) == pytest.approx(2)
    assert geometric_mean([0, 400]) == 0
