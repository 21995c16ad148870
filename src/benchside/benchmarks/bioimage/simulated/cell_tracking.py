"""Nuclei that wander, jostle, divide and bleach. No cell dies, and none enters or leaves the field."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchside.benchmarks.bioimage.simulated.cells import (
    Outline,
    brightnesses,
    chromatin_pattern,
    colonies,
    draw_nuclei,
    paint,
    scatter,
)
from benchside.benchmarks.bioimage.simulated.microscope import (
    Floats,
    blur,
    illumination,
    record,
    save_image,
    smooth_field,
)

FRAMES = 30
SIZE = 300
MARGIN = 14
RADIUS = 9.5


@dataclass
class _Cell:
    """`last` is its last frame: it divides after it, unless the film ends there."""

    first: int
    last: int
    parent: int
    position: Floats
    velocity: Floats
    outline: Outline
    pattern: Floats
    brightness: float

    def look(self, frame: int) -> tuple[Outline, float]:
        """Chromatin is small and bright on the metaphase plate and just after division, and then spreads out."""
        if frame == self.last < FRAMES - 1:
            return replace(self.outline, radius=0.75 * self.outline.radius, aspect=2.0), 1.6 * self.brightness
        scale = 1 - 0.35 * np.exp((self.first - frame) / 4) if self.parent else 1.0
        return replace(self.outline, radius=scale * self.outline.radius), self.brightness / scale


def build(folder: Path, rng: Generator) -> None:
    speed = rng.uniform(1.8, 2.8)
    cells = _founders(rng, speed)
    lamp = illumination(rng, (SIZE, SIZE), 0.5)
    medium = 45 * np.exp(0.12 * smooth_field(rng, (SIZE, SIZE), 50))
    for frame, left in enumerate(np.geomspace(1, rng.uniform(0.4, 0.55), FRAMES)):
        present = {label: cell for label, cell in enumerate(cells, 1) if cell.first <= frame <= cell.last}
        alive = list(present.values())
        outlines, levels = zip(*(cell.look(frame) for cell in alive), strict=True)
        centres = _jostle(np.array([cell.position for cell in alive]), np.array([each.radius for each in outlines]))
        nuclei, chromatin = draw_nuclei(SIZE, centres, outlines, [cell.pattern for cell in alive])
        photons = lamp * (blur(left * chromatin * paint(nuclei, np.array(levels)), 1.0, haze=0.1) + medium)
        save_image(folder / f"input/t{frame:03}.tif", record(rng, photons), "YX", pixel_um=0.8)
        save_image(folder / f"truth/tracks/mask{frame:03}.tif", np.array([0, *present], np.uint16)[nuclei], "YX")
        for (label, cell), centre in zip(present.items(), centres, strict=True):
            cell.position = centre
            if frame == cell.last < FRAMES - 1:
                cells += [_daughter(rng, cell, label, side) for side in (1, -1)]
            else:
                _move(rng, cell, speed)
    lines = [f"{label} {cell.first} {cell.last} {cell.parent}\n" for label, cell in enumerate(cells, 1)]
    (folder / "truth/tracks/res_track.txt").write_text("".join(lines), encoding="ascii", newline="\n")


def _founders(rng: Generator, speed: float) -> list[_Cell]:
    centres = scatter(rng, colonies(rng, SIZE, 30, MARGIN), int(rng.integers(48, 62)), spacing=1.8 * RADIUS)
    dividing = rng.uniform(0.35, 0.55)
    return [
        _Cell(
            first=0,
            last=int(rng.integers(2, FRAMES - 3)) if rng.random() < dividing else FRAMES - 1,
            parent=0,
            position=centre,
            velocity=rng.normal(0, speed, 2),
            outline=Outline.random(rng, RADIUS, aspect=1.6, roughness=0.05),
            pattern=chromatin_pattern(rng),
            brightness=70 * level,
        )
        for centre, level in zip(centres, brightnesses(rng, len(centres), 6), strict=True)
    ]


def _daughter(rng: Generator, mother: _Cell, label: int, side: int) -> _Cell:
    away = side * np.array([np.cos(mother.outline.angle), -np.sin(mother.outline.angle)])
    return _Cell(
        first=mother.last + 1,
        last=FRAMES - 1,
        parent=label,
        position=mother.position + RADIUS * rng.uniform(0.8, 1.1) * away,
        velocity=2 * away,
        outline=replace(Outline.random(rng, 0.95 * RADIUS, aspect=1.6, roughness=0.05), angle=mother.outline.angle),
        pattern=chromatin_pattern(rng),
        brightness=mother.brightness * rng.uniform(0.85, 1.05),
    )


def _move(rng: Generator, cell: _Cell, speed: float) -> None:
    """One step of a persistent random walk that turns back at the margin."""
    velocity = 0.8 * cell.velocity + 0.6 * rng.normal(0, speed, 2)
    outside = np.abs(cell.position + velocity - SIZE / 2) > SIZE / 2 - MARGIN
    cell.velocity = np.where(outside, -velocity, velocity)
    cell.position = cell.position + cell.velocity
    cell.outline = replace(cell.outline, angle=cell.outline.angle + rng.normal(0, 0.15))


def _jostle(centres: Floats, radii: Floats) -> Floats:
    """Pushes nuclei apart until they only press on each other."""
    for _ in range(8):
        apart = centres[:, None] - centres
        distance = np.maximum(np.linalg.norm(apart, axis=-1), 1e-9)
        overlap = np.maximum(0.95 * (radii[:, None] + radii) - distance, 0)
        centres = np.clip(
            centres + 0.4 * (apart / distance[..., None] * overlap[..., None]).sum(1), MARGIN, SIZE - MARGIN
        )
    return centres
