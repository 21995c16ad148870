"""Reading a window of a video as frames."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from benchside.core.errors import InputError
from benchside.core.prompts import Frames
from benchside.formats.video.display import Display, Pixels
from benchside.formats.video.sampling import Sampling, frame_size
from benchside.formats.video.seeking import chosen_frames, shares
from benchside.formats.video.source import Source, open_video
from benchside.formats.video.timeline import Selection, select

MAX_BYTES = 4 * 2**30


@dataclass(frozen=True)
class Decoded:
    """`capped` says that `max_frames` allowed fewer frames than `fps` asked for."""

    frames: Frames
    capped: bool


def read_frames(path: Path, start: float | None, end: float | None, sampling: Sampling) -> Decoded:
    """Upright RGB frames from `start` to `end`, in seconds from the video's first frame. `None` is its start or end.

    Raises `InputError` for a file that is unreadable or over 8192 pixels a side, a window that starts outside the
    video or ends over 1 s after it, and frames that come to over 4 GiB. Calls from several threads run side by side.
    """
    with open_video(path) as source:
        selection = select(source, start, end, sampling)
        count = len(selection.timestamps)

        def fit(width: int, height: int) -> tuple[int, int]:
            width, height = frame_size(width, height, count, sampling)
            if count * width * height * 3 > MAX_BYTES:
                raise InputError(
                    f"{path}: {count} frames of {width}x{height} are over the limit of {MAX_BYTES // 2**30} GiB. "
                    "Ask for fewer or smaller frames."
                )
            return width, height

        own, *others = shares(source, selection)
        rest = pictures(source, replace(selection, timestamps=selection.timestamps[own]), fit)
        first = next(rest)
        pixels = np.empty((count, *first.shape), np.uint8)
        with ThreadPoolExecutor() as pool:
            jobs = [
                pool.submit(_read_into, pixels[share], path, replace(selection, timestamps=selection.timestamps[share]))
                for share in others
            ]
            _fill(pixels[own], chain([first], rest))
            for job in jobs:
                job.result()
    return Decoded(Frames(pixels, tuple(selection.times), selection.rate), selection.capped)


def _read_into(pixels: Pixels, path: Path, selection: Selection) -> None:
    _, height, width, _ = pixels.shape
    with open_video(path) as source:
        _fill(pixels, pictures(source, selection, lambda *_: (width, height)))


def _fill(pixels: Pixels, shown: Iterator[Pixels]) -> None:
    for place, picture in zip(pixels, shown, strict=True):
        place[:] = picture


def pictures(source: Source, selection: Selection, fit: Callable[[int, int], tuple[int, int]]) -> Iterator[Pixels]:
    """One picture for each of the selection's timestamps, at the size that `fit` gives for the video's own."""
    uses = Counter(selection.timestamps)
    display = None
    for timestamp, frame in zip(uses, chosen_frames(source, selection), strict=True):
        if display is None:
            display = Display(source, frame)
            size = fit(*display.size)
        yield from [display.show(frame, size)] * uses[timestamp]
