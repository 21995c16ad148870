"""Runs beside the agent's container, and answers its `records` command."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from benchside.sandbox.records import load_views, serve_command


async def serve(views: str, folder: Path) -> None:
    os.umask(0)  # the agent is another user, and connecting to a socket counts as writing to it
    shutil.rmtree(folder, ignore_errors=True)  # the volume outlives a restart
    server = await serve_command(load_views(views), folder)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1], Path(sys.argv[2])))
