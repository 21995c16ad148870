from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchside.metrics.classification import MEASURES, Labelled, for_class, macro

CALLS = st.builds(Labelled, st.integers(0, 4), st.sampled_from("abc"), st.sampled_from([*"abcd", None]))


@given(st.lists(CALLS, min_size=1, max_size=30))
def test_means_over_classes_agree_with_scikit_learn_and_have_some_width(calls):
    from sklearn.metrics import precision_recall_fscore_support

    truths, said = [call.truth for call in calls], [call.said or "unparsed" for call in calls]
    labels = sorted(set(truths))
    precision, recall, f1, _ = precision_recall_fscore_support(truths, said, labels=labels, zero_division=0)
    for measure, expected in zip(MEASURES, (f1, precision, recall), strict=True):
        estimate = macro(measure, calls)
        assert estimate.value == pytest.approx(expected.mean())
        assert (for_class(measure, calls, labels[0]).value or 0) == pytest.approx(expected[0])
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1 and estimate.high - estimate.low > 0.01


@pytest.mark.parametrize("shared", [True, False])
def test_the_interval_covers_the_truth_with_five_recordings_that_differ(shared):
    """Recordings either hold every class, or as in pmd hold one, with five for the rare class."""
    rng, covered = Random(0), 0
    layout = [[*"abcdef"] * 2] * 5 if shared else [["a"] * 3] * 5 + [["b"] * 8] * 29
    for _ in range(300):
        skills = [rng.betavariate(1.4, 0.6) for _ in layout]
        calls = [Labelled(n, c, c if rng.random() < skills[n] else None) for n, some in enumerate(layout) for c in some]
        estimate = macro("recall", calls)
        covered += estimate.low <= 0.7 <= estimate.high
    assert covered / 300 > 0.92
