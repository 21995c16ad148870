"""`audit`: every check of some suites."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchside.core.cache import cache_dir
from benchside.core.findings import Finding
from benchside.core.folders import private_folder
from benchside.core.manifest import Manifest
from benchside.core.prompts import digest
from benchside.core.settings import ModelRecord, ModelSpec, RequestLimits, as_spec
from benchside.core.suite import AgentSuite, Dataset, Judge, Suite
from benchside.core.trials import TrialId
from benchside.pipeline.catalog import find_suites
from benchside.pipeline.fetching import input_folders, load_dataset
from benchside.pipeline.job import open_job


def audit(
    suites: str | Path | Iterable[str],
    *,
    data: str | Path | None = None,
    judge: str | ModelSpec | None = None,
    seed: int = 0,
    limits: RequestLimits | None = None,
) -> dict[str, list[Finding]]:
    """The findings of each suite."""
    findings = {}
    for name, suite in find_suites(suites, data).items():
        dataset = load_dataset(suite, data, None, seed)
        with _judging(suite, judge, limits) as asked:
            findings[name] = _own_checks(suite, dataset, asked)
    return findings


def _own_checks(suite: Suite[Any], dataset: Dataset[Any], judge: Judge | None) -> list[Finding]:
    def inputs() -> Mapping[str, Path]:
        return input_folders(suite, dataset, dataset.cases) if isinstance(suite, AgentSuite) else {}

    assert dataset.folder
    return suite.audit(dataset.folder, inputs, judge)


@contextmanager
def _judging(suite: Suite[Any], judge: str | ModelSpec | None, limits: RequestLimits | None) -> Iterator[Judge | None]:
    """Its replies are kept in the cache, so that auditing a mended suite pays only for what changed."""
    if judge is None or not suite.uses_judge:
        yield None
        return
    folder = private_folder(cache_dir() / "audits") / digest(suite.name)[:16]
    with open_job(folder, {suite.name: suite}, limits, show=False) as job:
        job.begin(Manifest(ModelRecord("audit"), {}), {})
        job.appoint(as_spec(judge), check=False)
        yield job.judge.for_trial(TrialId(suite.name, "audit", 0)) if job.judge else None
