import numpy as np
import pytest
from scipy.stats import somersd

from benchside.benchmarks.bioimage.outcome.marks import TruthError
from benchside.benchmarks.bioimage.outcome.scoring import mark_outputs
from benchside.benchmarks.bioimage.spec import RankOrder
from benchside.metrics.quantities import somers_d

OUTPUT = RankOrder(path="ratios.csv", description="Ratios.", metric="rank_order", value="ratio", key=["well"])


def score(tmp_path, result, truth="a,0 b,0 c,1 d,2"):
    for name, rows in (("truth", truth), ("result", result)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "ratios.csv").write_text("\n".join(["well,ratio", *rows.split()]))
    return mark_outputs([OUTPUT], tmp_path / "truth", tmp_path / "result")[0].score


@pytest.mark.parametrize("seed", range(5))
def test_somers_d_agrees_with_scipy_with_ties_on_both_sides(seed):
    truth, noise = np.random.default_rng(seed).integers(0, 6, (2, 30))
    assert somers_d(truth, truth + 2 * noise) == pytest.approx(somersd(truth, truth + 2 * noise).statistic)


# Five pairs differ in the truth: ac, ad, bc, bd and cd.
@pytest.mark.parametrize(
    ("result", "expected"),
    [
        pytest.param("d,9 c,4 b,0.7 a,0.8", 1, id="true ties may fall either way"),
        pytest.param("a,1 b,1 c,3 d,2", 3 / 5, id="one pair reversed"),
        pytest.param("a,1 b,1 c,1 d,1", 0, id="constant"),
        pytest.param("a,4 b,3 c,2 d,1", 0, id="all reversed"),
        pytest.param("a,1 b,1 c,2 e,3", 2 / 5, id="missing and unknown"),
        pytest.param("a,1 b,1 c,2 d,inf", 2 / 5, id="not finite"),
        pytest.param("a,1 b,1 c,2 d,0 d,3", 2 / 5, id="duplicate"),
    ],
)
def test_only_pairs_in_the_true_order_earn_credit(tmp_path, result, expected):
    assert score(tmp_path, result) == pytest.approx(expected)


def test_a_truth_without_an_order_is_the_tasks_fault(tmp_path):
    with pytest.raises(TruthError, match="two that differ"):
        score(tmp_path, "a,1 b,2", truth="a,1 b,1")
