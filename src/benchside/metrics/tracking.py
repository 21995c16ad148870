"""The Cell Tracking Challenge's SEG, DET and TRA (Matula et al. 2015), in one pass that holds one frame at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchside.core.errors import InputError
from benchside.formats import ctc
from benchside.formats.ctc import BrokenReferenceError, Lineage, Outline, Reference
from benchside.formats.images import read_labels
from benchside.formats.pixels import Image, shape_text
from benchside.metrics.overlaps import Overlaps, count_overlaps

__all__ = ["BrokenReferenceError", "CtcScores", "ctc_scores"]


@dataclass(frozen=True)
class CtcScores:
    """None is for what cannot be computed. A `problem` in the result's lineage gives TRA 0 and no link errors.

    The errors are splits needed (`ns`), missed and spurious objects (`fn`, `fp`), and links to delete, add or change in
    kind (`ed`, `ea`, `ec`). `vertices` and `links` are the reference's totals.
    """

    seg: float | None = None
    vertices: int | None = None
    ns: int | None = None
    fn: int | None = None
    fp: int | None = None
    links: int | None = None
    ed: int | None = None
    ea: int | None = None
    ec: int | None = None
    problem: str | None = None

    @property
    def det(self) -> float | None:
        return _normalised(_cost((5, self.ns), (10, self.fn), (1, self.fp)), _cost((10, self.vertices)))

    @property
    def aogm(self) -> float | None:
        return _cost((5, self.ns), (10, self.fn), (1, self.fp), (1, self.ed), (1.5, self.ea), (1, self.ec))

    @property
    def aogm_0(self) -> float | None:
        return _cost((10, self.vertices), (1.5, self.links))

    @property
    def tra(self) -> float | None:
        return 0.0 if self.problem else _normalised(self.aogm, self.aogm_0)

    def figures(self) -> dict[str, float | None]:
        """Under the challenge's names."""
        return {
            "SEG": self.seg,
            "DET": self.det,
            "TRA": self.tra,
            "OP_CSB": _cost((0.5, self.seg), (0.5, self.det)),
            "OP_CTB": _cost((0.5, self.seg), (0.5, self.tra)),
            "NS": self.ns,
            "FN": self.fn,
            "FP": self.fp,
            "ED": self.ed,
            "EA": self.ea,
            "EC": self.ec,
            "AOGM": self.aogm,
            "AOGM_0": self.aogm_0,
        }


def ctc_scores(truth: Path, result: Path) -> CtcScores:
    """Score a folder of `maskT.tif` and `res_track.txt` against a `01_GT` folder, or one laid out like the result.

    A result object matches a reference object when it covers more than half of it. A missing, unreadable or misshapen
    mask raises `InputError`. A fault anywhere in the truth raises `BrokenReferenceError` instead.
    """
    with _blaming_the_reference():
        reference = ctc.find_reference(truth)
        frames = range(min(reference.markers, default=0), max(reference.markers, default=0) + 1)
        links = _Links(Lineage(reference.tracks, frames), result, frames) if reference.tracks else None
    masks = _Masks(result)
    outlined = vertices = ns = fn = fp = 0
    summed_iou = 0.0
    for frame, images in _reference_frames(reference):
        masks.load(frame)
        counted = {outline: count_overlaps(image, masks.like(image, outline.z)) for outline, image in images.items()}
        for outline in reference.outlines.get(frame, ()):
            outlined += len(counted[outline].truth_labels)
            summed_iou += float(counted[outline].iou()[_covering(counted[outline])].sum())
        if reference.markers:
            overlaps = counted[Outline(reference.markers[frame])]
            covering = _covering(overlaps)
            rows, columns = overlaps.rows[covering], overlaps.columns[covering]
            covered = np.bincount(columns, minlength=len(overlaps.result_labels))
            used = int(np.count_nonzero(covered))
            vertices += len(overlaps.truth_labels)
            ns += len(rows) - used
            fn += len(overlaps.truth_labels) - len(rows)
            fp += len(overlaps.result_labels) - used
            if links:
                links.check(frame, overlaps, reference.markers[frame], masks.path)
                single = covered[columns] == 1
                links.add(frame, overlaps.truth_labels[rows[single]], overlaps.result_labels[columns[single]])
    if (reference.outlines and not outlined) or (reference.markers and not vertices):
        raise BrokenReferenceError(f"{truth} has no objects in its {'SEG ' if vertices else ''}images.")
    if masks.fault:
        raise masks.fault
    seg = summed_iou / outlined if outlined else None
    if not vertices:
        return CtcScores(seg)
    if not links:
        return CtcScores(seg, vertices, ns, fn, fp)
    total = links.truth.count_links()
    if links.problem:
        return CtcScores(seg, vertices, ns, fn, fp, total, problem=links.problem)
    return CtcScores(seg, vertices, ns, fn, fp, total, links.spurious, total - links.found, links.wrong_kind)


def _cost(*terms: tuple[float, float | None]) -> float | None:
    known = [weight * count for weight, count in terms if count is not None]
    return float(sum(known)) if len(known) == len(terms) else None


def _normalised(cost: float | None, from_nothing: float | None) -> float | None:
    return None if cost is None or not from_nothing else 1 - min(cost, from_nothing) / from_nothing


def _covering(overlaps: Overlaps) -> Image:
    return np.asarray(2 * overlaps.shared > overlaps.truth_areas[overlaps.rows])


@contextmanager
def _blaming_the_reference() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BrokenReferenceError(str(error)) from error


def _fits(shape: tuple[int, ...], image: Image, z: int | None) -> bool:
    """Whether `image` can be a whole frame of this shape, or its slice `z`."""
    if z is None or len(shape) == 2:
        return shape == image.shape and not z
    return shape[1:] == image.shape and z < shape[0]


def _reference_frames(reference: Reference) -> Iterator[tuple[int, dict[Outline, Image]]]:
    shape = None
    for frame in sorted(reference.markers or reference.outlines):
        markers = [Outline(reference.markers[frame])] if reference.markers else []
        images = {}
        with _blaming_the_reference():
            for outline in dict.fromkeys([*markers, *reference.outlines.get(frame, ())]):
                image = images[outline] = read_labels(outline.path)
                if outline.z is None:
                    shape = shape or image.shape
                elif image.ndim != 2:
                    raise InputError(f"{outline.path} is named as one slice, but is {shape_text(image.shape)}.")
                if shape and not _fits(shape, image, outline.z):
                    raise InputError(
                        f"{outline.path} ({shape_text(image.shape)}) does not fit frames of {shape_text(shape)}."
                    )
        yield frame, images


class _Masks:
    """The result's current frame. After a `fault` it is blank, so that the rest of the truth still gets checked."""

    def __init__(self, folder: Path) -> None:
        self.path = self._folder = folder
        self.fault: InputError | None = None
        self._candidates: Mapping[int, Sequence[Path]] = {}
        try:
            self._candidates = ctc.numbered_images(folder, "mask")
        except InputError as error:
            self.fault = error

    def load(self, frame: int) -> None:
        if self.fault:
            return
        try:
            if frame not in self._candidates:
                found = f" (found: {min(self._candidates)} to {max(self._candidates)})" if self._candidates else ""
                raise InputError(
                    f"{self._folder} has no mask for frame {frame}{found}. Save it there as mask{frame:03}.tif."
                )
            self.path = ctc.only_image(self._candidates[frame])
            self._mask = read_labels(self.path)
        except InputError as error:
            self.fault = error

    def like(self, image: Image, z: int | None) -> Image:
        if not self.fault and not _fits(self._mask.shape, image, z):
            part = "the truth" if z is None else f"the truth's slice {z}"
            self.fault = InputError(
                f"{self.path} is {shape_text(self._mask.shape)}, but {part} is {shape_text(image.shape)}."
            )
        if self.fault:
            return np.zeros(image.shape, np.uint8)
        return self._mask if self._mask.ndim == image.ndim else np.asarray(self._mask[z])


class _Links:
    """Compares the two graphs' links. A vertex has at most one link into it, so each is settled in its own frame."""

    def __init__(self, truth: Lineage, result: Path, frames: range) -> None:
        self.truth = truth
        self.problem: str | None = None
        self.found = self.spurious = self.wrong_kind = 0
        # For each result label, the last reference vertex that it matched one to one.
        self._latest: dict[int, tuple[int, int]] = {}
        try:
            self._result = Lineage(ctc.find_tracks(result), frames)
        except InputError as error:
            self.problem = str(error)

    def check(self, frame: int, overlaps: Overlaps, marker: Path, mask: Path) -> None:
        with _blaming_the_reference():
            self.truth.check(frame, overlaps.truth_labels.tolist(), marker)
        try:
            if not self.problem:
                self._result.check(frame, overlaps.result_labels.tolist(), mask)
        except InputError as error:
            self.problem = str(error)

    def add(self, frame: int, truth_labels: Image, result_labels: Image) -> None:
        """The labels are this frame's one-to-one matches. Links that touch any other vertex cost nothing."""
        if self.problem:
            return
        for true_label, label in zip(truth_labels.tolist(), result_labels.tolist(), strict=True):
            source = self._result.source(frame, label)
            if source and (start := self._latest.get(source[1])) and start[0] == source[0]:
                if start == self.truth.source(frame, true_label):
                    self.found += 1
                    self.wrong_kind += (source[1] == label) != (start[1] == true_label)
                else:
                    self.spurious += 1
            self._latest[label] = (frame, true_label)
