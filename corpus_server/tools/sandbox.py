"""Runs the confined tool process, and calls it over MCP."""

import asyncio
import logging
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import msgspec
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import TextContent
from opentelemetry import trace

from corpus_server.access.scope import Audience
from corpus_server.access.shares import Lanes
from corpus_server.errors import AskmeError
from corpus_server.tools.gateway import Gateway
from retrieval_mcp.server import ToolError
from retrieval_mcp.tools import Arguments, tool_name
from retrieval_mcp.wire import GRANT_KEY, MAX_LINE_BYTES

log = logging.getLogger(__name__)
_tracer = trace.get_tracer("askme")
START_SECONDS = 30
CHECK_SECONDS = 5
CALL_SECONDS = 120
DOWN_SECONDS = 5


def command(*python_arguments: str) -> list[str]:
    """Return the command that starts the tool process. `env -i` drops the variables that the SDK passes on."""
    return ["/usr/bin/env", "-i", sys.executable, "-I", *python_arguments]


class Sandbox:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._client: Client | None = None
        self._ready = asyncio.Event()
        self._lost = asyncio.Event()
        self._connected = False
        self._lanes = Lanes(1)
        self._lost_at = time.monotonic()

    @property
    def is_down(self) -> bool:
        """Whether the tool process has been gone for longer than a restart takes."""
        return not self._ready.is_set() and time.monotonic() - self._lost_at > DOWN_SECONDS

    @property
    def confinement(self) -> str:
        return self._gateway.confinement

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Listen on a private socket, and keep a tool process connected to it, for as long as this context lasts."""
        with tempfile.TemporaryDirectory(prefix="askme-") as folder:
            path = f"{folder}/socket"
            listener = await asyncio.start_unix_server(self._accept, path, limit=MAX_LINE_BYTES)
            supervisor = asyncio.create_task(self._supervise(path))
            try:
                yield
            finally:
                supervisor.cancel()
                await asyncio.gather(supervisor, return_exceptions=True)
                listener.close()
                self._gateway.close()

    async def started(self) -> None:
        try:
            await asyncio.wait_for(self._ready.wait(), START_SECONDS)
        except TimeoutError:
            raise AskmeError("The tool process did not start. The lines above say why.") from None

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve a connection to the socket, unless there is one already. When it ends, have the process restarted."""
        if self._connected:
            return writer.close()
        self._connected = True
        lost = self._lost  # that of this process: `_supervise` makes a new event for the next
        try:
            with suppress(asyncio.CancelledError):
                await self._gateway.serve(reader, writer)
        finally:
            self._connected = False
            lost.set()

    async def _supervise(self, path: str) -> None:
        """Keep a tool process running. One task enters and leaves the client, as the SDK requires."""
        program, *arguments = command("-m", "retrieval_mcp", path)
        parameters = StdioServerParameters(command=program, args=arguments, cwd="/")
        while True:
            self._lost = asyncio.Event()
            try:
                async with Client(parameters, validate_tool_results=False) as self._client:
                    self._ready.set()
                    try:
                        await self._lost.wait()
                    finally:
                        self._ready.clear()
                        self._lost_at = time.monotonic()
                log.warning("The tool process ended, and is started again")
            except Exception as error:
                log.warning("The tool process failed (%r), and is started again", error)
                await asyncio.sleep(1)

    async def call(self, audience: Audience, arguments: Arguments, party: str = "") -> bytes:
        """Call a tool, and return its result as JSON. Calls with the same `party` go one at a time, unless it is ""."""
        async with self._lanes.of(party):
            return await self._with_a_retry(audience, arguments)

    async def _with_a_retry(self, audience: Audience, arguments: Arguments) -> bytes:
        """Call a tool, and once more if its process is lost meanwhile. That is safe, since tools only read."""
        for _ in range(2):
            try:
                await asyncio.wait_for(self._ready.wait(), START_SECONDS)
            except TimeoutError:
                break
            client = self._client
            assert client
            try:
                return await self._while_alive(client, self._call(client, audience, arguments))
            except (MCPError, TimeoutError, RuntimeError, OSError):
                if client is self._client and self._ready.is_set():
                    self._ready.clear()
                    self._lost_at = time.monotonic()
                    self._lost.set()
        raise ToolError("unavailable", "Search is restarting. Try again in a moment.")

    async def _while_alive(self, client: Client, call: Coroutine[None, None, bytes]) -> bytes:
        """Wait for a slow call, as long as the process answers requests that need nothing of the host."""
        running = asyncio.create_task(call)
        try:
            for _ in range(CALL_SECONDS // CHECK_SECONDS):
                done, _ = await asyncio.wait([running], timeout=CHECK_SECONDS)
                if done:
                    return running.result()
                await asyncio.wait_for(client.session.list_resources(), CHECK_SECONDS)
            raise ToolError("unavailable", "Search is too busy. Try again in a moment.")
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)

    async def _call(self, client: Client, audience: Audience, arguments: Arguments) -> bytes:
        name = tool_name(type(arguments))
        span = _tracer.start_as_current_span(f"tool {name}", record_exception=False, set_status_on_exception=False)
        with span, self._gateway.grant(audience) as grant:
            meta = cast(Any, {GRANT_KEY: grant})
            result = await client.call_tool(name, msgspec.to_builtins(arguments), meta=meta)
        if result.is_error:
            raise ToolError(**result.structured_content)
        return cast(TextContent, result.content[0]).text.encode()
