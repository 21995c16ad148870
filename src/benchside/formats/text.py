"""Text and JSON files, whatever their encoding."""

import codecs
import json
from pathlib import Path
from typing import Any

from benchside.core.errors import InputError
from benchside.core.nesting import is_deeper

MAX_BYTES = 512 * 2**20
MAX_DEPTH = 100

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MiB. Split it.")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def decode(data: bytes, path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32.

    A legacy code page is refused: it cannot be told from its neighbours, and saving in one turns characters such as
    μ into question marks, which would make right answers wrong.
    """
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding or "utf-8").lstrip("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the encoding is not UTF-8 or UTF-16 (byte 0x{data[error.start]:02x}). "
            'Save the file as UTF-8 ("CSV UTF-8" in Excel).'
        ) from None


def parse_json(text: str, place: object) -> Any:
    """The value. Bad syntax raises `json.JSONDecodeError`; nesting past `MAX_DEPTH` raises `InputError`."""
    too_deep = InputError(f"{place}: JSON is nested more than {MAX_DEPTH} levels deep.")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except json.JSONDecodeError:
        raise
    except ValueError as error:  # an integer of thousands of digits
        raise InputError(f"{place}: {error}") from None
    if is_deeper(value, MAX_DEPTH):
        raise too_deep
    return value
