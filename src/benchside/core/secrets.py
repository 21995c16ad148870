"""Keeping credentials out of messages and run folders."""

import os
import re
from collections.abc import Iterable

_SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:(?:api)?key|token|secret|password|credentials?|authorization|headers|query|cookie)(?:$|[_-])", re.I
)
_URL_USER = re.compile(r"(?<=://)[^/\s]*@")
_URL_QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"]*")
# Placeholders for keyless servers ("none", "EMPTY") are ordinary words, and hiding them would garble the text.
SHORTEST_SECRET = 8


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def public_url(text: str) -> str:
    """The text with the user name, password and query removed from each URL in it."""
    return _URL_QUERY.sub(r"\1", _URL_USER.sub("", text))


def redact(message: str, secrets: Iterable[str | None] = ()) -> str:
    """A message without the given secrets, those in the environment, or credentials in URLs."""
    known = [*secrets, *(value for name, value in os.environ.items() if is_secret_name(name))]
    for secret in sorted(filter(None, known), key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            message = message.replace(secret, "(hidden)")
    return public_url(message)
