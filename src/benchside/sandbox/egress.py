"""The only way out of a sandbox: an HTTP proxy on a Unix socket that reaches named hosts and no others."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from benchside.core.errors import InputError

CONNECT_SECONDS = 30
HOSTS_RECORDED = 100
_ENTRY = re.compile(r"(?:\*\.)?[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?(?::\d{1,5})?")
_DROPPED_HEADERS = (b"host:", b"connection:", b"proxy-")


def check_hosts(hosts: Sequence[str]) -> list[str]:
    entries = sorted({host.strip().lower() for host in hosts})
    if bad := [entry for entry in entries if not _ENTRY.fullmatch(entry)]:
        raise InputError(f'--allow-host "{bad[0]}": give a host alone, as in rest.kegg.jp, *.kegg.jp or mirror:8080.')
    return entries


def is_allowed(host: str, port: int, entries: Sequence[str]) -> bool:
    """An entry without a port opens every port. `*.example.org` opens the hosts under it."""
    for entry in entries:
        name, _, only_port = entry.partition(":")
        matches = host.endswith(name[1:]) if name.startswith("*.") else host == name
        if matches and _ENTRY.fullmatch(host) and only_port in ("", str(port)):
            return True
    return False


class Proxy:
    """`seen` counts the connections asked for, as `allowed HOST:PORT` or `denied HOST:PORT`."""

    def __init__(self, entries: Sequence[str]) -> None:
        self.seen: Counter[str] = Counter()
        self._entries = entries
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task[None]] = set()

    async def listen(self, path: Path) -> None:
        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            task = asyncio.create_task(self._serve(reader, writer))
            self._connections.add(task)
            task.add_done_callback(self._connections.discard)

        self._server = await asyncio.start_unix_server(accept, path)

    async def close(self) -> None:
        if self._server:
            self._server.close()
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            host, port, opening = _parse(await reader.readuntil(b"\r\n\r\n"))
            allowed = is_allowed(host, port, self._entries)
            label = f"{'allowed' if allowed else 'denied'} {host[:255]}:{port}"
            if label in self.seen or len(self.seen) < HOSTS_RECORDED:
                self.seen[label] += 1
            if not allowed:
                writer.write(_refusal("403 Forbidden", "This host cannot be reached from here."))
                return
            try:
                upstream = await asyncio.wait_for(asyncio.open_connection(host, port), CONNECT_SECONDS)
            except OSError:
                writer.write(_refusal("502 Bad Gateway", "The host did not answer."))
                return
            try:
                if opening is None:
                    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                else:
                    upstream[1].write(opening)
                await asyncio.gather(_copy(reader, upstream[1]), _copy(upstream[0], writer))
            finally:
                upstream[1].close()
        except (ValueError, EOFError, OSError, asyncio.LimitOverrunError):
            writer.write(_refusal("400 Bad Request", "This is an HTTP proxy."))
        finally:
            writer.close()


def _parse(head: bytes) -> tuple[str, int, bytes | None]:
    """The host, the port, and the request to pass on; `None` for a tunnel."""
    first, *headers = head.removesuffix(b"\r\n\r\n").split(b"\r\n")
    method, target, version = first.decode("ascii").split(" ")
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    if not url.hostname or (method != "CONNECT" and url.scheme != "http"):
        raise ValueError(target)
    if method == "CONNECT":
        return url.hostname, url.port or 443, None
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    # One request a connection, under the checked name: a kept-alive connection could be reused for another host.
    ours = f"{method} {path} {version}\r\nHost: {url.netloc.rpartition('@')[2]}\r\nConnection: close".encode()
    kept = [header for header in headers if not header.lower().startswith(_DROPPED_HEADERS)]
    return url.hostname, url.port or 80, b"\r\n".join([ours, *kept, b"", b""])


def _refusal(status: str, text: str) -> bytes:
    return f"HTTP/1.1 {status}\r\nContent-Length: {len(text)}\r\nConnection: close\r\n\r\n{text}".encode()


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(1 << 16):
            target.write(data)
            await target.drain()
        target.write_eof()
