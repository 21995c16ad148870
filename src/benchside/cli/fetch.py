"""`benchside fetch`."""

from dataclasses import replace

import click

from benchside.cli import options
from benchside.cli.output import print_json


@click.command("fetch")
@click.argument("name", metavar="BENCHMARK")
@click.option("--mirror", metavar="URL", help="Fetch from here instead of the source. Default: BENCHSIDE_MIRROR.")
@click.option(
    "--inputs", is_flag=True, help="Also every task's data and videos, which a run otherwise fetches on demand."
)
@options.as_json
def command(name: str, mirror: str | None, inputs: bool, as_json: bool) -> None:
    """Download a benchmark's data and print its folder.

    The files are pinned by hash, and an interrupted download resumes. Name a suite to get only its files.
    """
    from benchside.core.suite import AgentSuite
    from benchside.pipeline.catalog import find_benchmark, find_suites
    from benchside.pipeline.clips import video_root
    from benchside.pipeline.fetching import fetch, input_files

    benchmark = find_benchmark(name)
    suites = find_suites(name).values()
    files = list(dict.fromkeys(file for suite in suites for file in suite.files))
    folder = fetch(benchmark, files, mirror)
    for suite in suites:
        suite.prepare(folder)
        if inputs:
            dataset = replace(suite.load(folder), folder=folder)
            if isinstance(suite, AgentSuite):
                input_files(suite, dataset, dataset.cases, mirror)
            video_root(suite, dataset, dataset.cases, None, mirror)
    if as_json:
        print_json({"folder": str(folder), "licence": benchmark.licence, "files": [file.name for file in files]})
    else:
        print(folder)
