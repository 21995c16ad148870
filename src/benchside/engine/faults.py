"""What a failed request means: try again, give up on this trial, or stop the run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from benchside.core.trials import Usage

if TYPE_CHECKING:
    from inspect_ai.model import ModelAPI

_BAD_KEY = re.compile(
    r"api[ _-]?key.{0,20}(?:invalid|not valid|expired)|(?:invalid|incorrect).{0,10}api[ _-]?key", re.I
)
_NO_CREDIT = re.compile(r"insufficient[ _](?:quota|balance|credit)|credit balance", re.I)
_BAD_MODEL = re.compile(
    r"model.{0,120}(?:not[ _](?:found|exist)|not a valid)|(?:invalid|unknown|no such|not a valid)[ _]model"
    r"|is pinned to",
    re.I,
)


class Kind(Enum):
    TRANSIENT = auto()
    MALFORMED = auto()  # a reply that is not a completion
    RATE_LIMIT = auto()
    UNREACHABLE = auto()  # nothing listens at the address
    REJECTED = auto()  # this request will never succeed
    UNKNOWN_MODEL = auto()  # or one that the key may not use
    ACCOUNT = auto()  # a wrong key, or no credit


@dataclass(frozen=True)
class Fault:
    kind: Kind
    message: str
    retry_after: float | None = None
    usage: Usage | None = None


def classify(error: Exception, api: "ModelAPI") -> Fault:
    chain = list(_causes(error))
    status = next(filter(None, map(_status, chain)), None)
    message = " ".join(f"{f'HTTP {status}' if status else type(error).__name__}: {error}".split())
    # The OpenAI SDK leaves the error's code out of its message, and all of a body that is not in OpenAI's shape.
    body = getattr(error, "body", None)
    for detail in (getattr(error, "code", None), body.get("detail") if isinstance(body, dict) else body):
        if isinstance(detail, str) and (detail := " ".join(detail.split())) not in message:
            message = f"{message} ({detail})"
    decision = api.should_retry(error)
    if status in (401, 402) or (status and status < 500 and (_BAD_KEY.search(message) or _NO_CREDIT.search(message))):
        kind = Kind.ACCOUNT
    elif status == 429:
        kind = Kind.RATE_LIMIT
    elif status in (403, 404, 405) or (status and _BAD_MODEL.search(message)):
        kind = Kind.UNKNOWN_MODEL
    elif status and 300 <= status < 500 and status not in (408, 409) and not decision:
        kind = Kind.REJECTED
    elif any(type(part).__name__ in ("ConnectError", "ClientConnectorError", "ConnectTimeout") for part in chain):
        kind, message = Kind.UNREACHABLE, f"{message} ({chain[-1]})"
    else:
        garbled = isinstance(error, ValueError | TypeError) or "non-ChatCompletion" in message
        kind = Kind.MALFORMED if garbled else Kind.TRANSIENT
    return Fault(kind, message, getattr(decision, "retry_after", None))


def is_context_full(fault: Fault) -> bool:
    """In the words of self-hosted servers such as vLLM and llama.cpp, which do not use OpenAI's error code."""
    words = r"maximum context length|exceeds? the (?:available|maximum|model's) context|exceed_context_size"
    return fault.kind is Kind.REJECTED and re.search(words, fault.message, re.I) is not None


def _causes(error: BaseException | None) -> Iterator[Exception]:
    seen = set()
    while isinstance(error, Exception) and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _status(error: Exception) -> int | None:
    codes = (getattr(error, name, None) for name in ("status_code", "code"))
    return next((code for code in codes if isinstance(code, int) and 100 <= code < 600), None)
