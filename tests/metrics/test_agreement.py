from itertools import combinations
from statistics import fmean, stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn.metrics import cohen_kappa_score

from benchside.metrics.agreement import clustered_kappa, cohen_kappa
from benchside.metrics.reliability import across_tasks, correlation, expected_best


def test_kappa_matches_the_worked_example():
    kappa = cohen_kappa([[20, 5], [10, 15]])
    assert (kappa.value, kappa.low, kappa.high) == pytest.approx((0.4, 0.1511, 0.6489), abs=5e-5)
    assert cohen_kappa([[0, 0], [0, 0]]).value is cohen_kappa([[7, 0], [0, 0]]).value is None


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_kappa_equals_scikit_learns(pairs):
    kappa, _ = clustered_kappa([(number, *pair) for number, pair in enumerate(pairs)])
    if len({answer for pair in pairs for answer in pair}) == 1:
        assert kappa.value is None
    else:
        assert kappa.value == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)), abs=1e-12)


def test_copies_within_a_trial_do_not_narrow_kappas_interval():
    pairs = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    kappa, dropped = clustered_kappa([(trial, *pair) for trial, pair in enumerate(pairs) for _ in range(10)])
    assert (kappa.value, kappa.low, kappa.high, dropped) == pytest.approx((0.4, 0.1511, 0.6489, 0), abs=0.02)


@given(st.lists(st.floats(0, 1), min_size=3, max_size=7))
def test_the_best_of_three_averages_every_choice_of_three(scores):
    assert expected_best(scores, 3) == pytest.approx(fmean(map(max, combinations(scores, 3))))


def test_tasks_weigh_equally_and_a_gap_of_exactly_the_limit_is_stable():
    figures = across_tasks({"a": [0.7, 0.9, 0.8], "b": [0.0, 0.3, 0.0], "c": [0.3], "ungraded": []})
    expected = {"mean": 0.4, "sd_across_tasks": stdev([0.8, 0.1, 0.3]), "best_of_3": 0.6, "unstable_share": 0.5}
    assert {name: estimate.value for name, estimate in figures.items()} == pytest.approx(expected)


def test_the_correlation_equals_scipys_and_is_undefined_for_a_constant():
    xs, ys = [0.1, 0.5, 0.4, 0.9, 0.7, 0.2], [0.3, 0.4, 0.8, 0.9, 0.5, 0.1]
    found, expected = correlation(list(zip(range(6), xs, ys, strict=True))), pearsonr(xs, ys)
    assert (found.value, found.low, found.high) == pytest.approx((expected.statistic, *expected.confidence_interval()))
    assert correlation([(n, 0.1, y) for n, y in enumerate(ys)]).value is None
