"""Nuclei by a local threshold and a watershed, linked frame to frame by assignment, with a rule for divisions."""

from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw
import tifffile
from numpy.typing import NDArray
from scipy import ndimage, optimize
from skimage import feature, measure, segmentation

Image = NDArray[Any]
LONGEST_STEP = 15 / 0.8


def subtract_background(image: Image) -> tuple[Image, float]:
    """A smoothed top-hat, and the noise that is left in it."""
    raw = image.astype(float)
    smooth = ndimage.gaussian_filter(raw, 1.0)
    background = ndimage.uniform_filter(ndimage.grey_opening(ndimage.gaussian_filter(raw, 2.0), 41), 21)
    return smooth - background, 0.3 * float(np.median(np.abs(np.diff(raw))))


def segment_nuclei(signal: Image, noise: float) -> Image:
    mask = (signal > 5 * noise) & (signal > 0.5 * ndimage.maximum_filter(signal, 7))
    holes, _ = ndimage.label(~mask)
    mask = ndimage.binary_opening(mask | (np.bincount(holes.ravel()) < 30)[holes], iterations=2)
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1.0)
    seeds = np.zeros(mask.shape, int)
    peaks = feature.peak_local_max(depth, min_distance=7, threshold_abs=3, exclude_border=False)
    seeds[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return np.asarray(segmentation.watershed(-depth, seeds, mask=mask))


def describe(nuclei: Image, signal: Image) -> Image:
    """A row for each label: y, x, and the logarithm of brightness, scaled so that it can be added to a distance."""
    regions = measure.regionprops(nuclei, signal)
    return np.array([(*region.centroid, 10 * np.log(region.intensity_mean)) for region in regions])


def link(before: Image, after: Image) -> tuple[dict[int, int], dict[int, int]]:
    """Which row of `before` each row of `after` continues, and which it is a daughter of."""
    cost = np.minimum(np.linalg.norm(after[:, None] - before, axis=-1), LONGEST_STEP) ** 2
    pairs = zip(*optimize.linear_sum_assignment(cost), strict=True)
    continues = {new: old for new, old in pairs if cost[new, old] < LONGEST_STEP**2}
    mothers = {}
    for orphan in sorted(set(range(len(after))) - set(continues)):
        misses = {
            sister: np.linalg.norm((after[orphan] + after[sister]) / 2 - before[mother])
            for sister, mother in continues.items()
        }
        sister = min(misses, key=lambda candidate: float(misses[candidate]))
        if misses[sister] < LONGEST_STEP / 3:
            mothers[orphan] = mothers[sister] = continues.pop(sister)
    return continues, mothers


def main() -> None:
    film = np.array([tifffile.imread(path) for path in sorted(Path("data").glob("t*.tif"))])
    print(f"{film.shape} {film.dtype}; brightest pixel {film[0].max()} at the start and {film[-1].max()} at the end")
    Path("tracks").mkdir(exist_ok=True)
    parents: dict[int, int] = {}
    paths: dict[int, dict[int, tuple[float, float]]] = {}
    labels: list[int] = []
    before = np.empty((0, 3))
    for frame, image in enumerate(film):
        signal, noise = subtract_background(image)
        nuclei = segment_nuclei(signal, noise)
        after = describe(nuclei, signal)
        continues, mothers = link(before, after) if frame else ({}, {})
        previous, labels, before = labels, [], after
        for row, (y, x, _) in enumerate(after):
            label = previous[continues[row]] if row in continues else len(parents) + 1
            parents.setdefault(label, previous[mothers[row]] if row in mothers else 0)
            paths.setdefault(label, {})[frame] = (x, y)
            labels.append(label)
        tifffile.imwrite(f"tracks/mask{frame:03}.tif", np.array([0, *labels], np.uint16)[nuclei])
    lines = [f"{label} {min(path)} {max(path)} {parents[label]}\n" for label, path in paths.items()]
    Path("tracks/res_track.txt").write_text("".join(lines))

    outlined = segmentation.mark_boundaries(np.sqrt(np.clip(signal / signal.max(), 0, 1)), nuclei)
    picture = PIL.Image.fromarray((255 * outlined).astype(np.uint8))
    for path in paths.values():
        PIL.ImageDraw.Draw(picture).line(list(path.values()), fill="cyan")
    picture.save("overlay.png")
    unexplained = sum(min(path) > 0 and not parents[label] for label, path in paths.items())
    print(f"{len(paths)} tracks and {len(set(parents.values()) - {0})} divisions; {len(labels)} nuclei at the end.")
    print(f"{unexplained} tracks start late without a parent. The tracks are drawn in overlay.png.")


if __name__ == "__main__":
    main()
