"""Undo the fading with depth, cut each structure near half its own height, and take out the round cells."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

SPACING = np.array([2.5, 1.25, 1.25])
OFFSET = 100
CELL_RADIUS = 4.5
SMALLEST_UM3 = 600


def smooth(stack: NDArray[Any], sigma_um: float) -> NDArray[Any]:
    return np.asarray(ndimage.gaussian_filter(stack, sigma_um / SPACING))


def level(stack: NDArray[Any]) -> NDArray[Any]:
    """The stack as a multiple of the tissue's background at the same depth, which decays exponentially."""
    signal = stack.astype(np.float32) - OFFSET
    depth = np.arange(len(stack))
    fit = np.polyfit(depth, np.log(np.median(signal, axis=(1, 2))), 1)
    return np.asarray(signal / np.exp(np.polyval(fit, depth))[:, None, None], np.float32)


def cells(stack: NDArray[Any]) -> NDArray[np.bool_]:
    """Balls round the peaks from which the signal falls steeply in every direction. Along a vessel it does not."""
    soft = smooth(stack, 2.0)
    peaks = np.argwhere((soft == ndimage.maximum_filter(soft, (3, 5, 5))) & (soft > 3))
    directions = np.argwhere(np.ones((5, 5, 5))) - 2
    directions = directions[np.abs(directions).max(axis=1) == 2]
    shell = 1.6 * CELL_RADIUS * directions / np.linalg.norm(directions, axis=1, keepdims=True) / SPACING
    around = ndimage.map_coordinates(soft, (peaks[:, None] + shell).T, order=1)
    is_cell = np.percentile(around, 97, axis=0) < 0.5 * soft[tuple(peaks.T)]
    elsewhere = np.ones(stack.shape, bool)
    elsewhere[tuple(peaks[is_cell].T)] = False
    return np.asarray(ndimage.distance_transform_edt(elsewhere, SPACING) <= 1.5 * CELL_RADIUS)


def vessels(stack: NDArray[Any]) -> NDArray[np.bool_]:
    signal = np.where(cells(stack), 0, smooth(stack, 0.9) - 1)
    height = smooth(ndimage.maximum_filter(signal, (3, 7, 7)), 1.5)
    labels, _ = ndimage.label(signal > np.maximum(0.45 * height, 1.5), np.ones((3, 3, 3)))
    large = np.bincount(labels.ravel()) * SPACING.prod() >= SMALLEST_UM3
    return np.asarray(large[labels] & (labels > 0))


def main() -> None:
    Path("masks").mkdir(exist_ok=True)
    rows, panels = [], []
    for path in sorted(Path("data").glob("*.tif")):
        raw = tifffile.imread(path)
        print(f"{path.name}: shape {raw.shape}, {raw.dtype}, range {raw.min()} to {raw.max()}")
        stack = level(raw)
        mask = vessels(stack)
        tifffile.imwrite(Path("masks") / path.name, mask.astype(np.uint8))
        rows.append((path.stem, round(100 * float(mask.mean()), 3)))
        top = smooth(stack, 0.9).max(axis=0)
        grey = np.interp(top, np.percentile(top, (1, 99)), (0, 255)).astype(np.uint8)
        panels.append(np.dstack([grey, np.where(mask.any(axis=0), grey, 0), grey]))
    with Path("volume_fraction.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("stack", "vessel_percent"), *rows])
    Image.fromarray(np.hstack(panels)).save("overlay.png")
    print("Vessels, as a percentage of the volume:", ", ".join(f"{name} {percent}" for name, percent in rows))
    print("In overlay.png, a projection along z, vessels are grey and all else is magenta.")


if __name__ == "__main__":
    main()
