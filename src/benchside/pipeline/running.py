"""`run`: attempt, grade and summarise, or finish doing so."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from benchside.core.agents import AgentRecord, AgentSpec
from benchside.core.errors import InputError
from benchside.core.manifest import Manifest, SuiteRecord
from benchside.core.runfolder import Planned
from benchside.core.settings import ModelSpec, RequestLimits, as_spec, check_at_least
from benchside.core.suite import AgentSuite, Dataset, Suite
from benchside.engine import baselines
from benchside.engine.costs import require_price
from benchside.pipeline import selection
from benchside.pipeline.attempting import (
    attempt_baseline,
    attempt_model,
    attempt_solutions,
    pending_trials,
    sandbox_plans,
)
from benchside.pipeline.catalog import find_suites
from benchside.pipeline.fetching import load_dataset
from benchside.pipeline.grading import grade_run
from benchside.pipeline.job import open_job
from benchside.pipeline.summary import Summary

logger = logging.getLogger(__name__)


def run(
    suites: str | Iterable[str],
    *,
    model: str | ModelSpec,
    out: str | Path,
    judge: str | ModelSpec | None = None,
    agent: str | AgentSpec | None = None,
    data: str | Path | None = None,
    prompts: str | Path | None = None,
    only: str | Iterable[str] | None = None,
    limit: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    limits: RequestLimits | None = None,
    progress: bool = True,
) -> Summary:
    """Put the suites to a model and return the content of `out/summary.json`. The same call again resumes.

    `agent` works on the suites whose items come with data; it defaults to the built-in one.

    Raises `BenchsideError` for bad input, or a model or judge that cannot be used. Trials that failed do not raise:
    the summary's `complete` is then false.
    """
    spec, judge_spec = as_spec(model), as_spec(judge) if judge else None
    check_at_least("--limit", limit, 1)
    check_at_least("--repeats", repeats, 1)
    ids = None if only is None else _ids(only)
    is_baseline = baselines.is_baseline(spec.name)
    if limits and limits.max_cost is not None and not is_baseline:
        require_price(spec, "--price")

    chosen = find_suites(suites)
    datasets = {name: load_dataset(suite, data, prompts, seed) for name, suite in chosen.items()}
    cases = {name: dataset.cases for name, dataset in datasets.items()}
    if ids:
        cases = selection.keep_only(cases, ids)
    if limit:
        cases = {name: selection.sample(some, limit, seed) for name, some in cases.items()}
    records = {name: _record(chosen[name], datasets[name], len(some)) for name, some in cases.items()}

    agent_spec = AgentSpec(agent or "builtin") if not isinstance(agent, AgentSpec) else agent
    with_data = {name: suite for name in cases if isinstance(suite := chosen[name], AgentSuite)}
    if agent and agent_spec.name != "none" and not with_data:
        raise InputError(f"{', '.join(cases)} has no work for an agent. Leave out --agent and the sandbox's options.")
    folders = {name: folder for name in with_data if agent_spec.name != "none" and (folder := datasets[name].folder)}
    solutions = _solutions(with_data, cases, folders) if folders and spec.name == baselines.REFERENCE else {}
    if is_baseline:
        if agent_spec.name not in ("builtin", "none"):
            raise InputError(f"{spec.name} cannot drive the agent {agent_spec.name}. Name a model.")
        folders = {name: folders[name] for name, _ in solutions}
    elif folders and agent_spec.cost_limit is not None:
        require_price(spec, "--price", "--cost-limit")
    bench = None
    if folders:
        from benchside.pipeline.workspaces import set_up

        bench = set_up(agent_spec, [with_data[name] for name in folders], [out, *folders.values()])
        cases = {
            name: [bench.flagged(case) for case in some] if name in folders else some for name, some in cases.items()
        }
    agent_record = bench.record if bench else AgentRecord("none") if with_data and not is_baseline else None
    manifest = Manifest(spec.record(), records, agent=agent_record, only=ids, limit=limit, repeats=repeats, seed=seed)

    with open_job(out, {name: chosen[name] for name in cases}, limits, progress) as job:
        job.models["model"] = spec
        job.begin(manifest, {name: [Planned(case, range(repeats)) for case in some] for name, some in cases.items()})
        if judge_spec and (other := job.other_judge(judge_spec)):
            raise InputError(
                f"{out} holds a run with other settings: --judge was {other} and is now {judge_spec.label}. "
                "To change the judge, use `benchside regrade`."
            )
        pending = pending_trials(job)
        plans = sandbox_plans(job, bench, pending, folders) if bench else {}
        job.appoint(judge_spec, check=bool(pending) and not is_baseline)
        if job.judge is None and (judged := [name for name, suite in job.suites.items() if suite.uses_judge]):
            logger.warning(
                "No --judge: answers to %s that need one are kept for `benchside regrade`.", ", ".join(judged)
            )
        if is_baseline:
            scripts = {trial: (solutions[trial.suite, trial.id], plan) for trial, plan in plans.items()}
            attempt_solutions(job, scripts, agent_spec.time_limit)
            attempt_baseline(job, spec.name, {t: case for t, case in pending.items() if t not in plans}, seed)
        elif pending:
            attempt_model(job, spec, pending, seed, bench, plans)
        grade_run(job, again=False)
        return job.summarise()


def _record(suite: Suite[Any], dataset: Dataset[Any], items: int) -> SuiteRecord:
    notes = [*dataset.data_notes, *dataset.prompt_notes]
    return SuiteRecord(suite.version, dataset.data_version, dataset.prompt_version, items, len(dataset.cases), notes)


def _ids(only: str | Iterable[str]) -> list[str]:
    ids = sorted({id.strip() for id in (only.split(",") if isinstance(only, str) else only) if id.strip()})
    if not ids:
        raise InputError("--only names no id. Give ids separated by commas, or leave it out.")
    return ids


def _solutions(
    suites: Mapping[str, AgentSuite[Any]], cases: Mapping[str, selection.Cases], folders: Mapping[str, Path]
) -> dict[tuple[str, str], str]:
    """The reference solutions, by suite and id, of each suite that has one for every case."""
    solutions: dict[tuple[str, str], str] = {}
    for name, suite in suites.items():
        scripts = {(name, case.item.id): suite.solution(case, folders[name]) for case in cases[name]}
        if all(scripts.values()):
            solutions |= {key: script for key, script in scripts.items() if script}
    return solutions
