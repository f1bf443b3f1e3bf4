"""The messages on the one socket between this process and its host: JSON, one a line."""

import asyncio
import itertools

import msgspec
from msgspec import Raw, Struct

from retrieval_mcp.server import Context, ToolError
from retrieval_mcp.tools import Arguments

GRANT_KEY = "askme/grant"
MAX_LINE_BYTES = 4_000_000


class Hello(Struct):
    """The tool process's first message, which names the mechanism that confines it."""

    confinement: str


class Request(Struct):
    id: int
    grant: str
    tool: str
    arguments: Raw


class Reply(Struct):
    id: int
    result: Raw = Raw(b"null")
    error: tuple[str, str] | None = None  # a ToolError's code and detail


def line(message: Struct) -> bytes:
    return msgspec.json.encode(message) + b"\n"


class HostLink:
    """The tool process's end of the socket."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Reply]] = {}

    async def call(self, context: Context, tool: str, arguments: Arguments) -> bytes:
        """Have the host run a tool. The grant goes back as it came: this process cannot tell what it opens."""
        grant = str((context.meta or {}).get(GRANT_KEY, ""))
        request = Request(next(self._ids), grant, tool, Raw(msgspec.json.encode(arguments)))
        self._waiting[request.id] = asyncio.get_running_loop().create_future()
        try:
            self._writer.write(line(request))
            reply = await self._waiting[request.id]
        finally:
            del self._waiting[request.id]
        if reply.error:
            raise ToolError(*reply.error)
        return bytes(reply.result)

    async def receive(self) -> None:
        """Hand each reply to the call that waits for it, until the host has gone."""
        async for received in self._reader:
            reply = msgspec.json.decode(received, type=Reply)
            waiting = self._waiting.get(reply.id)
            if waiting and not waiting.done():
                waiting.set_result(reply)
