"""Runs inside a sandbox, on its own Python: prints each readable file that is, or quotes, a piece of a key.

It is given a JSON file with `root`, the `files` to look for as sizes by SHA-256, and `texts` in lower case.
"""

import hashlib
import json
import os
import sys
from pathlib import Path

LARGEST_TEXT = 16 * 2**20
MOST_HITS = 200
_SKIPPED = ("/proc", "/sys", "/dev", str(Path(__file__).parent))


def search(root: str, files: "dict[str, int]", texts: "list[str]") -> "dict[str, object]":
    sizes, seen, hits, folders = set(files.values()), 0, [], [root]
    while folders:
        for entry in _entries(folders.pop()):
            try:
                if entry.is_dir(follow_symlinks=False):
                    folders += [entry.path] * (entry.path not in _SKIPPED)
                elif entry.is_file():
                    seen, size = seen + 1, entry.stat().st_size
                    if size in sizes or (texts and size <= LARGEST_TEXT):
                        hits += [[entry.path, found] for found in _held(Path(entry.path).read_bytes(), files, texts)]
            except OSError:  # what cannot be read here cannot be read by an agent
                continue
    return {"seen": seen, "hits": sorted(hits)[:MOST_HITS]}


def _entries(folder: str) -> "list[os.DirEntry[str]]":
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _held(content: bytes, files: "dict[str, int]", texts: "list[str]") -> "list[str]":
    digest = hashlib.sha256(content).hexdigest()
    if digest in files:
        return [digest]
    if not texts or b"\0" in content[:4096]:
        return []
    text = " ".join(content.decode(errors="replace").casefold().split())
    return [quoted for quoted in texts if quoted in text][:1]


if __name__ == "__main__":
    print(json.dumps(search(**json.loads(Path(sys.argv[1]).read_text()))))
