"""The attempt stage: each pending trial goes to a baseline, to the model alone, or to an agent in a sandbox."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchside.core.errors import SandboxError
from benchside.core.runfolder import Failure
from benchside.core.settings import ModelSpec
from benchside.core.suite import AgentSuite
from benchside.core.trials import FREE, Attempt, Case, TrialId
from benchside.engine import baselines
from benchside.pipeline.fetching import input_files
from benchside.pipeline.job import Job
from benchside.pipeline.summary import not_attempted

if TYPE_CHECKING:
    from benchside.pipeline.workspaces import Bench
    from benchside.sandbox.backends import Plan

Pending = Mapping[TrialId, Case[Any]]
MOST_SANDBOXES = 8

logger = logging.getLogger(__name__)


def pending_trials(job: Job) -> dict[TrialId, Case[Any]]:
    """Trials that have failed before go last, so that a run of bad ones cannot keep stopping the rest."""
    done = job.folder.attempts()
    failed = {trial for trial, failure in job.folder.failures() if failure.role == "model"}
    pending = [(trial, case) for suite in job.suites for trial, case in job.trials(suite) if trial not in done]
    # Where a saved answer was deleted, its grade must not pass to the next one.
    grades = job.folder.grades()
    for trial, _ in pending:
        if trial in grades and grades[trial].outcome.counts:
            job.folder.add_grade(trial, not_attempted("Not attempted yet."))
    return dict(sorted(pending, key=lambda entry: entry[0] in failed))


def sandbox_plans(job: Job, bench: "Bench", pending: Pending, folders: Mapping[str, Path]) -> dict[TrialId, "Plan"]:
    """A sandbox for each trial of the suites in `folders`, with its inputs fetched and unpacked."""
    plans: dict[TrialId, Plan] = {}
    for name, folder in folders.items():
        suite = job.suites[name]
        assert isinstance(suite, AgentSuite)
        cases = {trial: case for trial, case in pending.items() if trial.suite == name}
        inputs = {file: suite.unpack(path) for file, path in input_files(suite, list(cases.values()), folder).items()}
        plans |= {
            t: bench.plan_with(inputs[case.item.workspace.inputs]) for t, case in cases.items() if case.item.workspace
        }
    return plans


def attempt_baseline(job: Job, name: str, pending: Pending, seed: int) -> None:
    for trial, case in pending.items():
        job.folder.add_attempt(trial, baselines.attempt(name, job.suites[trial.suite], case, trial, seed))


def attempt_solutions(job: Job, scripts: Mapping[TrialId, tuple[str, "Plan"]], seconds: float) -> None:
    from benchside.pipeline.workspaces import run_script

    for trial, (script, plan) in scripts.items():
        try:
            job.folder.add_attempt(trial, Attempt(run_script(plan, script, timeout=seconds).strip(), usage=FREE))
        except SandboxError as error:
            job.folder.add_failure(trial, Failure("model", str(error)))


def attempt_model(
    job: Job, spec: ModelSpec, pending: Pending, seed: int, bench: "Bench | None", plans: Mapping[TrialId, "Plan"]
) -> None:
    """Trials with a plan go to the agent, and the rest to the model alone."""
    total = sum(len(entry.repeats) for entries in job.plan.values() for entry in entries)
    done = total - len(pending)
    # A resumed local model must not replay the random numbers that gave the earlier repeats.
    client = job.engine.connect(spec, "model", seed=(seed + done) % 2**32, proven=done > 0)
    with job.progress("Asking", total, done, paid=True) as progress:

        def save(trial: TrialId, result: Attempt | Exception | None) -> None:
            if isinstance(result, Attempt):
                job.folder.add_attempt(trial, result)
            progress.advance(failed=not isinstance(result, Attempt))

        job.engine.ask_all(client, ((t, case.item.prompt) for t, case in pending.items() if t not in plans), save)
        if bench and plans and not client.halted:
            from benchside.engine.agents.episodes import Episodes

            work = {trial: (pending[trial].item.prompt, plan) for trial, plan in plans.items()}
            at_once = bench.spec.max_sandboxes or min(max(2, os.cpu_count() or 2), MOST_SANDBOXES, client.connections)
            episodes = Episodes(client, bench.spec, bench.program, job.folder, work, save)
            job.engine.loop.call(episodes.run(at_once))
            if client.halted or episodes.held_back:
                logger.warning(
                    "Stopped early: %s.", client.halted or "--max-cost leaves too little for another episode"
                )
