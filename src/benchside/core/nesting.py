"""How deeply JSON may be nested. Python's parser takes depths at which code that walks the value runs out of stack."""

import json
from typing import Any

# Twice what an input file may have, because a run's rows enclose values from such files.
MAX_STORED_DEPTH = 200


class TooDeepError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"JSON is nested more than {MAX_STORED_DEPTH} levels deep")


def is_deeper(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth + 1):
        containers = (part.values() if isinstance(part, dict) else part for part in level if type(part) in (dict, list))
        level = [inner for container in containers for inner in container]
        if not level:
            return False
    return True


def parse_stored(data: bytes) -> Any:
    """JSON from a run folder, which may be someone else's. Raises `ValueError`."""
    try:
        value = json.loads(data)
    except RecursionError:
        raise TooDeepError from None
    if data.count(b"[") + data.count(b"{") > MAX_STORED_DEPTH and is_deeper(value, MAX_STORED_DEPTH):
        raise TooDeepError
    return value
