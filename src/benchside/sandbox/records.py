"""Record views, served from outside the sandbox: to the built-in tool directly, and to a shell command by a socket."""

import asyncio
import csv
import io
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from benchside.core.views import View

FOLDER = "/run/records"
PAGE_ROWS, MOST_ROWS = 50, 500
USAGE = "Usage: records [VIEW [COLUMN=TEXT ...] [--search TEXT] [--offset N] [--limit N]]"
# For the sandbox's own Python, which may be 3.6.
_COMMAND = """\
#!/usr/bin/env python3
import json, os, socket, sys
os.chdir(os.path.dirname(os.path.abspath(__file__)))
connection = socket.socket(socket.AF_UNIX)
connection.connect("socket")
connection.sendall(json.dumps(sys.argv[1:]).encode() + b"\\n")
reply = connection.makefile("rb").read()
sys.exit(reply[1:].decode()) if reply[:1] != b"0" else sys.stdout.buffer.write(reply[1:])
"""


class QueryError(Exception):
    """Its message goes to the agent."""


def load_views(path: str | None) -> list[View]:
    return [View(**view) for view in json.loads(Path(path).read_bytes())] if path else []


def query(
    views: Sequence[View],
    name: str | None = None,
    where: Sequence[str] = (),
    search: str = "",
    offset: int = 0,
    limit: int = PAGE_ROWS,
) -> str:
    """The list of views, or a page of one as CSV. Each filter is `COLUMN=TEXT`, and keeps rows whose cell holds it."""
    if not name:
        return "\n".join(
            f"{view.name}: {view.title} ({len(view.rows)} rows). {view.description}\n"
            f"  Columns: {', '.join(view.columns)}"
            for view in views
        )
    if (view := next((view for view in views if view.name.casefold() == name.casefold()), None)) is None:
        raise QueryError(f"There is no view {name}. The views are {', '.join(view.name for view in views)}.")
    columns, rows = [column.casefold() for column in view.columns], list(view.rows)
    for column, equals, text in (condition.casefold().partition("=") for condition in where):
        if not equals or column.strip() not in columns:
            raise QueryError(f"A filter is COLUMN=TEXT. The columns of {view.name} are {', '.join(view.columns)}.")
        rows = [row for row in rows if text.strip() in row[columns.index(column.strip())].casefold()]
    rows = [row for row in rows if any(search.casefold() in cell.casefold() for cell in row)]
    page, stream = rows[offset : offset + min(limit, MOST_ROWS)], io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows([view.columns, *page])
    shown = f"Rows {offset + 1} to {offset + len(page)} of {len(rows)}" if page else f"No rows shown, of {len(rows)}"
    return f"{stream.getvalue()}[{shown}.]"


async def serve_command(views: Sequence[View], folder: Path) -> asyncio.Server:
    """Put the command `records` in `folder`, and answer it."""

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            try:
                reply = f"0{_run(views, [str(word) for word in json.loads(await reader.readline())])}\n"
            except (QueryError, ValueError, TypeError, RecursionError) as error:
                reply = f"1{error if isinstance(error, QueryError) else USAGE}"
            writer.write(reply.encode(errors="replace"))
            await writer.drain()
        writer.close()

    folder.mkdir()
    (folder / "records").write_text(_COMMAND)
    (folder / "records").chmod(0o755)
    return await asyncio.start_unix_server(answer, folder / "socket")


def _run(views: Sequence[View], arguments: Sequence[str]) -> str:
    if not arguments or arguments[0] in ("-h", "--help"):
        return f"{USAGE}\nA filter keeps the rows whose cell holds the text, in any letter case.\n\n{query(views)}"
    flags, where, words = {"--search": "", "--offset": "0", "--limit": str(PAGE_ROWS)}, [], iter(arguments[1:])
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in flags:
            flags[flag] = value if equals else next(words, "")
        else:
            where.append(word)
    offset, limit = (max(0, int(flags[flag])) for flag in ("--offset", "--limit"))
    return query(views, arguments[0], where, flags["--search"], offset, limit)
