"""Text as a sequence of words, numbers and signs, so that its typesetting does not matter."""

import re
from collections.abc import Iterable, Iterator, Sequence
from unicodedata import normalize

COMPARISONS = frozenset("<>≤≥≠≈")
PHRASE_WORDS = 5

# NFKC alone would turn 10⁶ into 106.
_RAISED = re.compile(r"[⁺⁻]?[⁰¹²³⁴-⁹]+|[¼-¾⅐-⅞]")
_SPELLINGS = {"<=": "≤", ">=": "≥", "⩽": "≤", "⩾": "≥", "≦": "≤", "≧": "≥", "!=": "≠", "+/-": "±", "~": "≈", "->": " "}
_SPELLING = re.compile("|".join(map(re.escape, _SPELLINGS)))
_DASH = re.compile("[\u2010-\u2013\u2212]")
_ADDRESS = re.compile(r"<([^\s<>@]+@[^\s<>]+)>")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where a quotation can start at any character
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}]+|(?:(?<![\w)%-])-)?(?:(?<![\w.)])\.)?\d+(?:[.,]\d+)*|[<>≤≥≠≈±+%{_UNSPACED}]")
_COMMON = """a about after all also an and any are as at be because been before but by can could did do does each for
from had has have if in into is it its may must no nor not of on only or rather s shall should so such than that the
their them then there these they this those to was we were when where which while who will with would you your"""
_OF_REQUIREMENTS = """states says identifies notes concludes reports explains recognises recognizes flags gives finds
mentions fails deliverable response answer memo"""
_FILLER = frozenset(f"{_COMMON} {_OF_REQUIREMENTS}".split())
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")


def fold(text: str) -> str:
    """In lower case, with one spelling for each ligature, dash and comparison."""
    if not text.isascii():
        text = _DASH.sub("-", normalize("NFKC", _RAISED.sub(r" \g<0> ", text)))
    return _ADDRESS.sub(r" \1 ", _SPELLING.sub(lambda found: _SPELLINGS[found[0]], text)).casefold()


def words(text: str) -> list[str]:
    """A number keeps its sign and decimals. A comparison or a per cent sign is a word."""
    return [_ungrouped(word) for word in _WORD.findall(fold(text))]


def word_spans(folded: str) -> Iterator[tuple[str, int, int]]:
    """The `words` of a text that is folded already, each with its start and end."""
    return ((_ungrouped(found[0]), *found.span()) for found in _WORD.finditer(folded))


def _ungrouped(word: str) -> str:
    return word.replace(",", "") if "," in word and _THOUSANDS.fullmatch(word) else word


def terms(text: str) -> list[str]:
    """The words that carry meaning, without their English endings."""
    return [_ENDING.sub("", word) for word in words(text) if word not in _FILLER and word[-1].isalnum()]


def phrases(sequence: Sequence[str], length: int = PHRASE_WORDS) -> set[tuple[str, ...]]:
    """Every run of `length` words."""
    return set(zip(*(sequence[start:] for start in range(length)), strict=False))


def says(text: str, part: str) -> bool:
    """Whether the words of `part` come one after another in `text`."""
    return f" {' '.join(words(part))} " in f" {' '.join(words(text))} "


def shorten(text: str, length: int = 80) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def some(names: Iterable[str]) -> str:
    """The first three, and a count of the rest."""
    listed = list(names)
    return ", ".join(listed[:3]) + (f" and {len(listed) - 3} more" if len(listed) > 3 else "")
