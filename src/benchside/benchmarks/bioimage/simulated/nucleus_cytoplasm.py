"""Crowded adherent cells with a DNA stain and a cytoplasmic protein that each cell expresses at its own level."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchside.benchmarks.bioimage.simulated.cells import brightnesses, colonies, grow_monolayer, paint, scatter
from benchside.benchmarks.bioimage.simulated.microscope import blur, illumination, record, save_image, smooth_field

FIELDS = 4
SIZE = 400
PIXEL_UM = 0.65


def build(folder: Path, rng: Generator) -> None:
    for field in range(1, FIELDS + 1):
        centres = scatter(rng, colonies(rng, SIZE, 35, margin=4), int(rng.integers(55, 80)), spacing=20)
        layer = grow_monolayer(rng, SIZE, centres, nucleus_radius=11, cell_radius=26)
        dna = layer.chromatin * paint(layer.nuclei, 60 * brightnesses(rng, len(centres), 4))
        protein = layer.cytoplasm * paint(layer.cells, 55 * brightnesses(rng, len(centres), 6))
        protein[layer.nuclei > 0] *= 0.45
        lamp = illumination(rng, dna.shape, 0.45)
        medium = 40 * np.exp(0.08 * smooth_field(rng, dna.shape, 70))
        photons = np.array([lamp * (blur(stain, 1.0, haze=0.1) + medium) for stain in (dna, protein)])
        name = f"field_{field}.tif"
        save_image(folder / "input" / name, record(rng, photons), "CYX", pixel_um=PIXEL_UM)
        save_image(folder / "truth/nuclei" / name, layer.nuclei, "YX")
        save_image(folder / "truth/cytoplasm" / name, np.where(layer.nuclei > 0, 0, layer.cells), "YX")
