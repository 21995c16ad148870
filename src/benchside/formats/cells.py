"""Lists and objects that were saved as text, as in a CSV cell."""

import ast
import json
import warnings
from typing import Any


def nested(value: Any) -> Any:
    """A list or object that a CSV cell holds as JSON or in Python's notation; anything else unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return python_literal(value) or value
    return value


def python_literal(source: str) -> Any:
    """The value of a Python literal, or `None`."""
    try:
        # Python would warn of a reply's odd escapes on the user's terminal.
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(source.strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return None
