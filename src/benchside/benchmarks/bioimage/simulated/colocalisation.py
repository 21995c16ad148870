"""Cargo vesicles, some of which carry a lysosomal marker, in cells whose staining differs between knock-downs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchside.benchmarks.bioimage.simulated.cells import Outline, brightnesses, scatter
from benchside.benchmarks.bioimage.simulated.microscope import (
    Floats,
    blur,
    illumination,
    record,
    save_image,
    save_table,
    smooth_field,
)

KNOCKDOWNS = tuple(f"si{letter}" for letter in "ABCDEFG")
IMAGES = 8
SIZE = 176


@dataclass(frozen=True)
class _Staining:
    """What differs between conditions apart from the answer. `gain` and `diffuse` have a value for each channel."""

    cargo: float
    marker_only: float
    gain: Floats
    diffuse: Floats


def build(folder: Path, rng: Generator) -> None:
    # Every condition has the same spread about its mean, and each shift exceeds that spread. So a true difference
    # separates the groups fully, and no difference gives matched values: neither is near the border of significance.
    control = rng.uniform(0.38, 0.62) + np.linspace(-0.08, 0.08, IMAGES)
    signs = rng.permutation([1, 1, -1, -1, 0, 0, rng.choice([1, -1])])
    shifts = np.append(0, signs * rng.uniform(0.19, 0.27, len(signs)))
    diffuse = rng.permutation(np.geomspace(0.15, 1.5, len(shifts)))
    rows = []
    for condition, shift, pool in zip(("control", *KNOCKDOWNS), shifts, diffuse, strict=True):
        staining = _Staining(
            rng.uniform(55, 85), rng.uniform(20, 100), 70 * brightnesses(rng, 2, 2), pool * rng.uniform(0.7, 1.3, 2)
        )
        for number, fraction in enumerate(rng.permutation(control + shift), 1):
            name = f"{condition}_{number}.tif"
            cargo = round(staining.cargo * rng.uniform(0.85, 1.15))
            photons, exact = _cell(rng, staining, cargo, fraction)
            save_image(folder / "input" / name, record(rng, photons), "CYX", pixel_um=0.16)
            rows.append((name, condition, exact))
    save_table(folder / "truth/colocalisation.csv", ("image", "condition", "fraction"), rows)


def _cell(rng: Generator, staining: _Staining, cargo: int, fraction: float) -> tuple[Floats, float]:
    """Both channels, and the share of the cargo vesicles that carry the marker."""
    offsets = np.indices((SIZE, SIZE)) - SIZE / 2
    body = np.abs(Outline.random(rng, 0.37 * SIZE, aspect=1.6, roughness=0.14).own_coordinates(offsets))
    nucleus = Outline.random(rng, 0.13 * SIZE, aspect=1.5, roughness=0.04)
    from_nucleus = np.abs(nucleus.own_coordinates(offsets + rng.uniform(-10, 10, (2, 1, 1))))
    thickness = np.sqrt(np.maximum(1 - body**2, 0)) * np.clip(0.3 + 5 * (from_nucleus - 0.9), 0.3, 1)
    room = np.pad(((body < 0.95) * (from_nucleus > 1.1) / np.maximum(from_nucleus, 1) ** 2)[4:-4, 4:-4], 4)
    centres = rng.permutation(scatter(rng, room, cargo + round(staining.marker_only), spacing=4.5))
    cargo = min(cargo, len(centres))
    both = round(fraction * cargo)
    widths = rng.uniform(1.1, 1.5, len(centres))
    cytosol = blur(thickness * np.exp(0.15 * smooth_field(rng, body.shape, 6)), 2.0)
    lamp = illumination(rng, body.shape, 0.25)
    channels = []
    for held, gain, pool in zip(
        (slice(cargo), slice(cargo - both, None)), staining.gain, staining.diffuse, strict=True
    ):
        vesicles = _spots(centres[held], widths[held], brightnesses(rng, len(widths[held]), 4))
        channels.append(lamp * (gain * rng.uniform(0.85, 1.15) * (vesicles + 1.5 * pool * cytosol) + 4))
    return np.array(channels), both / cargo


def _spots(centres: Floats, widths: Floats, heights: Floats) -> Floats:
    """Gaussians at positions finer than a pixel. Their widths include the point-spread function."""
    y, x = np.exp(-0.5 * ((np.arange(SIZE) - centres.T[..., None]) / widths[:, None]) ** 2)
    return np.asarray(np.einsum("ny,nx->yx", y * heights[:, None], x))
