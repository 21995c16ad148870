"""Outline fluorescent nuclei: a threshold that follows local brightness, then a watershed scaled to each image."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import feature, filters, segmentation


def foreground(image: NDArray[Any]) -> NDArray[Any]:
    signal = ndimage.white_tophat(ndimage.gaussian_filter(image, 1), 51)
    mask = (signal > filters.threshold_li(signal)) & (signal > 0.4 * ndimage.maximum_filter(signal, 11))
    return np.asarray(ndimage.binary_fill_holes(mask))


def split(mask: NDArray[Any]) -> NDArray[Any]:
    parts, _ = ndimage.label(mask)
    distance = ndimage.distance_transform_edt(mask)
    radius = np.median(distance[mask & (distance == ndimage.maximum_filter(distance, 7))])
    distance = ndimage.gaussian_filter(distance, radius / 5)
    peaks = feature.peak_local_max(distance, min_distance=max(2, round(0.8 * radius)), labels=parts, exclude_border=0)
    seeds = np.zeros(mask.shape, int)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels = segmentation.watershed(-distance, seeds, mask=mask)
    labels[np.bincount(labels.ravel())[labels] < 10] = 0
    return np.asarray(segmentation.relabel_sequential(labels)[0], np.uint16)


def main() -> None:
    Path("labels").mkdir(exist_ok=True)
    panels, total = [], 0
    for path in sorted(Path("data").glob("*.png")):
        picture = np.array(Image.open(path).convert("RGB"))
        labels = split(foreground(picture[..., 0].astype(float)))
        tifffile.imwrite(f"labels/{path.stem}.tif", labels)
        print(f"{path.name}: {picture.shape}, {picture.min()} to {picture.max()}, {labels.max()} nuclei")
        picture[segmentation.find_boundaries(labels, mode="inner")] = (255, 60, 60)
        panels.append(picture)
        total += int(labels.max())
    Image.fromarray(np.vstack([np.hstack(panels[i : i + 4]) for i in range(0, len(panels), 4)])).save("overlay.png")
    print(f"Outlined {total} nuclei in {len(panels)} images by local thresholds and a watershed.")


if __name__ == "__main__":
    main()
