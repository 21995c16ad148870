"""Runs the dataset's own loader: `python worker.py ROOT TASK REPLY`. It imports nothing of Benchside."""

import dataclasses
import json
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any


def plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def main(root: Path, task: str, reply: Path) -> None:
    sys.modules["benchside"] = None  # type: ignore[assignment]
    # Without an __init__.py, their folder would lose to our installed package wherever it stood on the path.
    spec = PathFinder.find_spec("lsvbench", [str(root)])
    assert spec
    spec.submodule_search_locations = [str(root / "lsvbench")]
    sys.modules["lsvbench"] = package = module_from_spec(spec)
    if spec.loader:
        spec.loader.exec_module(package)
    loader = import_module("lsvbench.tasks").get_task(task)
    rows = list(loader.load_examples(benchmark_root=root, video_root=root, limit=None))
    reply.write_text(json.dumps(rows, default=plain), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
