"""Marks for masks, label images and tracking results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from benchside.benchmarks.bioimage.outcome.marks import Mark, TruthError, reading_truth
from benchside.benchmarks.bioimage.spec import Dice, Instances, Tracking
from benchside.core.errors import InputError
from benchside.formats.ctc import BrokenReferenceError, find_reference
from benchside.formats.images import image_stem, images_in, read_labels
from benchside.formats.pixels import Image, shape_text
from benchside.metrics.segmentation import MEAN_AP_THRESHOLDS, Matches, dice, match_at
from benchside.metrics.tracking import ctc_scores

_MEASURES = {"f1": "F1", "ap": "AP", "mean_ap": "Mean AP", "panoptic_quality": "Panoptic quality"}


def mark_images(output: Dice | Instances | Tracking, truth: Path, result: Path) -> Mark:
    """Both are one image, or a folder. Raises `InputError` if nothing of the result can be used."""
    if isinstance(output, Tracking):
        return _mark_tracking(output, truth, result)
    pairs = _Pairs(truth, result)
    return _mark_dice(pairs) if isinstance(output, Dice) else _mark_instances(output, pairs)


class _Pairs:
    """Each of the truth's images with the result's, or with None and an entry in `faults`."""

    def __init__(self, truth: Path, result: Path) -> None:
        self._truth, self._result = truth, result
        self.faults: list[str] = []
        with reading_truth():
            self.truths = images_in(truth) if truth.is_dir() else [truth]
        if not self.truths:
            raise TruthError(f"{truth} holds no images.")
        for first, *others in _by_stem(self.truths).values():
            if others:
                raise TruthError(f"{first} and {others[0].name} have the same name, so cannot be paired. Keep one.")

    def __iter__(self) -> Iterator[tuple[Image, Image | None]]:
        saved = None
        for path in self.truths:
            with reading_truth():
                expected = read_labels(path)
            try:
                if self._result.is_file() and not self._truth.is_dir():
                    found = self._result
                else:
                    folder, name = self._place(path)
                    saved = _by_stem(images_in(folder)) if saved is None else saved
                    found = self._choose(folder / name, saved, path)
                image = read_labels(found)
                if image.shape != expected.shape:
                    raise InputError(
                        f"{found} is {shape_text(image.shape)}, but should be {shape_text(expected.shape)}."
                    )
            except InputError as error:
                self.faults.append(str(error))
                yield expected, None
            else:
                yield expected, image
        if len(self.faults) == len(self.truths):
            lead = f"None of the {len(self.truths)} images can be used. " if len(self.truths) > 1 else ""
            raise InputError(lead + self.faults[0])

    def _place(self, truth: Path) -> tuple[Path, str]:
        if self._truth.is_dir() or self._result.is_dir():
            return self._result, truth.name
        if not self._result.parent.is_dir():
            raise InputError(f"{self._result}: no such file.")
        return self._result.parent, self._result.name

    def _choose(self, wanted: Path, saved: dict[str, list[Path]], truth: Path) -> Path:
        if wanted.is_file():
            return wanted
        # A mistyped result beside its truth must not be taken to mean the truth.
        candidates = [path for path in saved.get(image_stem(wanted), ()) if path.is_file() and not path.samefile(truth)]
        candidates = [path for path in candidates if path.suffix.lower() not in (".jpg", ".jpeg")] or candidates
        if len(candidates) > 1:
            raise InputError(f"{candidates[0]} and {candidates[1].name} could both be {wanted.name}. Keep one.")
        if candidates:
            return candidates[0]
        stem = image_stem(wanted)
        near = next((paths[0].name for other, paths in saved.items() if other.startswith(f"{stem}_")), None)
        raise InputError(f"{wanted}: no such file" + (f" ({near} has another name)." if near else "."))

    def scope(self) -> str:
        return f" over {len(self.truths)} images" if len(self.truths) > 1 else ""

    def note(self, consequence: str) -> str:
        if not self.faults:
            return ""
        first = "" if len(self.faults) == 1 else "the first is "
        return f" {len(self.faults)} could not be used and {consequence}: {first}{self.faults[0]}"


def _by_stem(paths: Sequence[Path]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[image_stem(path)].append(path)
    return dict(groups)


def _mark_dice(pairs: _Pairs) -> Mark:
    score = fmean(0 if result is None else dice(truth, result) for truth, result in pairs)
    return Mark(score, f"Dice {score:.3f}{pairs.scope()}.{pairs.note('scored 0')}", {"dice": score})


def _mark_instances(output: Instances, pairs: _Pairs) -> Mark:
    thresholds = (output.iou, *MEAN_AP_THRESHOLDS)
    pooled, dices, binary = [Matches()] * len(thresholds), [], True
    for truth, result in pairs:
        dices.append(0 if result is None else dice(truth, result))
        result = np.zeros(truth.shape, np.uint8) if result is None else result
        counts = (
            match_at(_split(truth), _split(result), thresholds) if output.split else match_at(truth, result, thresholds)
        )
        binary &= counts[0].tp + counts[0].fp <= 1
        pooled = [total + count for total, count in zip(pooled, counts, strict=True)]
    matches, *series = pooled
    names = ("tp", "fp", "fn", "precision", "recall", "f1", "ap")
    figures = {name: getattr(matches, name) for name in names} | {
        "mean_ap": fmean(step.ap for step in series),
        "panoptic_quality": matches.panoptic_quality,
        "dice": fmean(dices),
    }
    score = figures[output.measure]
    reason = (
        f"{_MEASURES[output.measure]} {score:.3f}{pairs.scope()}: at IoU {output.iou:g}, {matches.tp} of "
        f"{matches.tp + matches.fn} objects matched, with {matches.fp} spurious."
    )
    unsplit = binary and not output.split and 0 < matches.tp + matches.fp < matches.tp + matches.fn
    hint = " A mask with one label counts as one object." if unsplit else ""
    return Mark(score, reason + (pairs.note("counted as empty") or hint), figures)


def _split(image: Image) -> Image:
    """A binary mask's parts, joined across corners as in ImageJ. An image with several labels is already split."""
    foreground = image != 0
    if (foreground & (image != image.max())).any():
        return image
    from scipy.ndimage import label

    return np.asarray(label(foreground, np.ones((3,) * image.ndim))[0])


def _mark_tracking(output: Tracking, truth: Path, result: Path) -> Mark:
    with reading_truth():
        reference = find_reference(truth)
    needs = {
        "SEG": (reference.outlines, "SEG/man_segT.tif"),
        "DET": (reference.markers, "TRA/man_trackT.tif"),
        "TRA": (reference.tracks, "TRA/man_track.txt or res_track.txt"),
    }
    for measure in output.measures:
        if not needs[measure][0]:
            raise TruthError(f"{truth} has no {needs[measure][1]}, which {measure} needs.")
    try:
        scores = ctc_scores(truth, result)
    except BrokenReferenceError as error:
        raise TruthError(str(error)) from error
    figures = scores.figures()
    values = {measure: figures[measure] or 0.0 for measure in output.measures}
    reason = ", ".join(f"{measure} {value:.3f}" for measure, value in values.items())
    if scores.vertices:
        reason += (
            f": of {scores.vertices} objects, {scores.fn} missed and {scores.ns} merged, with {scores.fp} spurious"
        )
    if scores.ea is not None:
        reason += f"; of {scores.links} links, {scores.ea} missed and {scores.ec} of the wrong kind"
        reason += f", with {scores.ed} spurious"
    note = f" TRA is 0 because the lineage is invalid: {scores.problem}" if scores.problem else ""
    return Mark(fmean(values.values()), f"{reason}.{note}", figures)
