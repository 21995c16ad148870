"""Getting agent work ready: the sandbox, the agent's program, the software that is there, and each item's inputs."""

import asyncio
import logging
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchside.core.agents import AgentRecord, AgentSpec, Mount
from benchside.core.cache import user_path
from benchside.core.errors import InputError, SandboxError
from benchside.core.prompts import digest
from benchside.core.suite import AgentSuite
from benchside.core.trials import NETWORK, Case
from benchside.engine.programs import Program, program_for
from benchside.sandbox import backends, docker, layout
from benchside.sandbox.backends import Plan
from benchside.sandbox.box import Box
from benchside.sandbox.egress import check_hosts

PROBE_SECONDS = 300
# Each names a version of something in the environment. Their hash tells whether two runs had the same software.
_INVENTORY = """
cat /etc/analysis-packages.json
python3 -c 'import importlib.metadata as m; print(sorted((d.name, d.version) for d in m.distributions()))'
Rscript -e 'cat(R.version.string)'
for tool in samtools bcftools bedtools; do $tool --version | head -n 1; done
"""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bench:
    """An agent that is ready to run. `plan` is its sandbox, still without a trial's inputs."""

    spec: AgentSpec
    plan: Plan
    program: Program | None
    record: AgentRecord

    def plan_with(self, inputs: Path, *also_at: str) -> Plan:
        targets = (f"{layout.WORKSPACE}/data", *also_at)
        return replace(self.plan, inputs=[Mount(str(inputs), target) for target in targets])

    def flagged(self, case: Case[Any]) -> Case[Any]:
        """The case as the agent meets it, flagged for whatever it names that is not to be had here."""
        assert case.item.workspace
        online = bool(self.plan.allow_hosts) or self.plan.backend == "none"
        available = {**self.record.software, NETWORK: online}
        lacking = [f"needs {need}" for need in case.item.workspace.needs if not available.get(need)]
        return replace(case, item=replace(case.item, prompt=case.item.workspace.prompt), flags=(*case.flags, *lacking))


def set_up(spec: AgentSpec, suites: Sequence[AgentSuite[Any]], private: Sequence[str | Path]) -> Bench:
    """Start one sandbox to see that it and the agent work, before anything is spent. `private` folders stay hidden."""
    backend = backends.choose(spec.sandbox)
    if spec.allow_hosts and backend in ("docker", "none"):
        raise InputError(f"--allow-host works with bubblewrap and Apptainer, not with --sandbox {backend}.")
    environment = layout.find_environment(spec.env, backend)
    if backend == "docker" and not environment.location:
        environment = replace(environment, location=docker.build_image())
    shown = [user_path(path).absolute() for path in spec.mounts]
    hidden = [str(user_path(path).absolute()) for path in private]
    mounts = layout.user_mounts(shown, hidden)
    program = program_for(spec.name)
    if program and backend != "docker":
        program, needed = _installed(program, environment, isolated=backend != "none")
        mounts += needed
    plan = Plan(backend, environment, (), mounts, hidden, check_hosts(spec.allow_hosts), spec.memory_mb, spec.disk_mb)

    probes = {name: probe for suite in suites for name, probe in suite.software.items()}
    script = "".join(f"{{ {probe}; }} >/dev/null 2>&1 && echo yes || echo no\n" for probe in probes.values())
    answers = run_script(plan, f"{script}{{ {_INVENTORY} }} 2>/dev/null; true").splitlines()
    software = {name: answer == "yes" for name, answer in zip(probes, answers, strict=False)}
    if missing := [name for name, present in software.items() if not present]:
        advice = "" if environment.kind in ("root", "image") else " `benchside env create` builds a fuller one."
        logger.warning("The agent's environment lacks %s.%s", ", ".join(missing), advice)
    described = {"kind": environment.kind, "location": environment.location, "fingerprint": digest(str(answers))[:16]}
    version = _version(plan, program) if program and program.install else None
    record = AgentRecord(
        spec.name, version, backend, described, software, plan.allow_hosts, sorted(map(str, shown)), spec.limits
    )
    return Bench(spec, plan, program, record)


def run_script(plan: Plan, script: str, *, timeout: float = PROBE_SECONDS) -> str:
    """A bash script's output, from a sandbox of its own."""
    if plan.backend == "docker":
        return docker.run_once(plan, script)

    async def work() -> str:
        async with Box(plan) as box:
            result = await box.run(["bash", "-c", script], timeout=timeout)
        if result.status:
            cause = " ".join((result.stderr or result.stdout).decode(errors="replace").split())[-500:]
            raise SandboxError(f"A command failed in the {plan.backend} sandbox with status {result.status}: {cause}")
        return result.stdout.decode(errors="replace")

    with ThreadPoolExecutor(1) as thread:  # the caller's thread may already have a running loop
        return thread.submit(asyncio.run, work()).result()


def _installed(program: Program, environment: layout.Environment, *, isolated: bool) -> tuple[Program, list[Mount]]:
    """The program by its full path, and the mounts that bring this machine's copy into the sandbox."""
    command = layout.locate_command(program.command, environment)
    if program.install:
        if not (found := shutil.which(program.command[0])):
            raise InputError(f"{program.command[0]} is not on the PATH. Install it with: {program.install}")
        command = [os.path.realpath(found)]
    mounts = layout.program_mounts(command)
    if Path(command[0]).is_absolute() and Path(command[0]).is_file() and _is_node_script(Path(command[0])):
        if not (node := shutil.which("node")):
            raise InputError(f"{command[0]} needs Node.js, and node is not on the PATH.")
        node = os.path.realpath(node)
        # A system copy goes to a place of its own, because the environment's /usr may not be this machine's.
        inside = "/run/agent/node" if isolated and node.startswith("/usr/") else node
        command, mounts = [inside, *command], [*mounts, *layout.program_mounts([node]), Mount(node, inside)]
    return replace(program, command=command), mounts


def _is_node_script(path: Path) -> bool:
    with path.open("rb") as stream:
        return re.match(rb"#!.*\bnode\b", stream.readline(200)) is not None


def _version(plan: Plan, program: Program) -> str:
    settings = [f"{name}={value}" for name, value in program.env.items()]
    output = run_script(plan, shlex.join(["env", *settings, *program.command, *program.version_arguments]))
    found = re.search(r"\d+\.\d+\.\d+[\w.-]*(?<!\.)", output)
    return found[0] if found else "(version unknown)"
