import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from benchside.core.errors import InputError
from benchside.metrics.tracking import BrokenReferenceError, ctc_scores
from tests.conftest import reference_data
from tests.support.ctc import FRAMES, TRACKS, write_frames, write_result, write_truth


@pytest.fixture
def truth(tmp_path):
    return write_truth(tmp_path / "01_GT", FRAMES, TRACKS)


@pytest.fixture
def result(tmp_path):
    return write_result(tmp_path / "01_RES", FRAMES, TRACKS)


def scores(truth, result):
    found = ctc_scores(truth, result)
    return found.seg, found.det, found.tra


def test_every_reference_case_gets_its_intended_figures():
    data = reference_data("bioimage")
    edge_cases = json.loads((data / "ctc_edge_cases/expected.json").read_text())
    cases = {f"ctc_edge_cases/{name}": values for name, values in edge_cases.items()}
    for name in ("ctc_toy", "ctc_epidermis"):
        cases[name] = json.loads((data / name / "expected.json").read_text())["values"]
    assert len(cases) == 15
    for name, values in cases.items():
        expected = values["definitions in SPEC.md"]
        expected["OP_CSB"] = (expected["SEG"] + expected["DET"]) / 2
        expected["OP_CTB"] = (expected["SEG"] + expected["TRA"]) / 2
        found = ctc_scores(data / name / "01_GT", data / name / "01_RES")
        assert (found.figures(), found.problem) == (pytest.approx(expected, abs=1e-12), None), name


@st.composite
def sequences(draw, cells):
    """A valid lineage for `cells`, which gives each frame's pixels the number of a cell or 0."""
    frames, tracks = [], {}
    for frame, pixels in enumerate(cells):
        labels = {0: 0}
        for cell in sorted(set(pixels) - {0}):
            going = [label for label, (_, end, _) in tracks.items() if end == frame - 1]
            labels[cell] = label = draw(st.sampled_from([*going, len(tracks) + 1]))
            tracks.setdefault(label, [frame, frame, 0])[1] = frame
        frames.append([labels[cell] for cell in pixels])
    for track in tracks.values():
        track[2] = draw(st.sampled_from([*(label for label, (_, end, _) in tracks.items() if end < track[0]), 0]))
    return frames, tracks


def graph(frames, tracks):
    vertices = {
        (t, label): {at for at, pixel in enumerate(f) if pixel == label}
        for t, f in enumerate(frames)
        for label in f
        if label
    }
    edges = {((t, label), (t + 1, label)): "track" for t, label in vertices if (t + 1, label) in vertices}
    edges |= {((tracks[p][1], p), (begin, label)): "parent" for label, (begin, _, p) in tracks.items() if p}
    return vertices, edges


def by_the_definitions(truth, result):
    (true, true_edges), (found, found_edges) = graph(*truth), graph(*result)
    match = {r: s for r in true for s in found if r[0] == s[0] and len(true[r] & found[s]) > len(true[r]) / 2}
    times = Counter(match.values())
    back = {s: r for r, s in match.items() if times[s] == 1}
    kept = {(back[a], back[b]): kind for (a, b), kind in found_edges.items() if a in back and b in back}
    return {
        "SEG": sum(len(true[r] & found[s]) / len(true[r] | found[s]) for r, s in match.items()) / len(true),
        "NS": sum(count - 1 for count in times.values()),
        "FN": len(true.keys() - match.keys()),
        "FP": len(found.keys() - times.keys()),
        "ED": len(kept.keys() - true_edges.keys()),
        "EA": len(true_edges.keys() - kept.keys()),
        "EC": sum(true_edges.get(edge, kind) != kind for edge, kind in kept.items()),
        "AOGM_0": 10 * len(true) + 1.5 * len(true_edges),
    }


@settings(max_examples=80)
@given(st.data())
def test_streaming_agrees_with_comparing_whole_graphs(data):
    cells = data.draw(st.lists(st.lists(st.integers(0, 3), min_size=6, max_size=6), min_size=2, max_size=4))
    cells[0][0] = 1
    noisy = [[data.draw(st.sampled_from([cell] * 12 + [0, 1, 4])) for cell in frame] for frame in cells]
    pair = data.draw(sequences(cells)), data.draw(sequences(noisy))
    with tempfile.TemporaryDirectory() as folder:
        folders = [
            write_result(Path(folder, name), frames, "".join(f"{k} {b} {e} {p}\n" for k, (b, e, p) in tracks.items()))
            for name, (frames, tracks) in zip("ab", pair, strict=True)
        ]
        figures = ctc_scores(*folders).figures()
    expected = by_the_definitions(*pair)
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("absent", "expected"), [("SEG", (None, 1, 1)), ("TRA", (1, None, None)), ("TRA/man_track.txt", (1, 1, None))]
)
def test_what_the_truth_cannot_support_is_none(truth, result, absent, expected):
    shutil.move(truth / absent, truth.parent / "elsewhere")
    assert scores(truth, result) == expected


def test_a_slice_annotation_is_scored_on_that_slice_alone(tmp_path):
    volume = [[[1, 1, 1, 1], [0] * 4], [[1, 1, 1, 0], [0] * 4], [[0, 0, 0, 1], [0] * 4]]
    truth = write_truth(tmp_path / "truth", [volume], "1 0 0 0")
    result = write_result(tmp_path / "result", [volume], "1 0 0 0")
    (truth / "SEG/man_seg000.tif").unlink()
    for z in (1, 2):
        tifffile.imwrite(truth / f"SEG/man_seg_000_{z:03}.tif", np.uint16([[9, 9, 9, 9], [0] * 4]))
    assert scores(truth, result) == ((3 / 4 + 0) / 2, 1, 1)
    (truth / "SEG/man_seg_000_002.tif").rename(truth / "SEG/man_seg_000_003.tif")
    with pytest.raises(BrokenReferenceError, match="does not fit frames of 3 × 2 × 4"):
        ctc_scores(truth, result)


def test_frames_pair_by_number_whatever_the_padding_and_suffix(truth, result):
    (result / "mask001.tif").rename(result / "Mask1.TIFF")
    (result / "mask002.png").write_text("a preview")
    assert scores(truth, result) == (1, 1, 1)


@pytest.mark.parametrize(
    ("tracks", "problem"),
    [
        (None, "no such file"),
        ("1 0 1 0\n2 2 2 1", "does not list label 3, which is in mask002.tif"),
        ("1 0 0 0\n2 2 2 1\n3 2 2 1", "label 1 frames 0 to 0, but mask001.tif also has it"),
        (TRACKS + "4 1 1 0", "label 4 frames 1 to 1, but mask001.tif lacks it"),
    ],
)
def test_an_invalid_lineage_costs_tra_only(truth, result, tracks, problem):
    (result / "res_track.txt").write_text(tracks) if tracks else (result / "res_track.txt").unlink()
    found = ctc_scores(truth, result)
    assert (found.seg, found.det, found.tra, found.aogm) == (1, 1, 0, None)
    assert problem in found.problem


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "no such folder"),
        (lambda result: (result / "mask000.tif").unlink(), r"no mask for frame 0 \(found: 1 to 2\)"),
        (lambda result: (result / "mask001.tif").write_bytes(b"II*\0"), "damaged"),
        (lambda result: shutil.copy(result / "mask001.tif", result / "mask1.tif"), "for the same frame"),
        (lambda result: write_frames(result, "mask", [[1, 1]]), "is 1 × 2, but the truth is 1 × 5"),
    ],
)
def test_a_bad_mask_is_the_fault_of_the_result(truth, result, damage, message):
    damage(result)
    with pytest.raises(InputError, match=message) as error:
        ctc_scores(truth, result)
    assert not isinstance(error.value, BrokenReferenceError)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "has no|no such folder"),
        (lambda truth: (truth / "TRA/man_track001.tif").unlink(), "no image for frame 1"),
        (lambda truth: (truth / "TRA/man_track002.tif").unlink(), "for a frame that"),
        (lambda truth: (truth / "SEG/man_seg002.tif").write_bytes(b""), "is empty"),
        (lambda truth: (truth / "SEG/man_seg002.tif").rename(truth / "SEG/seg2.tif"), "is named neither"),
        (lambda truth: (truth / "TRA/man_track.txt").write_text("1 0 1 0"), "does not list label 2"),
        (lambda truth: write_truth(truth, [[0] * 5] * 3, ""), "no objects"),
        (lambda truth: write_frames(truth / "SEG", "man_seg", [[1]]), "does not fit"),
    ],
)
def test_a_broken_truth_is_found_even_with_no_result(truth, damage, message):
    damage(truth)
    with pytest.raises(BrokenReferenceError, match=message):
        ctc_scores(truth, truth.parent / "absent")


def test_scoring_loads_no_heavy_library(truth, result):
    script = (
        "import pathlib, sys, benchside.benchmarks.bioimage.outcome.images as images;"
        "images.ctc_scores(*map(pathlib.Path, sys.argv[1:]));"
        "print({'scipy', 'skimage', 'pandas', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, truth, result], text=True) == "set()\n"
