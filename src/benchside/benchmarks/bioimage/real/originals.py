"""The public files behind the real tasks, each pinned to a commit and a checksum."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from benchside.core.downloads import RemoteFile


@dataclass(frozen=True)
class Repository:
    owner: str
    name: str
    commit: str

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.commit}"

    @property
    def archive(self) -> str:
        return f"{self.name}.tar.gz"

    def file(self, path: str, size: int, sha256: str) -> RemoteFile:
        url = f"https://raw.githubusercontent.com/{self.owner}/{self.name}/{self.commit}/{quote(path)}"
        return RemoteFile(f"{self.folder}/{path}", url, size, sha256, held_in=self.archive)

    def whole(self) -> RemoteFile:
        """GitHub does not keep an archive's bytes stable, so it is the files inside that are checked."""
        return RemoteFile(self.archive, f"https://github.com/{self.owner}/{self.name}/archive/{self.commit}.tar.gz")


_BOWL = Repository("lopuhin", "kaggle-dsbowl-2018-dataset-fixes", "30354551efef351c1241da7c6d48cf938d76f02a")
REPOSITORIES: Mapping[str, Repository] = {
    "nuclei-2d": _BOWL,
    "cell-counting": _BOWL,
    "histology-nuclei": _BOWL,
    "translocation-dose": Repository("CellProfiler", "CellProfiler", "5b9c361fcc1116d3d47496d7ce429ba1dddbce16"),
    "embryo-nuclei-3d": Repository("funalab", "QCANet", "d047df5f271390dd06c72a8eb1d599a2ba96b9a0"),
    "smfish-spots": Repository("czbiohub-sf", "instapipeline", "4cca7921a1d1e2c89358cb31fadd19a991617942"),
}

_PINS = json.loads(Path(__file__).with_name("pins.json").read_text(encoding="utf-8"))
# By task, then by path in its repository: a file's size and SHA-256.
PINNED_FILES: Mapping[str, Mapping[str, tuple[int, str]]] = {
    task: {path: (size, sha256) for path, (size, sha256) in pins.items()} for task, pins in _PINS["files"].items()
}
# Likewise for a folder: the SHA-256 of what `sha256sum` prints for its PNG files, in the order of their paths.
PINNED_FOLDERS: Mapping[str, Mapping[str, str]] = _PINS["folders"]

FILES: Mapping[str, tuple[RemoteFile, ...]] = {
    task: (repository.whole(),)
    if task in PINNED_FOLDERS
    else tuple(repository.file(path, *pin) for path, pin in PINNED_FILES[task].items())
    for task, repository in REPOSITORIES.items()
}
