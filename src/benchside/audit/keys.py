"""What must be kept from a model, read from any suite's key."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from benchside.core.errors import InputError
from benchside.core.suite import Suite
from benchside.core.trials import Case

# A text of this length does not turn up by chance.
DISTINCTIVE = 40
_RUBRIC_FIELDS = ("rubric", "requirements")
_QUOTES_INPUTS = "sources"


def plain(text: str) -> str:
    return " ".join(text.casefold().split())


def whole(text: str) -> str:
    """A pattern for the text, where it is not part of a longer word or number."""
    return rf"(?<!\w)(?<!\d[.,]){re.escape(text)}(?!\w|[.,]\d)"


def prompt_of(case: Case[Any]) -> str:
    """All the text that a model or an agent is given."""
    workspace = case.item.workspace
    return "\n".join(dict.fromkeys([case.item.prompt, *([workspace.prompt] if workspace else [])]))


def reference_of(suite: Suite[Any], case: Case[Any]) -> str | None:
    try:
        return suite.reference_reply(case)
    except InputError:
        return None


def answer_of(suite: Suite[Any], case: Case[Any]) -> str | None:
    """The right answer without the reply's wrapping; for a lettered choice, its option. Files have none."""
    if suite.grades_files or (reference := reference_of(suite, case)) is None:
        return None
    choices, options = suite.choices(case.item), case.item.options
    texts = options if len(options) == len(choices) else choices
    before, _, after = suite.reply_with("\0").partition("\0")
    # The wrapping may hold a number that varies, such as a confidence.
    closing = r"\d+".join(map(re.escape, re.split(r"\d+", after)))
    found = re.search(rf"{re.escape(before)}(.*){closing}\Z", reference, re.DOTALL)
    answer = found[1] if found else reference
    return dict(zip(choices, texts, strict=True)).get(answer, answer)


def rubric_texts(case: Case[Any]) -> list[str]:
    return list(_texts([getattr(case.key, name, None) for name in _RUBRIC_FIELDS]))


def withheld_texts(case: Case[Any]) -> list[str]:
    """The key's long texts, less those that the prompt gives."""
    prompt = plain(prompt_of(case))
    return [text for text in _texts(asdict(case.key)) if text not in prompt]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from [text] if len(text := plain(value)) >= DISTINCTIVE else []
    elif isinstance(value, Mapping):
        yield from _texts([inner for name, inner in value.items() if name != _QUOTES_INPUTS])
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner)
