import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image

from benchside.benchmarks.bioimage.outcome.images import mark_images
from benchside.benchmarks.bioimage.outcome.marks import TruthError
from benchside.benchmarks.bioimage.spec import Dice, Instances, Tracking
from benchside.core.errors import InputError
from tests.support.ctc import FRAMES, TRACKS, write_result, write_truth

COMMON = {"path": "out", "description": "What the agent saves."}
DICE = Dice(metric="dice", **COMMON)
INSTANCES = Instances(metric="instances", **COMMON)
TRACKING = Tracking(metric="ctc", **COMMON)
TWO = [[1, 1, 0, 2, 2, 2, 2, 2], [0] * 8]
ONE = [[0, 0, 0, 3, 3, 3, 3, 0], [0] * 8]


def save(folder, images):
    folder.mkdir(exist_ok=True)
    for name, image in images.items():
        if name.endswith(".tif"):
            tifffile.imwrite(folder / name, np.uint8(image))
        else:
            Image.fromarray(np.uint8(image)).save(folder / name)
    return folder


@pytest.fixture
def truth(tmp_path):
    return save(tmp_path / "truth", {"a.tif": TWO, "b.ome.tif": TWO})


@pytest.fixture
def result(tmp_path):
    return tmp_path / "result"


def test_images_pair_by_stem_and_counts_are_pooled(truth, result):
    save(result, {"A.png": TWO, "a.jpg": ONE, "b.tif": ONE, "overlay.png": ONE})
    (truth / "._a.tif").write_bytes(b"macOS")
    mark = mark_images(INSTANCES, truth, result)
    # The third pair's IoU is 0.8, which passes seven of the ten thresholds.
    expected = {"tp": 3, "fp": 0, "fn": 1, "precision": 1, "recall": 3 / 4, "f1": 6 / 7, "ap": 3 / 4}
    expected |= {"mean_ap": 0.7 * 3 / 4 + 0.3 * 2 / 5, "panoptic_quality": 2.8 / 3.5, "dice": (1 + 8 / 11) / 2}
    assert mark.figures == pytest.approx(expected)
    assert mark.reason == "F1 0.857 over 2 images: at IoU 0.5, 3 of 4 objects matched, with 0 spurious."
    for measure in ("f1", "ap", "mean_ap", "panoptic_quality"):
        output = Instances(metric="instances", measure=measure, **COMMON)
        assert mark_images(output, truth, result).score == pytest.approx(expected[measure])
    assert mark_images(Instances(metric="instances", iou=0.9, **COMMON), truth, result).score == 4 / 7
    assert mark_images(DICE, truth, result).figures == pytest.approx({"dice": expected["dice"]})


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({}, "b.ome.tif: no such file."),
        ({"b_mask.tif": TWO}, "b_mask.tif has another name"),
        ({"b.tif": np.transpose(TWO)}, "is 8 × 2, but should be 2 × 8"),
        ({"b.jpg": TWO}, "is a JPEG"),
        ({"b.tif": TWO, "b.png": TWO}, "could both be b.ome.tif"),
    ],
)
def test_an_unusable_image_stays_in_the_denominator(truth, result, others, cause):
    save(result, {"a.tif": TWO} | others)
    for output, score in ((DICE, 1 / 2), (INSTANCES, 4 / 6)):
        mark = mark_images(output, truth, result)
        assert (mark.score, mark.usable) == (score, True)
        assert cause in mark.reason


def test_the_exact_name_wins(truth, result):
    save(result, {"a.tif": TWO, "a.png": ONE, "b.ome.tif": TWO, "b.tif": ONE})
    assert mark_images(DICE, truth, result).score == 1


def test_one_file_pairs_under_another_suffix_or_with_the_file_given(truth, result):
    save(result, {"a.png": TWO, "other.tif": ONE})
    assert mark_images(DICE, truth / "a.tif", result / "a.tif").score == 1
    assert mark_images(DICE, truth / "a.tif", result / "other.tif").score == 8 / 11


def test_a_missing_result_is_never_taken_to_be_the_truth_beside_it(truth):
    with pytest.raises(InputError, match="no such file"):
        mark_images(DICE, truth / "a.tif", truth / "a.png")


@pytest.mark.parametrize("output", [DICE, INSTANCES])
def test_with_no_usable_image_there_is_no_mark(truth, result, output):
    with pytest.raises(InputError, match="None of the 2 images can be used"):
        mark_images(output, truth, result)


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda truth: [path.unlink() for path in truth.iterdir()],
        lambda truth: (truth / "z.tif").write_text("damaged"),
        lambda truth: save(truth, {"a.png": TWO}),
    ],
)
@pytest.mark.parametrize("output", [DICE, INSTANCES])
def test_a_broken_truth_is_an_error_even_with_no_result(truth, result, output, damage):
    damage(truth)
    with pytest.raises(TruthError):
        mark_images(output, truth, result)


def test_a_binary_mask_is_split_only_on_request_and_labels_never(tmp_path):
    labels = np.array([[1, 0, 0, 2], [0, 1, 0, 2]])
    save(tmp_path, {"labels.tif": labels, "mask.tif": 255 * (labels > 0), "cut.tif": [[1, 0, 0, 2], [0, 1, 0, 1]]})
    split = Instances(metric="instances", split=True, iou=0.6, **COMMON)
    assert mark_images(split, tmp_path / "labels.tif", tmp_path / "mask.tif").score == 1
    assert mark_images(split, tmp_path / "mask.tif", tmp_path / "mask.tif").figures["tp"] == 2
    assert mark_images(split, tmp_path / "cut.tif", tmp_path / "cut.tif").figures["tp"] == 2
    mark = mark_images(INSTANCES, tmp_path / "labels.tif", tmp_path / "mask.tif")
    assert mark.score == 2 / 3 and "one label counts as one object" in mark.reason


def test_tracking_averages_the_chosen_measures(tmp_path, result):
    truth = write_truth(tmp_path / "01_GT", FRAMES, TRACKS)
    write_result(result, FRAMES, "1 0 1 0\n2 2 2 0\n3 2 2 0")
    mark = mark_images(TRACKING, truth, result)
    assert mark.score == pytest.approx((1 + 1 - 3 / 44.5) / 2)
    assert "of 3 links, 2 missed" in mark.reason
    (result / "res_track.txt").unlink()
    mark = mark_images(TRACKING, truth, result)
    assert (mark.score, mark.usable) == (0.5, True) and "TRA is 0 because" in mark.reason


def test_a_tracking_truth_that_cannot_give_a_measure_is_an_error(tmp_path, result):
    truth = write_truth(tmp_path / "01_GT", FRAMES, TRACKS)
    shutil.rmtree(truth / "SEG")
    with pytest.raises(TruthError, match="which SEG needs"):
        mark_images(TRACKING, truth, result)
    with pytest.raises(TruthError, match="no objects"):
        mark_images(TRACKING, write_result(tmp_path / "empty", [[0]], ""), result)
