"""Reading a row's values under our names or the user's, as `--field` maps them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from benchside.core.errors import InputError
from benchside.formats.tables import Row, column_name

SUITES = ("monitoring_step", "monitor_next_step", "pmd")
PMD = ("video_id", "video_path", "label", "mistake_type", "source_video_id", "size_bytes", "needs_review")
MANIFEST = (
    *("rows", "eval_id", "video_path", "start", "end", "prompt", "system", "state"),
    *("target_step_id", "current_step_id", "advanced", "source_video_id"),
)
CLIPS = (
    *("clip_id", "video_path", "video_640_path", "duration_s", "protocol_json", "subset", "view_role"),
    *("segment_id", "view_name", "vid_start", "vid_end", "source_video_id"),
)
NOTHING = "none"  # as in `--field start=none`
_LISTED_KEYS = 60


def fields_for(suite: str, given: Mapping[str, str]) -> dict[str, str]:
    """Those mappings that apply to the suite. One written as `pmd.label` is for that suite alone, and comes first."""
    general: dict[str, str] = {}
    own: dict[str, str] = {}
    for name, theirs in given.items():
        only, _, ours = column_name(name).rpartition(".")
        if ours not in (known := dict.fromkeys((*MANIFEST, *CLIPS, *PMD))) or only not in ("", *SUITES):
            raise InputError(f'--field {name}={theirs}: there is no field "{name}". Fields: {", ".join(known)}.')
        if only in ("", suite):
            (own if only else general)[ours] = theirs
    return general | own


@dataclass(frozen=True)
class Record:
    """A row seen through `fields`. A name with dots reaches into objects and lists, as in `messages.0.content`."""

    row: Row
    fields: Mapping[str, str]

    def get(self, name: str) -> Any:
        """`None` for a value that is absent, null, blank or NaN."""
        if (path := self.fields.get(name, name)) == NOTHING:
            return None
        value = self.row.cells.get(column_name(path), self.row.cells)
        for part in map(column_name, path.split(".") if value is self.row.cells else ()):
            entries = enumerate(value) if isinstance(value, list) else value.items() if isinstance(value, dict) else ()
            value = next((inner for key, inner in entries if column_name(str(key)) == part), None)
        return None if is_blank(value) else value

    def need(self, name: str) -> Any:
        if (value := self.get(name)) is None:
            raise InputError(f'no "{self.fields.get(name, name)}". {self.keys()} Name it with --field {name}=KEY.')
        return value

    def text(self, name: str) -> str:
        return as_text(self.need(name), name)

    def text_or(self, name: str, default: str = "") -> str:
        return default if self.get(name) is None else self.text(name)

    def number(self, name: str) -> float | None:
        return as_number(self.get(name), name)

    def keys(self) -> str:
        paths = list(_paths(self.row.cells, 4))
        return f"The row's keys are: {', '.join(paths[:_LISTED_KEYS])}{', …' if paths[_LISTED_KEYS:] else ''}."


def records(rows: Sequence[Row], fields: Mapping[str, str], names: Sequence[str]) -> list[Record]:
    """The rows as records. A mapping of one of `names` that no row can satisfy is a slip, and stops the run."""
    found = [Record(row, fields) for row in rows]
    for ours, theirs in fields.items():
        if ours in names and theirs != NOTHING and all(record.get(ours) is None for record in found):
            raise InputError(
                f'{rows[0].place}: --field {ours}={theirs}, but no row has "{theirs}". {found[0].keys()} '
                f"To map it for one suite only, write --field SUITE.{ours}={theirs}."
            )
    return found


@contextmanager
def at(place: str, advice: str = "") -> Iterator[None]:
    """Put the place before any complaint, and the advice after it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error} {advice}".rstrip()) from None


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip()) or value != value


def as_text(value: Any, name: str) -> str:
    """An id or a word. The ids 3, 3.0 and "3" are the same."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f'"{name}" must be text or a number, not {repr(value)[:60]}.')
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def as_number(value: Any, name: str) -> float | None:
    if is_blank(value):
        return None
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise InputError(f'"{name}" must be a plain number from 0 up, such as 12.5, not {repr(value)[:60]}.')
    return number


def as_flag(value: Any, name: str) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "1.0", "false", "no", "0", "0.0"):
        raise InputError(f'"{name}" must be true or false, not {repr(value)[:60]}.')
    return word in ("true", "yes", "1", "1.0")


def _paths(value: Any, depth: int, prefix: str = "") -> Iterator[str]:
    entries = list(enumerate(value[:3]) if isinstance(value, list) else value.items())
    for key, inner in entries:
        if depth > 1 and inner and isinstance(inner, dict | list):
            yield from _paths(inner, depth - 1, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"
