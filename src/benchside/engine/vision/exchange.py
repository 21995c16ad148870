"""What passes between the harness and a worker. Both ends are our own code, joined by a private pipe."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

from benchside.core.messages import printable
from benchside.core.prompts import Frames, Picture
from benchside.core.secrets import redact
from benchside.core.settings import ModelSpec

LONGEST_CAUSE = 400

Parts = Sequence[str | Picture | Frames]


@dataclass(frozen=True)
class Answer:
    """`cut_off` says that the token limit or the end of the context stopped the reply."""

    text: str
    input_tokens: int
    output_tokens: int
    cut_off: bool


class ContextFull(Exception):
    """The prompt leaves the model no room to reply."""


@dataclass(frozen=True)
class Setup:
    """One worker's model. A `device` of `None` is the first GPU if there is one, else the CPU."""

    name: str
    adapter: str | None = None
    device: str | None = None
    generation: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    args: Mapping[str, Any] = field(default_factory=dict, repr=False)
    workers: int = 1


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises `EOFError` once the other end has gone, even in the middle of a message."""
    try:
        return pickle.load(pipe)
    except pickle.UnpicklingError:
        raise EOFError from None


def cause(error: BaseException, args: Mapping[str, Any]) -> str:
    """A library's error as one short line, without any token given in `args`."""
    line = " ".join(f"{type(error).__name__}: {error}".split())
    return printable(redact(line, ModelSpec("", args=args).secrets)[:LONGEST_CAUSE]).rstrip(".")
