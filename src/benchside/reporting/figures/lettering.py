"""Untrusted text, made fit for the one font that comes with matplotlib."""

import unicodedata
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

SIZE = 8
MISSING = "□"


def printable(text: str) -> str:
    """On one line, with a box for each character that the font lacks."""
    line = unicodedata.normalize("NFC", " ".join(text.split()))
    seen = (character for character in line if unicodedata.category(character) not in ("Cc", "Cf", "Mn", "Me"))
    return "".join(character if ord(character) in _characters() else MISSING for character in seen)


def width(text: str, size: float = SIZE) -> float:
    """Of printable text, in inches."""
    return sum(map(_advance, text)) * size / 72


def fitted(text: str, inches: float, size: float = SIZE) -> str:
    """Printable, and cut in the middle, because the names of models tend to differ at their ends."""
    line = cut = printable(text)
    kept = min(len(line), 400)
    while kept and width(cut, size) > inches:
        kept -= 1
        cut = f"{line[: kept - kept // 2]}…{line[len(line) - kept // 2 :]}"
    return cut


@cache
def _font() -> FT2Font:
    font = FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
    font.set_size(100, 72)
    return font


@cache
def _characters() -> frozenset[int]:
    return frozenset(_font().get_charmap())


@cache
def _advance(character: str) -> float:
    """As a share of the font's size."""
    font = _font()
    font.set_text(f"|{character}|")
    between = font.get_width_height()[0]
    font.set_text("||")
    return (between - font.get_width_height()[0]) / 6400
