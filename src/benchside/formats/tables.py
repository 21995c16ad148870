"""Rows from a JSON, JSON Lines, CSV or Parquet file. The content decides which, not the file's name."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from statistics import multimode
from typing import Any

from benchside.core import extras
from benchside.core.errors import InputError
from benchside.formats.text import MAX_BYTES, decode, parse_json, read_bytes

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 50
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
_JSON_START = re.compile(r'\s*(?:\{\s*["\'}]|\[\s*[\[\]{"\d]|\[\s*$|\[\s*null)')


@dataclass(frozen=True, slots=True)
class Row:
    """`place` names the file and row for messages. Column names are as `column_name` gives them."""

    place: str
    cells: Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    """An empty CSV cell or a Parquet null is left out of its row, as a JSON record would leave the field out."""

    columns: Sequence[str]
    rows: Sequence[Row]


@lru_cache(1024)
def column_name(name: str) -> str:
    """`Generated Response` and `generated_response` are the same column."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def read_table(path: Path, *, header_words: Collection[str] = ("id",)) -> Table:
    """Every row that is not blank. In a CSV file the header is the first row that holds one of `header_words`."""
    data = read_bytes(path)
    blanks: tuple[object, ...] = ()
    if data.startswith(b"PAR1"):
        rows, blanks = _records(path, _parquet(path, data)), (None,)
    elif data.startswith(_NOT_TEXT):
        raise InputError(f"{path} is a workbook or an archive. Save the table as CSV UTF-8, JSON or Parquet.")
    elif _JSON_START.match(text := decode(data, path)):
        rows = _json(path, text)
    elif text.lstrip().startswith(("```", "//", "/*")):
        raise InputError(f"{path} starts with a code fence or a comment. Remove it, so that only the data is left.")
    else:
        rows, blanks = _delimited(path, text, header_words), ("",)
    if not rows:
        raise InputError(f"{path} holds no records.")
    columns = list(dict.fromkeys(name for row in rows for name in row.cells))
    if blanks:
        rows = [Row(row.place, {name: cell for name, cell in row.cells.items() if cell not in blanks}) for row in rows]
    return Table(columns, rows)


def read_grid(path: Path) -> tuple[list[str], list[list[str]]]:
    """The column names, as written, and the rows of a CSV file whose columns are not known beforehand.

    The header is the first row that has two names and is as wide as most rows are.
    """
    if (data := read_bytes(path)).startswith(_NOT_TEXT):
        raise InputError(f"{path} is a workbook or an archive. Save the table as CSV UTF-8.")
    text = decode(data, path)
    csv.field_size_limit(MAX_BYTES)
    readings = []
    for delimiter in DELIMITERS:
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
            rows = [[cell.strip() for cell in row] for row in reader if "".join(row).strip()]
            readings += [(max(multimode(map(len, rows))), rows)] if rows else []
    if not readings:
        raise InputError(f"{path} is empty, or its quotation marks do not pair up. Save it again as CSV.")
    width, rows = max(readings, key=lambda reading: reading[0])
    titled = (n for n, row in enumerate(rows[: MAX_TITLE_ROWS + 1]) if len(row) >= width and sum(map(bool, row)) > 1)
    header, *body = rows[next(titled, 0) :]
    named = max(position for position, name in enumerate(header, 1) if name)
    if long := next((row for row in body if any(row[named:])), None):
        raise InputError(f'{path}: the row that starts "{long[0][:40]}" has more cells than there are column names.')
    return header[:named], [(row + [""] * named)[:named] for row in body]


def _row(place: str, pairs: Iterable[tuple[str, Any]]) -> Row:
    cells: dict[str, Any] = {}
    for name, value in pairs:
        column = column_name(name)
        if column in cells and cells[column] != value:
            raise InputError(f'{place}: two columns are called "{column}". Rename or remove one.')
        cells[column] = value
    return Row(place, cells)


def _records(path: Path, records: Iterable[Any]) -> list[Row]:
    return [_record(f"{path}, record {number}", record) for number, record in enumerate(records, 1)]


def _record(place: str, record: Any) -> Row:
    if not isinstance(record, dict):
        raise InputError(f"{place}: expected an object with named fields, found {json.dumps(record)[:40]}.")
    return _row(place, record.items())


def _parquet(path: Path, data: bytes) -> Any:
    extras.require("tables", "Reading Parquet")
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        if sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)) > MAX_BYTES:
            raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 2**20} MiB. Split it.")
        return file.read().to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file: {error}") from error


def _json(path: Path, text: str) -> list[Row]:
    try:
        document = parse_json(text, path)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text.lstrip().startswith("{"):
            return list(_json_lines(path, text))
        raise InputError(f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}).") from None
    return _records(path, document if isinstance(document, list) else [document])


def _json_lines(path: Path, text: str) -> Iterator[Row]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        place = f"{path}, line {number}"
        if line.strip():
            try:
                yield _record(place, parse_json(line.lstrip("\ufeff"), place))
            except json.JSONDecodeError as error:
                raise InputError(f"{place}: not valid JSON ({error.msg}). Mend or delete that line.") from None


def _delimited(path: Path, text: str, header_words: Collection[str]) -> list[Row]:
    if not text.strip():
        return []
    csv.field_size_limit(MAX_BYTES)
    stream = io.StringIO(text, newline="")
    skipped, delimiter, header = _find_header(path, stream, header_words)
    named = max(position for position, name in enumerate(header, 1) if name)
    rows: list[Row] = []
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = f"{path}, line {skipped + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise InputError(f"{place}: the quotation marks do not pair up ({error}). Save it again as CSV.") from None
        if cells is None:
            return rows
        # A header repeats where files were joined end to end.
        if not any(cell.strip() for cell in cells) or [column_name(cell.lstrip("\ufeff")) for cell in cells] == header:
            continue
        if any(cell.strip() for cell in cells[named:]):
            raise InputError(
                f"{place}: {len(cells)} cells under {named} column names. Put quotation marks around text that "
                f"holds {delimiter!r}."
            )
        cells += [""] * (named - len(cells))
        rows.append(_row(place, ((name, cell) for name, cell in zip(header, cells, strict=False) if name)))


def _find_header(path: Path, stream: io.StringIO, words: Collection[str]) -> tuple[int, str, list[str]]:
    """Read up to and including the header. Gives the number of lines read, the delimiter and the column names."""
    first = ""
    for number in range(1, MAX_TITLE_ROWS + 2):
        line = stream.readline()
        first = first or line.strip()
        readings = [
            (delimiter, [column_name(cell) for cell in cells])
            for delimiter in DELIMITERS
            for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        ]
        if headers := [reading for reading in readings if any(name in words for name in reading[1])]:
            return number, *max(headers, key=lambda reading: len(reading[1]))
    raise InputError(
        f"{path}: no header row with a column called {' or '.join(words)}; the file starts {first[:80]!r}. "
        "Add a header, or name your columns with --field."
    )
