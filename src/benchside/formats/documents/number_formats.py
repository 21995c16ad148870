"""Numbers as a spreadsheet displays them, in English."""

import math
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|\[[^\[\]]*]|[\\_*].|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|[0#?][0#?,.]*|\.[0#?]+|.', re.I)
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)]", re.I)
_DIGITS = re.compile(r"\.?[0#?]")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)
_LONGEST_CODE = 255
_DAY = 86_400_000


def display(stored: str, code: str, from_1904: bool = False) -> tuple[str, str]:
    """The number as displayed, and its full value if the display rounds it or is a date in another form than ISO."""
    try:
        number = float(stored)
    except ValueError:
        return stored, ""
    if not math.isfinite(number):
        return stored, ""
    # Excel keeps 15 digits. Writers differ in the noise that they store after them.
    general = f"{number + 0:.15g}".upper()
    if code == "General" or len(code) > _LONGEST_CODE:
        return general, ""
    sections = _sections(code)
    index = 1 if number < 0 and len(sections) > 1 else 2 if number == 0 and len(sections) > 2 else 0
    tokens = sections[index]
    if any(_DATE_PART.fullmatch(token) for token in tokens):
        shown, full = _date(number, tokens, from_1904) if 0 <= number < 2_957_000 else (general, "")
        return shown, "" if full == shown else full
    shown, exact = _number(abs(Decimal(general)), tokens)
    if not shown:
        return general, ""
    return "-" * (number < 0 and index == 0) + shown, "" if exact else general


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token.startswith(("[<", "[>", "[=")):
            return [[]]
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return "" if token[0] in "_*" else token[1:] if token[0] == "\\" else token.strip('"')


def _number(value: Decimal, tokens: list[str]) -> tuple[str, bool]:
    """The text, which is empty for formats that are not followed, and whether it keeps the whole value."""
    patterns = [token for token in tokens if _DIGITS.match(token) or token.lower() in ("general", "@")]
    if len(patterns) != 1:
        return ("", True) if patterns else ("".join(map(_literal, tokens)).strip(), False)
    pattern, power = patterns[0], next((token for token in tokens if token.lower().startswith(("e+", "e-"))), "")
    scaled = value.scaleb(2 * tokens.count("%"))
    digits, exact, exponent = f"{float(scaled):.15g}".upper(), True, 0
    if _DIGITS.match(pattern):
        thousands = len(pattern) - len(pattern.rstrip(","))
        whole, _, fraction = pattern.rstrip(",").partition(".")
        step = Decimal(1).scaleb(-len(fraction))
        exponent = scaled.adjusted() if power and scaled else 0
        exponent += bool(power) and _ROUNDING.quantize(scaled.scaleb(-exponent), step) >= 10
        scaled = scaled.scaleb(-exponent - 3 * thousands)
        rounded = _ROUNDING.quantize(scaled, step)
        before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
        after = after.rstrip("0").ljust(fraction.count("0"), "0")
        digits = before.zfill(whole.count("0")) + (after and f".{after}") if rounded or "0" in pattern else ""
        exact = rounded == scaled and not thousands
    replaced = {pattern: digits, power: f"E{exponent:+0{len(power) - 1}}" if power else ""}
    return "".join(replaced.get(token, _literal(token)) for token in tokens).strip(), exact


def _date(number: float, tokens: list[str], from_1904: bool) -> tuple[str, str]:
    elapsed = round(number * _DAY)
    # Excel counts a 29 February 1900.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if number >= 60 else 31)
    moment = epoch + timedelta(milliseconds=elapsed)
    parts = [(index, token.lower()) for index, token in enumerate(tokens) if _DATE_PART.fullmatch(token)]
    units = [" ", *(part.strip("[")[0] for _, part in parts), " "]
    twelve = any(token.lower() == "am/pm" for token in tokens)
    pieces = [_literal(token) for token in tokens]
    has_day = False
    for position, (index, part) in enumerate(parts):
        unit, width = units[position + 1], len(part)
        if part[0] == "[":
            length = {"h": 3_600_000, "m": 60_000, "s": 1000}[unit]
            pieces[index] = f"{elapsed // length:0{width - 2}}"
        elif unit == "m" and width < 3 and (units[position] == "h" or units[position + 2] == "s"):
            pieces[index] = f"{moment.minute:0{width}}"
        elif unit in "hs":
            amount = moment.second if unit == "s" else (moment.hour - 1) % 12 + 1 if twelve else moment.hour
            pieces[index] = f"{amount:0{min(width, 2)}}"
        else:
            pieces[index], has_day = _calendar_part(moment, unit, width), True
    for index, token in enumerate(tokens):
        if token.lower() == "am/pm":
            pieces[index] = "AM" if moment.hour < 12 else "PM"
        elif token.startswith(".0"):
            pieces[index] = f".{elapsed % 1000:03}"[: len(token)]
    clock = moment.time().isoformat("milliseconds" if elapsed % 1000 else "seconds" if moment.second else "minutes")
    shown = "".join(piece for piece in pieces if piece != "@").strip()
    if has_day or (number >= 1 and not parts[0][1].startswith("[")):
        return shown, moment.date().isoformat() + (f" {clock}" if elapsed % _DAY else "")
    full = f"{elapsed // 3_600_000:02}{clock[2:]}"
    return shown, "" if shown.lstrip("0") in (full.lstrip("0"), f"{full}:00".lstrip("0")) else full


def _calendar_part(moment: datetime, unit: str, width: int) -> str:
    if unit == "y":
        return str(moment.year)[0 if width > 2 else 2 :]
    if width < 3:
        return f"{moment.month if unit == 'm' else moment.day:0{width}}"
    name = _MONTHS[moment.month - 1] if unit == "m" else _DAYS[moment.weekday()]
    return name[:3] if width == 3 else name
