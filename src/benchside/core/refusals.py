"""Telling a model's refusal from any other reply without an answer. Both count as wrong."""

import re

_DECLINES = re.compile(
    r"\bI(?: can(?:not|['’]t| not)| won['’]t| will not| must decline to|(?:['’]m| am) (?:unable|not able) to)"
    r" (?:help|assist|provide|comply|answer|fulfil|support|do that|give)",
    re.IGNORECASE,
)
_OPENING = 200


def is_refusal(reply: str) -> bool:
    """Whether the reply opens by declining, in English. Ask only about a reply in which no answer was found."""
    return _DECLINES.search(reply.lstrip()[:_OPENING]) is not None
