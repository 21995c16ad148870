import json
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchside.core.errors import InputError
from benchside.formats.images import read_labels
from benchside.metrics import overlaps
from benchside.metrics.segmentation import (
    Matches,
    average_precision,
    dice,
    instance_f1,
    match_at,
    match_instances,
    mean_average_precision,
    panoptic_quality,
)
from tests.conftest import reference_data

LABELS = st.sampled_from([0, 1, 2, 70000, 2**63, 2**64 - 1])
PIXELS = st.lists(st.tuples(LABELS, LABELS), max_size=24)


def by_trying_every_pairing(pixels, threshold):
    truth, result = (
        [{at for at, pixel in enumerate(pixels) if pixel[side] == label} for label in {p[side] for p in pixels} - {0}]
        for side in (0, 1)
    )

    def best(row, free):
        if row == len(truth):
            return 0, 0
        options = [best(row + 1, free)]
        for column in free:
            iou = Fraction(len(truth[row] & result[column]), len(truth[row] | result[column]))
            if iou >= threshold:
                pairs, total = best(row + 1, free - {column})
                options.append((pairs + 1, total + iou))
        return max(options)

    tp, total = best(0, set(range(len(result))))
    return tp, len(result) - tp, len(truth) - tp, float(total)


@given(pixels=PIXELS, percent=st.sampled_from([1, 10, 20, 25, 50, 55, 100]))
def test_matching_agrees_with_trying_every_pairing(pixels, percent):
    truth, result = np.array(pixels, np.uint64).reshape(-1, 2).T
    with patch.object(overlaps, "_BLOCK", 7):
        found = match_instances(truth, result, iou=percent / 100)
    expected = by_trying_every_pairing(pixels, Fraction(percent, 100))
    assert (found.tp, found.fp, found.fn, found.summed_iou) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["nuclei_2d", "cell_counting", "histology_nuclei", "nuclei_3d"])
def test_real_nuclei_score_as_in_stardist(name):
    folder = reference_data("bioimage") / name
    result = "qcanet_output" if name == "nuclei_3d" else "baseline_otsu"
    images = json.loads((folder / "expected.json").read_text())[f"labels_vs_{result}"]
    assert images
    for stem, expected in images.items():
        pair = [read_labels(folder / side / f"{stem}.tif") for side in ("labels", result)]
        assert dice(*pair) == pytest.approx(expected["dice"], abs=1e-12)
        for iou, found in zip((0.5, 0.75, 0.9), match_at(*pair, (0.5, 0.75, 0.9)), strict=True):
            ours = {name: getattr(found, name) for name in ("tp", "fp", "fn", "f1", "panoptic_quality")}
            ours |= {"accuracy": found.ap, "mean_matched_score": found.mean_matched_iou}
            assert ours == pytest.approx(expected[f"iou_{iou}"], abs=1e-6)  # StarDist's IoUs are 32-bit.


def test_each_score_of_a_worked_example():
    # One pair with an IoU of exactly 11/20, one missed object and two spurious ones.
    truth, result = [1] * 20 + [2, 0, 0], [5] * 11 + [0] * 10 + [6, 7]
    assert dice(truth, result) == 22 / 34
    assert instance_f1(truth, result) == 2 / 5
    assert average_precision(truth, result) == 1 / 4
    assert mean_average_precision(truth, result) == 2 / 10 * 1 / 4
    assert panoptic_quality(truth, result) == pytest.approx(0.55 / 2.5)
    pooled = match_instances(truth, result) + Matches(tp=1, summed_iou=1)
    assert (pooled.precision, pooled.recall, pooled.mean_matched_iou) == (2 / 4, 2 / 3, 1.55 / 2)


@pytest.mark.parametrize("score", [dice, instance_f1, average_precision, mean_average_precision, panoptic_quality])
def test_two_empty_images_score_1_and_one_scores_0(score):
    assert [score([0], [0]), score([0], [1]), score([1], [0])] == [1, 0, 0]


def test_very_many_objects_need_no_table_of_all_pairs():
    # Each is cut in two halves, so all have rivals at 0.5. A table would take 1.6 GB.
    result = np.arange(20_000) + 1
    assert match_instances((result + 1) // 2, result) == Matches(10_000, 10_000, 0, 5_000)


@pytest.mark.parametrize(
    ("result", "iou", "message"),
    [([[1], [2]], 0.5, "is 2 × 1, but the truth is 1 × 2"), ([[1, -1]], 0.5, "negative"), ([[1, 2]], 0, "above 0")],
)
def test_bad_arguments_are_refused(result, iou, message):
    with pytest.raises(InputError, match=message):
        match_instances([[1, 2]], result, iou=iou)
