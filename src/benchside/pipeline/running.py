"""`run`: attempt, grade and summarise, or finish doing so."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from benchside.core.errors import InputError
from benchside.core.manifest import Manifest, SuiteRecord
from benchside.core.runfolder import Planned
from benchside.core.settings import ModelSpec, RequestLimits, as_spec, check_at_least
from benchside.core.suite import Dataset, Suite
from benchside.core.trials import Attempt, Case, TrialId
from benchside.engine import baselines
from benchside.engine.costs import require_price
from benchside.pipeline import selection
from benchside.pipeline.catalog import find_suites
from benchside.pipeline.fetching import load_dataset
from benchside.pipeline.grading import grade_run
from benchside.pipeline.job import Job, open_job
from benchside.pipeline.summary import Summary

logger = logging.getLogger(__name__)


def run(
    suites: str | Iterable[str],
    *,
    model: str | ModelSpec,
    out: str | Path,
    judge: str | ModelSpec | None = None,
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
    manifest = Manifest(spec.record(), records, only=ids, limit=limit, repeats=repeats, seed=seed)

    with open_job(out, {name: chosen[name] for name in cases}, limits, progress) as job:
        job.begin(manifest, {name: [Planned(case, range(repeats)) for case in some] for name, some in cases.items()})
        if judge_spec and (other := job.other_judge(judge_spec)):
            raise InputError(
                f"{out} holds a run with other settings: --judge was {other} and is now {judge_spec.label}. "
                "To change the judge, use `benchside regrade`."
            )
        pending = _pending(job)
        job.appoint(judge_spec, check=bool(pending) and not is_baseline)
        if job.judge is None and (judged := [name for name, suite in job.suites.items() if suite.uses_judge]):
            logger.warning("No --judge: answers to %s are kept for `benchside regrade`.", ", ".join(judged))
        if is_baseline:
            for trial, case in pending.items():
                job.folder.add_attempt(trial, baselines.attempt(spec.name, chosen[trial.suite], case, trial, seed))
        elif pending:
            _ask(job, spec, pending, seed)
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


def _pending(job: Job) -> dict[TrialId, Case[Any]]:
    """Trials that have failed before go last, so that a run of bad ones cannot keep stopping the rest."""
    done = job.folder.attempts()
    failed = {trial for trial, failure in job.folder.failures() if failure.role == "model"}
    pending = [(trial, case) for suite in job.suites for trial, case in job.trials(suite) if trial not in done]
    return dict(sorted(pending, key=lambda entry: entry[0] in failed))


def _ask(job: Job, spec: ModelSpec, pending: Mapping[TrialId, Case[Any]], seed: int) -> None:
    total = sum(len(entry.repeats) for entries in job.plan.values() for entry in entries)
    done = total - len(pending)
    # A resumed local model must not replay the random numbers that gave the earlier repeats.
    client = job.engine.connect(spec, "model", seed=(seed + done) % 2**32)
    with job.progress("Asking", total, done, paid=True) as progress:

        def save(trial: TrialId, result: Attempt | Exception) -> None:
            if isinstance(result, Attempt):
                job.folder.add_attempt(trial, result)
            progress.advance(failed=not isinstance(result, Attempt))

        job.engine.ask_all(client, ((trial, case.item.prompt) for trial, case in pending.items()), save)
