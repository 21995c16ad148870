"""Reading replies for the strict scores. A model that corrects itself is read at its last answer."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from benchside.benchmarks.bioprobench.published import END, START, blocks, final_part
from benchside.formats.cells import python_literal

_PERCENT = re.compile(r"(?:confidence\W{0,3})?(\d{1,3}(?:\.\d+)?)\s*(%?)", re.IGNORECASE)
_FENCE = re.compile(r"^```[a-z]*|^`|(?<!`)`+$")
_VERDICT = re.compile(r"(?<![^\W_])(true|false)(?![^\W_])")
_NEGATION = re.compile(r"(?:\bnot|n['’]t|\bcannot|\bnever|\bneither|\bfar from|\bhardly|\bwhether|\bif)\b")
_RUNS_ON = re.compile(r"(?! (?:because|as|since|due)\b)[ -]?[^\W_]")
_LIST_ENTRY = re.compile(
    r"[-*•+]\s+\S|[*_]*(?:step\s*\d+|\(?\d+(?:\.\d+)*[.):](?!\d)|\d+(?:\.\d+)+\s+(?-i:[A-Z][a-z]))", re.IGNORECASE
)


class Choice(NamedTuple):
    text: str
    confidence: float | None  # from 0 to 1


def answer_part(response: str) -> str:
    """The reply without its reasoning. Reasoning that was never closed holds no answer."""
    return final_part(response).partition("<think>")[0]


def last_block(response: str) -> str | None:
    found = blocks(answer_part(response))
    return found[-1].rpartition(START)[2].strip() if found else None


def choice(response: str, options: Sequence[str]) -> Choice | None:
    """The option named, or the text given if it is none of them. A confidence is never made up from the answer."""
    block = last_block(response)
    if not block:
        return None
    if whole := _option(block, options):
        return Choice(whole, None)
    left, _, right = block.rpartition("&") if "&" in block else " ".join(block.split()).rpartition(" ")
    option, stated = _option(left.strip(), options), _PERCENT.fullmatch(right.strip())
    if stated and left.strip():
        return Choice(option or left.strip(), _confidence(stated))
    # After "&", an unreadable confidence leaves the choice standing, unless it is a second guess.
    if option and "&" in block and not _option(right.strip(), options):
        return Choice(option, None)
    return None


def _option(text: str, options: Sequence[str]) -> str | None:
    if text in options:
        return text
    folded = _fold(text)
    alike = {option for option in options if _fold(option) == folded}
    return alike.pop() if len(alike) == 1 else None


def _fold(text: str) -> str:
    # Not NFKC, which would turn 10³ into 103. Case folding already joins the micro sign and Greek mu.
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).strip("'\"‘’“”`*")


def _confidence(stated: re.Match[str]) -> float | None:
    value = float(stated[1])
    # 0.95 could be a probability or a percentage.
    ambiguous = "." in stated[1] and 0 < value <= 1 and not stated[2]
    return None if ambiguous or value > 100 else value / 100


def order(response: str, steps: int) -> list[int] | None:
    """A list or tuple that holds each of 0 to `steps` − 1 once."""
    literal = python_literal(_FENCE.sub("", last_block(response) or ""))
    if not isinstance(literal, list | tuple) or not all(type(index) in (int, float, str) for index in literal):
        return None
    try:
        indices = [float(index) for index in literal]
    except (ValueError, OverflowError):
        return None
    return [int(index) for index in indices] if sorted(indices) == list(range(steps)) else None


def verdict(response: str) -> bool | None:
    """True or False as a whole word in any case, from the last block or else the last line.

    The word must open or close that text, and not be negated or joined by its opposite. So "True/False", "not true",
    "misconstrued" and "it is true that the buffer is wrong" give no verdict.
    """
    text = last_block(response)
    if text is None:
        text = answer_part(response).replace(START, "").replace(END, "").strip().rpartition("\n")[2]
    text = text.lower()
    found = list(_VERDICT.finditer(text))
    if len({match[1] for match in found}) != 1:
        return None
    opens = not re.search(r"[^\W_]", text[: found[0].start()]) and not _RUNS_ON.match(text, found[0].end())
    closes = not re.search(r"[^\W_]|\?", text[found[-1].end() :])
    clause = re.split(r"[.,;:!\n]", text[: found[-1].start()])[-1]
    return found[0][1] == "true" if opens or (closes and not _NEGATION.search(clause)) else None


def is_list_entry(line: str) -> bool:
    return _LIST_ENTRY.match(line) is not None


def step_lines(lines: Sequence[str], matched: Collection[int] = ()) -> list[int]:
    """Which lines are steps. Where half or more form a list, the rest are headings and chatter unless `matched`."""
    entries = {number for number, line in enumerate(lines) if is_list_entry(line)}
    return sorted(entries | set(matched)) if 2 * len(entries) >= len(lines) else list(range(len(lines)))
