"""What an audit reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """`check` is a short fixed name. `place` is a file or item, and where in it. A `warning` fails no audit."""

    check: str
    place: str
    message: str
    warning: bool = False
