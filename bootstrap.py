"""Set up `.venv` from the lock file, then run something in it. Needs only Python 3.11 or later.

python3 bootstrap.py demo [OPTION...]    every benchmark's starter set, and a report on it
python3 bootstrap.py test [OPTION...]    the tests; options go to pytest
python3 bootstrap.py lint                ruff, mypy and import-linter
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
LOCK = ROOT / "requirements.lock"
OLDEST_PYTHON = (3, 11)

# action -> the extra that it needs, and its commands
ACTIONS = {
    "demo": ("all", [["benchside", "demo"]]),
    # Reordered by their number of tests, the few slow tests of real models would run last, on one core.
    "test": ("dev", [["pytest", "-nauto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]]),
    "lint": ("dev", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]),
}


def install(extra: str) -> None:
    stamp = VENV / f"installed-{extra}"
    wanted = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    if not shutil.which("pip", path=BIN) and subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit("Python could not make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv")
    pip = [BIN / "python", "-m", "pip", "install", "--quiet", "--constraint", LOCK, "--editable", f".[{extra}]"]
    if subprocess.call(pip, cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(wanted)


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"Benchside needs Python 3.11 or later. This is {sys.version.split()[0]}.")
    if len(sys.argv) < 2 or sys.argv[1] not in ACTIONS:
        sys.exit(__doc__)
    extra, commands = ACTIONS[sys.argv[1]]
    install(extra)
    # Compiling the imports afresh would add seconds to each of the many processes that the tests start.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    # Where .ci/run puts the agents and Apptainer.
    environment["PATH"] = os.pathsep.join([environment.get("PATH", ""), str(VENV / "tools")])
    for program, *arguments in commands:
        if status := subprocess.call([BIN / program, *arguments, *sys.argv[2:]], cwd=ROOT, env=environment):
            sys.exit(status)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
