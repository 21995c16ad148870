"""Outline nuclei in 3D: a seed at each bright blob, a watershed, and a threshold for each nucleus."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import feature, segmentation

VOXEL = np.array([2.18, 1, 1])


def segment(stack: NDArray[Any]) -> NDArray[Any]:
    signal = stack - np.median(stack)
    fine, coarse = (ndimage.gaussian_filter(signal, sigma / VOXEL) for sigma in (1.2, 4))
    noise = 1.4826 * np.median(np.abs(signal))
    peaks = feature.peak_local_max(coarse, min_distance=3, threshold_abs=3 * noise, exclude_border=False)
    seeds = np.zeros(stack.shape, int)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    parts = segmentation.watershed(-fine, seeds, mask=fine > noise)
    nuclei = []
    for label, peak in enumerate(map(tuple, peaks), 1):
        pieces, _ = ndimage.label((parts == label) & (fine > 0.3 * fine[peak]))
        nuclei.append(ndimage.binary_fill_holes((pieces == pieces[peak]) & (pieces > 0)))
    # A nucleus that has just divided is as small as a polar body, but far brighter.
    least = np.median([signal[nucleus].sum() for nucleus in nuclei]) / 5
    labels = np.zeros(stack.shape, np.uint16)
    for label, nucleus in enumerate((nucleus for nucleus in nuclei if signal[nucleus].sum() >= least), 1):
        labels[nucleus] = label
    return labels


def outlined(plane: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    picture = np.dstack([np.clip(plane, 0, 255).astype(np.uint8)] * 3)
    picture[segmentation.find_boundaries(labels, mode="outer")] = (255, 60, 60)
    return picture


def main() -> None:
    Path("labels").mkdir(exist_ok=True)
    rows, counts = [], []
    for path in sorted(Path("data").glob("*.tif")):
        stack = tifffile.imread(path)
        labels = segment(stack.astype(float))
        tifffile.imwrite(f"labels/{path.name}", labels, photometric="minisblack")
        volumes = np.bincount(labels.ravel())[1:].tolist()
        print(f"{path.name}: {stack.shape}, {stack.min()} to {stack.max()}; volumes in voxels {volumes}")
        counts.append(len(volumes))
        shown = 255.0 * (stack - stack.min()) / (np.percentile(stack, 99.9) - stack.min())
        rows.append(np.hstack([outlined(shown[z], labels[z]) for z in range(6, 46, 5)]))
        rows.append(np.hstack([outlined(shown[:, y], labels[:, y]) for y in range(25, 105, 10)]))
    Image.fromarray(np.vstack(rows)).save("overlay.png")
    print(f"A seeded 3D watershed with a threshold for each nucleus found {counts} nuclei.")


if __name__ == "__main__":
    main()
