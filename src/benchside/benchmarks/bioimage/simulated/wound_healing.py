"""Phase-contrast movies of a scratch that closes, in which the gap is as grey as the cells on average."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from benchside.benchmarks.bioimage.simulated import microscope
from benchside.benchmarks.bioimage.simulated.microscope import Floats

FRAMES, HEIGHT, WIDTH = 11, 208, 400
PIXEL_UM = 2.0
INTERVAL_H = 0.5
CONDITIONS = ("control", "compound-a", "compound-b")
# One condition for each range of speeds in µm/h, so that no single speed fits the whole set.
SPEEDS = ((5, 9), (10, 16), (18, 27))
CELL_AREA = 130
MARGIN = 90


def build(folder: Path, rng: Generator) -> None:
    speeds, areas = [], []
    for condition, limits in zip(CONDITIONS, rng.permutation(SPEEDS), strict=True):
        typical = rng.uniform(*limits)
        for well in (1, 2):
            name = f"{condition}_{well}"
            thickness, covered = _scratch(rng, typical * rng.uniform(0.88, 1.12) * INTERVAL_H / PIXEL_UM)
            movie = _phase_contrast(rng, thickness)
            path = folder / "input" / f"{name}.tif"
            microscope.save_image(path, movie, "TYX", pixel_um=PIXEL_UM, interval_s=INTERVAL_H * 3600)
            area = np.count_nonzero(~covered, axis=(1, 2)) * PIXEL_UM**2
            closing = -np.polyfit(np.arange(FRAMES) * INTERVAL_H, area, 1)[0]
            speeds.append((name, closing / (2 * HEIGHT * PIXEL_UM)))
            areas += [(name, frame, value) for frame, value in enumerate(area)]
    microscope.save_table(folder / "truth" / "speeds.csv", ("movie", "speed_um_per_h"), speeds)
    microscope.save_table(folder / "truth" / "open_area.csv", ("movie", "frame", "area_um2"), areas)


def _scratch(rng: Generator, speed: float) -> tuple[Floats, NDArray[np.bool_]]:
    """Optical thickness and cover over time, for two sheets that each advance by `speed` pixels a frame."""
    half_gap = rng.uniform(max(55, 1.3 * speed * FRAMES + 15), 140)
    middle = WIDTH // 2 + int(rng.integers(-20, 21))
    left, right = (_advance(rng, width, width - half_gap, speed) for width in (middle, WIDTH - middle))
    thickness = np.concatenate((left, right[..., ::-1]), axis=2)
    return thickness, thickness > 0.25


def _sheet(rng: Generator, width: int, front: float) -> Floats:
    """Optical thickness of the whole cells that lie left of `front`: 0 on bare plastic, at least 0.5 in a cell."""
    shape = (HEIGHT, width)
    pitch = CELL_AREA**0.5
    grid = np.mgrid[0:HEIGHT:pitch, 0:width:pitch]
    y, x = (grid + rng.normal(0, 0.3 * pitch, grid.shape)).reshape(2, -1).astype(int)
    empty = np.ones(shape, bool)
    empty[y.clip(0, HEIGHT - 1), x.clip(0, width - 1)] = False
    to_nucleus, (y, x) = ndimage.distance_transform_edt(empty, return_indices=True)
    edge = front + 5 * microscope.smooth_field(rng, (HEIGHT,), 12)
    cover = ndimage.gaussian_filter((x < edge[y]).astype(float), 1.5) > 0.5
    junctions = ndimage.morphological_gradient(y * width + x, 2) > 0
    body = 0.9 + 0.5 * np.exp(-((to_nucleus / 3.2) ** 2)) + 0.13 * microscope.smooth_field(rng, shape, 0.9)
    body -= 0.55 * junctions * rng.uniform(0.5, 1, shape)[y, x]
    # Cells at the front spread into thin lamellae with little contrast.
    spread = np.clip(0.35 + ndimage.distance_transform_edt(cover) / 25, 0, 1)
    return np.asarray(cover * (0.5 + spread * (body - 0.3).clip(0)))


def _advance(rng: Generator, width: int, front: float, speed: float) -> Floats:
    """The sheet stretches to the right, fastest at its front, and some stretches of the front lead others."""
    sheet = _sheet(rng, MARGIN + width, MARGIN + front)
    pace = (
        1
        + 0.16 * microscope.smooth_field(rng, (HEIGHT,), 14)
        + 0.1 * microscope.smooth_field(rng, (FRAMES, HEIGHT), (1, 5))
    )
    travel = speed * (np.cumsum(pace, axis=0) - pace)
    y, x = np.indices((HEIGHT, width))
    jostle = microscope.smooth_field(rng, (2, HEIGHT, width), (0, 9, 9))
    frames = []
    for frame, moved in enumerate(travel[..., None]):
        share = np.clip(0.65 + 0.35 * x / (front + moved), 0, 1)
        source = np.stack((y, MARGIN + x - share * moved)) + 0.15 * frame * jostle
        frames.append(ndimage.map_coordinates(sheet, source, order=1, mode="mirror"))
    return np.array(frames)


def _debris(rng: Generator) -> Floats:
    """Dead cells and fragments, of which some drift, and the grooves that the pipette tip cut in the plastic."""
    thickness = np.zeros((FRAMES, HEIGHT, WIDTH))
    y, x = np.indices((HEIGHT, WIDTH))
    for _ in range(rng.integers(2, 5)):
        across = x - rng.normal(WIDTH / 2, 25) - rng.normal(0, 0.03) * y
        thickness += rng.uniform(0.12, 0.3) * np.exp(-((across / 1.2) ** 2))
    for _ in range(rng.integers(25, 50)):
        start, drift = rng.uniform(0, (HEIGHT, WIDTH)), rng.normal(0, 2, 2) * (rng.random() < 0.4)
        radius, density = 1.2 * 3.5 ** rng.random(), rng.uniform(0.6, 1.6)
        for frame, image in enumerate(thickness):
            centre = start + frame * drift
            box = tuple(slice(max(int(at) - 6, 0), max(int(at) + 7, 0)) for at in centre)
            distance = np.hypot(y[box] - centre[0], x[box] - centre[1])
            image[box] += density * np.sqrt(np.clip(1 - (distance / radius) ** 2, 0, 1))
    return thickness


def _phase_contrast(rng: Generator, thickness: Floats) -> NDArray[np.uint8]:
    """Phase contrast shows only local differences in thickness: dark objects, bright haloes and no mean offset."""
    light = microscope.illumination(rng, (HEIGHT, WIDTH), 0.35) * rng.uniform(420, 560)
    focus = np.linspace(rng.uniform(0.6, 1.05), rng.uniform(0.6, 1.05), FRAMES)
    frames = []
    for phase, sigma in zip(thickness + _debris(rng), focus, strict=True):
        relief = microscope.blur(phase, sigma) - microscope.blur(phase, 3)
        photons = light * rng.uniform(0.85, 1.15) * (1 - 1.2 * relief).clip(0.15)
        frames.append(microscope.record(rng, photons, gain=0.22, read_noise=1.5, offset=8))
    return np.array(frames).clip(0, 255).astype(np.uint8)
