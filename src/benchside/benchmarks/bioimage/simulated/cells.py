"""Irregular, textured, touching cells and nuclei in two dimensions. Lengths are in pixels, and points are (y, x)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage
from skimage import measure, segmentation

from benchside.benchmarks.bioimage.simulated.microscope import Floats, smooth_field

Labels = NDArray[np.integer[Any]]
Window = tuple[slice, slice]


@dataclass(frozen=True)
class Outline:
    """An ellipse with the area of a disc of `radius`. `lobes` are its edge's harmonics, from the third upwards."""

    radius: float
    aspect: float
    angle: float
    lobes: NDArray[np.complexfloating[Any, Any]]

    @classmethod
    def random(cls, rng: Generator, radius: float, *, aspect: float, roughness: float) -> Self:
        lobes = roughness * rng.uniform(0.3, 1, 5) * np.exp(2j * np.pi * rng.random(5)) / np.arange(1, 6)
        return cls(radius * rng.uniform(0.85, 1.15), rng.uniform(1.05, aspect), rng.uniform(0, np.pi), lobes)

    @property
    def extent(self) -> float:
        return float(self.radius * np.sqrt(self.aspect) * (1 + np.abs(self.lobes).sum()))

    def own_coordinates(self, offsets: Floats) -> NDArray[np.complexfloating[Any, Any]]:
        """Offsets from the centre as complex numbers that turn and stretch with the shape, of modulus 1 at its edge."""
        turned = (offsets[1] + 1j * offsets[0]) * np.exp(-1j * self.angle) / self.radius
        point = turned.real / np.sqrt(self.aspect) + 1j * turned.imag * np.sqrt(self.aspect)
        direction = np.exp(1j * np.angle(point))
        return np.asarray(point / (1 + (np.polyval(self.lobes[::-1], direction) * direction**3).real))


@dataclass(frozen=True)
class Monolayer:
    """A cell and its nucleus share a label. `chromatin` and `cytoplasm` are about 1 where they are thickest."""

    nuclei: Labels
    cells: Labels
    chromatin: Floats
    cytoplasm: Floats


def scatter(rng: Generator, weights: Floats, count: int, spacing: float) -> Floats:
    """Up to `count` points, none within `spacing` of another, in pixels drawn in proportion to `weights`."""
    pixels = rng.choice(weights.size, 30 * count, p=weights.ravel() / weights.sum())
    candidates = np.column_stack(np.unravel_index(pixels, weights.shape)) + rng.uniform(-0.5, 0.5, (len(pixels), 2))
    points: list[Floats] = []
    while len(candidates) and len(points) < count:
        points.append(candidates[0])
        candidates = candidates[np.hypot(*(candidates - candidates[0]).T) >= spacing]
    return np.array(points)


def colonies(rng: Generator, size: int, scale: float, margin: int) -> Floats:
    """Weights for `scatter` that give crowded patches and bare glass, and are 0 within `margin` of the edge."""
    return np.pad(np.exp(1.2 * smooth_field(rng, (size - 2 * margin,) * 2, scale)), margin)


def chromatin_pattern(rng: Generator) -> Floats:
    """A square of grainy chromatin with one to three dark nucleoli, for `draw_nuclei`."""
    y, x = np.meshgrid(np.linspace(-1, 1, 32), np.linspace(-1, 1, 32), indexing="ij")
    pattern = np.exp(0.16 * smooth_field(rng, y.shape, 1.2) + 0.07 * smooth_field(rng, y.shape, 4))
    for row, column in rng.uniform(-0.45, 0.45, (rng.integers(1, 4), 2)):
        pattern *= 1 - 0.45 * np.exp(-((y - row) ** 2 + (x - column) ** 2) / 0.04)
    return np.asarray(pattern)


def draw_nuclei(
    size: int, centres: Floats, outlines: Sequence[Outline], patterns: Sequence[Floats]
) -> tuple[Labels, Floats]:
    """Labels from 1, in the order given, and the density of chromatin. Nuclei that meet flatten against each other."""
    labels, chromatin = np.zeros((size, size), np.uint16), np.zeros((size, size))
    for index, window, won, points in _claims(np.indices((size, size), float), centres, outlines):
        pattern = patterns[index]
        where = (np.array([points.imag, points.real]) + 1) * (len(pattern) - 1) / 2
        labels[window][won] = index + 1
        chromatin[window][won] = ndimage.map_coordinates(pattern, where, order=1) * (1 - 0.3 * np.abs(points) ** 4)
    return labels, chromatin


def grow_monolayer(rng: Generator, size: int, centres: Floats, nucleus_radius: float, cell_radius: float) -> Monolayer:
    """Cells that spread from their nuclei until they meet, and are thin at their free edges and where they touch."""
    outlines = [Outline.random(rng, nucleus_radius, aspect=1.6, roughness=0.05) for _ in centres]
    nuclei, chromatin = draw_nuclei(size, centres, outlines, [chromatin_pattern(rng) for _ in centres])
    cells = _spread(rng, nuclei, centres, cell_radius)
    from_edge = ndimage.distance_transform_edt((cells > 0) & ~segmentation.find_boundaries(cells))
    from_nucleus = ndimage.distance_transform_edt(nuclei == 0)
    thickness = (1 - 0.55 * np.exp(-from_edge / 1.5)) * (0.4 + 0.6 * np.exp(-((from_nucleus / cell_radius * 2) ** 4)))
    texture = np.exp(0.12 * smooth_field(rng, cells.shape, 1.0) + 0.08 * smooth_field(rng, cells.shape, 3.0))
    return Monolayer(nuclei, cells, chromatin, thickness * texture * (cells > 0))


def paint(labels: Labels, values: Floats) -> Floats:
    """An image with `values[0]` on label 1, and so on, and 0 on the background."""
    return np.asarray(np.append(0.0, values)[labels])


def brightnesses(rng: Generator, count: int, fold: float) -> Floats:
    """Levels from 1 to `fold`, even on a logarithmic scale."""
    return np.asarray(fold ** rng.random(count))


def _spread(rng: Generator, nuclei: Labels, centres: Floats, radius: float) -> Labels:
    ruffles = np.array([radius / 18 * smooth_field(rng, nuclei.shape, radius / 5) for _ in "yx"])
    outlines = [Outline.random(rng, radius, aspect=2.0, roughness=0.2) for _ in centres]
    middles = centres + rng.normal(0, radius / 12, centres.shape)
    cells = np.zeros_like(nuclei)
    for index, window, won, _ in _claims(np.indices(nuclei.shape, float) + ruffles, middles, outlines):
        cells[window][won] = index + 1
    around_nuclei = segmentation.expand_labels(nuclei, radius / 7)
    cells = np.where(around_nuclei > 0, around_nuclei, cells)
    # A neighbour can cut off part of a cell. Such a part goes to the cell that it touches.
    parts = measure.label(cells, connectivity=1)
    attached = np.isin(parts, np.unique(parts[nuclei > 0]))
    return np.asarray(segmentation.watershed(np.zeros(cells.shape), cells * attached, mask=cells > 0), np.uint16)


def _claims(
    grid: Floats, centres: Floats, outlines: Sequence[Outline]
) -> Iterator[tuple[int, Window, NDArray[np.bool_], NDArray[np.complexfloating[Any, Any]]]]:
    """For each shape, the pixels that lie deeper in it than in any before it, and their `own_coordinates`."""
    best = np.ones(grid.shape[1:])
    for index, (centre, outline) in enumerate(zip(centres, outlines, strict=True)):
        rows, columns = (slice(max(int(at - outline.extent), 0), int(at + outline.extent) + 2) for at in centre)
        points = outline.own_coordinates(grid[:, rows, columns] - centre[:, None, None])
        won = np.abs(points) < best[rows, columns]
        best[rows, columns][won] = np.abs(points[won])
        yield index, (rows, columns), won, points[won]
