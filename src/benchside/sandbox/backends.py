"""Turning a plan for a sandbox into the command that starts it."""

import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchside.core.agents import Mount
from benchside.core.errors import InputError
from benchside.sandbox import records
from benchside.sandbox.layout import HOME, SYSTEM_PATH, WORKSPACE, WRITABLE, Environment, hidden_within
from benchside.sandbox.seeding import seed

HOW_TO_GET = {
    "bubblewrap": "On Debian: sudo apt install bubblewrap. Without root: conda install conda-forge::bubblewrap",
    "apptainer": "On a cluster: module load apptainer. Without root: conda install conda-forge::apptainer",
    "docker": "On macOS: install and start Docker Desktop",
}
PROXY_FOLDER = "/run/proxy"
_NOBODY = "65534"


@dataclass(frozen=True)
class Plan:
    """One sandbox. `inputs` are the trial's data, `mounts` further read-only software, `private` folders to hide.

    `copies` start the working folder. `views` is a file of record views, which the host serves.
    """

    backend: str
    environment: Environment = field(default_factory=lambda: Environment("system"))
    inputs: Sequence[Mount] = ()
    mounts: Sequence[Mount] = ()
    private: Sequence[str] = ()
    allow_hosts: Sequence[str] = ()
    memory_mb: int = 8192
    disk_mb: int = 20480
    display: bool = False
    copies: Sequence[Mount] = ()
    views: str | None = None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Plan":
        mounts = {name: [Mount(**mount) for mount in stored[name]] for name in ("inputs", "mounts", "copies")}
        return cls(**{**stored, **mounts, "environment": Environment(**stored["environment"])})


class Launch(NamedTuple):
    """`arguments`, if any, go to the launcher through a file descriptor that replaces `{fd}` in the command."""

    command: list[str]
    env: dict[str, str]
    arguments: Sequence[str] = ()


def choose(wanted: str) -> str:
    """The back end to use. `auto` never falls back to running unisolated."""
    if wanted == "none":
        return wanted
    problems = {}
    for backend in HOW_TO_GET if wanted == "auto" else [wanted]:
        problems[backend] = problem(backend)
        if problems[backend] is None:
            return backend
    lines = "".join(f"\n  {backend}: {found}. {HOW_TO_GET[backend]}." for backend, found in problems.items())
    raise InputError(
        f"An agent needs a sandbox, and none works here.{lines}\n"
        "Or pass --agent none to ask without data, or --sandbox none to run the model's commands unisolated."
    )


def problem(backend: str) -> str | None:
    """Why the back end cannot be used, or `None` if it can."""
    program = shutil.which("bwrap" if backend == "bubblewrap" else backend)
    if program is None:
        return "not installed"
    probe = {
        "bubblewrap": [program, "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc", "true"],
        "apptainer": [program, "--version"],
        "docker": [program, "info"],
    }[backend]
    try:
        done = subprocess.run(probe, capture_output=True, text=True, timeout=30, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return f"it does not start ({' '.join(done.stderr.split())[:200]})" if done.returncode else None


def launch(plan: Plan, scratch: Path, guest: Sequence[str]) -> Launch:
    """`guest` are the arguments for the sandbox's Python."""
    seed(scratch / "work", plan.inputs, plan.copies, link=plan.backend == "none")
    if plan.backend == "none":
        return Launch([sys.executable, *guest], {})
    software = [*plan.environment.mounts(), *plan.mounts]
    # The kernel's settings go by user id alone, so dropping capabilities does not keep root out of them.
    read_only = [*software, *_identity(scratch), *plan.inputs, Mount("/proc/sys", "/proc/sys")]
    if plan.allow_hosts:
        read_only.append(Mount(str(scratch / "proxy"), PROXY_FOLDER))
    if plan.views:
        read_only.append(Mount(str(scratch / "records"), records.FOLDER))
    empty = scratch / "empty"
    empty.mkdir()
    read_only += [Mount(str(empty), path) for path in hidden_within(software, [*plan.private, str(scratch.parent)])]
    python = ["/usr/bin/env", f"PATH={SYSTEM_PATH}:{plan.environment.search_path}", "python3", *guest]
    return (_bubblewrap if plan.backend == "bubblewrap" else _apptainer)(plan, scratch, read_only, python)


def _identity(scratch: Path) -> list[Mount]:
    """Name files that tell nothing of the host's users or network."""
    users = dict.fromkeys((1000, os.getuid() or int(_NOBODY)))
    contents = {
        "passwd": "".join(f"user:x:{uid}:{uid}::{HOME}:/bin/bash\n" for uid in users),
        "group": "".join(f"user:x:{uid}:\n" for uid in users),
        "hosts": "127.0.0.1 localhost workstation\n",
    }
    for name, content in contents.items():
        (scratch / name).write_text(content)
    return [Mount(str(scratch / name), f"/etc/{name}") for name in contents]


def _bubblewrap(plan: Plan, scratch: Path, read_only: Sequence[Mount], python: Sequence[str]) -> Launch:
    program = shutil.which("bwrap") or "bwrap"
    # Without --cap-drop, root could write to read-only mounts. Without a PID namespace, grandchildren would survive.
    arguments = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000"]
    arguments += ["--die-with-parent", "--new-session", "--as-pid-1", "--hostname", "workstation"]
    arguments += ["--disable-userns"] * _can_disable_userns(program)
    arguments += ["--proc", "/proc", "--dev", "/dev"]
    for name, target in WRITABLE.items():
        arguments += ["--bind", str(scratch / name), target]
    for mount in read_only:
        if mount.target == "/etc":
            # Entry by entry, so that name files which the root folder lacks can still be added.
            for entry in Path(mount.source).iterdir():
                arguments += _bubblewrap_mount(Mount(str(entry), f"/etc/{entry.name}"), keep_link=True)
        else:
            arguments += _bubblewrap_mount(mount, keep_link=mount.target.count("/") == 1)
    arguments += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORKSPACE]
    # The launcher's environment and command line can stay readable under /proc, so neither holds anything.
    return Launch([program, "--args", "{fd}", *python], {}, arguments)


def _bubblewrap_mount(mount: Mount, *, keep_link: bool) -> list[str]:
    source = Path(mount.source)
    if keep_link and source.is_symlink():
        return ["--symlink", str(source.readlink()), mount.target]
    return ["--ro-bind", mount.source, mount.target]


@cache
def _can_disable_userns(program: str) -> bool:
    """The option came with 0.8. A setuid installation lists it and cannot honour it."""
    if Path(program).stat().st_mode & stat.S_ISUID:
        return False
    return "--disable-userns" in subprocess.run([program, "--help"], capture_output=True, text=True).stdout


def _apptainer(plan: Plan, scratch: Path, read_only: Sequence[Mount], python: Sequence[str]) -> Launch:
    program = os.path.realpath(shutil.which("apptainer") or "apptainer")  # its helpers lie beside it
    writable = [Mount(str(scratch / name), target) for name, target in WRITABLE.items()]
    if odd := [mount.source for mount in (*writable, *read_only) if set(",:") & set(mount.source + mount.target)]:
        raise InputError(f"Apptainer cannot mount {odd[0]}, because its name holds a comma or a colon. Move it.")
    image = plan.environment.location if plan.environment.kind == "image" else None
    if image is None:
        root = scratch / "root"
        for folder in ("etc", "proc", "sys", "dev", "tmp", "var/tmp"):
            (root / folder).mkdir(parents=True)
        links = [mount for mount in read_only if mount.target.count("/") == 1 and Path(mount.source).is_symlink()]
        for link in links:
            (root / link.target[1:]).symlink_to(Path(link.source).readlink())
        image, read_only = str(root), [mount for mount in read_only if mount not in links]
    # Apptainer makes no mount point inside a folder that is itself mounted.
    for mount in read_only:
        for parent in writable:
            if mount.target.startswith(f"{parent.target}/"):
                point = Path(parent.source, Path(mount.target).relative_to(parent.target))
                point.parent.mkdir(parents=True, exist_ok=True)
                point.mkdir(exist_ok=True) if Path(mount.source).is_dir() else point.touch()
    command = [program, "--silent", "exec", "--containall", "--no-home", "--no-init", "--no-eval", "--no-privs"]
    command += ["--net", "--network", "none", "--hostname", "workstation", "--pwd", WORKSPACE]
    command += ["--no-mount", "bind-paths,hostfs,cwd,tmp,sys"]  # a site's defaults often mount its shared file systems
    command += [f"--bind={mount.source}:{mount.target}" for mount in writable]
    command += [f"--bind={mount.source}:{mount.target}:ro" for mount in read_only]
    if os.getuid() == 0:  # it would keep root's powers, or fail where root is itself confined
        command = [shutil.which("unshare") or "unshare", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}", *command]
    env = {"PATH": f"{Path(program).parent}:{SYSTEM_PATH}:/usr/sbin", "APPTAINER_CONFIGDIR": str(scratch / "config")}
    return Launch([*command, image, *python], env)
