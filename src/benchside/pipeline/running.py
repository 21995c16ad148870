"""`run`: attempt, grade and summarise, or finish doing so."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from benchside.core.agents import AgentSpec
from benchside.core.errors import InputError
from benchside.core.manifest import Manifest, SuiteRecord
from benchside.core.runfolder import Planned
from benchside.core.settings import ModelSpec, RequestLimits, as_spec, check_at_least
from benchside.core.suite import Dataset, Suite
from benchside.core.video import VideoSpec
from benchside.engine import baselines
from benchside.engine.costs import require_price
from benchside.engine.viewing import settle
from benchside.pipeline import clips, selection
from benchside.pipeline.assigning import assign
from benchside.pipeline.attempting import (
    attempt_baseline,
    attempt_model,
    attempt_solutions,
    pending_trials,
    sandbox_plans,
)
from benchside.pipeline.catalog import find_suites, with_options
from benchside.pipeline.fetching import completed, load_dataset
from benchside.pipeline.grading import grade_run
from benchside.pipeline.job import open_job
from benchside.pipeline.summary import Summary

logger = logging.getLogger(__name__)


def run(
    suites: str | Path | Iterable[str],
    *,
    model: str | ModelSpec,
    out: str | Path,
    judge: str | ModelSpec | None = None,
    agent: str | AgentSpec | None = None,
    data: str | Path | None = None,
    prompts: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    instruction: str | None = None,
    video: VideoSpec | None = None,
    video_root: str | Path | None = None,
    only: str | Iterable[str] | None = None,
    limit: int | None = None,
    repeats: int | None = None,
    seed: int = 0,
    limits: RequestLimits | None = None,
    progress: bool = True,
) -> Summary:
    """Put the suites to a model and return the content of `out/summary.json`. The same call again resumes.

    `agent` works on the suites whose items come with data; it defaults to the built-in one. `repeats` defaults to
    each suite's own number. `instruction` is `brief` or `detailed`, for suites that have both. `options` are
    the other settings that only some suites take, such as `route`, `fields` and `view`.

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

    chosen = with_options(find_suites(suites, data), {"instruction": instruction, **(options or {})})
    datasets = {name: load_dataset(suite, data, prompts, seed) for name, suite in chosen.items()}
    cases = {name: dataset.cases for name, dataset in datasets.items()}
    if ids:
        cases = selection.keep_only(cases, ids)
    if limit:
        cases = {name: selection.sample(some, limit, seed) for name, some in cases.items()}
    cases = {name: completed(chosen[name], datasets[name], some) for name, some in cases.items()}
    records = {name: _record(chosen[name], datasets[name], len(some)) for name, some in cases.items()}
    counts = {name: repeats or chosen[name].repeats for name in cases}
    repeats = max(counts.values()) if len(set(counts.values())) == 1 else None

    work = assign(spec, agent, chosen, datasets, cases, out)
    watched = [name for name, some in cases.items() if any(case.item.clips for case in some)]
    if not watched and (video or video_root or spec.adapter or spec.gpus):
        raise InputError(f"{', '.join(cases)} has no video. Leave out --adapter, --gpus and the options for video.")
    video = settle(video or VideoSpec(), spec) if watched and not is_baseline else None
    manifest = Manifest(
        spec.record(), records, agent=work.record, video=video, only=ids, limit=limit, repeats=repeats, seed=seed
    )
    plan = {name: [Planned(case, range(counts[name])) for case in work.as_met(name, cases[name])] for name in cases}
    with open_job(out, {name: chosen[name] for name in cases}, limits, progress) as job:
        job.models["model"] = spec
        job.inputs = {name: dataset.inputs for name, dataset in datasets.items()}
        job.sandbox = agent.sandbox if isinstance(agent, AgentSpec) else "auto"
        job.begin(manifest, plan)
        if judge_spec and (other := job.other_judge(judge_spec)):
            raise InputError(
                f"{out} holds a run with other settings: --judge was {other} and is now {judge_spec.label}. "
                "To change the judge, use `benchside regrade`."
            )
        pending = pending_trials(job)
        plans = sandbox_plans(job, work, pending)
        job.appoint(judge_spec, check=bool(pending) and not is_baseline)
        judged = [name for name, suite in job.suites.items() if suite.uses_judge and not suite.judge_is_optional]
        if job.judge is None and judged:
            logger.warning(
                "No --judge: answers to %s that need one are kept for `benchside regrade`.", ", ".join(judged)
            )
        if is_baseline:
            attempt_solutions(job, work, pending, plans)
            attempt_baseline(job, spec.name, {t: case for t, case in pending.items() if t not in plans}, seed)
        elif pending:
            left = {name: [case for trial, case in pending.items() if trial.suite == name] for name in watched}
            roots = {name: clips.video_root(chosen[name], datasets[name], left[name], video_root) for name in watched}
            attempt_model(job, spec, pending, seed, work.bench, plans, roots)
        grade_run(job, again=False)
        return job.summarise()


def _record(suite: Suite[Any], dataset: Dataset[Any], items: int) -> SuiteRecord:
    notes = [*dataset.data_notes, *dataset.prompt_notes]
    versions = suite.version, dataset.data_version, dataset.prompt_version
    return SuiteRecord(*versions, items, len(dataset.cases), notes, suite.options)


def _ids(only: str | Iterable[str]) -> list[str]:
    ids = sorted({id.strip() for id in (only.split(",") if isinstance(only, str) else only) if id.strip()})
    if not ids:
        raise InputError("--only names no id. Give ids separated by commas, or leave it out.")
    return ids
