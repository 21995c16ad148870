"""Vesicles as peaks of a Laplacian of Gaussian above the local noise, paired between channels by distance."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageDraw
import tifffile
from numpy.typing import NDArray
from scipy import ndimage, spatial, stats

Image = NDArray[Any]
SIGMA = 1.3
SAME_VESICLE_PIXELS = 0.3 / 0.16


def find_vesicles(channel: Image) -> Image:
    image = channel - np.median(channel)
    response = -ndimage.gaussian_laplace(image, SIGMA, truncate=6)
    # Second differences along both axes keep little but noise, which they multiply by 6.
    detail = np.diff(np.diff(np.pad(image, 1, "reflect"), 2, axis=0), 2, axis=1) / 6
    noise = np.sqrt(ndimage.gaussian_filter(detail**2, 6) / (2 * np.pi * SIGMA**6))
    return np.argwhere((response == ndimage.maximum_filter(response, 3)) & (response > 4.5 * noise))


def draw(image: Image, cargo: Image, positive: Image) -> Image:
    """Cargo in green and LAMP1 in magenta, with white rings on positive vesicles and blue rings on the rest."""
    scaled = np.array([(channel - channel.min()) / np.ptp(channel) for channel in image])
    picture = PIL.Image.fromarray((255 * np.dstack([scaled[1], scaled[0], scaled[1]])).astype(np.uint8))
    for (y, x), both in zip(cargo, positive, strict=True):
        PIL.ImageDraw.Draw(picture).ellipse((x - 3, y - 3, x + 3, y + 3), outline="white" if both else "blue")
    return np.asarray(picture)


def main() -> None:
    rows, panels = [], {}
    for path in sorted(Path("data").glob("*.tif")):
        image = tifffile.imread(path)
        cargo, lysosomes = (find_vesicles(channel) for channel in image)
        positive = spatial.KDTree(lysosomes).query(cargo)[0] <= SAME_VESICLE_PIXELS
        condition = path.stem.split("_")[0]
        rows.append((path.name, condition, positive.mean()))
        if condition not in panels:
            print(f"{path.name}: {image.shape} {image.dtype}, {image.min()} to {image.max()}; {len(cargo)} vesicles")
            panels[condition] = draw(image, cargo, positive)
    with Path("colocalisation.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("image", "condition", "fraction"), *rows])
    PIL.Image.fromarray(np.hstack(list(panels.values()))).save("overlay.png")

    groups = {name: [fraction for _, condition, fraction in rows if condition == name] for name in panels}
    control = groups.pop("control")
    print(f"Measured {len(rows)} images. The control's mean is {np.mean(control):.2f}.")
    for name, values in groups.items():
        p = stats.mannwhitneyu(values, control).pvalue
        call = "no difference" if p >= 0.05 else "higher" if np.median(values) > np.median(control) else "lower"
        print(f"{name}: {np.mean(values):.2f}, {call} (p = {p:.2g})")


if __name__ == "__main__":
    main()
