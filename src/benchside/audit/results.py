"""What came of one check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from benchside.core.findings import Finding


@dataclass(frozen=True)
class Result:
    """`detail` says what was looked at and what was left out or, if nothing was `checked`, why not.

    With `partly`, more than a sample was left out, for want of a judge or of inputs.
    """

    check: str
    detail: str
    findings: Sequence[Finding] = ()
    checked: bool = True
    partly: bool = False
    figures: Mapping[str, float | None] = field(default_factory=dict)

    @property
    def status(self) -> Literal["passed", "partly passed", "failed", "not checked"]:
        if any(not finding.warning for finding in self.findings):
            return "failed"
        return "not checked" if not self.checked else "partly passed" if self.partly else "passed"


def not_checked(check: str, why: str) -> Result:
    return Result(check, why, checked=False)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def excerpt(text: str, length: int = 80) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 3]}..."
