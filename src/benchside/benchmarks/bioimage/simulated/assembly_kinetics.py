"""Daughter nuclei part and swell while a nuclear-pore protein moves from the cytoplasm to their envelopes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import ndimage
from scipy.special import expit

from benchside.benchmarks.bioimage.simulated import microscope
from benchside.benchmarks.bioimage.simulated.microscope import Floats

MOVIES, FRAMES, INTERVAL_MIN = 4, 20, 3
SHAPE = (14, 56, 92)
VOXEL_UM = np.array([1.0, 0.4, 0.4])
PSF_SIGMA = np.array([0.6, 0.3, 0.3]) / VOXEL_UM
MINUTES = INTERVAL_MIN * np.arange(FRAMES)
SIDES = {"left": -1, "right": 1}
_MIDDLE = (np.array(SHAPE) - 1) / 2
_GRID = [
    ((axis - middle) * um).astype(np.float32)
    for axis, middle, um in zip(np.indices(SHAPE, sparse=True), _MIDDLE, VOXEL_UM, strict=True)
]


@dataclass(frozen=True)
class _Daughter:
    """Arrays have a row for each frame. Lengths are in µm, as z, y and x from the middle of the stack.

    `nucleoplasm` is the concentration of soluble protein in the nucleus, relative to that in the cytoplasm.
    """

    cell: Floats
    centre: Floats
    radii: Floats
    bend: Floats
    curve: Floats
    nucleoplasm: Floats
    half_time: float
    final_share: float


def build(folder: Path, rng: Generator) -> None:
    half_times: list[tuple[object, ...]] = []
    curves: list[tuple[object, ...]] = []
    # One movie from each part of the range, so that no single guess suits them all.
    typical = 8 * 4.5 ** ((rng.permutation(MOVIES) + rng.uniform(size=MOVIES)) / MOVIES)
    for number, minutes in enumerate(typical, 1):
        name = f"movie_{number}"
        pair = [_daughter(rng, side, minutes * rng.uniform(0.82, 1.18)) for side in SIDES.values()]
        movie = microscope.record(rng, np.stack(list(_frames(rng, pair))), read_noise=1.5)
        microscope.save_image(
            folder / f"input/{name}.tif",
            movie,
            "TZCYX",
            pixel_um=float(VOXEL_UM[1]),
            z_um=float(VOXEL_UM[0]),
            interval_s=60 * INTERVAL_MIN,
        )
        for side, daughter in zip(SIDES, pair, strict=True):
            half_times.append((name, side, daughter.half_time))
            curves += [(name, side, frame, daughter.curve[frame]) for frame in range(1, FRAMES - 1)]
    microscope.save_table(folder / "truth/half_times.csv", ("movie", "nucleus", "half_time_min"), half_times)
    microscope.save_table(folder / "truth/curves.csv", ("movie", "nucleus", "frame", "assembled"), curves)


def _daughter(rng: Generator, side: int, minutes: float) -> _Daughter:
    steepness = rng.uniform(1.4, 2.6)
    curve = 1 - 0.5 ** ((MINUTES / minutes) ** steepness)
    half_time = minutes * (-np.log2(1 - curve[-1] / 2)) ** (1 / steepness)
    grown = 1 - np.exp(-MINUTES / rng.uniform(18, 32))[:, None]
    cell = side * (6.2 + 2.2 * grown) * np.array([0, rng.uniform(-0.15, 0.15), 1])
    wander = ndimage.gaussian_filter1d(rng.standard_normal((FRAMES, 3)), 2, axis=0).clip(-0.7, 0.7) * (0.5, 1.5, 1.2)
    radii = ((2.0, 3.6, 2.0) + grown * (0.9, 1.5, 2.4)) * rng.uniform(0.9, 1.08, 3)
    bend = -side * rng.uniform(0.04, 0.09) * (1 - grown[:, 0])
    # Import needs pores, so it lags behind their assembly.
    nucleoplasm = 0.2 + rng.uniform(1.7, 2.5) * curve.cumsum() / curve.sum()
    final_share = rng.uniform(0.11, 0.16)
    return _Daughter(cell, cell + wander, radii, bend, curve / curve[-1], nucleoplasm, half_time, final_share)


def _frames(rng: Generator, pair: list[_Daughter]) -> Iterator[Floats]:
    """The expected photons of each time point, as ZCYX. The amount of the protein, bleached or not, is constant."""
    surfaces = [_pores(rng) for _ in pair]
    chromatin = np.exp(0.22 * microscope.smooth_field(rng, SHAPE, (1, 1.6, 1.6)))
    organelles = np.exp(0.13 * microscope.smooth_field(rng, SHAPE, (1, 2, 2)))
    outline = 1 + 0.035 * microscope.smooth_field(rng, SHAPE[1:], 7)
    light = microscope.illumination(rng, SHAPE, 0.15) * np.exp(-_GRID[0] / 40)
    protein, dye = rng.uniform(4e5, 7e5), rng.uniform(5e4, 8e4)
    bleaching = np.array([rng.uniform(0.7, 0.9), rng.uniform(0.35, 0.6)])
    for t in range(FRAMES):
        nuclei = [_ellipsoid(one.centre[t], one.radii[t], one.bend[t]) for one in pair]
        cell = np.maximum(*(_ellipsoid(one.cell[t], (5.2, 8.3 * outline, 7.8 * outline)) for one in pair))
        pool = cell * organelles
        for one, nucleus in zip(pair, nuclei, strict=True):
            pool += nucleus * (one.nucleoplasm[t] - pool)
        shares = [one.final_share * one.curve[t] for one in pair]
        pores = (1 - sum(shares)) * pool / pool.sum()
        dna = 1.5 * cell
        for one, nucleus, surface, share in zip(pair, nuclei, surfaces, shares, strict=True):
            pores += share * _envelope(one, t, *surface)
            carried = np.roll(chromatin, np.rint(one.centre[t] / VOXEL_UM).astype(int), (0, 1, 2))
            dna += dye * carried * nucleus / nucleus.sum()
        channels = np.stack([dna, protein * pores]) * (bleaching ** (t / (FRAMES - 1)))[:, None, None, None]
        yield (light * microscope.blur(channels, (0, *PSF_SIGMA)) + 1).swapaxes(0, 1)


def _ellipsoid(centre: Floats, radii: Floats | tuple[float, Floats, Floats], bend: float = 0) -> Floats:
    z, y, x = (axis - place for axis, place in zip(_GRID, centre, strict=True))
    distance = np.sqrt((z / radii[0]) ** 2 + (y / radii[1]) ** 2 + ((x - bend * y**2) / radii[2]) ** 2)
    return np.asarray(expit(25 * (1 - distance)))


def _pores(rng: Generator) -> tuple[Floats, Floats]:
    """Points on the unit sphere, and the patchy density of pores at each."""
    points = rng.standard_normal((5000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    waves = np.cos(points @ rng.normal(0, 3, (3, 12)) + rng.uniform(0, 2 * np.pi, 12))
    return points, np.exp(0.1 * waves.sum(axis=1))


def _envelope(daughter: _Daughter, t: int, points: Floats, density: Floats) -> Floats:
    """Where one unit of assembled protein lies."""
    places = points * daughter.radii[t]
    places[:, 2] += daughter.bend[t] * places[:, 1] ** 2
    weights = density * np.linalg.norm(points / daughter.radii[t], axis=1)
    voxels = np.rint((places + daughter.centre[t]) / VOXEL_UM + _MIDDLE).astype(int)
    flat = np.ravel_multi_index(tuple(voxels.T), SHAPE)
    return np.asarray(np.bincount(flat, weights / weights.sum(), np.prod(SHAPE)), float).reshape(SHAPE)
