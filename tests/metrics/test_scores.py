from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from scipy import stats
from sklearn import metrics

from benchside.metrics import classification
from benchside.metrics.matching import largest_matching
from benchside.metrics.ranking import kendall_tau
from benchside.metrics.text import rouge_l

words = st.lists(st.sampled_from("abcde"), max_size=90)


@given(words, words)
def test_rouge_l_matches_the_rouge_score_package(truth, result):
    expected = RougeScorer(["rougeL"]).score(" ".join(truth), " ".join(result))["rougeL"].fmeasure
    assert rouge_l(truth, result) == pytest.approx(expected, abs=1e-12)


@given(st.permutations(range(7)))
def test_tau_matches_scipy(order):
    assert kendall_tau(range(7), order) == pytest.approx(stats.kendalltau(range(7), order).statistic)


def test_equal_steps_are_paired_in_the_way_that_gives_the_highest_tau():
    truth = "abacb"
    for result in set(permutations(truth)):
        readings = [p for p in permutations(range(5)) if tuple(truth[i] for i in p) == result]
        assert kendall_tau(truth, result) == pytest.approx(max(kendall_tau(range(5), p) for p in readings))


@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=30))
def test_two_class_scores_match_scikit_learn(pairs):
    truth, said = zip(*pairs, (True, True), (False, False), strict=True)
    calls = [classification.Call(n, t, t == s) for n, (t, s) in enumerate(zip(truth, said, strict=True))]
    for name in ("accuracy", "balanced_accuracy", "precision", "recall", "f1"):
        estimate = getattr(classification, name)(calls)
        assert estimate.value == pytest.approx(getattr(metrics, f"{name}_score")(truth, said))
        assert -1e-12 <= estimate.low <= estimate.value <= estimate.high <= 1 + 1e-12


def test_balanced_accuracy_needs_both_classes():
    assert classification.balanced_accuracy([classification.Call(0, True, True)]).value is None


def test_a_matching_is_the_largest_and_not_the_greedy_one():
    assert largest_matching([[0, 1], [0], [0], []]) == 2
    assert largest_matching([[], []]) == 0
