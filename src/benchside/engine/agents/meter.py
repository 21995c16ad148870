"""An episode's limits and spending. Every model call of every agent passes through here."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import anyio
from inspect_ai.model import ChatMessage, ContentImage, ContentText, GenerateConfig, Model, ModelOutput

from benchside.core.agents import AgentSpec
from benchside.core.errors import BenchsideError
from benchside.core.trials import FREE, Stop, TrialId, Usage
from benchside.engine import providers
from benchside.engine.agents.recording import Recorder
from benchside.engine.client import Client, Reply, Request, RequestError

NO_IMAGE = "(An image was here. This model cannot be shown images.)"

Send = Callable[[TrialId, Request], Awaitable[Reply]]

current: ContextVar["Meter"] = ContextVar("meter")


class Meter:
    """Ends the episode, by cancelling `scope`, at a limit or when the endpoint fails."""

    def __init__(self, trial: TrialId, agent: AgentSpec, on_turn: Callable[[TrialId, Usage], None]) -> None:
        self.trial, self._agent, self._on_turn = trial, agent, on_turn
        self.scope = anyio.CancelScope(deadline=anyio.current_time() + agent.time_limit)
        self.usage, self.steps, self.tool_calls = FREE, 0, 0
        self.stop = Stop.FINISHED
        self.recorder = Recorder()
        self.limit: str | None = None
        self.images_refused = False
        self.failure: Exception | None = None
        self.last_text: str | None = None
        self._waiting, self._seconds_left = 0, 0.0

    def end(self, stop: Stop, limit: str | None = None, failure: Exception | None = None) -> None:
        if self.stop is Stop.FINISHED and not self.failure:
            self.stop, self.limit, self.failure = stop, limit, failure
        self.scope.cancel()

    def reached(self) -> str | None:
        agent, usage = self._agent, self.usage
        spent = {
            "turn": (self.steps, agent.turn_limit),
            "token": ((usage.input_tokens or 0) + (usage.output_tokens or 0), agent.token_limit),
            "cost": (usage.cost_usd or 0, agent.cost_limit),
        }
        return next((name for name, (used, limit) in spent.items() if limit is not None and used >= limit), None)

    async def call(self, send: Send, sent: list[ChatMessage], request: Request) -> ModelOutput:
        try:
            if limit := self.reached():
                self.end(Stop.LIMIT, limit)
            elif self.usage.input_tokens is None and (self._agent.token_limit or self._agent.cost_limit is not None):
                raise RequestError("The endpoint reports no token counts, so the trial's limit cannot be kept.")
            else:
                with self._clock_stopped():
                    output, attempt = await send(self.trial, request)
                    self._seconds_left -= attempt.seconds or 0
                self._on_turn(self.trial, attempt.usage)
                self.usage += attempt.usage
                self.steps += 1
                self.recorder.add(sent, output, attempt.usage)
                self.tool_calls += len(output.message.tool_calls or ())
                finished = attempt.stop_reason is Stop.FINISHED and not output.message.tool_calls
                self.last_text = attempt.response if finished else None
                if attempt.stop_reason is Stop.FILTERED:
                    self.end(Stop.FILTERED)
                elif attempt.stop_reason is Stop.CONTEXT_FULL:
                    self.end(Stop.LIMIT, "context")
                return output
        except (RequestError, BenchsideError) as error:
            self.end(Stop.FINISHED, failure=error)
        # The agent must not see an error, which it might retry or take as its cue to answer.
        await anyio.sleep_forever()
        raise AssertionError("unreachable")

    @contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        """Only the request that succeeds is charged to the time limit: an endpoint's bad day is not the agent's."""
        if not self._waiting:
            self._seconds_left, self.scope.deadline = self.scope.deadline - anyio.current_time(), math.inf
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1
            if not self._waiting:
                self.scope.deadline = anyio.current_time() + self._seconds_left


def metered(client: Client) -> Model:
    """The client's model, with each call sent through the client's retries and the current episode's meter.

    The provider's own method is wrapped in place, because Inspect and its bridge shape a request by the provider's
    class, and because errors must be stripped of secrets before Inspect can log them.
    """
    api = client.model.api
    provider = api.generate
    takes_images = not providers.is_in_process(client.spec)

    async def generate(input: list[ChatMessage], tools: Any, tool_choice: Any, config: GenerateConfig) -> ModelOutput:
        meter = current.get()

        async def request() -> ModelOutput:
            plain = [_without_images(message) for message in input]
            if takes_images and not meter.images_refused and plain != input:
                try:
                    return providers.output_of(await provider(input, tools, tool_choice, config))
                except Exception as error:
                    # There is no way to ask an endpoint whether it takes images, other than to send one.
                    if getattr(error, "status_code", None) not in (400, 413, 415, 422):
                        raise
                    meter.images_refused = True
            return providers.output_of(await provider(plain, tools, tool_choice, config))

        return await meter.call(client.send, input, request)

    api.generate = generate  # type: ignore[method-assign]
    client.model.model_args = dict(client.spec.record().args)  # Inspect writes these to its log
    return client.model


def _without_images(message: ChatMessage) -> ChatMessage:
    if isinstance(message.content, str) or not any(isinstance(part, ContentImage) for part in message.content):
        return message
    content = [ContentText(text=NO_IMAGE) if isinstance(part, ContentImage) else part for part in message.content]
    return message.model_copy(update={"content": content})
