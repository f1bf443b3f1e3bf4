"""The MCP server. Whoever builds it says where calls go."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Any

import mcp_types as types
import msgspec
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from retrieval_mcp import cards
from retrieval_mcp.tools import TOOLS, Arguments, description, input_schema

Context = ServerRequestContext[Any, Any]
Call = Callable[[Context, str, Arguments], Awaitable[bytes]]
VERSION = version("askme")  # read now, since a confined process can open no file


class ToolError(Exception):
    """A call that cannot be answered. `code` is "invalid", "not_found", "denied" or "unavailable"."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail


class Prompt(msgspec.Struct, frozen=True):
    description: str
    text: str


def read_arguments(name: str, arguments: object, tools: Mapping[str, type[Arguments]] = TOOLS) -> Arguments:
    """Return a call's arguments as its tool's type, or raise ToolError. A null counts as an argument left out."""
    if name not in tools:
        raise ToolError("not_found", f"There is no such tool. The tools are {', '.join(tools)}.")
    if isinstance(arguments, dict):
        arguments = {key: value for key, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(arguments, tools[name], strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ToolError("invalid", f"The arguments do not fit {name}: {error}") from error


def build_server(
    call: Call,
    tools: Mapping[str, type[Arguments]] = TOOLS,
    instructions: str = "",
    origin_of: Callable[[Context], str] | None = None,
    prompts: Mapping[str, Prompt] | None = None,
) -> Server[Any]:
    """Return an MCP server that hands each tool call to `call`.

    With `origin_of`, addresses are made whole, since an assistant cannot cite a relative one.
    """
    listed = [_describe(name, kind) for name, kind in tools.items()]

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        failed = False
        try:
            reply = await call(context, params.name, read_arguments(params.name, params.arguments or {}, tools))
        except ToolError as error:
            reply = msgspec.json.encode({"code": error.code, "detail": error.detail})
            failed = True
        if origin_of:
            # Within a JSON string a quotation mark is escaped, so this matches only a key and its value.
            origin = msgspec.json.encode(origin_of(context).rstrip("/") + "/").removesuffix(b'"')
            reply = reply.replace(b'"url":"/', b'"url":' + origin)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=reply.decode())],
            structured_content=msgspec.json.decode(reply),
            is_error=failed,
        )

    offered = prompts or {}

    async def list_prompts(context: Context, params: object) -> types.ListPromptsResult:
        found = [types.Prompt(name=name, description=prompt.description) for name, prompt in offered.items()]
        return types.ListPromptsResult(prompts=found)

    async def get_prompt(context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name not in offered:
            raise MCPError(types.INVALID_PARAMS, "There is no such prompt.")
        text = types.TextContent(type="text", text=offered[params.name].text)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])

    return Server(
        "askme",
        version=VERSION,
        instructions=instructions or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=_list_cards,
        on_read_resource=_read_card,
        on_list_prompts=list_prompts if offered else None,
        on_get_prompt=get_prompt if offered else None,
    )


def _describe(name: str, kind: type[Arguments]) -> types.Tool:
    card = {"ui": {"resourceUri": cards.CARDS[name]}} if name in cards.CARDS else None
    return types.Tool(
        name=name,
        description=description(kind),
        input_schema=input_schema(kind),
        annotations=types.ToolAnnotations(read_only_hint=not kind.writes, open_world_hint=False),
        _meta=card,
    )


async def _list_cards(context: Context, params: object) -> types.ListResourcesResult:
    found = [types.Resource(uri=uri, name=name, mime_type=cards.MIME_TYPE) for name, uri in cards.CARDS.items()]
    return types.ListResourcesResult(resources=found)


async def _read_card(context: Context, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    if params.uri not in cards.CARDS.values():
        raise MCPError(types.INVALID_PARAMS, "There is no such card.")
    page = types.TextResourceContents(uri=params.uri, mime_type=cards.MIME_TYPE, text=cards.PAGE)
    return types.ReadResourceResult(contents=[page])
