"""Count nuclei: a threshold that follows local brightness, then a watershed scaled to each image."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import feature, filters, measure, segmentation


def foreground(image: NDArray[Any]) -> NDArray[Any]:
    signal = ndimage.white_tophat(ndimage.gaussian_filter(image, 1.5), 51)
    mask = (signal > filters.threshold_li(signal, tolerance=0.1)) & (signal > 0.5 * ndimage.maximum_filter(signal, 11))
    return np.asarray(ndimage.binary_fill_holes(mask))


def find_centres(mask: NDArray[Any]) -> list[tuple[float, float]]:
    parts, _ = ndimage.label(mask)
    distance = ndimage.distance_transform_edt(mask)
    radius = np.median(distance[mask & (distance == ndimage.maximum_filter(distance, 11))])
    distance = ndimage.gaussian_filter(distance, radius / 4)
    peaks = feature.peak_local_max(distance, min_distance=round(radius), labels=parts, exclude_border=0)
    seeds = np.zeros(mask.shape, int)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels = segmentation.watershed(-distance, seeds, mask=mask)
    return [region.centroid[::-1] for region in measure.regionprops(labels) if region.area >= 25]


def save(name: str, rows: list[tuple[object, ...]]) -> None:
    with Path(name).open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)


def main() -> None:
    counts: list[tuple[object, ...]] = []
    centres: list[tuple[object, ...]] = []
    panels = []
    for path in sorted(Path("data").glob("*.png")):
        picture = Image.open(path).convert("RGB")
        image = np.asarray(picture)[..., 0].astype(float)
        found = find_centres(foreground(image))
        print(f"{path.name}: {image.shape}, {image.min():.0f} to {image.max():.0f}, {len(found)} nuclei")
        counts.append((path.name, len(found)))
        centres += [(path.name, round(x, 2), round(y, 2)) for x, y in found]
        for x, y in found:
            ImageDraw.Draw(picture).ellipse((x - 3, y - 3, x + 3, y + 3), fill="red")
        panels.append(np.asarray(picture.reduce(2)))
    save("counts.csv", [("image", "count"), *counts])
    save("centres.csv", [("image", "x", "y"), *centres])
    Image.fromarray(np.vstack([np.hstack(panels[:5]), np.hstack(panels[5:])])).save("overlay.png")
    print(f"Counted {len(centres)} nuclei in {len(counts)} images by local thresholds and a watershed.")


if __name__ == "__main__":
    main()
