"""Locate smFISH spots: peaks of a Laplacian of Gaussian, with a cut-off taken from their histogram."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import feature, filters


def find_spots(image: NDArray[Any]) -> NDArray[Any]:
    response = -ndimage.gaussian_laplace(image, 1)
    floor = np.median(response) + 5 * 1.4826 * np.median(np.abs(response - np.median(response)))
    y, x = feature.peak_local_max(response, min_distance=1, threshold_abs=floor).T
    cut_off = np.exp(filters.threshold_otsu(np.log(response[y, x])))
    clear = response[y, x] > cut_off
    print(f"{len(x)} peaks above the noise ({floor:.2f}); {clear.sum()} above the cut-off ({cut_off:.2f})")
    y, x = y[clear], x[clear]

    def vertex(before: NDArray[Any], after: NDArray[Any]) -> NDArray[Any]:
        return np.asarray((before - after) / (2 * (before - 2 * response[y, x] + after)))

    return np.column_stack(
        [x + vertex(response[y, x - 1], response[y, x + 1]), y + vertex(response[y - 1, x], response[y + 1, x])]
    )


def main() -> None:
    picture = Image.open("data/smfish.png")
    image = np.asarray(picture, float)
    print(f"smfish.png: {image.shape}, {image.min():.0f} to {image.max():.0f}")
    spots = find_spots(image)
    np.savetxt("spots.csv", spots, fmt="%.2f", delimiter=",", header="x,y", comments="")
    overlay = picture.point(lambda level: 2 * level).convert("RGB").resize((2 * picture.width, 2 * picture.height))
    for x, y in 2 * spots + 0.5:
        ImageDraw.Draw(overlay).ellipse((x - 7, y - 7, x + 7, y + 7), outline="red")
    overlay.save("overlay.png")
    print(f"Found {len(spots)} spots as peaks of a Laplacian of Gaussian.")


if __name__ == "__main__":
    main()
