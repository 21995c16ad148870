"""Nuclear over cytoplasmic GFP: nuclei from the DNA channel, and a ring around each as its cytoplasm."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import filters, segmentation


def find_nuclei(dna: NDArray[Any]) -> NDArray[Any]:
    signal = ndimage.white_tophat(ndimage.gaussian_filter(dna, 1), 41)
    mask = signal > filters.threshold_otsu(signal)
    distance = ndimage.gaussian_filter(ndimage.distance_transform_cdt(mask).astype(np.float32), 1.5)
    seeds, _ = ndimage.label(mask & (distance == ndimage.maximum_filter(distance, 11)))
    nuclei = segmentation.watershed(-distance, seeds, mask=mask)
    return np.asarray(np.where(np.bincount(nuclei.ravel())[nuclei] >= 30, nuclei, 0))


def regions(nuclei: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    distance, nearest = ndimage.distance_transform_edt(nuclei == 0, return_indices=True)
    rings = np.where((distance >= 2) & (distance <= 5), nuclei[tuple(nearest)], 0)
    return nuclei * ndimage.binary_erosion(nuclei > 0), rings


def means(image: NDArray[Any], labels: NDArray[Any], count: int) -> NDArray[Any]:
    areas = np.bincount(labels.ravel(), minlength=count + 1)
    return np.asarray(np.bincount(labels.ravel(), image.ravel(), count + 1) / np.maximum(areas, 1))[1:]


def main() -> None:
    rows, panels = [], []
    for path in sorted(Path("data").glob("*.tif")):
        stack = tifffile.imread(path)
        gfp, dna = stack.astype(np.float32)
        nuclei = find_nuclei(dna)
        cores, rings = regions(nuclei)
        signal = gfp - np.percentile(gfp, 5)
        nuclear, cytoplasmic = (means(signal, labels, int(nuclei.max())) for labels in (cores, rings))
        expressing = (nuclear > 0) & (cytoplasmic > 1) & (nuclear + cytoplasmic > 10)
        ratio = float(np.median(nuclear[expressing] / cytoplasmic[expressing]))
        print(f"{path.name}: {stack.shape}, {stack.min()} to {stack.max()}, {expressing.sum()} cells, {ratio:.2f}")
        rows.append((path.stem, round(ratio, 4)))
        panel = np.dstack([90 * (rings > 0), np.minimum(2 * gfp, 255), 160 * (cores > 0)])
        panels.append(panel[240:400, 240:400].astype(np.uint8))
    with Path("ratios.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("sample", "ratio"), *rows])
    Image.fromarray(np.vstack([np.hstack(panels[i : i + 8]) for i in range(0, len(panels), 8)])).save("overlay.png")
    ratios = [ratio for _, ratio in rows]
    print(f"Median nucleus/ring ratios of {len(rows)} wells run from {min(ratios):.2f} to {max(ratios):.2f}.")


if __name__ == "__main__":
    main()
