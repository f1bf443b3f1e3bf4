"""`/mcp`: the tools over streamable HTTP, under the scope of whoever asks.

A client that cannot set a header adds `/mcp` to an invite's link.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast

from litestar import Litestar, asgi, post
from litestar.types import ASGIApp, Receive, Scope, Send
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from corpus_server.library.library import Library
from corpus_server.tools.sandbox import Sandbox
from corpus_server.web.problems import MAX_BODY_BYTES, Problem
from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.visit import Gate, Request, Visit
from retrieval_mcp.server import Context, ToolError, build_server
from retrieval_mcp.tools import INSTRUCTIONS, Arguments


def _visit(context: Context) -> Visit:
    """Return the visit of the HTTP request. A call's `_meta` is the client's to set, and is never believed."""
    visit: Visit = cast(Any, context.request).scope["askme.visit"]
    return visit


@asynccontextmanager
async def lifespan(app: Litestar) -> AsyncIterator[None]:
    """Run one MCP server for visitors, and one with more tools for the owner's token."""
    library: Library = app.state.library
    sandbox: Sandbox = app.state.sandbox
    limits: RateLimits = app.state.limits

    async def call_as_visitor(context: Context, name: str, arguments: Arguments) -> bytes:
        try:
            async with limits.tool_call(_visit(context).caller):
                return await sandbox.call(_visit(context).audience, arguments)
        except Problem as refusal:
            raise ToolError("unavailable", refusal.detail) from refusal

    def origin_of(context: Context) -> str:
        return library.settings.public_url or str(cast(Any, context.request).base_url)

    def credential_of(context: Context) -> str:
        return str(_visit(context).owner)

    visitors = _manager(build_server(call_as_visitor, instructions=INSTRUCTIONS, origin_of=origin_of))
    owner = _manager(app.state.assistant.server(credential_of, origin_of))
    app.state.visitors_mcp = visitors
    app.state.owners_mcp = owner
    async with visitors.run(), owner.run():
        yield


def _manager(server: Server[Any]) -> StreamableHTTPSessionManager:
    return StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES
    )


async def _serve(scope: Scope, receive: Receive, send: Send) -> None:
    """Hand a request to the owner's MCP server if it has the owner's token, or else to the visitors' server."""
    request = Request(scope)
    parts = request.app.state
    gate: Gate = parts.gate
    limits: RateLimits = parts.limits
    visit = gate.identify(request)
    if request.method != "POST":
        raise Problem(405, "Point an MCP client at this address. It takes POST requests only.")
    limits.spend("MCP requests", visit.caller)
    has_owners_token = visit.owner and visit.owner.kind == "token"
    manager = parts.owners_mcp if has_owners_token else parts.visitors_mcp
    await manager.handle_request({**scope, "askme.visit": visit}, receive, send)


@post("/i/{invite_token:str}/mcp", include_in_schema=False)
async def under_an_invite() -> ASGIApp:
    """Serve MCP under an invite's link. Litestar's own ASGI routes cannot have parameters."""
    return _serve


ROUTES = [asgi("/mcp", copy_scope=True)(_serve), under_an_invite]
