"""Runs the tool calls that come back from the sandboxed process, each for the reader whose grant it bears."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import msgspec

from corpus_server.access.scope import Audience, Scope
from corpus_server.tools.handlers import Tools
from corpus_server.tools.load import Load
from retrieval_mcp import wire
from retrieval_mcp.confine import NONE
from retrieval_mcp.server import ToolError, read_arguments
from retrieval_mcp.tools import Grep, tool_name

log = logging.getLogger(__name__)
WORKERS = 3  # set by hand, for a machine with two cores
GREP_WORKERS = 2  # a separate pool, so that costly patterns never hold a question up


class Gateway:
    """The host's end of the sandbox's socket.

    It trusts nothing that the sandbox sends: arguments are checked again, and a grant opens one call.
    """

    def __init__(self, tools: Tools, scope_of: Callable[[Audience], Scope]) -> None:
        self._tools = tools
        self._scope_of = scope_of
        self._grants: dict[str, Audience] = {}
        self._workers = ThreadPoolExecutor(WORKERS, "tools")
        self._grep_workers = ThreadPoolExecutor(GREP_WORKERS, "grep")
        self._calls_in_flight = 0
        self._load = Load()
        self.confinement = NONE

    @contextmanager
    def grant(self, audience: Audience) -> Iterator[str]:
        """Yield a token with which one call may read as this audience. The sandbox cannot tell what it opens."""
        token = secrets.token_hex(16)
        self._grants[token] = audience
        self._calls_in_flight += 1
        try:
            yield token
        finally:
            self._calls_in_flight -= 1
            self._grants.pop(token, None)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Answer the calls of one sandboxed process, until it ends or sends a line that cannot be read."""

        async def answer(request: wire.Request) -> None:
            audience = self._grants.pop(request.grant, None)
            workers = self._grep_workers if request.tool == tool_name(Grep) else self._workers
            reply = await asyncio.get_running_loop().run_in_executor(workers, self._reply, request, audience)
            if not writer.is_closing():
                writer.write(reply)

        calls: set[asyncio.Task[None]] = set()
        try:
            with suppress(ValueError, ConnectionError):  # a line that is too long or malformed ends the connection
                self.confinement = msgspec.json.decode(await reader.readline(), type=wire.Hello).confinement
                async for received in reader:
                    call = asyncio.create_task(answer(msgspec.json.decode(received, type=wire.Request)))
                    calls.add(call)
                    call.add_done_callback(calls.discard)
        finally:
            # No one is left to read their replies, and the next process cannot connect until this returns.
            for call in calls:
                call.cancel()
            writer.close()

    def _reply(self, request: wire.Request, audience: Audience | None) -> bytes:
        """Run one call, with less effort while many are in flight, and return its reply as a line."""
        try:
            if audience is None:
                raise ToolError("denied", "The call has no valid grant.")
            arguments = read_arguments(request.tool, msgspec.json.decode(request.arguments))
            result = self._tools.run(self._scope_of(audience), arguments, self._load.effort(self._calls_in_flight))
            return wire.line(wire.Reply(request.id, msgspec.Raw(msgspec.json.encode(result))))
        except ToolError as error:
            return wire.line(wire.Reply(request.id, error=(error.code, error.detail)))
        except Exception:
            log.exception("The tool %.40r failed", request.tool)
            return wire.line(wire.Reply(request.id, error=("unavailable", "The tool failed. Try again.")))

    def close(self) -> None:
        for workers in (self._workers, self._grep_workers):
            workers.shutdown(cancel_futures=True)
