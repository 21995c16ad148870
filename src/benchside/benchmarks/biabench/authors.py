"""Finding the authors' code, and calling it in a separate process that is given no secrets."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchside.benchmarks.biabench import worker
from benchside.core.cache import user_path
from benchside.core.errors import InputError
from benchside.core.upstream import UpstreamError, run_upstream

SECONDS = 3600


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
    program = os.path.abspath(python) if os.sep in python else python  # noqa: PTH100
    with TemporaryDirectory() as scratch:
        reply = Path(scratch, "reply.json")
        request = {"code": [str(code)] if code else [], "call": name, "arguments": arguments, "reply": str(reply)}
        command, sent = [program, "-B", worker.__file__], json.dumps(request).encode()
        try:
            run_upstream(command, reply, seconds=SECONDS, env={"MPLBACKEND": "Agg"}, request=sent)
        except TimeoutError:
            raise UpstreamError(f"no result after {SECONDS} s") from None
        except OSError as error:
            raise InputError(f"BIABENCH_PYTHON: {python} does not start ({error.strerror}).") from error
        except UpstreamError as error:
            if not str(error).startswith("ModuleNotFoundError"):
                raise
            raise InputError(
                f"BIABench's code cannot be imported ({error}). Set BIABENCH_CODE to your checkout of it, and "
                "BIABENCH_PYTHON to a Python that has its dependencies."
            ) from None
        answer = json.loads(reply.read_bytes(), parse_constant=str)
    return answer["value"], answer["revision"]


def _roots(checkouts: list[Path]) -> Iterator[Path]:
    for checkout in checkouts:
        yield from (checkout, checkout / "src")
