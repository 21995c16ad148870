"""What a run is asked to do, and the items that this comes to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchside.core.agents import AgentSpec
from benchside.core.errors import InputError
from benchside.core.manifest import SuiteRecord
from benchside.core.settings import ModelSpec, check_at_least
from benchside.core.suite import Dataset, Suite
from benchside.core.video import VideoSpec
from benchside.pipeline import selection
from benchside.pipeline.catalog import find_suites, with_options
from benchside.pipeline.fetching import load_dataset


@dataclass(frozen=True)
class Order:
    """The arguments of `run` that say what is done, as opposed to where and how fast."""

    suites: Sequence[str]
    model: ModelSpec
    judge: ModelSpec | None = None
    agent: str | AgentSpec | None = None
    data: str | Path | None = None
    prompts: str | Path | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    video: VideoSpec | None = None
    video_root: str | Path | None = None
    only: Sequence[str] | None = None
    limit: int | None = None
    repeats: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_at_least("--limit", self.limit, 1)
        check_at_least("--repeats", self.repeats, 1)

    def find_suites(self) -> dict[str, Suite[Any]]:
        return with_options(find_suites(self.suites, self.data), self.options)


@dataclass(frozen=True)
class Chosen:
    """One suite's share of an order."""

    suite: Suite[Any]
    dataset: Dataset[Any]
    cases: selection.Cases
    repeats: int

    @property
    def has_video(self) -> bool:
        return any(case.item.clips for case in self.cases)

    def record(self) -> SuiteRecord:
        dataset = self.dataset
        notes = [*dataset.data_notes, *dataset.prompt_notes]
        versions = self.suite.version, dataset.data_version, dataset.prompt_version
        return SuiteRecord(*versions, len(self.cases), len(dataset.cases), notes, dict(self.suite.options))


def choose(order: Order) -> dict[str, Chosen]:
    """Loads each suite, fetching its item files if need be. A suite with none of the ids in `only` is dropped."""
    suites = order.find_suites()
    datasets = {name: load_dataset(suite, order.data, order.prompts, order.seed) for name, suite in suites.items()}
    cases = {name: dataset.cases for name, dataset in datasets.items()}
    if order.only:
        cases = selection.keep_only(cases, order.only)
    if order.limit:
        cases = {name: selection.sample(some, order.limit, order.seed) for name, some in cases.items()}
    return {
        name: Chosen(suites[name], datasets[name], some, order.repeats or suites[name].repeats)
        for name, some in cases.items()
    }


def read_ids(only: str | Iterable[str] | None) -> list[str] | None:
    if only is None:
        return None
    ids = sorted({id.strip() for id in (only.split(",") if isinstance(only, str) else only) if id.strip()})
    if not ids:
        raise InputError("--only names no id. Give ids separated by commas, or leave it out.")
    return ids
