"""Tables of spot coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchside.core.errors import InputError
from benchside.formats.measurements import Measurements, read_measurements
from benchside.formats.sheets import find_columns

AXES = ("x", "y", "z")
GROUPS = ("image", "frame")
_PLACES = ("z", "image", "frame", "slice", "t", "time", "timepoint", "position_t", "plane", "file", "filename")


@dataclass(frozen=True)
class SpotTable:
    table: Measurements

    @property
    def points(self) -> NDArray[np.float64]:
        """One row of x, y and perhaps z for each spot."""
        return np.column_stack(list(self.table.numbers.values()))

    @property
    def groups(self) -> list[tuple[str, ...]] | None:
        """Each spot's image and frame, if the table has either."""
        return self.table.joint_keys(list(self.table.keys)) if self.table.keys else None


def read_true_spots(path: Path, *, fields: Mapping[str, str] | None = None) -> SpotTable:
    """Columns `x`, `y` and whichever of `z`, `image` and `frame` there are. Every cell must be filled in."""
    optional = [name for name in ("z", *GROUPS) if name not in (fields or {})]
    table = read_measurements(path, numbers=AXES, keys=GROUPS, optional=optional, fields=fields)
    gaps = {name: int((~np.isfinite(values)).sum()) for name, values in table.numbers.items()}
    gaps |= {name: keys.count("") for name, keys in table.keys.items()}
    for name, count in gaps.items():
        if count:
            raise InputError(
                f'{path}: "{table.found[name]}" is missing or not finite in {count:,} of {table.rows:,} rows. '
                "The truth must give every spot in full."
            )
    return SpotTable(table)


def read_found_spots(path: Path, truth: SpotTable, *, fields: Mapping[str, str] | None = None) -> SpotTable:
    """The columns that the truth has."""
    table = read_measurements(path, numbers=list(truth.table.numbers), keys=list(truth.table.keys), fields=fields)
    table.check_units(truth.table)
    return SpotTable(table)


def unused_columns(table: Measurements) -> list[str]:
    """Columns that look like a depth, a time or an image's name, and were not read."""
    names = (table.header[place].strip() for name in _PLACES for place in find_columns(table.header, name))
    return [name for name in names if name not in table.found.values()]
