"""Any output image as one small picture that every vision model takes."""

import hashlib
import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchside.core.prompts import Picture
from benchside.formats.images import read_with_axes

# The large providers take far more: 2,000 pixels a side when there are many images, and 3.75 MB each.
LONGEST_SIDE, SHORTEST_SIDE = 768, 32
_GAP = 4


def preview(path: Path, *, labels: bool) -> tuple[str, Picture]:
    """A description and a picture. `labels` gives each value a colour; else grey levels are stretched."""
    image, axes = read_with_axes(path)
    said = [f"shape {'×'.join(map(str, image.shape))}", str(image.dtype)]
    image = np.abs(image) if image.dtype.kind == "c" else image
    if "S" in axes and image.shape[axes.index("S")] in (3, 4) and image.ndim == 3:
        colour = np.moveaxis(image, axes.index("S"), -1)[..., :3]
        tiles = [colour if colour.dtype == np.uint8 else stretched(colour, colour)]
    else:
        planes = _planes(np.moveaxis(image, axes.index("S"), 0) if "S" in axes else np.atleast_2d(image), said)
        finite = image[np.isfinite(image)] if image.dtype.kind == "f" else image
        said.append(f"values {finite.min():.4g} to {finite.max():.4g}" if finite.size else "no finite value")
        said.append("one colour for each value" if labels else "contrast stretched")
        together = np.stack(planes)
        tiles = [
            _coloured(plane) if labels else stretched(plane, together)[..., None].repeat(3, -1) for plane in planes
        ]
    return ", ".join(said), _encoded(_tiled(tiles), smooth=not labels)


def _planes(image: NDArray[Any], said: list[str]) -> list[NDArray[Any]]:
    step = max(1, max(image.shape[-2:]) // (2 * LONGEST_SIDE))
    image = image[..., ::step, ::step]
    if image.ndim == 2:
        return [image]
    stack = image.reshape(-1, *image.shape[-2:])
    chosen = sorted({(len(stack) - 1) * share // 6 for share in (1, 3, 5)}) if len(stack) > 3 else range(len(stack))
    said.append(f"showing planes {', '.join(map(str, chosen))} of {len(stack)} and then the maximum over all")
    return [*(stack[number] for number in chosen), np.fmax.reduce(stack)]


def stretched(plane: NDArray[Any], reference: NDArray[Any]) -> NDArray[np.uint8]:
    values = reference[np.isfinite(reference)].astype(float)
    low, high = np.percentile(values, (0.2, 99.8)) if values.size else (0, 1)
    if high <= low and values.size:
        low, high = values.min(), values.max()
    with np.errstate(all="ignore"):
        scaled = np.nan_to_num((plane.astype(float) - low) / ((high - low) or 1))
    return np.asarray(255 * scaled.clip(0, 1), np.uint8)


def _coloured(plane: NDArray[Any]) -> NDArray[np.uint8]:
    values = np.nan_to_num(plane.astype(float), posinf=0, neginf=0)
    # Irrational steps keep neighbouring labels apart in colour.
    colours = 70 + 185 * (values[..., None] * (0.8191725, 0.6710436, 0.5497005) % 1)
    return np.asarray(colours * (values != 0)[..., None], np.uint8)


def _tiled(tiles: list[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    height, width, _ = tiles[0].shape
    across = min(2, len(tiles))
    down = -(-len(tiles) // across)
    sheet = np.full((down * (height + _GAP) - _GAP, across * (width + _GAP) - _GAP, 3), 255, np.uint8)
    for number, tile in enumerate(tiles):
        top, left = number // across * (height + _GAP), number % across * (width + _GAP)
        sheet[top : top + height, left : left + width] = tile
    return sheet


def _encoded(pixels: NDArray[np.uint8], *, smooth: bool) -> Picture:
    picture = Image.fromarray(np.ascontiguousarray(pixels))
    scale = min(1, LONGEST_SIDE / max(picture.size))
    width, height = (max(SHORTEST_SIDE, round(side * scale)) for side in picture.size)
    picture = picture.resize((width, height), Image.Resampling.BOX if smooth else Image.Resampling.NEAREST)
    stream = io.BytesIO()
    picture.save(stream, "PNG")
    return Picture("image/png", stream.getvalue(), hashlib.sha256(picture.tobytes()).hexdigest())
