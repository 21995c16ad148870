"""Tables and JSON on standard output; everything else on standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, redirect_stdout
from typing import TYPE_CHECKING, Any, Literal

from benchside.core.messages import printable

if TYPE_CHECKING:
    from benchside.pipeline.summary import SuiteSummary, Summary

EXIT_BAD_INPUT, EXIT_INCOMPLETE, EXIT_INTERRUPTED = 2, 3, 130
MOST_GROUPS_SHOWN = 8


def keep_stdout_clear() -> AbstractContextManager[object]:
    """Sends whatever a library or a user's script prints to standard error."""
    return redirect_stdout(sys.stderr)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns that are never cut or wrapped, so that they can be pasted and searched."""
    table = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_notes(notes: Iterable[str]) -> None:
    import shutil
    import textwrap

    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    for note in notes:
        print(textwrap.fill(printable(note), width, initial_indent="  - ", subsequent_indent="    "))


def interval(estimate: Mapping[str, Any]) -> str:
    if estimate["value"] is None:
        return "n/a"
    limits = "" if estimate["low"] == estimate["high"] else f" ({estimate['low']:.3f} to {estimate['high']:.3f})"
    return f"{estimate['value']:.3f}{limits}"


def finish(summary: "Summary", as_json: bool) -> None:
    """Print the summary, and exit with 3 if the run is incomplete."""
    if as_json:
        print_json(summary)
    else:
        roles: tuple[Literal["agent", "judge"], ...] = ("agent", "judge")
        print(printable(summary["model"] + "".join(f", {role} {summary[role]}" for role in roles if summary[role])))
        for name, suite in summary["suites"].items():
            _print_suite(name, suite)
    if not summary["complete"]:
        sys.exit(EXIT_INCOMPLETE)


def _print_suite(name: str, suite: "SuiteSummary") -> None:
    counts = ", ".join(f"{count} {outcome}" for outcome, count in suite["counts"].items() if count)
    print(f"\n{name}{'' if suite['complete'] else ' (INCOMPLETE)'}: {counts}")
    headline = suite["headline"]
    strict = [(metric + " *" * (metric == headline), interval(value)) for metric, value in suite["strict"].items()]
    if "left_out_as_wrong" in suite:
        strict.append((f"{headline}, left out as wrong", interval(suite["left_out_as_wrong"][headline])))
    for tag, groups in suite["breakdown"].items():
        for value, group in groups.items() if len(groups) <= MOST_GROUPS_SHOWN else ():
            if metric := next((metric for metric in group if metric != "trials"), None):
                strict.append((f"{metric}, {tag} {value} (n={group['trials']})", interval(group[metric])))
    published = [(key, _number(value)) for key, value in suite["published"].items() if not isinstance(value, list)]
    rows = [("  strict (* headline)", "value (95% interval)", "published", "value")]
    for line in range(max(len(strict), len(published))):
        left, right = (side[line] if line < len(side) else ("", "") for side in (strict, published))
        rows.append((f"  {left[0]}", left[1], *right))
    print_table(rows)
    usage = [_usage("Model", suite["usage"]), _usage("Judge", suite.get("judge_usage", {}))]
    if episodes := suite.get("episodes"):
        limits = "".join(f"; {count} stopped at the {name} limit" for name, count in episodes["limits"].items())
        usage.append(
            f"Agent: {episodes['steps']} steps, {episodes['tool_calls']} tool calls, {episodes['seconds']} s{limits}."
        )
    print_notes([*filter(None, usage), *suite["notes"]])


def _number(value: float | None) -> str:
    return "n/a" if value is None else str(value) if isinstance(value, int) else f"{value:.4f}"


def _usage(who: str, usage: Mapping[str, float | None]) -> str | None:
    if not usage.get("input_tokens"):
        return None
    cost = "cost unknown" if usage["cost_usd"] is None else f"${usage['cost_usd']:.4f}"
    return f"{who}: {usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out, {cost}."
