"""An episode's transcript, taken from its model calls, so that an agent which compacts its context loses none of it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from inspect_ai.model import ChatMessage, ChatMessageTool, ContentImage, ContentReasoning, ModelOutput

from benchside.core.transcripts import Step, ToolCall
from benchside.core.trials import Usage


class Recorder:
    def __init__(self) -> None:
        self._steps: list[Step] = []

    def add(self, sent: Sequence[ChatMessage], output: ModelOutput, usage: Usage) -> None:
        """What follows the model's own last message in `sent` is new."""
        start = max((number + 1 for number, message in enumerate(sent) if message.role == "assistant"), default=0)
        self._note_results(sent[start:])
        self._steps += [Step(m.role, _text(m)) for m in sent[start:] if m.role == "system" or m.role == "user"]
        reply = output.message
        # NaN is not JSON, and a model can write it.
        calls = [
            ToolCall(call.id, call.function, json.loads(json.dumps(call.arguments, default=str), parse_constant=str))
            for call in reply.tool_calls or ()
        ]
        thoughts = [part for part in reply.content if isinstance(part, ContentReasoning)]
        reasoning = "\n".join(filter(None, (part.summary if part.redacted else part.reasoning for part in thoughts)))
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self._steps.append(Step("agent", reply.text, calls, reasoning or None, usage, now))

    def steps(self, conversation: Sequence[ChatMessage]) -> list[Step]:
        """`conversation` holds the results of the last calls, which no request carried."""
        self._note_results(conversation)
        return self._steps

    def _note_results(self, messages: Sequence[ChatMessage]) -> None:
        results = {
            message.tool_call_id: message.error.message if message.error else _text(message)
            for message in messages
            if isinstance(message, ChatMessageTool)
        }
        # Some servers give every call the same id, so a result goes to the latest call that awaits it.
        for number in reversed(range(len(self._steps))):
            step = self._steps[number]
            if any(call.result is None and call.id in results for call in step.calls):
                calls = [c if c.result is not None else replace(c, result=results.pop(c.id, None)) for c in step.calls]
                self._steps[number] = replace(step, calls=calls)


def _text(message: ChatMessage) -> str:
    images = sum(isinstance(part, ContentImage) for part in message.content)
    return "\n".join([*filter(None, [message.text]), *["(an image)"] * images])
