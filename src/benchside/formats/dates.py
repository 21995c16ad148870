"""Dates as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = r"(?:[T ,]+\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}")
_DAY_MONTH = re.compile(rf"(\d\d?)(?:st|nd|rd|th)?[-. ]*([a-z]{{3,9}})[-., ]*(\d{{4}}){_TIME}", re.IGNORECASE)
_MONTH_DAY = re.compile(rf"([a-z]{{3,9}})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{{4}}){_TIME}", re.IGNORECASE)


def read_date(text: str) -> date:
    """The day as written, whatever time and zone follow it. Raises `ValueError` unless the order is certain."""
    text = text.strip()
    with suppress(ValueError):
        if found := _YEAR_FIRST.fullmatch(text):
            return date(*map(int, found.groups()))
        if found := _DAY_MONTH.fullmatch(text):
            return date(int(found[3]), _month(found[2]), int(found[1]))
        if found := _MONTH_DAY.fullmatch(text):
            return date(int(found[3]), _month(found[1]), int(found[2]))
    raise ValueError(f'"{text[:40]}" is not a date whose day and month are certain. Write it as YYYY-MM-DD')


def _month(name: str) -> int:
    return _MONTHS.index(name[:3].lower()) + 1
