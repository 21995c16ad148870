"""The nuclear/cytoplasmic ratio of p65 in each cell, from nuclear cores and the rings around them."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import tifffile
from numpy.polynomial import polynomial
from numpy.typing import NDArray
from scipy import ndimage
from skimage import feature, segmentation

Image = NDArray[Any]
RING_PIXELS = 4 / 0.65
INTERVAL_MIN = 10


def subtract_background(image: Image) -> tuple[Image, float]:
    """The smoothed image less a polynomial fitted to the bare glass, and the noise that is left on the glass."""
    smooth = ndimage.gaussian_filter(image.astype(float), 1.0)
    y, x = (np.linspace(-1, 1, length) for length in image.shape)
    terms = polynomial.polyvander2d(*np.meshgrid(y[::8], x[::8], indexing="ij"), (4, 4)).reshape(-1, 25)
    values = smooth[::8, ::8].ravel()
    noise = float(np.median(np.abs(np.diff(image.astype(float))))) * 0.3
    glass = np.ones(len(values), bool)
    for order in (1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4):
        used = np.add.outer(range(5), range(5)).ravel() <= order
        fit = np.zeros(25)
        design = terms[glass][:, used]
        fit[used] = np.linalg.solve(design.T @ design, design.T @ values[glass])
        glass = values - terms @ fit < 2 * noise
    return smooth - polynomial.polygrid2d(y, x, fit.reshape(5, 5)), noise


def segment_nuclei(signal: Image, noise: float) -> Image:
    mask = (signal > 5 * noise) & (signal > 0.5 * ndimage.maximum_filter(signal, 7))
    holes, _ = ndimage.label(~mask)
    mask = ndimage.binary_opening(mask | (np.bincount(holes.ravel()) < 30)[holes], iterations=2)
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1.0)
    seeds = np.zeros(mask.shape, int)
    peaks = feature.peak_local_max(depth, min_distance=7, threshold_abs=3, exclude_border=False)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return np.asarray(segmentation.watershed(-depth, seeds, mask=mask))


def relabel(nuclei: Image, first: Image) -> Image:
    """Gives each nucleus the label that it overlaps most in the first frame."""
    overlap = np.zeros((nuclei.max() + 1, first.max() + 1))
    np.add.at(overlap, (nuclei[nuclei > 0], first[nuclei > 0]), 1)
    overlap[:, 0] = 0
    return np.asarray(overlap.argmax(axis=1)[nuclei])


def compartments(nuclei: Image, in_cell: Image) -> tuple[Image, Image]:
    """Both stay clear of the nuclear edge, where blur mixes them."""
    distance, nearest = ndimage.distance_transform_edt(nuclei == 0, return_indices=True)
    rings = nuclei[tuple(nearest)] * ((distance > 1.5) & (distance <= RING_PIXELS) & in_cell)
    return nuclei * (ndimage.minimum_filter(nuclei, 5) == ndimage.maximum_filter(nuclei, 5)), rings


def means(signal: Image, labels: Image, cells: int) -> Image:
    """NaN for a cell that has no pixels."""
    sums, areas = (np.bincount(labels.ravel(), weights, cells + 1)[1:] for weights in (signal.ravel(), None))
    return np.asarray(sums / np.where(areas > 0, areas, np.nan))


def measure(film: Image) -> tuple[Image, Image]:
    """Ratios as (time, cell), and a picture of the last frame's rings."""
    frames = [segment_nuclei(*subtract_background(marker)) for marker in film[:, 0]]
    cells, ratios = int(frames[0].max()), []
    for nuclei, reporter in zip(frames, film[:, 1], strict=True):
        p65, noise = subtract_background(reporter)
        cores, rings = compartments(relabel(nuclei, frames[0]), ndimage.binary_erosion(p65 > 4 * noise))
        # Smoothing helped to find the cells, but it mixes the compartments, so it is undone for the measurement.
        p65 += reporter - ndimage.gaussian_filter(reporter.astype(float), 1.0)
        ratios.append(means(p65, cores, cells) / means(p65, rings, cells))
    return np.array(ratios), segmentation.mark_boundaries(np.clip(p65 / p65.max(), 0, 1), rings)


def main() -> None:
    course: list[tuple[object, ...]] = [("condition", "time_min", "ratio")]
    peaks: list[tuple[object, ...]] = [("condition", "cell", "peak_ratio")]
    panels = []
    for path in sorted(Path("data").glob("*.tif")):
        film = tifffile.imread(path)
        print(f"{path.name}: {film.shape} {film.dtype}, {film.min()} to {film.max()}")
        ratios, panel = measure(film)
        mean = np.nanmean(ratios, axis=1)
        course += [(path.stem, frame * INTERVAL_MIN, ratio) for frame, ratio in enumerate(mean)]
        peaks += [(path.stem, cell, peak) for cell, peak in enumerate(np.nanmax(ratios, axis=0), 1)]
        panels.append(panel)
        print(
            f"  {ratios.shape[1]} cells; {mean[0]:.2f} at rest, {mean.max():.2f} at {mean.argmax() * INTERVAL_MIN} min"
        )
    for name, rows in (("time_course.csv", course), ("peaks.csv", peaks)):
        with Path(name).open("w", newline="") as stream:
            csv.writer(stream).writerows(rows)
    PIL.Image.fromarray((255 * np.hstack(panels)).astype(np.uint8)).save("overlay.png")
    print(f"Saved {len(panels)} time courses and {len(peaks) - 1} peaks. The rings are in overlay.png.")


if __name__ == "__main__":
    main()
