"""Unmix each nuclear envelope from the soluble pool, and follow its share of the cells' total signal."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.filters import threshold_otsu

Array = NDArray[Any]
INTERVAL_MIN = 3
VOXEL_UM = np.array([1.0, 0.4, 0.4])
PSF_SIGMA = np.array([0.6, 0.3, 0.3]) / VOXEL_UM


def segment_nuclei(dna: Array) -> list[Array]:
    """The left and the right nucleus, each cut at half its own brightness."""
    smooth = ndimage.gaussian_filter(dna, (0.3, 1, 1))
    labels, _ = ndimage.label(smooth > threshold_otsu(smooth.ravel()))
    nuclei = []
    for label in np.argsort(np.bincount(labels.ravel())[1:])[-2:] + 1:
        rough = labels == label
        nuclei.append(ndimage.maximum_filter(rough, 3) & (smooth > 0.5 * np.percentile(smooth[rough], 70)))
    return sorted(nuclei, key=lambda nucleus: np.nonzero(nucleus)[2].mean())


def bound_shares(protein: Array, nuclei: list[Array]) -> list[float]:
    """The share of all the signal that lies on each envelope. Bleaching cancels in this ratio."""
    smooth = ndimage.gaussian_filter(protein, (0.3, 1, 1))
    away = smooth[~ndimage.maximum_filter(nuclei[0] | nuclei[1], 3)]
    level = np.median(away[away > threshold_otsu(away)])
    cells = (smooth > 0.5 * level) | nuclei[0] | nuclei[1]
    outside = ~ndimage.maximum_filter(cells, (3, 7, 7))
    protein = protein - protein[outside].mean()
    cytoplasm = ndimage.gaussian_filter((cells & ~nuclei[0] & ~nuclei[1]).astype(np.float32), PSF_SIGMA)
    shares = []
    for nucleus in nuclei:
        inside = ndimage.gaussian_filter(nucleus.astype(np.float32), PSF_SIGMA)
        envelope = np.linalg.norm(np.gradient(inside, *VOXEL_UM), axis=0)
        near = ndimage.maximum_filter(nucleus, (3, 11, 11))
        shapes = np.column_stack([envelope[near], inside[near], cytoplasm[near]])
        amounts = np.linalg.lstsq(shapes, protein[near], rcond=None)[0]
        shares.append(amounts[0] * envelope.sum() / protein[~outside].sum())
    return shares


def half_time(curve: Array) -> float:
    after = int(np.argmax(curve >= 0.5))
    return INTERVAL_MIN * float(np.interp(0.5, curve[after - 1 : after + 1], (after - 1, after)))


def overlay(protein: Array, nuclei: list[Array], curves: Array) -> Array:
    """The middle slice with the outlines of the nuclei, above their curves."""
    z = len(protein) // 2
    grey = np.kron(protein[z].clip(0) / protein[z].max(), np.ones((3, 3)))
    mask = np.kron(nuclei[0][z] | nuclei[1][z], np.ones((3, 3), bool))
    picture = np.dstack([255 * grey] * 3).astype(np.uint8)
    picture[mask & ~ndimage.binary_erosion(mask)] = (255, 255, 0)
    plot = Image.new("RGB", (grey.shape[1], 140), "white")
    for curve, colour in zip(curves, ("red", "blue"), strict=True):
        points = zip(np.linspace(10, plot.width - 10, len(curve)), 125 - 110 * curve, strict=True)
        ImageDraw.Draw(plot).line(list(points), fill=colour)
    return np.vstack([picture, np.asarray(plot)])


def main() -> None:
    half_times, rows, panels = ["movie,nucleus,half_time_min"], ["movie,nucleus,frame,assembled"], []
    for path in sorted(Path("data").glob("*.tif")):
        raw = tifffile.imread(path)
        print(f"{path.name}: {raw.shape} (TZCYX) {raw.dtype}, {raw.min()} to {raw.max()}")
        # The corners of the field are outside the cells.
        background = raw[..., :4, :4].mean(axis=(0, 1, 3, 4), keepdims=True)
        dna, protein = np.moveaxis((raw - background).astype(np.float32), 2, 0)
        nuclei = [segment_nuclei(stack) for stack in dna]
        shares = np.array([bound_shares(*frame) for frame in zip(protein, nuclei, strict=True)])
        curves = ((shares - shares[0]) / (shares[-1] - shares[0])).T
        for side, curve in zip(("left", "right"), curves, strict=True):
            half_times.append(f"{path.stem},{side},{half_time(curve):.2f}")
            rows += [f"{path.stem},{side},{frame},{value:.4f}" for frame, value in enumerate(curve)]
        panels.append(overlay(protein[-1], nuclei[-1], curves))
    Path("half_times.csv").write_text("\n".join(half_times) + "\n", encoding="utf-8")
    Path("curves.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    Image.fromarray(np.hstack(panels)).save("overlay.png")
    print("Half-times in minutes:", *half_times[1:], "overlay.png shows each last frame and its curves.", sep="\n")


if __name__ == "__main__":
    main()
