"""Running trials as Inspect samples. Each one stops its sandbox, keeps its files and is saved before it returns."""

import asyncio
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import anyio
from inspect_ai import Task, eval_async
from inspect_ai.agent import AgentState
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import display_type, sandbox

from benchside.core.agents import AgentSpec
from benchside.core.errors import SandboxError, StorageError
from benchside.core.messages import printable
from benchside.core.runfolder import Failure, RunFolder
from benchside.core.secrets import redact
from benchside.core.transcripts import write_transcript
from benchside.core.trials import Attempt, Episode, Item, Stop, TrialId
from benchside.engine.agents import bridged, builtin, meter
from benchside.engine.agents.sandboxes import BoxEnvironment, InspectShell, sample_settings
from benchside.engine.client import Client
from benchside.engine.programs import ANSWER_FILE, HOW_TO_ANSWER, Program
from benchside.sandbox.backends import Plan
from benchside.sandbox.box import make_scratch, remove_scratch
from benchside.sandbox.collecting import collect, is_wanted, read_regular
from benchside.sandbox.records import load_views
from benchside.sandbox.seeding import unchanged
from benchside.sandbox.tools import Toolbox

ANSWER_BYTES = 64 * 1024
FAILURES_TO_STOP = 5


@dataclass
class Episodes:
    """`work` gives each trial's item and sandbox. `on_end` gets its attempt, or `None` if it has to be run again."""

    client: Client
    agent: AgentSpec
    program: Program | None
    folder: RunFolder
    work: Mapping[TrialId, tuple[Item, Plan]]
    on_end: Callable[[TrialId, Attempt | None], None]
    fatal: Exception | None = None
    held_back: bool = False
    _ended: set[TrialId] = field(default_factory=set)
    _docker_scratch: dict[TrialId, Path] = field(default_factory=dict)
    _costs: list[float] = field(default_factory=list)
    _running: int = 0
    _broken_in_a_row: int = 0

    async def run(self, at_once: int) -> None:
        trials = {f"{trial.suite} {trial.id} {trial.repeat}": trial for trial in self.work}
        self._docker_scratch = {
            trial: make_scratch() for trial, (_, plan) in self.work.items() if plan.backend == "docker"
        }
        os.environ.setdefault("INSPECT_DISPLAY", "none")
        display_type()  # reads that variable; `eval_async` would otherwise print a display of its own over ours

        @solver(name=self.agent.name.partition(":")[0])
        def episode() -> Solver:
            async def solve(state: TaskState, generate: Generate) -> TaskState:
                await self._episode(trials[str(state.sample_id)], state)
                return state

            return solve

        try:
            (log,) = await eval_async(
                Task([self._sample(name, trial) for name, trial in trials.items()], solver=episode(), name="episodes"),
                model=meter.metered(self.client),
                log_dir=str((self.folder.path / "logs").absolute()),
                max_samples=at_once,
                max_subprocesses=10 * at_once,
                fail_on_error=False,
                log_buffer=1,
                # Both would put copies of the transcript, or a way to steer the run, outside the run folder.
                log_realtime=False,
                ctl_server=False,
                log_model_api=False,
                log_level_transcript="warning",
                score=False,
            )
        finally:
            for scratch in self._docker_scratch.values():
                remove_scratch(scratch)
        if fatal := self.fatal or self.client.fatal:
            raise fatal
        if log.error:
            raise SandboxError(f"Inspect could not run the episodes: {redact(log.error.message)}")
        if not self.client.halted and len(self._ended) < len(trials):
            for sample in log.samples or ():
                if sample.error and trials[str(sample.id)] not in self._ended:
                    self._fail(trials[str(sample.id)], sample.error.message)

    def _sample(self, name: str, trial: TrialId) -> Sample:
        item, plan = self.work[trial]
        prompt = f"{item.prompt}\n\n{HOW_TO_ANSWER}" if self.program and not item.deliverables else item.prompt
        workspace = self._docker_scratch[trial] / "work" if trial in self._docker_scratch else None
        return Sample(
            [ChatMessageUser(content=prompt)], id=name, **sample_settings(plan, workspace, self.agent.time_limit)
        )

    async def _episode(self, trial: TrialId, state: TaskState) -> None:
        while self._running and not self._can_afford_another():
            await anyio.sleep(0.2)
        self.held_back |= not self._can_afford_another()
        if self.fatal or self.client.halted or self.held_back:
            return
        self._running += 1
        try:
            attempt = await self._attempt(trial, state)
            self._costs.append(attempt.usage.cost_usd or 0.0)
            self._broken_in_a_row = 0
            self._ended.add(trial)
            self.on_end(trial, attempt)
        except StorageError as error:
            self.fatal = error
        except Exception as error:
            message = self._fail(trial, str(error) or repr(error))
            self._broken_in_a_row += isinstance(error, SandboxError)
            if self._broken_in_a_row >= min(FAILURES_TO_STOP, len(self.work)):
                self.fatal = SandboxError(message)
            raise RuntimeError(message) from None
        finally:
            self._running -= 1

    def _can_afford_another(self) -> bool:
        """An episode that the cost limit cuts short is paid for again, so none starts that is unlikely to finish."""
        budget = self.client.budget
        if budget.limit is None or not self._costs:
            return True
        return budget.spent + (self._running + 1) * fmean(self._costs) <= budget.limit

    def _fail(self, trial: TrialId, cause: str) -> str:
        message = printable(redact(cause, self.client.spec.secrets))[:1000]
        self._ended.add(trial)
        self.folder.add_failure(trial, Failure("model", message))
        self.on_end(trial, None)
        return message

    async def _attempt(self, trial: TrialId, state: TaskState) -> Attempt:
        started, conversation = time.monotonic(), AgentState(messages=state.messages)
        item, plan = self.work[trial]
        box = None if trial in self._docker_scratch else sandbox().as_type(BoxEnvironment).box
        gauge = meter.Meter(trial, self.agent, self.folder.add_turn)
        meter.current.set(gauge)
        if box:
            box.on_full = lambda: gauge.end(Stop.LIMIT, "disk")
        answers: list[str] = []
        crash = None
        with gauge.scope:
            if self.program:
                crash = await self._run_program(self.program, state.input_text, conversation, gauge, answers)
            else:
                limits = self.agent.command_timeout, self.agent.output_kb * 1024
                tools = Toolbox(box or InspectShell(sandbox()), *limits, load_views(plan.views))
                await builtin.solve(tools, answers, conversation)
        if gauge.scope.cancelled_caught:
            gauge.end(Stop.LIMIT, "time")
        state.messages, state.output = conversation.messages, conversation.output
        if gauge.failure:
            raise gauge.failure

        with anyio.CancelScope(shield=True):
            await (box.stop() if box else sandbox().exec(["sh", "-c", "kill -9 -1"]))
            workspace = (box.scratch if box else self._docker_scratch[trial]) / "work"
            kept, wanted = self.folder.kept(trial), item.deliverables or [ANSWER_FILE]
            skip = unchanged(workspace, plan.inputs, plan.copies)
            files, left = await asyncio.to_thread(collect, workspace, kept.files, wanted=wanted, skip=skip)
            write_transcript(kept.transcript, gauge.recorder.steps(conversation.messages))
        if self.program and (written := read_regular(workspace / ANSWER_FILE, ANSWER_BYTES)):
            answers.insert(0, written.decode("utf-8-sig", errors="replace").strip())
        if crash and not answers and not any(is_wanted(name, item.deliverables) for name in files):
            raise RuntimeError(crash)
        episode = Episode(gauge.steps, gauge.tool_calls, gauge.limit, files, left, dict(box.proxy.seen) if box else {})
        seconds = round(time.monotonic() - started, 3)
        return Attempt(answers[0] if answers else None, gauge.stop, gauge.usage, seconds, episode=episode)

    async def _run_program(
        self, program: Program, prompt: str, state: AgentState, gauge: meter.Meter, answers: list[str]
    ) -> str | None:
        """Gives the cause if it crashed. Else its output, or for a known agent the model's last words, is an answer."""
        settings = {"model": self.client.spec.name.rpartition("/")[2], "timeout": f"{self.agent.command_timeout:.0f}"}
        result = await bridged.solve(program, prompt, settings, state)
        known = program.install is not None
        output = " ".join((result.stderr or result.stdout).split())[-500:]
        if not gauge.steps and not gauge.limit and (known or result.returncode in (126, 127)):
            raise SandboxError(f"The agent ended with status {result.returncode} before it asked the model: {output}")
        if result.returncode and not gauge.limit:
            return f"The agent ended with status {result.returncode} and no answer: {output}"
        last = gauge.last_text if known else result.stdout.strip()[-ANSWER_BYTES:]
        answers += [last] if last else []
        return None
