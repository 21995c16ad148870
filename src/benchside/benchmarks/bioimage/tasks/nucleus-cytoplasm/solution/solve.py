"""Nuclei by a local threshold and a watershed, then cells grown from them up to the seams between neighbours."""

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


def subtract_background(image: Image) -> tuple[Image, float]:
    """The smoothed image less a polynomial fitted to the bare glass, and the noise that is left on the glass."""
    smooth = ndimage.gaussian_filter(image.astype(float), 1.0)
    y, x = (np.linspace(-1, 1, length) for length in image.shape)
    terms = polynomial.polyvander2d(*np.meshgrid(y[::4], x[::4], indexing="ij"), (4, 4)).reshape(-1, 25)
    values = smooth[::4, ::4].ravel()
    noise = float(np.median(np.abs(np.diff(image.astype(float))))) * 0.3
    glass = np.ones(len(values), bool)
    for order in (1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4):
        used = np.add.outer(range(5), range(5)).ravel() <= order
        fit = np.zeros(25)
        fit[used] = np.linalg.lstsq(terms[glass][:, used], values[glass], rcond=None)[0]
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


def segment_cells(signal: Image, noise: float, nuclei: Image) -> Image:
    near_nucleus = segmentation.expand_labels(nuclei, 3)
    mask = (signal > 3.5 * noise) & (signal > 0.33 * ndimage.maximum_filter(signal, 5))
    mask = ndimage.binary_opening(mask, iterations=2) | (near_nucleus > 0)
    mask |= ndimage.binary_closing(mask)
    level = np.log(np.maximum(signal, 0) + 5 * noise)
    seams = ndimage.gaussian_laplace(level, 1.5) + 0.3 * ndimage.gaussian_gradient_magnitude(level, 1.0)
    # Where a seam is too faint to stop the flood, the nearer nucleus should win.
    relief = seams + 0.002 * ndimage.distance_transform_edt(nuclei == 0)
    return np.asarray(segmentation.watershed(relief, near_nucleus, mask=mask))


def main() -> None:
    panels = []
    for path in sorted(Path("data").glob("*.tif")):
        image = tifffile.imread(path)
        nuclei = segment_nuclei(*subtract_background(image[0]))
        protein, noise = subtract_background(image[1])
        cytoplasm = np.where(nuclei > 0, 0, segment_cells(protein, noise, nuclei))
        for folder, labels in (("nuclei", nuclei), ("cytoplasm", cytoplasm)):
            Path(folder).mkdir(exist_ok=True)
            tifffile.imwrite(Path(folder, path.name), labels.astype(np.uint16))
        print(f"{path.name}: {image.shape} {image.dtype}, {image.min()} to {image.max()}; {nuclei.max()} cells")
        panels.append(segmentation.mark_boundaries(np.sqrt(np.clip(protein / protein.max(), 0, 1)), cytoplasm))
    PIL.Image.fromarray((255 * np.hstack(panels)).astype(np.uint8)).save("overlay.png")
    print(f"Saved nuclei and cytoplasm for {len(panels)} fields. The outlines are in overlay.png.")


if __name__ == "__main__":
    main()
