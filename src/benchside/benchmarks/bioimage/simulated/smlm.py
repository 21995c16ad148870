"""Fluorophores blink on filaments and rings, over a background that fades."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchside.benchmarks.bioimage.simulated import microscope
from benchside.benchmarks.bioimage.simulated.emitters import filament, render
from benchside.benchmarks.bioimage.simulated.microscope import Floats

FRAMES, SIZE = 300, 64
PIXEL_NM = 100
PSF_SIGMA = 1.25
MARGIN = 3


def build(folder: Path, rng: Generator) -> None:
    shape = (FRAMES, SIZE, SIZE)
    light = microscope.illumination(rng, shape, 0.45)
    emitters, photons = _blinks(rng, _binding_sites(rng))
    row, column = np.rint(emitters[:, 1:]).astype(int).T
    defocus = 1 + 0.05 * np.abs(microscope.smooth_field(rng, shape[1:], 10))[row, column]
    molecules = render(shape, emitters, photons, np.outer(defocus, [0, PSF_SIGMA, PSF_SIGMA]))
    movie = microscope.record(rng, light * (molecules + _background(rng)))
    microscope.save_image(folder / "input/movie.tif", movie, "TYX", pixel_um=PIXEL_NM / 1000, interval_s=0.02)
    rows = ((int(frame), x * PIXEL_NM, y * PIXEL_NM) for frame, y, x in emitters)
    microscope.save_table(folder / "truth/localisations.csv", ("frame", "x", "y"), rows)


def _binding_sites(rng: Generator) -> Floats:
    parts = [filament(rng, rng.uniform(14, SIZE - 14, 2), 90, 0.3) for _ in range(rng.integers(6, 10))]
    turn = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    circle = np.column_stack([np.sin(turn), np.cos(turn)])
    parts += [rng.uniform(8, SIZE - 8, 2) + rng.uniform(1.2, 2.5) * circle for _ in range(rng.integers(4, 9))]
    return np.concatenate(parts)


def _blinks(rng: Generator, sites: Floats) -> tuple[Floats, Floats]:
    """The frame, y and x of each molecule in each frame in which it is on, and its photons there."""
    count = rng.integers(2800, 3500)
    places = rng.choice(sites, count) + rng.normal(0, 0.15, (count, 2))
    # Fewer molecules switch on as the dye is used up.
    first = np.floor(rng.triangular(-3, -3, 2.2 * FRAMES, 3 * count))
    first = first[first < FRAMES][:count]
    lasts = rng.geometric(0.5, count)
    molecule = np.repeat(np.arange(count), lasts)
    frame = first[molecule] + np.arange(len(molecule)) - (lasts.cumsum() - lasts)[molecule]
    brightness = rng.lognormal(np.log(rng.uniform(1300, 1700)), 0.6, count)
    photons = np.maximum(brightness[molecule] * rng.uniform(0.45, 1, len(molecule)), 400)
    emitters = np.column_stack([frame, places[molecule]])
    seen = ((emitters >= (0, MARGIN, MARGIN)) & (emitters <= (FRAMES - 1, *[SIZE - 1 - MARGIN] * 2))).all(axis=1)
    order = np.argsort(frame[seen], kind="stable")
    return emitters[seen][order], photons[seen][order]


def _background(rng: Generator) -> Floats:
    """Out-of-focus dye, which lasts, and patches of autofluorescence, which bleach."""
    lasting = 22 * np.exp(0.3 * microscope.smooth_field(rng, (SIZE, SIZE), 9))
    fading = 50 * np.exp(0.55 * microscope.smooth_field(rng, (SIZE, SIZE), 6))
    return np.asarray(lasting + fading * np.exp(-np.arange(FRAMES) / rng.uniform(130, 220))[:, None, None])
