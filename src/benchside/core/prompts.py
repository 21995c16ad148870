"""Filling prompt templates so that the inserted text stays text."""

import hashlib
import re
from collections.abc import Mapping

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def placeholders(template: str) -> set[str]:
    return set(_PLACEHOLDER.findall(template))


def fill(template: str, values: Mapping[str, str]) -> str:
    """Replace each `{name}` in one pass: braces inside a value, or around anything else, are left alone."""
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template).strip()


def quote(text: str) -> str:
    """The text between two marker lines. It cannot forge the closing one, which holds the text's own hash."""
    mark = digest(text)[:16]
    return f"<<<quote {mark}\n{text}\nend of quote {mark}>>>"
