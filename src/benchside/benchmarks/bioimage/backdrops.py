"""The raw image that an output belongs to. Where that is in doubt there is none, as a wrong one would mislead."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchside.benchmarks.bioimage.previews import stretched
from benchside.benchmarks.bioimage.sketches import SIDE, Grey
from benchside.core.errors import InputError
from benchside.formats.images import IMAGE_SUFFIXES, read_with_axes

# Reading more would hold up grading.
MOST_BYTES, MOST_CANDIDATES = 32 * 2**20, 8


@dataclass(frozen=True)
class Raw:
    """`pixels` has the channels first, and Y and X last."""

    pixels: NDArray[Any]
    is_colour: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[1:]

    def plane(self, index: tuple[int, ...] = ()) -> Grey:
        """At `index` on the first axes, with the maximum over the others. Channels are merged."""
        step = max(1, max(self.shape[-2:]) // SIDE)
        chosen = np.stack([channel[index][..., ::step, ::step] for channel in self.pixels[:4]])
        planes = np.fmax.reduce(chosen.reshape(len(chosen), -1, *chosen.shape[-2:]), axis=1)
        merged = [planes[:3].mean(axis=0)] if self.is_colour else planes
        return np.asarray(np.max([stretched(plane, plane[::2, ::2]) for plane in merged], axis=0))


def find_raw(inputs: Path, is_named: Callable[[Path], bool], shape: tuple[int, ...] | None = None) -> Raw | None:
    """The one image with that name, or else the only one whose height and width are `shape`."""
    paths = sorted(p for p in inputs.rglob("[!.]*") if p.name.lower().endswith(IMAGE_SUFFIXES) and p.is_file())
    paths = [path for path in paths if is_named(path)] or paths
    if len(paths) > MOST_CANDIDATES or sum(path.stat().st_size for path in paths) > MOST_BYTES:
        return None
    fitting = []
    for path in paths:
        with suppress(InputError):
            if shape in (None, (raw := _read(path)).shape[-2:]):
                fitting.append(raw)
    return fitting[0] if len(fitting) == 1 else None


def _read(path: Path) -> Raw:
    image, axes = read_with_axes(path)
    channel = next((axes.index(axis) for axis in "SC" if axis in axes), None)
    if channel is None:
        return Raw(image[None], is_colour=False)
    is_colour = axes[channel] == "S" and image.shape[channel] in (3, 4)
    return Raw(np.moveaxis(image, channel, 0), is_colour)
