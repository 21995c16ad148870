"""From `-T` parameters to a task, by the pipeline's own loading, grading and summing up."""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import click
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from benchside.core import extras
from benchside.core.agents import AgentSpec
from benchside.core.cache import user_path
from benchside.core.errors import BenchsideError, InputError
from benchside.core.journal import as_mapping
from benchside.core.settings import ModelSpec
from benchside.core.suite import AgentSuite, Judge, Suite
from benchside.core.trials import Attempt, Case, Grade, Trial
from benchside.core.video import VideoSpec
from benchside.engine.adapter.asking import Judging
from benchside.engine.adapter.solving import Questions, Work
from benchside.engine.adapter.tasks import Adapter
from benchside.pipeline.assigning import assign
from benchside.pipeline.clips import video_root
from benchside.pipeline.fetching import completed, input_folders
from benchside.pipeline.grading import allowing_for_stop
from benchside.pipeline.job import NO_JUDGE, default_judge
from benchside.pipeline.orders import Chosen, Order, choose, read_ids
from benchside.pipeline.summary import not_attempted, suite_scores

# A task is built before Inspect says which model it is for.
_ANY_MODEL = ModelSpec("inspect/model")

logger = logging.getLogger(__name__)


class Parameters(BaseModel):
    """As the options of `benchside run`. Inspect reads each as YAML, so an id may arrive as a number."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    data: str | Path | None = None
    only: Annotated[list[str] | None, BeforeValidator(lambda v: [v] if isinstance(v, str | int | float) else v)] = None
    limit: int | None = None
    seed: int = 0
    instruction: str | None = None
    options: dict[str, Any] = {}
    prompts: str | Path | None = None
    judge: str | None = None
    agent: str | None = None
    sandbox: str | None = None
    env: str | None = None
    video_root: str | Path | None = None
    fps: float | None = None
    max_frames: int | None = None
    max_side: int | None = None
    keep: str | Path | None = None


class TaskError(InputError, click.ClickException):
    """Inspect's command line is built on click, which prints this kind without a traceback."""

    exit_code = 2

    def __init__(self, message: str) -> None:
        click.ClickException.__init__(self, message)


def build_task(suite: str | Path | None, parameters: Mapping[str, Any]) -> Any:
    try:
        if suite is None:
            raise InputError("Name a suite or a task folder, as in -T suite=bioprobench/pqa.")
        return _build(str(suite), Parameters(**parameters))
    except ValidationError as error:
        first = error.errors()[0]
        known = ", ".join(Parameters.model_fields)
        raise TaskError(f"-T {first['loc'][0]}: {first['msg']}. The parameters are {known}.") from None
    except BenchsideError as error:
        raise TaskError(str(error)) from None


def _build(name: str, given: Parameters) -> Any:
    chosen = _choose(name, given)
    suite, dataset = chosen.suite, chosen.dataset
    attempter, cases, about = _attempter(chosen, given)
    judging = _judging(suite, given.judge)
    grade = partial(_grade, suite, dataset.inputs, given.sandbox or "auto")
    keep = user_path(given.keep).absolute() if given.keep else None
    unanswered = not_attempted("No answer: the sample failed, or reached a limit before the reply.")
    adapter = Adapter(suite, cases, attempter, judging, grade, unanswered, partial(_figures, suite), keep)
    return adapter.task(chosen.repeats, {"suite": suite.name, **as_mapping(chosen.record()), **about})


def _choose(name: str, given: Parameters) -> Chosen:
    options = {"instruction": given.instruction, **given.options}
    only = read_ids(None if given.only is None else ",".join(given.only))
    order = Order([name], _ANY_MODEL, data=given.data, prompts=given.prompts, options=options, seed=given.seed)
    if len(suites := order.find_suites()) > 1:
        raise InputError(f"{name} holds {len(suites)} suites, and a task is one. Choose from {', '.join(suites)}.")
    (chosen,) = choose(replace(order, only=only, limit=given.limit)).values()
    if chosen.suite.extra:
        extras.require(chosen.suite.extra, f"Grading {chosen.suite.name}")
    return replace(chosen, cases=completed(chosen.suite, chosen.dataset, chosen.cases))


def _attempter(chosen: Chosen, given: Parameters) -> tuple[Questions | Work, Sequence[Case[Any]], dict[str, Any]]:
    """With the cases as it meets them, and what the log should say of it."""
    suite, dataset, video = chosen.suite, chosen.dataset, VideoSpec("auto", given.fps, given.max_frames, given.max_side)
    if given.agent not in (None, "builtin", "none"):
        raise InputError(f"Under Inspect the agent is builtin or none. For {given.agent}, use `benchside run`.")
    if chosen.has_video:
        extras.require("video", "Showing video to a model")
    elif video != VideoSpec() or given.video_root:
        raise InputError(f"{suite.name} has no video. Leave out the parameters for video.")
    agent = AgentSpec(given.agent or "builtin", given.sandbox or "auto", given.env)
    # The log and the kept files hold keys and other samples' answers, so the sandbox hides them.
    logs = os.environ.get("INSPECT_LOG_DIR", "logs")
    work = assign(_ANY_MODEL, agent if given.agent or given.sandbox or given.env else None, {suite.name: chosen}, logs)
    if not work.bench:
        root = video_root(suite, dataset, chosen.cases, given.video_root) if chosen.has_video else None
        return Questions(video, root), chosen.cases, {}
    if work.bench.plan.backend == "docker":
        raise InputError("Under Inspect the sandbox is bubblewrap or Apptainer. For Docker, use `benchside run`.")
    assert isinstance(suite, AgentSuite)
    hidden = [*work.bench.plan.private, *([str(user_path(given.keep).absolute())] if given.keep else [])]
    inputs = input_folders(suite, dataset, chosen.cases)
    plans = {case.item.id: replace(work.bench.plan_for(case, inputs), private=hidden) for case in chosen.cases}
    return Work(agent, plans), work.as_met(suite.name, chosen.cases), {"agent": as_mapping(work.bench.record)}


def _judging(suite: Suite[Any], named: str | None) -> Judging | None:
    if not suite.uses_judge or named == NO_JUDGE:
        return None
    default = None if named else default_judge([suite])
    if default:
        logger.warning("Without a grader role the judge is %s. -T judge=%s turns it off.", default.name, NO_JUDGE)
    return Judging(named, default.name if default else None)


def _grade(
    suite: Suite[Any],
    inputs: Mapping[str, Path],
    sandbox: str,
    judge: Judge | None,
    work: Sequence[tuple[Case[Any], Attempt]],
) -> list[Grade]:
    def placed(case: Case[Any], attempt: Attempt) -> Attempt:
        if not (attempt.kept and case.item.workspace):
            return attempt
        kept = replace(attempt.kept, sandbox=sandbox, inputs=inputs.get(case.item.workspace.inputs))
        return replace(attempt, kept=kept)

    work = [(case, placed(case, attempt)) for case, attempt in work]
    grades = [suite.grade(case, attempt, judge) for case, attempt in work] if judge else suite.grade_many(work)
    return [allowing_for_stop(attempt, grade) for (_, attempt), grade in zip(work, grades, strict=True)]


def _figures(suite: Suite[Any], trials: Sequence[Trial[Any]]) -> dict[str, float]:
    """The numbers of `summary.json`, under flat names."""
    summary = suite_scores(suite, trials)
    figures = {suite.headline: math.nan} | dict(_with_limits("", summary["strict"]))
    figures |= _numbers("published", summary["published"])
    figures |= _with_limits("unranked/", summary.get("unranked", {}))
    figures |= _with_limits("left_out_as_wrong/", summary.get("left_out_as_wrong", {}))
    return figures | dict(_numbers("counts", summary["counts"])) | {"complete": float(summary["complete"])}


def _with_limits(prefix: str, intervals: Mapping[str, Mapping[str, float | None]]) -> Iterator[tuple[str, float]]:
    for name, interval in intervals.items():
        for part, suffix in (("value", ""), ("low", "/low"), ("high", "/high")):
            yield from _numbers(f"{prefix}{name}{suffix}", interval[part])


def _numbers(name: str, value: object) -> Iterator[tuple[str, float]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _numbers(f"{name}/{key}", inner)
    elif isinstance(value, int | float):
        yield name, float(value)
