"""Find puncta as peaks that curve downwards in every direction, by more than shot noise can explain."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import KDTree

Array = NDArray[Any]
OFFSET, GAIN = 100, 2
SIGMA = np.array([1.25, 1.35, 1.35])
SCALE = 1.1
THRESHOLD = 0.26


def find(residual: Array, noise: Array) -> Array:
    """The z, y and x of the peaks of `residual` whose weakest curvature stands above the noise."""
    smooth = ndimage.gaussian_filter(residual, SCALE)
    response = -ndimage.laplace(smooth)
    peaks = (response > 3 * THRESHOLD * noise) & (response == ndimage.maximum_filter(response, 3))
    at = np.argwhere(peaks[2:-2, 2:-2, 2:-2]) + 2

    def near(step: Array) -> Array:
        return np.asarray(smooth[tuple((at + step).T)])

    steps = np.eye(3, dtype=int)
    hessian = np.array([[(near(a + b) + near(-a - b) - near(a - b) - near(b - a)) / 4 for a in steps] for b in steps])
    for axis, step in enumerate(steps):
        hessian[axis, axis] = near(step) + near(-step) - 2 * near(0 * step)
    curvature = -np.linalg.eigvalsh(hessian.T)
    round_enough = (curvature[:, 2] > THRESHOLD * noise[tuple(at.T)]) & (curvature[:, 2] > 0.25 * curvature[:, 0])
    return np.asarray(at[round_enough], float)


def fit(stack: Array, background: Array, centres: Array) -> tuple[Array, Array, Array]:
    """Fit all the Gaussians together by expectation-maximisation. Gives their centres, photons and summed image."""
    voxels = np.rint(centres).astype(int)[:, None] + np.argwhere(np.ones((9, 9, 9))) - 4
    index = np.ravel_multi_index(tuple(voxels.transpose(2, 0, 1)), stack.shape, mode="clip")
    photons = np.full(len(centres), 1000.0)
    for _ in range(15):
        offsets = voxels - centres[:, None]
        shapes = np.exp(-0.5 * offsets**2 @ SIGMA**-2)
        light = shapes * (photons / shapes.sum(axis=1))[:, None]
        model = np.bincount(index.ravel(), light.ravel(), stack.size)
        light *= stack.ravel()[index] / (background.ravel()[index] + model[index])
        photons = light.sum(axis=1) + 1e-6
        centres = centres + np.einsum("nv,nva->na", light, offsets) / photons[:, None]
    return centres, photons, model.reshape(stack.shape)


def locate(stack: Array) -> Array:
    noise = np.sqrt(ndimage.gaussian_filter(stack, SCALE) + 4)
    centres = find(stack, noise)
    background = ndimage.uniform_filter(ndimage.grey_opening(noise**2, (1, 9, 9)), 3)
    _, _, model = fit(stack, background, centres)
    background = np.maximum(ndimage.gaussian_filter(stack - model, (1, 2, 2)), 1)
    centres, _, model = fit(stack, background, centres)
    hidden = find(stack - model, noise)
    hidden = hidden[KDTree(centres).query(hidden)[0] > 2.5]
    return fit(stack, background, np.concatenate([centres, hidden]))[0]


def overlay(stack: Array, centres: Array) -> Array:
    """Three slices a third of the way up, with a ring round each punctum that is centred in them."""
    z = len(stack) // 3
    grey = np.sqrt(stack[z - 1 : z + 2].max(axis=0) / stack.max())
    picture = Image.fromarray((255 * np.kron(grey, np.ones((3, 3)))).astype(np.uint8)).convert("RGB")
    for y, x in 3 * centres[abs(centres[:, 0] - z) <= 1.5, 1:] + 1:
        ImageDraw.Draw(picture).ellipse((x - 7, y - 7, x + 7, y + 7), outline="yellow")
    return np.asarray(picture)


def main() -> None:
    puncta, counts, panels = ["image,x,y,z"], ["image,count"], []
    for path in sorted(Path("data").glob("*.tif")):
        raw = tifffile.imread(path)
        print(f"{path.name}: {raw.shape} {raw.dtype}, {raw.min()} to {raw.max()}")
        stack = np.maximum(raw.astype(np.float32) - OFFSET, 0) / GAIN
        centres = locate(stack)
        puncta += [f"{path.stem},{x:.2f},{y:.2f},{z:.2f}" for z, y, x in centres]
        counts.append(f"{path.stem},{len(centres)}")
        panels.append(overlay(stack, centres))
    Path("puncta.csv").write_text("\n".join(puncta) + "\n", encoding="utf-8")
    Path("counts.csv").write_text("\n".join(counts) + "\n", encoding="utf-8")
    Image.fromarray(np.hstack(panels)).save("overlay.png")
    print("Puncta in each cell:", *counts[1:], "overlay.png marks those in three slices of each.", sep="\n")


if __name__ == "__main__":
    main()
