"""A model's tool calls, run and worded as text."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from corpus_server.agent.evidence import Evidence
from corpus_server.agent.intents.reaching_out import ProposeAction, proposing_tool
from corpus_server.agent.llm.providers.base import ToolCall, ToolResult, ToolSet
from corpus_server.agent.opening import named_places
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Card, Emit, Progress, Request
from corpus_server.tools.results import Excerpt
from retrieval_mcp.cards import CARDS
from retrieval_mcp.server import ToolError, read_arguments
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, TOOLS, Arguments, Search

SEARCH_PASSAGES = 8
_LABELS = {
    "corpus_search": "Searching again",
    "corpus_read": "Reading a note",
    "corpus_links": "Following links",
}
MAX_HITS = 15
MAX_CALLS_A_ROUND = 8
_NOT_IN_A_SUMMARY = ("passages", "text", "terms", "strength", "picks", "written", "followed")


class ModelSearch(Arguments, frozen=True):
    """Find the notes that bear on a question or on key words, with their best passages, which can be cited.
    If they miss, search again with the words that the notes' author would have used."""

    query: Annotated[str, Meta(max_length=MAX_QUERY_CHARACTERS)]
    within: Annotated[str, Meta(max_length=1000, description="Search this one note only.")] = ""


class AskVisitor(Arguments, frozen=True):
    """End the turn by asking the visitor which of a few things they mean."""

    question: Annotated[str, Meta(min_length=1, max_length=400)]
    options: Annotated[tuple[Annotated[str, Meta(max_length=120)], ...], Meta(max_length=6)] = ()


ENDING_TOOLS: ToolSet = {"ask_visitor": AskVisitor, "propose_action": ProposeAction}


def tools_for(request: Request) -> ToolSet:
    proposing = {"propose_action": proposing_tool(request)} if request.actions else {}
    return {**TOOLS, "corpus_search": ModelSearch, "ask_visitor": AskVisitor, **proposing}


async def run_calls(calls: Sequence[ToolCall], tools: Toolbox, evidence: Evidence, emit: Emit) -> list[ToolResult]:
    """Run a round's calls together, and number their passages in the order of the calls."""
    allowed = calls[:MAX_CALLS_A_ROUND]
    outcomes = await asyncio.gather(*(_run(call, tools, evidence, emit) for call in allowed))
    results = [_as_result(call, outcome, evidence) for call, outcome in zip(allowed, outcomes, strict=True)]
    for call in calls[MAX_CALLS_A_ROUND:]:
        results.append(ToolResult(call.id, f"Not run: the limit is {MAX_CALLS_A_ROUND} calls a round.", failed=True))
    return results


async def _run(call: ToolCall, tools: Toolbox, evidence: Evidence, emit: Emit) -> dict[str, Any] | ToolError:
    """Run one call. Its progress never repeats the model's arguments, which are unchecked text."""
    emit(Progress("tool", _LABELS.get(call.name, "Looking through the notes")))
    try:
        arguments = read_arguments(call.name, call.arguments)
        if isinstance(arguments, Search):
            arguments = replace(arguments, passages=SEARCH_PASSAGES, limit=min(arguments.limit, MAX_HITS))
            arguments = replace(arguments, without=named_places(evidence.barred))
        result = await tools.call(arguments, dict[str, Any])
    except ToolError as error:
        return error
    if call.name in CARDS:
        emit(Card(CARDS[call.name], {key: result[key] for key in ("hits", "folders", "notes") if key in result}))
    return result


def _as_result(call: ToolCall, outcome: dict[str, Any] | ToolError, evidence: Evidence) -> ToolResult:
    if isinstance(outcome, ToolError):
        return ToolResult(call.id, _as_data({"error": outcome.detail}), failed=True)
    excerpts = msgspec.convert(outcome.get("passages", []), list[Excerpt])
    evidence.rate(excerpts, outcome.get("strength", 0.0))
    summary = {key: value for key, value in outcome.items() if key not in _NOT_IN_A_SUMMARY}
    # Passages that the model has seen are given again. If one were left out, the passage after it would seem to stand
    # under the wrong name.
    return ToolResult(call.id, f"{_as_data(summary)}\n{evidence.render(evidence.add(excerpts))}".strip())


def _as_data(value: object) -> str:
    """Return JSON with no `<`, so that nothing in it can pass for a passage."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")
