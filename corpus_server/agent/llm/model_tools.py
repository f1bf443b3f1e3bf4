"""A model's tool calls, run and worded as text."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from corpus_server.agent.evidence import Evidence
from corpus_server.agent.intents.reaching_out import ProposeAction, proposing_tool
from corpus_server.agent.llm.providers.base import ToolCall, ToolResult, ToolSet
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Card, Emit, Progress, Request
from corpus_server.tools.results import Excerpt
from retrieval_mcp.cards import CARDS
from retrieval_mcp.server import ToolError, read_arguments
from retrieval_mcp.tools import TOOLS, Arguments, Search

SEARCH_PASSAGES = 5
_LABELS = {
    "corpus_search": "Searching again",
    "corpus_read": "Reading a note",
    "corpus_links": "Following links",
}
MAX_HITS = 15


class AskVisitor(Arguments, frozen=True):
    """End the turn by asking the visitor which of a few things they mean."""

    question: Annotated[str, Meta(min_length=1, max_length=400)]
    options: Annotated[tuple[Annotated[str, Meta(max_length=120)], ...], Meta(max_length=6)] = ()


ENDING_TOOLS: ToolSet = {"ask_visitor": AskVisitor, "propose_action": ProposeAction}


def tools_for(request: Request) -> ToolSet:
    proposing = {"propose_action": proposing_tool(request)} if request.actions else {}
    return {**TOOLS, "ask_visitor": AskVisitor, **proposing}


async def run_call(call: ToolCall, tools: Toolbox, evidence: Evidence, emit: Emit) -> ToolResult:
    """Progress never repeats the model's arguments, which are unchecked text."""
    emit(Progress("tool", _LABELS.get(call.name, "Looking through the notes")))
    try:
        arguments = read_arguments(call.name, call.arguments)
        if isinstance(arguments, Search):
            arguments = replace(arguments, passages=SEARCH_PASSAGES, limit=min(arguments.limit, MAX_HITS))
        result = await tools.call(arguments, dict[str, Any])
    except ToolError as error:
        return ToolResult(call.id, _as_data({"error": error.detail}), failed=True)
    excerpts = msgspec.convert(result.pop("passages", []), list[Excerpt])
    if call.name in CARDS:
        emit(Card(CARDS[call.name], {key: result[key] for key in ("hits", "folders", "notes") if key in result}))
    new = evidence.add(excerpts)
    if seen := [n for n in map(evidence.number_of, excerpts) if n not in new]:
        result["passages_already_shown"] = seen
    summary = {key: value for key, value in result.items() if key not in ("text", "terms", "strength")}
    return ToolResult(call.id, f"{_as_data(summary)}\n{evidence.render(new)}".strip())


def _as_data(value: object) -> str:
    """No `<`, so that nothing in it can pass for a passage."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")
