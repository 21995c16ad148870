"""Detected spots against true ones: F1 and localisation error."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchside.core.errors import InputError
from benchside.metrics.assignment import assign
from benchside.metrics.neighbours import near_pairs


@dataclass(frozen=True, eq=False)
class SpotMatches:
    """`pairs` has a row of the truth and a row of the result for each match, and `distances` their distance.

    The errors are `None` without pairs, and the lateral and axial ones are `None` in 2D.
    """

    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f1: float
    mean_distance: float | None
    rmse: float | None
    lateral_rmse: float | None
    axial_rmse: float | None
    f1_and_error: float
    dimensions: int
    pairs: NDArray[np.intp]
    distances: NDArray[np.float64]

    def figures(self) -> dict[str, float | None]:
        names = ["tp", "fp", "fn", "precision", "recall", "f1", "mean_distance", "rmse"]
        names += ["lateral_rmse", "axial_rmse"] * (self.dimensions == 3)
        return {name: getattr(self, name) for name in (*names, "f1_and_error")}


def match_spots(
    truth: ArrayLike,
    result: ArrayLike,
    *,
    radius: float,
    axial_radius: float | None = None,
    spacing: Sequence[float] | None = None,
    truth_groups: Iterable[Hashable] | None = None,
    result_groups: Iterable[Hashable] | None = None,
) -> SpotMatches:
    """Match rows of x, y and perhaps z one-to-one: the most pairs within the radius, then the least total distance.

    `spacing` multiplies the coordinates into the unit of the radii. With `axial_radius` a pair qualifies when
    (lateral / radius)² + (axial / axial_radius)² ≤ 1. Spots match only within a group, such as a frame. A duplicate
    or non-finite row of the result is a false positive. Two empty lists have an F1 of 1. `f1_and_error` is
    F1 × (1 − the root mean square of the pairs' distances as shares of the radius), and 0 without pairs.
    """
    true, found = _points(truth, result)
    dimensions = true.shape[1]
    check_geometry(dimensions, radius=radius, axial_radius=axial_radius, spacing=spacing)
    scale = np.ones(dimensions) if spacing is None else np.asarray(spacing, np.float64)
    radii = np.array([radius, radius, axial_radius or radius][:dimensions], np.float64)
    groups = _group_numbers(truth_groups, result_groups, len(true), len(found))
    near = near_pairs(true, found, *groups, scale=scale, radii=radii)
    chosen = assign(near.first, near.second, near.distances)
    pairs = np.column_stack([near.first_rows[near.first[chosen]], near.second_rows[near.second[chosen]]])
    squares = ((true[pairs[:, 0]] - found[pairs[:, 1]]) * scale) ** 2
    distances = near.distances[chosen]
    tp, total = len(pairs), len(true) + len(found)
    f1 = 2 * tp / total if total else 1.0

    def root_mean(values: NDArray[np.float64]) -> float | None:
        return math.sqrt(values.sum() / tp) if tp else None

    error = root_mean(squares / radii**2)
    order = np.argsort(pairs[:, 0])
    return SpotMatches(
        tp=tp,
        fp=len(found) - tp,
        fn=len(true) - tp,
        precision=tp / len(found) if len(found) else f1,
        recall=tp / len(true) if len(true) else f1,
        f1=f1,
        mean_distance=float(distances.mean()) if tp else None,
        rmse=root_mean(squares),
        lateral_rmse=root_mean(squares[:, :2]) if dimensions == 3 else None,
        axial_rmse=root_mean(squares[:, 2]) if dimensions == 3 else None,
        f1_and_error=0.0 if error is None else f1 * max(0.0, 1 - error),
        dimensions=dimensions,
        pairs=pairs[order],
        distances=distances[order],
    )


def check_geometry(
    dimensions: int, *, radius: float, axial_radius: float | None, spacing: Sequence[float] | None
) -> None:
    """Raise `InputError` unless these settings suit spots with that many coordinates."""
    if spacing is not None and len(spacing) != dimensions:
        raise InputError(f"The spacing has {len(spacing)} values, but the spots are {dimensions}D. Give one an axis.")
    if axial_radius is not None and dimensions != 3:
        raise InputError("An axial radius was given, but the true spots have no z. Add z, or leave that radius out.")
    sizes = [("radius", radius), ("axial radius", axial_radius)]
    for name, size in sizes + [("spacing", step) for step in (() if spacing is None else spacing)]:
        if size is not None and not 1e-100 < size < 1e100:
            raise InputError(f"The {name} must be a finite number above 0, not {size:g}.")


def _points(truth: ArrayLike, result: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    try:
        arrays = [np.asarray(points, np.float64) for points in (truth, result)]
    except (TypeError, ValueError) as error:
        raise InputError(f"Spots must be rows of two or three numbers: {error}") from None
    shapes = {array.shape[1:] for array in arrays if array.shape != (0,)} or {(2,)}
    if shapes not in ({(2,)}, {(3,)}):
        raise InputError(
            f"The truth has shape {arrays[0].shape} and the result {arrays[1].shape}. Give both as rows of x, y, or "
            "both as rows of x, y, z."
        )
    true, found = (array.reshape(-1, *min(shapes)) for array in arrays)
    if not np.isfinite(true).all():
        raise InputError("The truth has a coordinate that is not finite. Remove that spot.")
    return true, found


def _group_numbers(
    truth: Iterable[Hashable] | None, result: Iterable[Hashable] | None, true_rows: int, found_rows: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The truth's groups count from 0. A group that only the result has is -1."""
    if truth is None and result is None:
        return np.zeros(true_rows, np.int64), np.zeros(found_rows, np.int64)
    if truth is None or result is None:
        raise InputError("Groups were given for only one of the truth and the result. Give both, or neither.")
    numbers: dict[Hashable, int] = {}
    true = np.array([numbers.setdefault(group, len(numbers)) for group in truth], np.int64)
    found = np.array([numbers.get(group, -1) for group in result], np.int64)
    if (len(true), len(found)) != (true_rows, found_rows):
        raise InputError("The groups and the spots differ in number. Give one group for each spot.")
    return true, found
