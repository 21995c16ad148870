"""What scoring one output gives, and whose fault an unreadable file is."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from benchside.core.errors import InputError


@dataclass(frozen=True)
class Mark:
    """`score` is from 0 to 1. `figures` are flat JSON values. Without `usable`, nothing could be read at all."""

    score: float
    reason: str
    figures: Mapping[str, Any] = field(default_factory=dict)
    usable: bool = True


class TruthError(Exception):
    """The task is at fault, so the trial gets no score. An `InputError` is the result's fault, and scores 0."""


@contextmanager
def reading_truth() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise TruthError(str(error)) from error
