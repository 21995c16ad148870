"""What a microscope does to a specimen, and saving the result. Axes are in the order T, Z, C, Y, X."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.floating[Any]]


def smooth_field(rng: Generator, shape: Sequence[int], sigma: float | Sequence[float]) -> Floats:
    """Random structure at the scale of `sigma` pixels, with mean 0 and standard deviation 1."""
    spectrum = ndimage.fourier_gaussian(np.fft.rfftn(rng.standard_normal(tuple(shape))), sigma, n=shape[-1])
    field = np.fft.irfftn(spectrum, tuple(shape), axes=range(len(shape)))
    return np.asarray((field - field.mean()) / field.std())


def illumination(rng: Generator, shape: Sequence[int], falloff: float) -> Floats:
    """An off-centre bright patch over the last two axes: 1 at its peak, 1 − `falloff` in the farthest corner."""
    y, x = np.ogrid[0 : 1 : shape[-2] * 1j, 0 : 1 : shape[-1] * 1j]
    distance = (y - rng.uniform(0.25, 0.75)) ** 2 + (x - rng.uniform(0.25, 0.75)) ** 2
    return np.asarray(1 - falloff * distance / distance.max())


def blur(specimen: Floats, sigma: float | Sequence[float], *, haze: float = 0.0) -> Floats:
    """A Gaussian point-spread function. The share `haze` of the light is out of focus, and six times as wide."""
    sharp = ndimage.gaussian_filter(specimen, sigma)
    if not haze:
        return np.asarray(sharp)
    return np.asarray((1 - haze) * sharp + haze * ndimage.gaussian_filter(specimen, np.multiply(sigma, 6)))


def record(
    rng: Generator, photons: Floats, *, gain: float = 2.0, read_noise: float = 3.0, offset: float = 100.0
) -> NDArray[np.uint16]:
    """A 16-bit camera: shot noise, `gain` counts a photon, and `read_noise` and `offset` in counts."""
    counts = gain * rng.poisson(np.maximum(photons, 0)) + rng.normal(offset, read_noise, photons.shape)
    return np.asarray(np.clip(np.rint(counts), 0, 65535), np.uint16)


def save_image(
    path: Path,
    image: NDArray[Any],
    axes: str,
    *,
    pixel_um: float | None = None,
    z_um: float | None = None,
    interval_s: float | None = None,
) -> None:
    """A calibrated ImageJ TIFF, of 8 or 16 bits."""
    calibration = {"unit": pixel_um and "um", "spacing": z_um, "finterval": interval_s}
    metadata = {"axes": axes, **{name: value for name, value in calibration.items() if value}}
    resolution = (1 / pixel_um, 1 / pixel_um) if pixel_um else None
    path.parent.mkdir(parents=True, exist_ok=True)
    tifffile.imwrite(path, image, imagej=True, resolution=resolution, metadata=metadata, compression="zlib")


def save_table(path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(
            [f"{cell:.7g}" if isinstance(cell, float | np.floating) else cell for cell in row] for row in rows
        )
