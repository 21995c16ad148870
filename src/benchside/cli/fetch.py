"""`benchside fetch`."""

from typing import Annotated

from typer import Argument, Option

from benchside.cli import options
from benchside.cli.output import print_json, quietly


def command(
    name: Annotated[str, Argument(metavar="BENCHMARK", help="A benchmark, or one of its suites.")],
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Fetch from here instead of the source. Default: BENCHSIDE_MIRROR.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Download a benchmark's pinned files, check their hashes and print their folder."""
    from benchside.pipeline.catalog import find_benchmark, find_suites
    from benchside.pipeline.fetching import fetch

    benchmark = find_benchmark(name)
    files = list(dict.fromkeys(file for suite in find_suites(name).values() for file in suite.files))
    folder = quietly(lambda: fetch(benchmark, files, mirror))
    if as_json:
        print_json({"folder": str(folder), "licence": benchmark.licence, "files": [file.name for file in files]})
    else:
        print(folder)
