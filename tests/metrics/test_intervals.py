import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchside.core.trials import Estimate
from benchside.metrics.intervals import mean_interval, t_quantile


@pytest.mark.parametrize(("right", "total"), [(780, 1200), (0, 20), (20, 20), (1, 1), (3, 7)])
def test_independent_yes_or_no_scores_get_wilsons_interval(right, total):
    expected = stats.binomtest(right, total).proportion_ci(method="wilson")
    estimate = mean_interval((n, n < right) for n in range(total))
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((right / total, *expected), abs=1e-12)


def test_the_t_quantile_matches_scipy():
    degrees = [*range(1, 60), 1000]
    assert [t_quantile(n) for n in degrees] == pytest.approx(stats.t.ppf(0.975, degrees), abs=1e-3)


def test_repeating_the_same_answers_does_not_narrow_the_interval():
    once = mean_interval((n, n % 3 == 0) for n in range(90))
    repeated = mean_interval((n, n % 3 == 0) for n in range(90) for _ in range(10))
    assert repeated.low <= once.low < once.high <= repeated.high


@pytest.mark.parametrize("kind", ["graded", "clustered"])
def test_intervals_cover_the_truth_about_95_times_in_100(kind):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1500):
        skill = rng.beta(2, 3, 40)  # mean 0.4
        if kind == "graded":
            estimate = mean_interval(enumerate(skill))
        else:
            estimate = mean_interval((n, bool(hit)) for n, p in enumerate(skill) for hit in rng.random(5) < p)
        covered += estimate.low <= 0.4 <= estimate.high
    assert 0.93 < covered / 1500 < 0.97


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(-1, 1)), min_size=1))
def test_an_interval_holds_its_mean_and_stays_in_range(scores):
    estimate = mean_interval(scores, lowest=-1)
    assert estimate.value == pytest.approx(np.mean([score for _, score in scores]), abs=1e-9)
    assert -1 <= estimate.low <= estimate.value <= estimate.high <= 1


def test_no_scores_give_no_estimate():
    assert mean_interval([]) == Estimate(None, None, None)
