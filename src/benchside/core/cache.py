"""Where downloads and reusable results live on this machine."""

import os
from pathlib import Path


def cache_dir() -> Path:
    """`BENCHSIDE_CACHE`, else `benchside` under `XDG_CACHE_HOME` or `~/.cache`."""
    if chosen := os.environ.get("BENCHSIDE_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "benchside"


def data_dir(benchmark: str) -> Path:
    return cache_dir() / "data" / benchmark


def offline() -> bool:
    """Whether `BENCHSIDE_OFFLINE` forbids downloads from public sources. A mirror is still used."""
    return os.environ.get("BENCHSIDE_OFFLINE", "").lower() not in ("", "0", "false", "no")
