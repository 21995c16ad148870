"""Taking files out of a stopped sandbox. Only regular files leave; no link or special file is ever followed."""

import os
import re
import shutil
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from benchside.core.journal import write_failed

# Files and bytes, for what the task asked for and for everything else.
DELIVERABLES, OTHERS = (20_000, 4 * 2**30), (200, 50 * 2**20)
MAX_ENTRIES = 30_000
MAX_DEPTH = 16
_IMAGE_SUFFIX = re.compile(r"(?:\.ome)?\.(?:tiff?|png|bmp|np[yz])$", re.IGNORECASE)
_SCRIPTS = (".py", ".R", ".r", ".sh", ".ijm", ".groovy")


def read_regular(path: Path, limit: int) -> bytes | None:
    """The content, if `path` itself is a regular file of at most `limit` bytes."""
    with _open_regular(path, limit) as stream:
        return stream.read(limit) if stream else None


def collect(
    workspace: Path, target: Path, *, wanted: Sequence[str] = (), skip: Sequence[str] = ()
) -> tuple[list[str], int]:
    """Replace `target` with copies of files, up to the limits. Gives their names and the number left behind.

    `wanted` are the deliverables: files or folders. An image may be in another format.
    Paths in `skip` are ignored.
    """
    shutil.rmtree(target, ignore_errors=True)
    names = [name for name in _names(workspace, wanted) if name not in skip]
    names.sort(key=lambda name: name.count("/") > 1 or not name.endswith(_SCRIPTS))
    kept: list[str] = []
    for asked, (files, room) in ((True, DELIVERABLES), (False, OTHERS)):
        for name in names:
            if files and is_wanted(name, wanted) == asked:
                size = _copy(workspace / name, target / name, room)
                if size is not None:
                    kept.append(name)
                    files, room = files - 1, room - size
    return kept, len(names) - len(kept)


@contextmanager
def _open_regular(path: Path, limit: int) -> Iterator[BinaryIO | None]:
    try:
        # O_NONBLOCK, because opening a named pipe would otherwise wait for ever.
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        descriptor = os.open(path, flags) if stat.S_ISREG(path.lstat().st_mode) else None
    except OSError:
        descriptor = None
    if descriptor is None:
        yield None
        return
    with os.fdopen(descriptor, "rb") as stream:
        info = os.fstat(descriptor)
        yield stream if stat.S_ISREG(info.st_mode) and info.st_size <= limit else None


def _copy(source: Path, target: Path, limit: int) -> int | None:
    with _open_regular(source, limit) as stream:
        if stream is None:
            return None
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as copy:
                shutil.copyfileobj(stream, copy, 1 << 20)
                return copy.tell()
        except OSError as error:
            raise write_failed(target, error) from error


def is_wanted(name: str, wanted: Sequence[str]) -> bool:
    bare = _IMAGE_SUFFIX.sub(".", name)
    return any(bare == _IMAGE_SUFFIX.sub(".", path) or name.startswith(f"{path}/") for path in wanted)


def _names(workspace: Path, wanted: Sequence[str]) -> Iterator[str]:
    """Everything but folders. Those that lead to a deliverable come first, and then the shallowest."""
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
                leads = any(name.is_relative_to(path) or Path(path).is_relative_to(name) for path in wanted)
                folders.insert(0 if leads else len(folders), name)
