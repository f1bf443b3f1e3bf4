"""`python -m retrieval_mcp SOCKET`: connect to the host, give up all else, and serve MCP on stdio."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator
from typing import Any, cast

import anyio
from mcp.server.stdio import stdio_server

from retrieval_mcp.confine import confine
from retrieval_mcp.server import build_server
from retrieval_mcp.wire import MAX_LINE_BYTES, Hello, HostLink, line


class _Stdio:
    """Standard input and output on the event loop. The SDK's own take three thread hops for each call."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.WriteTransport) -> None:
        self._reader = reader
        self._writer = writer

    @classmethod
    async def open(cls) -> "_Stdio":
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(MAX_LINE_BYTES)
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        writer, _ = await loop.connect_write_pipe(asyncio.Protocol, sys.stdout)
        return cls(reader, writer)

    async def __aiter__(self) -> AsyncIterator[str]:
        async for received in self._reader:
            yield received.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        """Do nothing: the transport sends as soon as it can."""


async def enter(socket_path: str) -> tuple[HostLink, _Stdio]:
    """Open the only channels that this process will ever have, then confine it."""
    os.environ.clear()
    reader, writer = await asyncio.open_unix_connection(socket_path, limit=MAX_LINE_BYTES)
    stdio = await _Stdio.open()
    writer.write(line(Hello(confine())))
    return HostLink(reader, writer), stdio


async def main(socket_path: str) -> None:
    host, stdio = await enter(socket_path)
    server = build_server(host.call)
    receiving = asyncio.create_task(host.receive())
    receiving.add_done_callback(lambda _: os._exit(0))  # the host has gone
    async with stdio_server(cast(Any, stdio), cast(Any, stdio)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the host ends this process
    anyio.run(main, sys.argv[1])
