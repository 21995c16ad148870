"""Options that several commands share."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from typer import Option

from benchside.core.errors import InputError
from benchside.core.settings import ModelSpec, Price

Json = Annotated[bool, Option("--json", help="Print one JSON document instead of a table.")]
Data = Annotated[
    str | None, Option(metavar="DIR|starter", help="A local copy of the data, or the starter set that ships with it.")
]
Judge = Annotated[str | None, Option(metavar="MODEL", help="The judge, for suites that need one.")]
JudgeBaseUrl = Annotated[str | None, Option(metavar="URL", help="The judge's endpoint.")]
JudgePrice = Annotated[str | None, Option(metavar="IN,OUT", help="The judge's price, in dollars per million tokens.")]
JudgeMaxTokens = Annotated[int | None, Option(metavar="N", help="The longest reply from the judge.")]
# Where the judge is the only model, the plain names mean it too.
OnlyJudgeBaseUrl = Annotated[
    str | None, Option("--judge-base-url", "--base-url", metavar="URL", help="The judge's endpoint.")
]
OnlyJudgePrice = Annotated[
    str | None,
    Option("--judge-price", "--price", metavar="IN,OUT", help="The judge's price, in dollars per million tokens."),
]
MaxConnections = Annotated[
    int | None, Option(metavar="N", help="Requests at once (default 16), or a local model's batch (default 8).")
]
MaxRetries = Annotated[int, Option(metavar="N", help="Further tries after a request fails.")]
Timeout = Annotated[float, Option(metavar="SECONDS", help="How long to wait for one reply.")]
MaxCost = Annotated[
    float | None, Option(metavar="USD", help="Start no request once the run has cost this much, judging included.")
]


def parse_price(text: str | None) -> Price | None:
    if text is None:
        return None
    try:
        price_in, price_out = (float(part.strip().removeprefix("$")) for part in text.split(","))
    except ValueError:
        raise InputError(f'A price is IN,OUT in dollars per million tokens, such as 2.5,10; not "{text}".') from None
    return Price(price_in, price_out)


def parse_pairs(flag: str, pairs: Sequence[str] | None) -> dict[str, str]:
    parts = [pair.partition("=") for pair in pairs or ()]
    if not all(name and equals for name, equals, _ in parts):
        raise InputError(f"{flag} takes NAME=VALUE.")
    return {name.strip(): value for name, _, value in parts}


def parse_value(text: str) -> Any:
    """A JSON value if it reads as one, else the text. `False` is not left as a text that counts as true."""
    try:
        return json.loads(text.lower() if text in ("True", "False") else text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def judge_spec(name: str | None, base_url: str | None, price: str | None, max_tokens: int | None) -> ModelSpec | None:
    if name is None:
        if (base_url, price, max_tokens) != (None, None, None):
            raise InputError("A setting for the judge was given without a judge. Add --judge MODEL.")
        return None
    return ModelSpec(name, base_url=base_url, price=parse_price(price), max_tokens=max_tokens)
