"""Numeric keys, and bare numbers given in answer. All arithmetic is decimal, so an end point is never missed."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

_PLAIN = str.maketrans("−–﹣⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "----+0123456789")
_NUMBER = re.compile(
    r"(?P<digits>[+-]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+))"
    r"(?:\s*(?:e|[x×*·]\s*10\s*(?:\^|\*\*))\s*[({]?(?P<exponent>[+-]?\d{1,3})[)}]?)?"
    r"\s*(?P<percent>\\?%|percent)?",
    re.IGNORECASE | re.ASCII,
)
_LONGEST = 60
# Not "95% confidence interval" or "90th percentile".
_ASKS_PERCENT = re.compile(r"\bpercent(?:age)?s?\b|(?<!\d)(?<!\d )%", re.IGNORECASE)
_ASKS_FRACTION = re.compile(r"proportion|fraction", re.IGNORECASE)


class Number(NamedTuple):
    value: Decimal
    percent: bool


class Target(NamedTuple):
    """What a numeric key accepts, ends included: its interval, or half a unit of its last digit to either side."""

    low: Decimal
    high: Decimal
    is_interval: bool
    percent: bool = False

    @property
    def centre(self) -> Decimal:
        return (self.low + self.high) / 2

    @property
    def is_whole(self) -> bool:
        """Whether the key is one whole number, such as a count."""
        return not self.is_interval and self.centre == self.centre.to_integral_value()


def bare_number(text: str) -> Number | None:
    """The number, if the text is one number and nothing else. `0,22` is not one: its comma is ambiguous."""
    if len(text) > _LONGEST:
        return None
    text = re.sub(r"(?<=10)(?=[⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹])", "^", text)
    if re.search(r"(?<![\^⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹])[⁰¹²³⁴⁵⁶⁷⁸⁹]", text):  # 2³ is not 23
        return None
    text = text.translate(_PLAIN).strip().removesuffix(".").strip("*`$\"' ").lstrip("≈~ ")
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    return Number(Decimal(f"{match['digits'].replace(',', '')}e{match['exponent'] or 0}"), bool(match["percent"]))


def target(key: str) -> Target | None:
    """`None` for a key that is text, which includes `5:1`, `8/49`, `1-50`, `p < 0.05` and `337 samples`."""
    if interval := re.fullmatch(r"[(\[]([^,]+),([^,]+)[)\]]|\((\d[\d.]*)-(\d[\d.]*)\)", key.strip()):
        ends = [bare_number(end) for end in interval.groups() if end]
        values = sorted(end.value for end in ends if end)
        return (
            Target(values[0], values[1], True, any(end and end.percent for end in ends)) if len(values) == 2 else None
        )
    if (number := bare_number(key)) is None:
        return None
    half = Decimal(5).scaleb(int(number.value.as_tuple().exponent) - 1)
    return Target(number.value - half, number.value + half, False, number.percent)


def readings(answer: Number, key: Target, question: str) -> list[Decimal]:
    """The answer on the key's scale. 35% and 0.35 are one value, and a key may leave its percent sign out."""
    value, above_one = answer.value, abs(key.centre) > 1
    asks_percent = bool(_ASKS_PERCENT.search(question))
    asks_share = asks_percent or bool(_ASKS_FRACTION.search(question))
    if answer.percent and not key.percent:
        if above_one:
            return [value] if asks_share or not key.is_whole else []
        return [value, value / 100] if asks_percent else [value / 100]
    if not answer.percent and abs(value) <= 1 and (key.percent or (above_one and asks_share)):
        return [value, value * 100]
    return [value]


def accepts(key: Target, value: Decimal, distractors: Sequence[Target]) -> bool:
    """A key of few digits, such as 0.0 for a tiny p-value, does not take in what lies nearer to a wrong option."""
    nearer = (abs(value - other.centre) < abs(value - key.centre) for other in distractors)
    return key.low <= value <= key.high and (key.is_interval or not any(nearer))


def tolerates(key: Target, value: Decimal, distractors: Sequence[Target]) -> bool:
    """Also anything nearer to an interval's centre than half the way to the nearest distractor's."""
    if not key.is_interval or not distractors:
        return accepts(key, value, distractors)
    reach = min(abs(other.centre - key.centre) for other in distractors) / 2
    return accepts(key, value, distractors) or abs(value - key.centre) < reach
