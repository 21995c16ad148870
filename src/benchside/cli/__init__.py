"""The command line. Each command is one module, and imports the pipeline only when it runs."""

import signal
import sys

import typer

from benchside.cli import demo, doctor, fetch, listing, regrade, run, score
from benchside.cli.output import EXIT_BAD_INPUT
from benchside.core.errors import BenchsideError
from benchside.core.messages import printable
from benchside.core.version import __version__

app = typer.Typer(
    name="benchside",
    no_args_is_help=True,
    add_completion=False,
    # Typer's tracebacks can print local variables, keys among them; and its rich help takes longer than the rest.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.command("list")(listing.command)
app.command("doctor")(doctor.command)
app.command("fetch")(fetch.command)
app.command("run")(run.command)
app.command("score")(score.command)
app.command("regrade")(regrade.command)
app.command("demo")(demo.command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version."),
) -> None:
    """Which model can be trusted with life-science work, and how sure that answer is.

    Exit status: 0 done, 2 bad input, 3 done but incomplete, 130 interrupted.
    """


def main() -> None:
    # A scheduler's SIGTERM at the wall-time limit gets the same orderly stop as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="benchside")
    except BenchsideError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(EXIT_BAD_INPUT)
