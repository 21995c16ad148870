"""Harbor's own validators, and bubblewrap standing in for a task's containers."""

import json
import os
import shutil
import site
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import venv
from pathlib import Path

_SYSTEM = ("/usr", "/etc", "/bin", "/lib", "/lib64")


def harbor_tool(name, *arguments):
    """`harbor`, or the `python` that it is installed in."""
    program = Path(shutil.which("harbor")).resolve().with_name(name)
    env = {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with tempfile.TemporaryDirectory() as config:
        # The linter has Compose parse a task's file, which takes no engine.
        Path(config, "config.json").write_text(json.dumps({"cliPluginsExtraDirs": [str(program.parent)]}))
        env |= {"DOCKER_CONFIG": config, "PATH": f"{program.parent}:{os.environ['PATH']}"}
        return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, env=os.environ | env)


def settings_of(task):
    return tomllib.loads((task / "task.toml").read_text())


def contained(command, mounts, *, path="", env=(), network=False, readable=()):
    """`mounts` maps a place inside to a folder. Of the host, only the system's own folders and `readable` are there."""
    options = [
        "--unshare-pid",
        "--die-with-parent",
        "--clearenv",
        "--proc",
        "/proc",
        "--dev",
        "/dev",
        "--tmpfs",
        "/tmp",
    ]
    options += ["--unshare-net"] * (not network)
    for folder in (*_SYSTEM, *readable):
        options += ["--ro-bind-try", folder, folder]
    for place, folder in mounts.items():
        options += ["--bind", folder, place]
    for name, value in {"PATH": f"{path}/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8", **dict(env)}.items():
        options += ["--setenv", name, value]
    return subprocess.run(
        ["bwrap", *map(str, options), "--chdir", "/workspace", *command], capture_output=True, text=True
    )


class HarborTrial:
    """The steps of a trial, as Harbor takes them for a separate verifier."""

    def __init__(self, task, folder):
        self.task, self.folder, self.workspace = task, folder, folder / "agent/workspace"
        with tarfile.open(task / "environment/inputs.tar") as archive:
            archive.extractall(folder / "agent", filter="data")

    def act(self, *command, **mounts):
        done = contained(command, {"/workspace": self.workspace, **mounts})
        assert done.returncode == 0, done.stderr
        return self

    def solve(self):
        return self.act("/solution/solve.sh", **{"/solution": self.task / "solution"})

    def verify(self, **env):
        """Gives the process. Its Python has Benchside's dependencies, and no Benchside but the task's own."""
        self.logs, carried, python = self.folder / "logs", self.folder / "verifier/workspace", self.folder / "python"
        for folder in (self.logs, carried):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
        for artifact in settings_of(self.task)["artifacts"]:
            entry = artifact if isinstance(artifact, dict) else {"source": artifact}
            name, excluded = Path(entry["source"]).relative_to("/workspace"), entry.get("exclude", ())
            if (self.workspace / name).exists():
                pack = ["tar", "c", *(f"--exclude={pattern}" for pattern in excluded), "-C", self.workspace, name]
                subprocess.run(["tar", "x", "-C", carried], input=subprocess.check_output(pack), check=True)
        venv.create(python, symlinks=True)
        (packages,) = python.glob("lib/*/site-packages")
        (packages / "benchside.pth").write_text("\n".join(["/tests/lib", *site.getsitepackages()]))
        mounts = {"/tests": self.task / "tests", "/workspace": carried, "/logs/verifier": self.logs}
        readable = [sys.base_prefix, *site.getsitepackages(), python]
        given = {name: env[name] for name in settings_of(self.task)["verifier"]["env"] if name in env}
        online = settings_of(self.task)["verifier"]["environment"]["network_mode"] == "allowlist"
        return contained(
            ["/tests/test.sh"], mounts, path=f"{python}/bin:", env=given, network=online, readable=readable
        )
