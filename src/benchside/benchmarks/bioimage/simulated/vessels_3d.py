"""Two-photon stacks of dye-filled vessels, which fade with depth, among cells that took up the dye."""

from collections import deque
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchside.benchmarks.bioimage.simulated import curves, microscope
from benchside.benchmarks.bioimage.simulated.microscope import Floats

SHAPE = (40, 160, 160)
SPACING = (2.5, 1.25, 1.25)
EXTENT = np.multiply(SHAPE, SPACING)
CAPILLARY_RADIUS = 2.4
FAR = 9.0
# One stack for each range of volume fractions, so that no single fraction fits the whole set.
FRACTIONS = ((0.015, 0.026), (0.028, 0.044), (0.048, 0.07))


def build(folder: Path, rng: Generator) -> None:
    rows = []
    for number, fractions in enumerate(rng.permutation(FRACTIONS), 1):
        name = f"stack_{number}"
        wall = _network(rng, rng.uniform(*fractions))
        image = microscope.record(rng, _photons(rng, wall), gain=4, read_noise=5)
        for path, stack in (("input", image), ("truth/masks", (wall <= 0).astype(np.uint8))):
            microscope.save_image(folder / path / f"{name}.tif", stack, "ZYX", pixel_um=SPACING[1], z_um=SPACING[0])
        rows.append((name, 100 * float(np.mean(wall <= 0))))
    microscope.save_table(folder / "truth" / "volume_fraction.csv", ("stack", "vessel_percent"), rows)


def _network(rng: Generator, fraction: float) -> Floats:
    """Signed distance in µm from the wall of trees that enter from the sides and grow until they fill `fraction`."""
    wall = np.full(SHAPE, FAR)
    tips: deque[tuple[Floats, Floats, float]] = deque()
    while np.count_nonzero(wall <= 0) < fraction * wall.size:
        start, heading, radius = tips.popleft() if tips else _trunk(rng)
        path = curves.wander(rng, start, heading, steps=int(rng.integers(7, 15)), step=4.5, bend=0.36 / radius)
        curves.carve(wall, path, reach=FAR, radius=radius, spacing=SPACING)
        if radius > CAPILLARY_RADIUS and np.all((path[-1] > 0) & (path[-1] < EXTENT)):
            ahead = (path[-1] - path[-2]) / 4.5
            aside = np.cross(ahead, rng.normal(size=3) * (2, 1, 1))
            aside /= np.linalg.norm(aside)
            flow = rng.uniform(0.5, 0.85)
            for share, turn in ((flow, 1 - flow), (1 - flow, -1.5 * flow)):
                # Murray's law: the cube of the radius is shared between the daughters.
                tips.append((path[-1], ahead + turn * aside, max(radius * share ** (1 / 3), CAPILLARY_RADIUS)))
    return wall


def _trunk(rng: Generator) -> tuple[Floats, Floats, float]:
    start = rng.uniform(0.1, 0.9, 3) * EXTENT
    side = rng.integers(1, 3)
    start[side] = rng.choice((0, EXTENT[side]))
    return start, (rng.uniform(0.2, 0.8, 3) * EXTENT - start), rng.uniform(3.5, 6.5)


def _cells(rng: Generator, wall: Floats) -> Floats:
    """Oval cells outside the vessels. Some lie against a wall."""
    light = np.zeros(SHAPE)
    places = np.flatnonzero(wall > 5.5)
    for place in rng.choice(places, rng.integers(35, 75)):
        centre = np.unravel_index(place, SHAPE)
        box = tuple(slice(max(at - 7, 0), min(at + 8, size)) for at, size in zip(centre, SHAPE, strict=True))
        radii = rng.uniform(3.8, 5.5) * rng.uniform(0.88, 1.12, 3)
        offset = (np.moveaxis(np.mgrid[box], 0, -1) - centre) * SPACING
        inside = np.clip(0.5 + 3 * (1 - np.linalg.norm(offset / radii, axis=-1)), 0, 1)
        light[box] = np.maximum(light[box], rng.uniform(1.2, 2.6) * inside)
    return light


def _photons(rng: Generator, wall: Floats) -> Floats:
    patches = microscope.smooth_field(rng, SHAPE, np.divide(22, SPACING).tolist())
    grain = microscope.smooth_field(rng, SHAPE, np.divide(2.5, SPACING).tolist())
    lumen = np.clip(0.5 - wall / 1.5, 0, 1)
    tissue = 0.1 * np.exp(0.25 * grain - 0.2 * patches) + _cells(rng, wall)
    specimen = lumen * np.exp(0.28 * patches + 0.13 * grain) + (1 - lumen) * tissue
    fading = rng.uniform(5, 9) ** -np.linspace(0, 1, SHAPE[0])[:, None, None]
    seen = microscope.blur(specimen, np.divide((2.0, 0.8, 0.8), SPACING).tolist(), haze=0.2)
    return np.asarray(rng.uniform(70, 100) * seen * fading * microscope.illumination(rng, SHAPE, 0.4))
