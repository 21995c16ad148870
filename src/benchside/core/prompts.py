"""Filling prompt templates so that the inserted text stays text."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True)
class Picture:
    """`identity` is a hash of the pixels, which unlike `content` does not depend on the encoder's version."""

    mime_type: str
    content: bytes
    identity: str


@dataclass(frozen=True)
class Frames:
    """A clip, decoded: RGB `pixels` as a NumPy array of (frames, height, width, 3), and what the model may know of it.

    `times` are in seconds from the window's start. `rate` is the number of frames for each second of the window.
    """

    pixels: Any
    times: Sequence[float]
    rate: float


@dataclass(frozen=True)
class Movie:
    """An MP4 file."""

    content: bytes


Part = str | Picture | Frames | Movie
# In a sequence, the last part is the question. If text comes just before it, providers are asked to cache up to there.
Prompt = str | Sequence[Part]
JudgePrompt = str | Sequence[str | Picture]


def prompt_digest(prompt: JudgePrompt) -> str:
    if isinstance(prompt, str):
        return digest(prompt)
    return digest(" ".join(digest(part) if isinstance(part, str) else part.identity for part in prompt))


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


def unquoted(text: str) -> Iterator[tuple[str, bool]]:
    """The text in pieces, without the markers of `quote`, and whether each piece was quoted."""
    position = 0
    for found in re.finditer(r"(?s)<<<quote (\w{16})\n(.*?)\nend of quote \1>>>", text):
        yield from ((text[position : found.start()], False), (found[2], True))
        position = found.end()
    yield text[position:], False
