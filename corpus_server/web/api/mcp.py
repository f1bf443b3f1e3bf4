"""`/mcp`: the tools over streamable HTTP, under the scope of whoever asks.

A client that cannot set a header adds `/mcp` to an invite's link.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast

from litestar import Litestar, asgi, post
from litestar.types import ASGIApp, Receive, Scope, Send
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from corpus_server.owner.mcp_server import for_owner
from corpus_server.web.context import Web
from corpus_server.web.problems import MAX_BODY_BYTES, Problem
from corpus_server.web.visit import Request, Visit, identify
from retrieval_mcp.server import Context, ToolError, build_server
from retrieval_mcp.tools import INSTRUCTIONS, Arguments


def _visit(context: Context) -> Visit:
    """From the HTTP request. A call's `_meta` is the client's to set, and is never believed."""
    visit: Visit = cast(Any, context.request).scope["askme.visit"]
    return visit


@asynccontextmanager
async def lifespan(app: Litestar) -> AsyncIterator[None]:
    web: Web = app.state.web
    site = web.site

    async def call_as_visitor(context: Context, name: str, arguments: Arguments) -> bytes:
        try:
            async with web.limits.tool_call(_visit(context).caller):
                return await site.sandbox.call(_visit(context).audience, arguments)
        except Problem as refusal:
            raise ToolError("unavailable", refusal.detail) from refusal

    def origin_of(context: Context) -> str:
        return site.settings.public_url or str(cast(Any, context.request).base_url)

    servers = (
        build_server(call_as_visitor, instructions=INSTRUCTIONS, origin_of=origin_of),
        for_owner(site, lambda context: str(_visit(context).owner), origin_of),
    )
    app.state.mcp = visitors, owner = [
        StreamableHTTPSessionManager(server, json_response=True, stateless=True, max_request_body_size=MAX_BODY_BYTES)
        for server in servers
    ]
    async with visitors.run(), owner.run():
        yield


async def _serve(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope)
    web: Web = request.app.state.web
    visit = identify(request, web.site)
    if request.method != "POST":
        raise Problem(405, "Point an MCP client at this address. It takes POST requests only.")
    web.limits.spend("MCP requests", visit.caller)
    manager = request.app.state.mcp[bool(visit.owner and visit.owner.kind == "token")]
    await manager.handle_request({**scope, "askme.visit": visit}, receive, send)


@post("/i/{invite_token:str}/mcp", include_in_schema=False)
async def under_an_invite() -> ASGIApp:
    """Litestar's own ASGI routes cannot have parameters."""
    return _serve


ROUTES = [asgi("/mcp", copy_scope=True)(_serve), under_an_invite]
