"""The four test files: where they come from, and reading their fields."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchside.core.downloads import RemoteFile
from benchside.core.errors import InputError
from benchside.formats.cells import nested

Record = Mapping[str, Any]

STARTER = Path(__file__).parent / "starter"
_SOURCE = (
    "https://raw.githubusercontent.com/YuyangSunshine/bioprotocolbench/b6f36cb139ac574740b3af3097a901a06bdcea8d/Data"
)


def _pinned(task: str, size: int, sha256: str) -> RemoteFile:
    return RemoteFile(f"{task}_test.json", f"{_SOURCE}/{task}_test.json", size, sha256)


PQA_FILE = _pinned("PQA", 458_860, "118f62764c385e7ae68ff4d03302c5353ca9082769c1c89980952a7278028044")
ORD_FILE = _pinned("ORD", 2_778_442, "91d3e6641d6d05b23032529a86345b7d581774231d122898d42ccbbd57d1a6fb")
ERR_FILE = _pinned("ERR", 888_047, "371fad1216ca589a97088c5a7ceb7e2c5c40cd0c88e2224a149ac5a9eaae939e")
GEN_FILE = _pinned("GEN", 1_338_293, "2e438a6524815a078e979cd9cc777e9aec1ec84ae5f3130990e8b8f62b0c8428")


class BadRecord(ValueError):
    """A field is missing or has the wrong form. The caller knows the place."""


def locate(file: RemoteFile, data: Path) -> Path:
    """The file in a clone of the source, in its `Data` folder, or named directly."""
    if data.is_file():
        return data
    for folder in (data, data / "Data"):
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            if path.name.lower() == file.name.lower():
                return path
    raise InputError(
        f"{data} has no {file.name}, directly or under Data/. Name the folder that holds it, or leave out --data "
        "to have it fetched."
    )


def text(record: Record, name: str) -> str:
    value = _present(record, name)
    if not isinstance(value, str):
        raise BadRecord(f'"{name}" must be text, not {_brief(value)}')
    return value


def texts(record: Record, name: str) -> list[str]:
    value = nested(_present(record, name))
    if not isinstance(value, list) or not all(isinstance(entry, str) for entry in value):
        raise BadRecord(f'"{name}" must be a list of texts, not {_brief(value)}')
    return value


def label(record: Record) -> bool:
    """`is_correct`, in any of the forms that the benchmark's scorer takes."""
    value = _present(record, "is_correct")
    word = value.strip().lower() if isinstance(value, str) else value
    if word in (1, "true", "t", "yes", "y", "1"):
        return True
    if word in (0, "false", "f", "no", "n", "0"):
        return False
    raise BadRecord(f'"is_correct" must be true or false, not {_brief(value)}')


def _present(record: Record, name: str) -> Any:
    if record.get(name) is None:
        raise BadRecord(f'no "{name}"')
    return record[name]


def _brief(value: object) -> str:
    return repr(value)[:60]
