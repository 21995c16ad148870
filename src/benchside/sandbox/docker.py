"""The container that Inspect's Docker provider starts for a trial. No Docker engine has run it."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchside.core.errors import SandboxError
from benchside.sandbox.backends import Plan
from benchside.sandbox.building import RECIPE
from benchside.sandbox.layout import SCREEN, WORKSPACE
from benchside.sandbox.seeding import seed

IMAGE = "analysis-environment"
SPARE_SECONDS = 3600
_DISPLAY = ":0"


def build_image() -> str:
    """Build the standard image from the recipe. Docker's own cache makes a second build quick."""
    if subprocess.run(
        ["docker", "build", "--platform", "linux/amd64", "--tag", IMAGE, RECIPE], stdout=sys.stderr
    ).returncode:
        raise SandboxError(f"Docker could not build {RECIPE / 'Dockerfile'}; its message is above.")
    return IMAGE


def run_once(plan: Plan, script: str, workspace: Path) -> str:
    image = str(plan.environment.location)
    volumes = [f"--volume={mount.source}:{mount.target}:ro" for mount in (*plan.inputs, *plan.mounts)]
    volumes.append(f"--volume={workspace}:{WORKSPACE}")
    user = [f"--user={os.getuid()}:{os.getgid()}", "--env=HOME=/tmp"]
    command = ["docker", "run", "--rm", "--network=none", f"--workdir={WORKSPACE}", *user, *volumes, image]
    script = f"export DISPLAY={_DISPLAY}; {SCREEN} {_DISPLAY} >/dev/null 2>&1 &\n{script}" if plan.display else script
    done = subprocess.run([*command, "bash", "-c", script], capture_output=True, text=True)
    if done.returncode:
        raise SandboxError(f"Docker could not run {image}: {done.stderr.strip()[-500:]}")
    return done.stdout


def compose_service(plan: Plan, workspace: Path, seconds: float) -> dict[str, Any]:
    seed(workspace, plan.inputs, plan.copies)
    mounts = [(str(workspace), WORKSPACE, False), *((m.source, m.target, True) for m in (*plan.inputs, *plan.mounts))]
    wait = ["sleep", str(int(seconds) + SPARE_SECONDS)]
    return {
        "image": plan.environment.location,
        "x-local": True,
        # A container outlives a killed harness, so it ends by itself some time after the trial's limit.
        "command": ["sh", "-c", f"{SCREEN} {_DISPLAY} & {' '.join(wait)}"] if plan.display else wait,
        "init": True,
        "network_mode": "none",
        "user": f"{os.getuid()}:{os.getgid()}",
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges:true"],
        "mem_limit": f"{plan.memory_mb}m",
        "working_dir": WORKSPACE,
        "environment": {"HOME": "/tmp"} | ({"DISPLAY": _DISPLAY} if plan.display else {}),
        "volumes": [
            {"type": "bind", "source": source, "target": target, "read_only": read_only}
            for source, target, read_only in mounts
        ],
    }
