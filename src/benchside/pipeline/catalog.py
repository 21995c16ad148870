"""Finding suites: the folders under `benchmarks/`, and packages with a `benchside.suites` entry point."""

import difflib
import logging
import pkgutil
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from benchside import benchmarks as builtin
from benchside.core.errors import InputError
from benchside.core.suite import Benchmark, Suite

ENTRY_POINTS = "benchside.suites"

logger = logging.getLogger(__name__)


def benchmarks(name: str | None = None) -> Iterator[Benchmark]:
    """All of them, or those called `name`. Other built-in benchmarks are not imported for that."""
    for module in pkgutil.iter_modules(builtin.__path__):
        if name in (None, module.name):
            yield import_module(f"{builtin.__name__}.{module.name}").BENCHMARK
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS):
        try:
            outside = entry.load()
            if not isinstance(outside, Benchmark):
                raise TypeError(f"{entry.value} is not a Benchmark")
        except Exception as error:
            logger.warning("The suites of %s failed to load: %r", entry.name, error)
            continue
        if name in (None, outside.name):
            yield outside


def find_benchmark(name: str) -> Benchmark:
    """The benchmark of that name, or the one that a suite of that name belongs to."""
    found = next(benchmarks(name.strip().lower().partition("/")[0]), None)
    if found is None:
        raise _unknown(name)
    return found


def find_suites(names: str | Iterable[str]) -> dict[str, Suite[Any]]:
    """A bare benchmark name means all of its suites. Letter case does not matter."""
    suites: dict[str, Suite[Any]] = {}
    for name in [names] if isinstance(names, str) else names:
        benchmark, wanted = find_benchmark(name), name.strip().lower().rstrip("/")
        matches = {suite.name: suite for suite in benchmark.suites if wanted in (benchmark.name, suite.name)}
        if not matches:
            raise _unknown(name)
        suites |= matches
    if not suites:
        raise InputError("No suite was named. `benchside list` shows them.")
    return suites


def _unknown(name: str) -> InputError:
    known = [suite.name for benchmark in benchmarks() for suite in benchmark.suites]
    close = [suite for suite in known if suite.endswith(f"/{name.lower()}")]
    close = close or difflib.get_close_matches(name.lower(), known, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return InputError(f'There is no suite "{name}".{hint} `benchside list` shows them all.')
