"""Faults in the questions that their keys and distractors show."""

import re
from collections.abc import Iterator

from benchside.benchmarks.bixbench import numbers, parsing
from benchside.benchmarks.bixbench.data import Question
from benchside.core.findings import Finding

_BRACKETED = re.compile(r"[(\[]([^,]+),([^,]+)[)\]]")
_NUMBERS_IN_BRACKETS = re.compile(r"[(\[][\d\s.,;eE%+-]*[)\]]?")
_ASKS_COUNT = re.compile(r"\bhow many\b(?! (?:times|fold))[^?]*", re.IGNORECASE)
_NOT_A_COUNT = re.compile(r"average|\bmean\b|median|percent|proportion|fraction|\bper\b|expected", re.IGNORECASE)


def in_question(question: Question) -> Iterator[Finding]:
    id, ideal, key = question.id, question.ideal, numbers.target(question.ideal)
    ends = [numbers.bare_number(end) for end in match.groups()] if (match := _BRACKETED.fullmatch(ideal)) else []
    if ends and ends[0] and ends[1] and ends[0].value > ends[1].value:
        yield Finding("reversed-interval", id, f"The key {ideal} has its upper end first. Grading swaps the ends.")
    if key is None and _NUMBERS_IN_BRACKETS.fullmatch(ideal):
        yield Finding("malformed-key", id, f"The key {ideal} looks like an interval, but is not two numbers.")
    asks_count = (asked := _ASKS_COUNT.search(question.text)) and not _NOT_A_COUNT.search(asked[0])
    if asks_count and key and not key.is_interval and not key.is_whole:
        yield Finding("key-is-no-count", id, f"It asks how many, and the key is {ideal}.")
    for number, wrong in enumerate(question.distractors):
        other = numbers.target(wrong)
        same_value = key and other and (key.centre, key.percent) == (other.centre, other.percent)
        if key and other and key.is_interval and key != other and _inside(other, key, question.text):
            yield Finding("distractor-in-key", id, f"The wrong option {wrong} lies inside the key {ideal}.")
        elif same_value or parsing.same_text(wrong, ideal):
            yield Finding("distractor-is-key", id, f"The wrong option {wrong!r} has the value of the key {ideal!r}.")
        elif any(parsing.same_text(wrong, earlier) for earlier in question.distractors[:number]):
            yield Finding("duplicate-option", id, f"The wrong option {wrong!r} is given twice.")


def _inside(wrong: numbers.Target, key: numbers.Target, question: str) -> bool:
    """Whether grading would accept it, or the middle of it, as an open answer."""
    values = numbers.readings(numbers.Number(wrong.centre, wrong.percent), key, question)
    return any(numbers.accepts(key, value, ()) for value in values)
