"""Which frames of a window to take, and at what size, by the rules that qwen-vl-utils 0.0.14 has for Qwen2.5-VL."""

import math
from dataclasses import dataclass

from benchside.core.errors import InputError

MIN_FRAMES = 4
# One of Qwen2.5-VL's tokens covers a square of this side in each of two frames.
TOKEN_SIDE = 28
MIN_PIXELS = 128 * TOKEN_SIDE**2
MAX_PIXELS = 768 * TOKEN_SIDE**2
PIXEL_BUDGET = 128_000 * TOKEN_SIDE**2 * 0.9
MAX_ASPECT_RATIO = 200


@dataclass(frozen=True)
class Sampling:
    """With `qwen`, `min_pixels` and `max_pixels` set the size of a frame. Without it, `max_side` does."""

    fps: float = 2
    max_frames: int = 768
    max_side: int | None = None
    qwen: bool = False
    min_pixels: int = MIN_PIXELS
    max_pixels: int = MAX_PIXELS

    def __post_init__(self) -> None:
        for name in ("fps", "max_frames", "max_side", "min_pixels", "max_pixels"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} is {value}. Give a number above 0.")
        if self.min_pixels > self.max_pixels:
            raise InputError(f"max_pixels is {self.max_pixels}. Give at least min_pixels, which is {self.min_pixels}.")


def window(start: float | None, end: float | None, rate: float, total: int) -> range:
    """The numbers of the frames from `start` to `end` seconds, both included, among `total` frames at `rate` a second.

    A window in which no frame begins holds the frame that is then on screen.
    """
    first = 0 if start is None else max(math.ceil(start * rate), 0)
    last = total - 1 if end is None else min(math.floor(end * rate), total - 1)
    return range(min(first, last), last + 1)


def frame_count(available: int, rate: float, fps: float, max_frames: float = math.inf) -> int:
    """`fps` for each second, raised to 4, then capped and rounded down to an even number, unless that leaves none."""
    count = min(max(available / rate * fps, MIN_FRAMES), max_frames, available)
    return max(math.floor(count / 2) * 2, 1)


def spread(frames: range, count: int) -> list[float]:
    """Evenly spaced points from the first frame to the last. A single point is in the middle."""
    if count == 1:
        return [(frames[0] + frames[-1]) / 2]
    return [frames[0] + (len(frames) - 1) * step / (count - 1) for step in range(count)]


def positions(frames: range, count: int) -> list[int]:
    return [round(point) for point in spread(frames, count)]


def pixels_per_frame(count: int, sampling: Sampling) -> float:
    """The largest area that Qwen2.5-VL allows each of `count` frames."""
    allowed = max(min(MAX_PIXELS, PIXEL_BUDGET / count * 2), int(sampling.min_pixels * 1.05))
    return min(allowed, sampling.max_pixels)


def qwen_size(width: int, height: int, min_pixels: float, max_pixels: float) -> tuple[int, int]:
    """A width and height that are multiples of 28, in about the same proportion, with an area within the bounds."""
    if max(width, height) / min(width, height) > MAX_ASPECT_RATIO:
        raise InputError(
            f"Qwen2.5-VL takes no frame of {width}x{height}: one side is over {MAX_ASPECT_RATIO} times the other. "
            "Crop the video."
        )
    across, down = (max(round(side / TOKEN_SIDE), 1) for side in (width, height))
    area = across * down * TOKEN_SIDE**2
    if area > max_pixels:
        shrink = math.sqrt(width * height / max_pixels)
        across, down = (max(math.floor(side / shrink / TOKEN_SIDE), 1) for side in (width, height))
    elif area < min_pixels:
        grow = math.sqrt(min_pixels / (width * height))
        across, down = (math.ceil(side * grow / TOKEN_SIDE) for side in (width, height))
    return across * TOKEN_SIDE, down * TOKEN_SIDE


def frame_size(width: int, height: int, count: int, sampling: Sampling) -> tuple[int, int]:
    """The width and height at which to show each of `count` frames."""
    if sampling.qwen:
        return qwen_size(width, height, sampling.min_pixels, pixels_per_frame(count, sampling))
    if sampling.max_side is None or max(width, height) <= sampling.max_side:
        return width, height
    scale = sampling.max_side / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)
