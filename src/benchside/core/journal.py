"""Files that survive a crash: append-only JSON Lines, and whole files replaced atomically."""

import json
import os
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from benchside.core.errors import InputError, StorageError

SYNC_SECONDS = 1.0


def to_json(value: object, *, indent: int | None = None) -> str:
    """Strict JSON, with dataclasses as objects."""
    # ASCII only: a reply may hold a lone surrogate, which UTF-8 cannot encode, or U+2028, which splits lines.
    return json.dumps(value, indent=indent, allow_nan=False, default=as_mapping)


def as_mapping(value: object) -> dict[str, Any]:
    """A dataclass's fields, one level deep."""
    kind: type = type(value)
    return {name: getattr(value, name) for name in _field_names(kind)}


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    if not is_dataclass(kind):
        raise TypeError(f"{kind.__name__} cannot be stored as JSON")
    return tuple(field.name for field in fields(kind))


def replace_file(path: Path, text: str) -> None:
    """Readers see the old file or the new one, never a part."""
    temporary = path.with_name(f".{path.name}.tmp")
    try:
        with temporary.open("w", encoding="utf-8", errors="backslashreplace") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(path)
    except OSError as error:
        raise write_failed(path, error) from error


def write_failed(path: Path, error: OSError) -> StorageError:
    return StorageError(
        f"Cannot write {path}: {error.strerror or error}. What was saved is safe: mend that and repeat the command."
    )


class Journal:
    """One JSON object a line. Each line reaches the operating system before `append` returns.

    So a killed process loses nothing. Lines are forced to disk at most once a second, and on closing.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._descriptor: int | None = None
        self._failure: StorageError | None = None
        self._synced = time.monotonic()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """The stored rows, without a torn last line."""
        if not self.path.exists():
            return
        with self.path.open("rb") as stream:
            for number, line in enumerate(stream, 1):
                if (row := _parse(line)) is not None:
                    yield row
                elif line.strip() and stream.read().strip():
                    raise InputError(
                        f"{self.path}, line {number}: not a JSON object, so the file was damaged or edited. "
                        "Restore it, or delete that line to have its work done again."
                    )

    def append(self, row: Mapping[str, Any]) -> None:
        data = (to_json(row) + "\n").encode()
        with self._lock:
            # After a part-written line, a further line would turn a torn tail into damage in the middle.
            if self._failure:
                raise self._failure
            if self._descriptor is None:
                raise ValueError(f"{self.path} is not open for writing")
            try:
                while data:
                    data = data[os.write(self._descriptor, data) :]
                if time.monotonic() - self._synced > SYNC_SECONDS:
                    os.fsync(self._descriptor)
                    self._synced = time.monotonic()
            except OSError as error:
                self._failure = write_failed(self.path, error)
                raise self._failure from error

    def open(self) -> None:
        """Get ready to append: make the file exist and end on a whole line."""
        try:
            self._mend_tail()
            self._descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        except OSError as error:
            raise write_failed(self.path, error) from error

    def sync(self) -> None:
        assert self._descriptor is not None
        try:
            os.fsync(self._descriptor)
        except OSError as error:
            raise write_failed(self.path, error) from error

    def close(self) -> None:
        with self._lock:
            descriptor, self._descriptor = self._descriptor, None
            if descriptor is None:
                return
            try:
                os.fsync(descriptor)
            except OSError as error:
                raise write_failed(self.path, error) from error
            finally:
                os.close(descriptor)

    def set_aside(self) -> None:
        """Start afresh. The rows so far are added to `<name>.earlier.jsonl`."""
        assert self._descriptor is not None
        try:
            if rows := self.path.read_bytes():
                with self.path.with_suffix(".earlier.jsonl").open("ab") as earlier:
                    earlier.write(rows)
                os.ftruncate(self._descriptor, 0)
        except OSError as error:
            raise write_failed(self.path, error) from error

    def _mend_tail(self) -> None:
        with self.path.open("a+b") as stream:
            stream.seek(0)
            start, position, last = 0, 0, b""
            for line in stream:
                if line.strip():
                    start, last = position, line
                position += len(line)
            if last and _parse(last) is None:
                stream.truncate(start)
            elif last and not last.endswith(b"\n"):
                stream.write(b"\n")


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
