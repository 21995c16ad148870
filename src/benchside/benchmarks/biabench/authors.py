"""Finding the authors' code, and calling it in a separate process that is given no secrets."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchside.benchmarks.biabench import worker
from benchside.core.cache import user_path
from benchside.core.errors import InputError
from benchside.core.secrets import redact

SECONDS = 3600
_PASSED_ON = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH", "SYSTEMROOT")


class AuthorsError(Exception):
    """Their code failed."""


def find_code(task: Path | None) -> Path | None:
    """`BIABENCH_CODE`, or a checkout that holds the task. With neither, their package must be installed."""
    named = os.environ.get("BIABENCH_CODE")
    checkouts = [user_path(named).absolute()] if named else list(task.parents)[:3] if task else []
    found = next((root for root in _roots(checkouts) if (root / worker.PACKAGE).is_dir()), None)
    if named and not found:
        raise InputError(f"BIABENCH_CODE is {named}, which has no {worker.PACKAGE} folder. Name the authors' checkout.")
    return found


def call(code: Path | None, name: str, **arguments: Any) -> tuple[Any, str]:
    """What the worker's function of that name gives, and a hash of the authors' source."""
    python = str(user_path(os.environ.get("BIABENCH_PYTHON") or sys.executable))
    env = {variable: os.environ[variable] for variable in _PASSED_ON if variable in os.environ}
    with TemporaryDirectory() as scratch:
        reply = Path(scratch, "reply.json")
        request = {"code": [str(code)] if code else [], "call": name, "arguments": arguments, "reply": str(reply)}
        try:
            done = subprocess.run(
                [os.path.abspath(python) if os.sep in python else python, "-B", worker.__file__],  # noqa: PTH100
                input=json.dumps(request).encode(),
                env=env | {"MPLBACKEND": "Agg"},
                cwd=scratch,
                capture_output=True,
                timeout=SECONDS,
            )
        except OSError as error:
            raise InputError(f"BIABENCH_PYTHON: {python} does not start ({error.strerror}).") from error
        except subprocess.TimeoutExpired:
            raise AuthorsError(f"no result after {SECONDS} s") from None
        if done.returncode == 0 and reply.is_file():
            answer = json.loads(reply.read_bytes(), parse_constant=str)
            return answer["value"], answer["revision"]
    last = redact((done.stderr.decode(errors="replace").strip().splitlines() or [f"status {done.returncode}"])[-1])[
        :500
    ]
    if last.startswith("ModuleNotFoundError"):
        raise InputError(
            f"BIABench's code cannot be imported ({last}). Set BIABENCH_CODE to your checkout of it, and "
            "BIABENCH_PYTHON to a Python that has its dependencies."
        )
    raise AuthorsError(last)


def _roots(checkouts: list[Path]) -> Iterator[Path]:
    for checkout in checkouts:
        yield from (checkout, checkout / "src")
