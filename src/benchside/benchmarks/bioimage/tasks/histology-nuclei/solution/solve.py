"""Outline nuclei in stained tissue: a threshold on optical density, then a watershed scaled to each image."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology, segmentation


def foreground(picture: NDArray[Any]) -> NDArray[Any]:
    density = ndimage.gaussian_filter(-np.log((picture[..., :2] + 10.0) / 265).mean(axis=-1), 1.5)
    mask = ndimage.binary_fill_holes(density > filters.threshold_otsu(density))
    return np.asarray(ndimage.grey_opening(mask, footprint=morphology.disk(2)))


def split(mask: NDArray[Any]) -> NDArray[Any]:
    distance = ndimage.distance_transform_edt(mask)
    radius = np.median(distance[mask & (distance == ndimage.maximum_filter(distance, 11))])
    distance = ndimage.gaussian_filter(distance, 1)
    # Levelling the peaks leaves one seed on the ridge of a long nucleus.
    levelled = morphology.reconstruction(distance - radius / 10, distance)
    seeds, _ = ndimage.label(morphology.local_maxima(levelled), np.ones((3, 3)))
    labels = segmentation.watershed(-distance, seeds, mask=mask)
    labels[np.bincount(labels.ravel())[labels] < 25] = 0
    return np.asarray(segmentation.relabel_sequential(labels)[0], np.uint16)


def main() -> None:
    Path("labels").mkdir(exist_ok=True)
    panels, total = [], 0
    for path in sorted(Path("data").glob("*.png")):
        picture = np.array(Image.open(path).convert("RGB"))
        labels = split(foreground(picture))
        tifffile.imwrite(f"labels/{path.stem}.tif", labels)
        print(f"{path.name}: {picture.shape}, {picture.min()} to {picture.max()}, {labels.max()} nuclei")
        picture[segmentation.find_boundaries(labels, mode="inner")] = (0, 255, 0)
        panels.append(picture)
        total += int(labels.max())
    Image.fromarray(np.vstack([np.hstack(panels[i : i + 4]) for i in range(0, len(panels), 4)])).save("overlay.png")
    print(f"Outlined {total} nuclei in {len(panels)} images by optical density and a watershed.")


if __name__ == "__main__":
    main()
