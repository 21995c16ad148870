"""Turning a decoded frame into the RGB picture that a player would show."""

import struct

import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from benchside.formats.video.source import Source

Pixels = NDArray[np.uint8]


class Display:
    """How a video is shown, judged by one of its frames. `size` is its width and height, upright, in square pixels."""

    def __init__(self, source: Source, frame: VideoFrame) -> None:
        # `frame.side_data` would make a reference cycle, which keeps the frame until the garbage collector runs.
        matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix is not None else (1, 0, 0, 0, 1)
        self._on_its_side = abs(b) > abs(a)
        self._across, self._down = (-1 if term < 0 else 1 for term in ((c, b) if self._on_its_side else (a, d)))
        width = max(round(frame.width * (source.stream.sample_aspect_ratio or 1)), 1)
        self.size = (frame.height, width) if self._on_its_side else (width, frame.height)
        source.check_size(*self.size)
        self._scaler = VideoReformatter()

    def show(self, frame: VideoFrame, size: tuple[int, int]) -> Pixels:
        width, height = size[::-1] if self._on_its_side else size
        scaled = self._scaler.reformat(frame, width, height, "rgb24", interpolation="BICUBIC", threads=1)
        pixels = np.asarray(scaled.to_ndarray(), np.uint8)
        return (pixels.swapaxes(0, 1) if self._on_its_side else pixels)[:: self._down, :: self._across]
