"""Rows from the loader that ships inside the dataset, run in a separate process that is given no secrets."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchside.benchmarks.lsv.manifests import as_rows
from benchside.core.errors import InputError
from benchside.core.secrets import redact
from benchside.formats.tables import Row
from benchside.formats.text import parse_json, read_text

SECONDS = 600
_PASSED_ON = ("PATH", "LANG", "LD_LIBRARY_PATH", "SYSTEMROOT")


def loader_rows(root: Path, task: str) -> Sequence[Row]:
    package = root / "lsvbench"
    if not any((package / "tasks").glob("*.py")):
        raise InputError(
            f"--route loader runs the dataset's own code, and {package / 'tasks'} holds none. Name a copy of the "
            "dataset that has its lsvbench folder with --data."
        )
    env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    with TemporaryDirectory() as scratch:
        reply = Path(scratch, "rows.json")
        command = [sys.executable, "-P", "-B", str(Path(__file__).with_name("worker.py")), str(root), task, str(reply)]
        try:
            done = subprocess.run(
                command,
                env=env | {"HOME": scratch, "TMPDIR": scratch},
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{package}: the loader gave no rows in {SECONDS} s. Use another --route.") from None
        if done.returncode or not reply.is_file():
            last = (done.stderr.decode(errors="replace").strip().splitlines() or [f"status {done.returncode}"])[-1]
            raise InputError(
                f"{package}: the dataset's loader failed ({redact(last)[:500]}). Install what it imports, or use "
                "--route manifest or --route clips."
            )
        rows = parse_json(read_text(reply), package)
    if not rows or not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{package}: the loader gave no rows with named fields for {task}. Use another --route.")
    return as_rows(f"{package} ({task})", rows)
