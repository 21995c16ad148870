"""Who does a run's work with data: an agent, the reference solutions, or nobody."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchside.core.agents import AgentRecord, AgentSpec
from benchside.core.errors import InputError
from benchside.core.settings import ModelSpec
from benchside.core.suite import AgentSuite, Dataset, Solution
from benchside.engine import baselines
from benchside.engine.costs import require_price
from benchside.pipeline.orders import Chosen
from benchside.pipeline.selection import Cases

if TYPE_CHECKING:
    from benchside.pipeline.workspaces import Bench


@dataclass(frozen=True)
class Assignment:
    """`datasets` are those of the suites whose trials get a sandbox. `solutions` are by suite and id."""

    record: AgentRecord | None = None
    bench: "Bench | None" = None
    datasets: Mapping[str, Dataset[Any]] = field(default_factory=dict)
    solutions: Mapping[tuple[str, str], Solution] = field(default_factory=dict)

    def as_met(self, suite: str, cases: Cases) -> Cases:
        return [self.bench.as_met(case) for case in cases] if self.bench and suite in self.datasets else cases


def assign(
    model: ModelSpec, agent: str | AgentSpec | None, chosen: Mapping[str, Chosen], out: str | Path
) -> Assignment:
    """Check the choice, and that its sandbox starts, before anything is spent."""
    spec = agent if isinstance(agent, AgentSpec) else AgentSpec(agent or "builtin")
    with_data = {name: each.suite for name, each in chosen.items() if isinstance(each.suite, AgentSuite)}
    is_baseline = baselines.is_baseline(model.name)
    if agent and spec.name != "none" and not with_data:
        raise InputError(f"{', '.join(chosen)} has no work for an agent. Leave out --agent and the sandbox's options.")
    if is_baseline and spec.name not in ("builtin", "none"):
        raise InputError(f"{model.name} cannot drive the agent {spec.name}. Name a model.")
    if spec.name == "none" or not with_data:
        if not is_baseline and (name := next((name for name in with_data if with_data[name].grades_files), None)):
            raise InputError(f"{name} grades files, which a model cannot make with --agent none. Leave that out.")
        return Assignment(AgentRecord("none") if with_data and not is_baseline else None)

    solutions: dict[tuple[str, str], Solution] = {}
    if is_baseline:
        for name, suite in with_data.items() if model.name == baselines.REFERENCE else ():
            solutions |= _solutions(suite, chosen[name].dataset, chosen[name].cases)
        with_data = {name: with_data[name] for name, _ in solutions}
    elif spec.cost_limit is not None:
        require_price(model, "--price", "--cost-limit")
    if not with_data:
        return Assignment()
    from benchside.pipeline.workspaces import set_up

    used = {name: chosen[name].dataset for name in with_data}
    bench = set_up(spec, list(with_data.values()), [out, *private_folders(list(used.values()))])
    return Assignment(bench.record, bench, used, solutions)


def private_folders(datasets: Sequence[Dataset[Any]]) -> list[Path]:
    """Where the keys are."""
    keys = (case.files for dataset in datasets for case in dataset.cases)
    return list(dict.fromkeys(filter(None, (*(dataset.folder for dataset in datasets), *keys))))


def _solutions(suite: AgentSuite[Any], dataset: Dataset[Any], cases: Cases) -> dict[tuple[str, str], Solution]:
    """None at all unless every case has one."""
    assert dataset.folder
    found = {(suite.name, case.item.id): each for case in cases if (each := suite.solution(case, dataset.folder))}
    return found if len(found) == len(cases) else {}
