"""The eight tools over HTTP, through the same sandbox and scope as the agent's."""

from typing import Any

import msgspec
from litestar import MediaType, Response, post
from litestar.params import FromPath

from corpus_server.tools.sandbox import Sandbox
from corpus_server.web.dependencies import Given
from corpus_server.web.problems import Problem
from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.visit import Request, Visit
from retrieval_mcp.server import ToolError, read_arguments

_STATUS = {"invalid": 400, "not_found": 404, "denied": 403, "unavailable": 503}


@post("/api/tools/{name:str}", status_code=200)
async def call_tool(
    request: Request, sandbox: Given[Sandbox], limits: Given[RateLimits], visit: Given[Visit], name: FromPath[str]
) -> Response[Any]:
    """Call a tool. The body is its arguments, and the reply is its result."""
    try:
        arguments = read_arguments(name, msgspec.json.decode(await request.body() or b"{}"))
        async with limits.tool_call(visit.caller):
            return Response(await sandbox.call(visit.audience, arguments), media_type=MediaType.JSON)
    except msgspec.MsgspecError as error:
        raise Problem(400, f"The body must be a JSON object of arguments: {error}") from error
    except ToolError as error:
        raise Problem(_STATUS[error.code], error.detail, code=error.code) from error


ROUTES = [call_tool]
