"""Running the user's copy of a benchmark's own code, in a separate process that is given no secrets."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchside.core.secrets import redact

_PASSED_ON = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH", "SYSTEMROOT")


class UpstreamError(Exception):
    """Their code failed. The message is the last thing that it said."""


def run_upstream(
    command: Sequence[str], reply: Path, *, seconds: float, env: Mapping[str, str], request: bytes = b""
) -> None:
    """Run a command that is to write `reply`, in that file's folder, with `request` on its standard input.

    Raises `TimeoutError` after `seconds`, and another `OSError` if it does not start.
    """
    passed = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    try:
        done = subprocess.run(
            command, input=request, env={**passed, **env}, cwd=reply.parent, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if done.returncode or not reply.is_file():
        said = done.stderr.decode(errors="replace").strip().splitlines() or [f"status {done.returncode}"]
        raise UpstreamError(redact(said[-1])[:500])
