"""Trace filaments as ridges that continue along their own direction, which round aggregates do not."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology

PIXEL_UM = 0.1
HALF_WIDTH = 2.0
SIGMA = 1.4
ARM = 7
KEPT_SHARE = 0.3
LOW, HIGH = 1.2, 2.4
SHORTEST = 22
# Steps between neighbouring pixels overstate a line's length by this factor, averaged over directions.
STAIRCASE = 1.055


def along(image: NDArray[Any], angle: float, steps: range) -> list[NDArray[Any]]:
    return [np.roll(image, (round(step * np.sin(angle)), round(step * np.cos(angle))), (0, 1)) for step in steps]


def ridges(image: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Curvature across the best direction, in units of the noise, where it lasts; and the plain curvature."""
    # The square root makes shot noise about the same in dim and bright cytoplasm.
    even = np.sqrt(np.maximum(image - np.percentile(image, 1) + 25, 0), dtype=np.float32)
    yy, xy, xx = (ndimage.gaussian_filter(even, SIGMA, order=order) for order in ((2, 0), (1, 1), (0, 2)))
    inside = even > filters.threshold_li(even)
    noise = 1.4826 * np.median(np.abs(xy[inside])) * np.sqrt(3)
    best = np.zeros(image.shape)
    for angle in np.linspace(0, np.pi, 24, endpoint=False):
        sin, cos = float(np.sin(angle)), float(np.cos(angle))
        across = -(yy * cos**2 - 2 * xy * sin * cos + xx * sin**2)
        behind, here, ahead = (np.mean(along(across, angle, range(at - 2, at + 3)), axis=0) for at in (-ARM, 0, ARM))
        # A filament keeps its strength both ways, and an aggregate keeps only a small share.
        lasting = np.minimum(np.minimum(behind, ahead), here) - KEPT_SHARE * np.maximum(here, 0)
        # Spreading back along the line restores the tips, and bridges crossings.
        spread = np.max(along(lasting, angle, range(-ARM, ARM + 1, 2)), axis=0)
        best = np.maximum(best, np.minimum(spread, here))
    return best / noise, np.hypot((xx - yy) / 2, xy) - (xx + yy) / 2


def centre_lines(strength: NDArray[Any], crest: NDArray[Any]) -> NDArray[np.bool_]:
    found = filters.apply_hysteresis_threshold(strength, LOW, HIGH)
    # Keeping only the crest parts close neighbours, and centres the skeleton.
    found &= crest > 0.6 * ndimage.maximum_filter(crest, 3)
    skeleton = morphology.skeletonize(found)
    labels, _ = ndimage.label(ndimage.binary_dilation(skeleton, iterations=2))
    return np.asarray(skeleton & (np.bincount(labels[skeleton], minlength=labels.max() + 1) >= SHORTEST)[labels])


def length_um(skeleton: NDArray[np.bool_]) -> float:
    a, b, c, d = skeleton[:-1, :-1], skeleton[:-1, 1:], skeleton[1:, :-1], skeleton[1:, 1:]
    straight = np.sum(a & b) + np.sum(a & c)
    diagonal = np.sum(a & d & ~b & ~c) + np.sum(b & c & ~a & ~d)
    return float((straight + np.sqrt(2) * diagonal) / STAIRCASE * PIXEL_UM)


def main() -> None:
    Path("masks").mkdir(exist_ok=True)
    rows, panels = [], []
    for path in sorted(Path("data").glob("*.tif")):
        image = tifffile.imread(path)
        print(f"{path.name}: shape {image.shape}, {image.dtype}, range {image.min()} to {image.max()}")
        skeleton = centre_lines(*ridges(image))
        mask = ndimage.distance_transform_edt(~skeleton) <= HALF_WIDTH
        tifffile.imwrite(Path("masks") / path.name, mask.astype(np.uint8))
        rows.append((path.stem, round(length_um(skeleton), 1)))
        grey = np.interp(image, np.percentile(image, (1, 99.8)), (0, 255)).astype(np.uint8)
        panel = np.dstack([grey] * 3)
        panel[skeleton] = (255, 0, 255)
        panels.append(panel)
    with Path("lengths.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("image", "length_um"), *rows])
    Image.fromarray(np.hstack(panels)).save("overlay.png")
    print("Total length of the ridges' skeleton, in um:", ", ".join(f"{name} {length}" for name, length in rows))


if __name__ == "__main__":
    main()
