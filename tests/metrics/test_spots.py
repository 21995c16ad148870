import json
import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from benchside.core.errors import InputError
from benchside.metrics import assignment
from benchside.metrics.spots import match_spots
from tests.conftest import reference_data


def on_a_line(*xs):
    return [(x, 0) for x in xs]


def brute_force(truth, result, spacing, radii):
    """Tries every assignment. A spot is its frame and its coordinates."""

    @cache
    def best(row, used):
        if row == len(truth):
            return 0, 0.0
        options = [best(row + 1, used)]
        for column, (frame, *point) in enumerate(result):
            steps = [(a - b) * size for a, b, size in zip(truth[row][1:], point, spacing, strict=True)]
            inside = sum((step / radius) ** 2 for step, radius in zip(steps, radii, strict=True)) <= 1 + 1e-12
            if column not in used and frame == truth[row][0] and inside:
                pairs, saving = best(row + 1, used | {column})
                options.append((pairs + 1, saving - math.hypot(*steps)))
        return max(options)

    pairs, saving = best(0, frozenset())
    return pairs, -saving


spots = st.lists(st.tuples(st.sampled_from("aab"), *[st.integers(-6, 6).map(lambda n: n / 4)] * 3), max_size=8)


@given(spots, spots, st.sampled_from([0.5, 1, 2, 3]), st.sampled_from([None, 1, 4]), st.sampled_from([1, 2.5]))
def test_matching_equals_a_search_of_every_assignment(truth, result, radius, axial, depth):
    matches = match_spots(
        np.reshape([spot[1:] for spot in truth], (-1, 3)),
        [spot[1:] for spot in result],
        radius=radius,
        axial_radius=axial,
        spacing=(1, 0.5, depth),
        truth_groups=[spot[0] for spot in truth],
        result_groups=[spot[0] for spot in result],
    )
    pairs, total = brute_force(truth, result, (1, 0.5, depth), (radius, radius, axial or radius))
    assert (matches.tp, matches.fp, matches.fn) == (pairs, len(result) - pairs, len(truth) - pairs)
    assert matches.distances.sum() == pytest.approx(total)
    assert len(set(matches.pairs[:, 0])) == len(set(matches.pairs[:, 1])) == pairs


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("radius", [0.8, 1.5, 2.5, 12])
@pytest.mark.parametrize(("true", "found"), [(400, 400), (400, 330), (330, 400)])
def test_crowded_frames_match_as_the_dense_solver_does(true, found, radius, whole):
    random = np.random.default_rng(true + found)
    truth, result = (random.uniform(0, 20, (count, 2)).round(0 if whole else 9) for count in (true, found))
    truth[:60], result[:50] = truth[:60] / 30 + 50, result[:50] / 30 + 50  # a pile apart from the rest
    distances = cdist(truth, result)
    best = distances[linear_sum_assignment(np.where(distances <= radius, distances, 1e5))]
    matches = match_spots(truth, result, radius=radius)
    assert matches.tp == (best <= radius).sum()
    assert matches.distances.sum() == pytest.approx(best[best <= radius].sum(), abs=1e-7)
    assert matches.distances == pytest.approx(distances[tuple(matches.pairs.T)])


def test_row_order_does_not_decide_between_equally_good_matchings():
    random = np.random.default_rng(0)
    truth, result = (on_a_line(*random.integers(0, 100, 100)) for _ in range(2))
    errors = {match_spots(random.permutation(truth), random.permutation(result), radius=4).rmse for _ in range(5)}
    assert len(errors) == 1


@pytest.mark.parametrize("radius", [1, 2, 3, 5])
def test_real_smfish_marks_give_the_reference_figures(radius):
    folder = reference_data("bioimage") / "spots_smfish"
    expected = json.loads((folder / "expected.json").read_text())["expert_vs_baseline_log"][f"radius_{radius}_px"]
    points = (np.loadtxt(folder / name, delimiter=",", skiprows=1) for name in ("expert.csv", "baseline_log.csv"))
    figures = match_spots(*points, radius=radius).figures()
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_the_most_pairs_win_over_the_nearest():
    matches = match_spots(on_a_line(0, 1.5), on_a_line(0.9, 2.4), radius=1)
    assert matches.pairs.tolist() == [[0, 0], [1, 1]]
    assert matches.f1_and_error == pytest.approx(0.1)


def test_a_pair_exactly_at_the_radius_matches():
    assert match_spots(on_a_line(0.1), on_a_line(0.4), radius=0.3).tp == 1
    assert match_spots(on_a_line(0.1), on_a_line(0.400001), radius=0.3).tp == 0


def test_duplicates_and_non_finite_rows_are_false_positives():
    matches = match_spots(on_a_line(0), on_a_line(0, 0, math.nan, math.inf, -1e308), radius=1)
    assert (matches.tp, matches.fp, matches.fn, matches.f1) == (1, 4, 0, pytest.approx(1 / 3))


def test_a_far_outlier_or_a_tiny_radius_loses_no_pair():
    points = [(0, 0, 0), (1e-6, 0, 0), (1e30, -1e30, 5)]
    assert match_spots(points, points, radius=1e-9).f1_and_error == 1


@pytest.mark.parametrize(("truth", "result", "f1"), [([], [], 1), ([(0, 0)], [], 0), ([], [(0, 0, 0)], 0)])
def test_without_pairs_the_error_is_undefined(truth, result, f1):
    matches = match_spots(truth, result, radius=1)
    assert (matches.f1, matches.precision, matches.recall) == (f1, f1, f1)
    assert (matches.rmse, matches.mean_distance, matches.f1_and_error) == (None, None, 0)


def test_an_axial_radius_normalises_the_error_by_the_ellipsoid():
    matches = match_spots([(0, 0, 0)], [(3, 0, 2)], radius=10, axial_radius=20, spacing=(1, 1, 4))
    assert (matches.lateral_rmse, matches.axial_rmse, matches.rmse) == pytest.approx((3, 8, math.sqrt(73)))
    assert matches.f1_and_error == pytest.approx(0.5)


def test_a_pile_on_one_true_spot_is_matched():
    assert match_spots([(0, 0)], np.zeros((50_000, 2)), radius=1).fp == 49_999


def test_a_pile_on_a_pile_is_refused():
    with pytest.raises(InputError, match="limit"):
        match_spots(np.zeros((20_000, 2)), np.zeros((20_000, 2)), radius=1)


@pytest.mark.parametrize("side", [0.1, 12])
def test_matching_stops_at_the_step_limit(monkeypatch, side):
    monkeypatch.setattr(assignment, "MAX_STEPS", 10_000)
    with pytest.raises(InputError, match="limit of 10,000 steps"):
        match_spots(*np.random.default_rng(0).uniform(0, side, (2, 400, 2)), radius=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"radius": 0}, "radius must be"),
        ({"radius": math.nan}, "radius must be"),
        ({"axial_radius": 1}, "no z"),
        ({"spacing": (1, 1, 2)}, "spots are 2D"),
        ({"truth": [(math.nan, 0)]}, "not finite"),
        ({"result": [(0, 0, 0)]}, "shape"),
        ({"truth_groups": [1]}, "only one"),
        ({"truth_groups": [1], "result_groups": []}, "differ in number"),
    ],
)
def test_unusable_arguments_are_named(change, cause):
    with pytest.raises(InputError, match=cause):
        match_spots(**{"truth": [(0, 0)], "result": [(0, 0)], "radius": 1} | change)
