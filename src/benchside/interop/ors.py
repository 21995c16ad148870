"""An agent suite as an Open Reward Standard environment, through the `openreward` SDK."""

import asyncio
import socket
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import uvicorn
from openreward.environments import Environment, ImageBlock, Server, Split, TextBlock, ToolOutput, tool

from benchside.core.agents import AgentSpec
from benchside.core.errors import BenchsideError, InputError
from benchside.core.prompts import JudgePrompt
from benchside.core.settings import ModelSpec, RequestLimits
from benchside.core.suite import AgentSuite, Dataset, JudgeError
from benchside.core.trials import Attempt, Case, Grade, Kept, Stop, Trial, TrialId
from benchside.engine.client import RequestError
from benchside.engine.session import Engine
from benchside.pipeline.assigning import private_folders
from benchside.pipeline.catalog import find_suites
from benchside.pipeline.fetching import completed, input_folders, load_dataset
from benchside.pipeline.workspaces import Bench, set_up
from benchside.sandbox import backends
from benchside.sandbox.box import Box
from benchside.sandbox.collecting import collect
from benchside.sandbox.tools import WORK_TOOLS, Image, SubmitAnswer, Tool, Toolbox

SPLIT = "test"
JUDGE_SECRET = "openai_api_key"


@dataclass(frozen=True)
class Offer:
    """What is served. `reward` names the strict metric that is paid out."""

    suite: AgentSuite[Any]
    cases: Mapping[str, Case[Any]]
    dataset: Dataset[Any]
    bench: Bench
    judge: ModelSpec | None
    reward: str


class Session(Environment):
    """One episode. A subclass sets `offer`. Only a task's id is taken from the client."""

    offer: ClassVar[Offer]

    def __init__(self, task_spec: Any, secrets: dict[str, str] | None = None) -> None:
        super().__init__(task_spec)
        if str(task_spec.get("id")) not in self.offer.cases:
            raise ValueError(f"There is no task {task_spec.get('id')!r}.")
        self._case = self.offer.cases[str(task_spec["id"])]
        self._judge_key = (secrets or {}).get(JUDGE_SECRET)
        self._box: Box | None = None
        self._full = False

    @classmethod
    def name(cls) -> str:
        return cls.offer.suite.name.partition("/")[0]

    @classmethod
    def list_splits(cls) -> list[Split]:
        return [Split(name=SPLIT, type="test")]

    @classmethod
    def list_tasks(cls, split: str) -> list[Any]:
        return [{"id": id} for id in cls.offer.cases] if split == SPLIT else []

    async def setup(self) -> None:
        offer = self.offer
        (self._case,) = await asyncio.to_thread(completed, offer.suite, offer.dataset, [self._case])
        inputs = await asyncio.to_thread(input_folders, offer.suite, offer.dataset, [self._case])
        self._box = Box(offer.bench.plan_for(self._case, inputs, *filter(None, [self._second_place()])))
        self._box.on_full = lambda: setattr(self, "_full", True)
        await self._box.__aenter__()

    async def teardown(self) -> None:
        box, self._box = self._box, None
        if box:
            await box.__aexit__()

    def get_prompt(self) -> list[Any]:
        place = self._second_place()
        also = f" The same files are in {place}/." if place else ""
        when = "when you have finished" if self.offer.suite.grades_files else "with it"
        return [TextBlock(text=f"{self._case.item.prompt}\n\nCall submit_answer {when}.{also}")]

    def _second_place(self) -> str | None:
        workspace, root = self._case.item.workspace, self.offer.suite.served_at
        isolated = self.offer.bench.plan.backend != "none"
        return f"{root}/{Path(workspace.inputs).stem}" if workspace and root and isolated else None

    async def _work(self, arguments: Tool) -> ToolOutput:
        assert self._box
        spec = self.offer.bench.spec
        result = await Toolbox(self._box, spec.command_timeout, spec.output_kb * 1024).call(arguments)
        if self._full:
            return await self._finish("The disk limit was passed.", 0.0)
        if isinstance(result, Image):
            return ToolOutput(blocks=[ImageBlock(data=result.base64, mimeType=result.mime_type)])
        return ToolOutput(blocks=[TextBlock(text=result)])

    @tool(exclusive=True)
    async def submit_answer(self, arguments: SubmitAnswer) -> ToolOutput:
        """Submit your final answer. This ends the task."""
        grade = await asyncio.to_thread(self._grade, await self._attempt(str(arguments.answer)))
        if not grade.outcome.counts:
            # A failure of ours must not be learnt from as a reward of 0. Neither may it buy a second guess.
            cause = grade.reason if self._judge() else f"It needs a judge: pass the secret {JUDGE_SECRET}."
            return await self._finish(f"The answer could not be graded, so there is no reward. {cause}", None)
        reward = self.offer.suite.strict([Trial(self._case, 0, grade)])[self.offer.reward].value or 0.0
        # The grade's reason would give the key away.
        verdict = "Correct." if reward else "Incorrect."
        return await self._finish("Received." if self.offer.suite.grades_files else verdict, reward)

    async def _attempt(self, answer: str) -> Attempt:
        if not (self._box and self.offer.suite.grades_files):
            return Attempt(answer)
        await self._box.stop()
        scratch = self._box.scratch
        kept = Kept(
            scratch / "files", scratch / "transcript.json", scratch / "products", sandbox=self._box.plan.backend
        )
        await asyncio.to_thread(collect, scratch / "work", kept.files, wanted=self._case.item.deliverables)
        return Attempt(answer, kept=kept)

    async def _finish(self, text: str, reward: float | None) -> ToolOutput:
        await self.teardown()
        return ToolOutput(blocks=[TextBlock(text=text)], reward=reward, finished=True)

    def _judge(self) -> ModelSpec | None:
        chosen, default = self.offer.judge, self.offer.suite.default_judge
        if self.offer.suite.judge_is_optional:
            return None
        if chosen:
            # The client's key is an OpenAI key, and goes to no other provider.
            own = self._judge_key if chosen.provider == "openai" else None
            return None if chosen.name == "none" else replace(chosen, api_key=own or chosen.api_key)
        return ModelSpec(default, api_key=self._judge_key) if default and self._judge_key else None

    def _grade(self, attempt: Attempt) -> Grade:
        spec, trial = self._judge(), TrialId(self.offer.suite.name, self._case.item.id, 0)

        def judge(prompt: JudgePrompt, *, usable: Callable[[str], bool], pass_number: int = 0) -> str:
            assert spec
            try:
                with Engine(RequestLimits()) as engine:
                    reply = engine.loop.call(engine.connect(spec, "judge").ask(trial, prompt))
            except (RequestError, BenchsideError) as error:
                raise JudgeError(str(error)) from None
            if reply.stop_reason is not Stop.FINISHED or not usable(reply.response or ""):
                raise JudgeError("it gave no clear verdict")
            return reply.response or ""

        return self.offer.suite.grade(self._case, attempt, judge if spec else None)


def _method(kind: type[Tool]) -> Callable[..., Any]:
    """The SDK finds a tool's arguments in its annotations, and its description in its docstring."""

    async def method(self: Session, arguments: Tool) -> ToolOutput:
        return await self._work(arguments)

    method.__name__, method.__doc__, method.__annotations__["arguments"] = kind.name, kind.__doc__, kind
    return tool(method)


for _kind in WORK_TOOLS:
    setattr(Session, _kind.name, _method(_kind))


def serve(
    suite: str,
    *,
    sandbox: AgentSpec,
    data: str | None,
    judge: ModelSpec | None,
    reward: str | None,
    seed: int,
    host: str,
    port: int,
) -> None:
    """Serve until interrupted. A bare benchmark name means its first suite."""
    chosen = next(iter(find_suites(suite, data).values()))
    if not isinstance(chosen, AgentSuite):
        raise InputError(f"{chosen.name} has no work for an agent, so it cannot be served.")
    if reward and reward not in (rewards := (chosen.headline, *chosen.other_rewards)):
        raise InputError(f"--reward for {chosen.name} is one of {', '.join(rewards)}.")
    dataset = load_dataset(chosen, data, None, seed)
    if sandbox.sandbox == "docker" or backends.choose(sandbox.sandbox) == "docker":
        raise InputError("serve runs its sandboxes with bubblewrap or Apptainer, not Docker.")
    bench = set_up(sandbox, [chosen], private_folders([dataset]))
    cases = {case.item.id: bench.as_met(case) for case in dataset.cases}
    offer = Offer(chosen, cases, dataset, bench, judge, reward or chosen.headline)
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from None
    print(f"Serving {chosen.name} at http://{host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    # Not the SDK's own `run`, which asks PyPI for updates and sets up a metrics exporter.
    app = Server([type("Served", (Session,), {"offer": offer})]).app
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_keep_alive=60)).run([listener])
