"""Running a command in a process of its own and measuring it."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BENCHSIDE = [sys.executable, "-m", "benchside"]


class Measurement(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    stdout: str

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU {self.peak_mb:6.0f} MB"


def measure(command: list[str | Path], env: dict[str, str] | None = None, cwd: str | Path | None = None) -> Measurement:
    # Without cached bytecode, compiling the imports would be most of what is measured.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=err, env=environment | (env or {}), cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed with {process.returncode}:\n{err.read()[-3000:]}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Measurement(wall, usage.ru_utime + usage.ru_stime, peak, out.read())


def path_argument(description: str | None, help: str) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("path", type=Path, help=help)
    path: Path = parser.parse_args().path
    return path.resolve()
