"""`benchside demo`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchside.cli.output import EXIT_INCOMPLETE, interval, print_notes, print_table
from benchside.core.messages import safe_name
from benchside.core.settings import ModelSpec, RequestLimits

if TYPE_CHECKING:
    from benchside.pipeline.summary import SuiteSummary

SMALL_MODEL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_TOKENS = 200
BATCH = 20


@click.command("demo")
@click.option("--out", default="runs/demo", metavar="DIR", help="Where the run folders go.")
@click.option("--model", default=SMALL_MODEL, metavar="MODEL", help="The model to try.")
def command(out: str, model: str) -> None:
    """Compare a small local model with the baselines on the starter sets. Needs no key."""
    from benchside.engine import baselines
    from benchside.pipeline.catalog import benchmarks
    from benchside.pipeline.running import run

    suites = [name for benchmark in benchmarks() for name in benchmark.demo]

    def evaluate(spec: ModelSpec) -> "dict[str, SuiteSummary]":
        print(f"Running {spec.name}", file=sys.stderr)
        folder, limits = Path(out, safe_name(spec.name)), RequestLimits(BATCH)
        return run(suites, model=spec, out=folder, data="starter", limits=limits)["suites"]

    results = {model: evaluate(ModelSpec(model, max_tokens=MAX_TOKENS))}
    results |= {name: evaluate(ModelSpec(name)) for name in baselines.NOTES if name != model}

    rows = [("suite and headline", "model", "strict score (95% interval)", "no answer")]
    for suite in suites:
        for position, (name, summaries) in enumerate(results.items()):
            summary = summaries[suite]
            counts, title = summary["counts"], (suite, summary["headline"], "")[min(position, 2)]
            score = interval(summary["strict"][summary["headline"]]) + ("" if summary["complete"] else " incomplete")
            label = name if name in baselines.NOTES else name.rpartition("/")[2]
            rows.append((title, label, score, f"{counts['trials'] - counts['scored']} of {counts['trials']}"))
    print()
    print_table(rows)
    print()
    print_notes(
        [
            "This is starter data, written by a model. It shows the tool at work and is not the benchmark.",
            f"A reply in the wrong form, or cut off at {MAX_TOKENS} tokens, is no answer and counts as wrong. "
            "That is how a very small model can score below guessing.",
            f"baseline/reference replays the key. Every prompt, reply and grade is under {out}.",
        ]
    )
    if not all(summary["complete"] for summaries in results.values() for summary in summaries.values()):
        sys.exit(EXIT_INCOMPLETE)
