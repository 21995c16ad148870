"""Reading a judge's reply: a JSON object with `reasoning` and a `verdict` of `pass`, `fail` or `unknown`."""

import json
import re
from typing import NamedTuple

from benchside.core.prompts import JudgePrompt
from benchside.core.suite import Judge, JudgeError

VERDICTS = ("pass", "fail", "unknown")
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_OBJECTS = 100


class Verdict(NamedTuple):
    verdict: str
    reasoning: str


def read_verdict(reply: str) -> Verdict | None:
    """Text or a code fence around the object is allowed. Two objects that disagree give no verdict.

    A reply that is one of the three words and nothing else, as small models give, is a verdict without reasoning.
    """
    text, found, position = reply.rpartition("</think>")[2], [], 0
    if (word := text.strip(" \n\"'`*.").lower()) in VERDICTS:
        return Verdict(word, "")
    decoder = json.JSONDecoder(strict=False)
    for _ in range(_MOST_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
            continue
        fields = {name.lower(): content for name, content in value.items()}
        if (verdict := str(fields.get("verdict")).strip().lower()) in VERDICTS:
            found.append(Verdict(verdict, str(fields.get("reasoning") or "")))
    return found[-1] if len({entry.verdict for entry in found}) == 1 else None


def ask_verdict(judge: Judge, prompt: JudgePrompt, *, pass_number: int = 0) -> Verdict:
    """The judge's verdict, or `JudgeError` if it gave none."""
    reply = judge(prompt, usable=lambda text: read_verdict(text) is not None, pass_number=pass_number)
    if (found := read_verdict(reply)) is None:
        raise JudgeError(f"it gave no clear verdict: {reply[-200:]!r}")
    return found
