"""Find the two cell sheets by their texture, and fit the front speed to the open area over time."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

PIXEL_UM = 2.0
INTERVAL_H = 0.5
DARKER_BY = 0.05


def grow(mask: NDArray[np.bool_], radius: float) -> NDArray[np.bool_]:
    return np.asarray(ndimage.distance_transform_edt(~mask) <= radius)


def sheets(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The parts of the mask that reach the left or the right side."""
    labels, _ = ndimage.label(mask)
    return mask & np.isin(labels, labels[:, [0, -1]])


def open_gap(frame: NDArray[Any]) -> NDArray[np.bool_]:
    # A ratio to the local mean depends on neither the lamp nor the uneven light.
    image = frame.astype(float)
    dark = ndimage.gaussian_filter(image, 1) < (1 - DARKER_BY) * ndimage.gaussian_filter(image, 5)
    # Closing joins the cell bodies without moving the front. Opening then cuts off grooves and debris.
    cells = ~grow(~grow(dark, 4.5), 4.5)
    cells = sheets(grow(~grow(~cells, 2.5), 2.5))
    labels, _ = ndimage.label(~cells)
    return np.asarray(labels == 1 + np.bincount(labels.ravel())[1:].argmax())


def save(name: str, rows: list[tuple[object, ...]]) -> None:
    with Path(name).open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)


def main() -> None:
    speeds: list[tuple[object, ...]] = [("movie", "speed_um_per_h")]
    areas: list[tuple[object, ...]] = [("movie", "frame", "area_um2")]
    panels = []
    for path in sorted(Path("data").glob("*.tif")):
        movie = tifffile.imread(path)
        print(f"{path.name}: shape {movie.shape}, {movie.dtype}, range {movie.min()} to {movie.max()}")
        gaps = np.array([open_gap(frame) for frame in movie])
        area = gaps.sum(axis=(1, 2)) * PIXEL_UM**2
        hours = np.arange(len(movie)) * INTERVAL_H
        speed = -np.polyfit(hours, area, 1)[0] / (2 * movie.shape[1] * PIXEL_UM)
        print(f"  {speed:.2f} um/h; correlation of open area with time {np.corrcoef(hours, area)[0, 1]:.3f}")
        speeds.append((path.stem, round(speed, 3)))
        areas += [(path.stem, frame, value) for frame, value in enumerate(area)]
        panel = np.dstack([np.hstack([movie[0], movie[-1]])] * 3)
        panel[np.hstack([grow(gap, 1) & ~gap for gap in gaps[[0, -1]]])] = (255, 255, 0)
        panels.append(panel)
    save("speeds.csv", speeds)
    save("open_area.csv", areas)
    Image.fromarray(np.vstack(panels)).save("overlay.png")
    print(f"Measured {len(panels)} movies by outlining dark cell bodies. overlay.png has the first and last frames.")


if __name__ == "__main__":
    main()
