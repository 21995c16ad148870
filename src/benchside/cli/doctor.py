"""`benchside doctor`."""

from benchside.cli import options
from benchside.cli.output import print_json, print_table, quietly


def command(as_json: options.Json = False) -> None:
    """Say what works on this machine, and how to mend the rest. Sends no request."""
    from benchside.pipeline.checks import all_checks

    checks = quietly(all_checks)
    if as_json:
        print_json({"checks": [check._asdict() for check in checks]})
    else:
        print_table(("ok" if check.ok else "no", check.name, check.detail) for check in checks)
