"""Faults in the records that only their own task's rules show."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from benchside.core.findings import Finding

GAP = "__"


def in_step(id: str, is_correct: bool, corrupted: str | None, corrected: str | None) -> Iterator[Finding]:
    if is_correct or not corrupted or not corrected:
        return
    if corrupted == corrected:
        yield Finding("unchanged-error", id, "It is labelled wrong, but the corrupted step is the corrected one.")
    elif _as_read(corrupted) == _as_read(corrected):
        message = "It is labelled wrong, but the two steps differ only in spacing or in the form of a character."
        yield Finding("invisible-error", id, message)


def in_order(id: str, shuffled: Sequence[str], correct: Sequence[str]) -> Iterator[Finding]:
    if list(shuffled) == list(correct):
        yield Finding("already-ordered", id, "The shuffled steps are in the right order as they stand.")
    if repeated := [step for step, count in Counter(correct).items() if count > 1]:
        message = f"A step occurs more than once, and its copies count in either order: {repeated[0][:50]!r}"
        yield Finding("repeated-step", id, message, warning=True)


def in_gap(id: str, prompt: str, answer: str, choices: Sequence[str]) -> Iterator[Finding]:
    if GAP not in prompt:
        yield Finding("no-gap", id, "The sentence has no run of underscores to show the gap.", warning=True)
    if twins := [choice for choice in choices if choice != answer and _as_read(choice) == _as_read(answer)]:
        yield Finding("distractor-is-key", id, f"The wrong choice {twins[0]!r} reads the same as the key {answer!r}.")


def _as_read(text: str) -> str:
    """The micro sign and Greek mu are one letter to a reader. 10⁵ and 105 are not one number, so NFKC will not do."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}").split())
