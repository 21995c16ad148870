"""Taking files out of a stopped sandbox. Only regular files leave; no link or special file is ever followed."""

import os
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchside.core.journal import write_failed

MAX_FILES = 200
MAX_BYTES = 50 * 2**20
MAX_ENTRIES = 10_000
MAX_DEPTH = 16


def read_regular(path: Path, limit: int) -> bytes | None:
    """The content, if `path` itself is a regular file of at most `limit` bytes."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return None
        # O_NONBLOCK, because opening a named pipe would otherwise wait for ever.
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            info = os.fstat(stream.fileno())
            return stream.read(limit) if stat.S_ISREG(info.st_mode) and info.st_size <= limit else None
    except OSError:
        return None


def collect(workspace: Path, target: Path, *, first: Sequence[str] = ()) -> tuple[list[str], int]:
    """Copy files up to the limits, those named in `first` before the rest. Gives their names and the number left."""
    kept: list[str] = []
    left, room = 0, MAX_BYTES
    for name in sorted(_names(workspace), key=lambda name: name not in first):
        content = read_regular(workspace / name, room) if len(kept) < MAX_FILES else None
        if content is None:
            left += 1
            continue
        try:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes(content)
        except OSError as error:
            raise write_failed(target / name, error) from error
        kept.append(name)
        room -= len(content)
    return kept, left


def _names(workspace: Path) -> Iterator[str]:
    """Everything but folders, shallowest first."""
    folders, seen = deque([Path()]), 0
    while folders and seen < MAX_ENTRIES:
        folder = folders.popleft()
        try:
            entries = sorted(os.scandir(workspace / folder), key=lambda entry: entry.name)[: MAX_ENTRIES - seen]
        except OSError:
            continue
        seen += len(entries)
        for entry in entries:
            name = folder / entry.name
            if len(os.fsencode(name)) > 512:
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield str(name)
            elif len(name.parts) < MAX_DEPTH:
                folders.append(name)
