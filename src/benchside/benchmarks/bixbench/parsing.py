"""Finding the answer in a reply."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from benchside.core.refusals import is_refusal

_CANNOT = re.compile(
    r"\b(?:cannot|can['’]t|can not|unable to|not able to|not possible to|impossible to)\s+(?:\w+\s+){0,2}?"
    r"(?:determine|calculate|compute|answer|provide|perform|access|analy[sz]e)"
    r"|\binsufficient (?:information|data)|\bnot enough (?:information|data)"
    r"|\b(?:do not|don['’]t) (?:know|have (?:\w+ )?(?:access|ability))",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"\b(?:however|although|though|typical|general|likely|usual|guess|probabl|(?<!sorry, )but\b)", re.I
)
_NUMBER_WORD = re.compile(
    r"\b(?:zero|none|nil|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif"
    r"|six|seven|eigh|nine)ty|hundred|thousand|million|billion|half|third|quarter|fifth|tenth|twice|double|dozen)s?\b",
    re.IGNORECASE,
)
# "No genes pass" and "all of them" give a quantity too, unless the reply is declining.
_VAGUE_QUANTITY = re.compile(r"\b(?:no|not any|neither|nothing|all|every|both|single|equal|same)\b", re.IGNORECASE)
_LETTER = re.compile(r"(?:(?:the )?(?:answer|option|choice)(?: is)?:?\s*)?\(?([a-z])(?:[).:]\s*(.*))?", re.I | re.S)


def answer_in(response: str | None) -> str:
    """The text in the last answer tags, or else the whole reply. Reasoning in think tags is dropped."""
    text = (response or "").rpartition("</think>")[2].partition("<think>")[0]
    tagged = re.split(r"(?i)<answer>", text)
    return re.split(r"(?i)</answer>", tagged[-1])[0].strip()


def same_text(a: str, b: str) -> bool:
    """Letter case, spacing and a closing full stop aside. Signs, points and other punctuation matter."""
    return len({" ".join(text.casefold().split()).removesuffix(".") for text in (a, b)}) == 1


def declines(answer: str) -> bool:
    return is_refusal(answer) or _CANNOT.search(answer[:300]) is not None


def only_declines(answer: str) -> bool:
    """One sentence that declines, with no guess after it."""
    return declines(answer) and not _GOES_ON.search(answer) and not re.search(r"[.;:\n]\s+\S", answer)


def holds_quantity(answer: str) -> bool:
    vague = _VAGUE_QUANTITY.search(answer) and not declines(answer)
    return any(map(str.isnumeric, answer)) or bool(_NUMBER_WORD.search(answer) or vague)


def letter(answer: str, options: Sequence[str], count: int) -> str | None:
    """The letter of the one option chosen out of `count`: by letter, by its text, or by both if they agree."""
    letters = ascii_uppercase[:count]
    answer = answer.strip("*` \n")
    if match := _LETTER.fullmatch(answer):
        chosen, rest = match[1].upper(), (match[2] or "").strip()
        named = dict(zip(letters, options, strict=False))
        if chosen in letters and (not rest or (chosen in named and same_text(rest, named[chosen]))):
            return chosen
    by_text = [label for label, option in zip(letters, options, strict=False) if same_text(answer, option)]
    return by_text[0] if len(by_text) == 1 else None
