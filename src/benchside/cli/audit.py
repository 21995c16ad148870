"""`benchside audit`."""

import sys
from typing import Any

import click

from benchside.cli import options
from benchside.cli.output import EXIT_INCOMPLETE, keep_stdout_clear, print_json, print_notes
from benchside.core.journal import as_mapping
from benchside.core.messages import printable


@click.command("audit")
@click.argument("suites", metavar="SUITE...", nargs=-1, required=True)
@options.data
@options.judge(only_model=True)
@options.limits
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Look for faults in a desk. Exits with 3 if there are findings."""
    from benchside.audit.auditing import audit

    with keep_stdout_clear():
        found = audit(**arguments)
    if as_json:
        print_json({"suites": {name: {"findings": list(map(as_mapping, some))} for name, some in found.items()}})
    for name, findings in () if as_json else found.items():
        warnings = sum(finding.warning for finding in findings)
        print(printable(f"{name}: {len(findings) - warnings} findings, {warnings} warnings"))
        print_notes(f"{'warning, ' * f.warning}{f.check}: {f.place}: {f.message}" for f in findings)
    if any(not finding.warning for findings in found.values() for finding in findings):
        sys.exit(EXIT_INCOMPLETE)
