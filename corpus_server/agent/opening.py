"""The retrieval that comes before any answer, so that a plain question takes one model round."""

import asyncio
from collections.abc import Callable, Iterable

from corpus_server.access.scope import Scope
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Exchange, Request
from corpus_server.corpus.note import Note
from corpus_server.tools.excerpts import excerpt_of
from corpus_server.tools.results import Excerpt, Hit, ReadResult, SearchResult
from retrieval_mcp.server import ToolError
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, Read, Search

HITS = 8
PASSAGES = 12
MAX_PINNED_NOTES = 8
REMEMBERED_TURNS = 3
MAX_LAST_CITED = 12


def last_answered(request: Request) -> Exchange | None:
    """What a follow-up would refer to. It outlasts a "thanks" or a miss, but not a move to another note's page."""
    for exchange in reversed(request.history[-REMEMBERED_TURNS:]):
        if request.about and exchange.about != request.about:
            return None
        if exchange.citations and not exchange.recap:
            return exchange
    return None


def search_for(request: Request) -> Search:
    earlier = last_answered(request) or Exchange("", "")
    return Search(
        request.question[-MAX_QUERY_CHARACTERS:],
        HITS,
        PASSAGES,
        context=earlier.question[-MAX_QUERY_CHARACTERS:],
        about=request.about,
        cited=tuple(citation.url for citation in earlier.citations[:1]),
        without=named_places(request.barred),
    )


def named_places(places: Iterable[tuple[str, int]]) -> tuple[str, ...]:
    """Return passages as a search's `without` names them."""
    return tuple(f"{path}#{index}" for path, index in sorted(places))


async def whole_note(tools: Toolbox, path: str) -> SearchResult:
    """For a question that asks about a note as a whole."""
    passages = await read(tools, path)
    hits = [Hit(first.path, first.title, first.url, "") for first in passages[:1]]
    return SearchResult(hits, float(bool(passages)), passages=passages, followed=True)


async def read(tools: Toolbox, path: str) -> list[Excerpt]:
    """A note's first page."""
    try:
        return (await tools.call(Read(path), ReadResult)).passages
    except ToolError as error:
        if error.code != "not_found":
            raise
        return []


async def pinned(tools: Toolbox, scope: Scope) -> list[Excerpt]:
    pages = await asyncio.gather(*(read(tools, note.path) for note in scope.pinned[:MAX_PINNED_NOTES]))
    return [excerpt for page in pages for excerpt in page]


def last_cited(request: Request, scope: Scope, language_of: Callable[[Note], str]) -> list[Excerpt]:
    """Return the passages that the last answer cited, which a follow-up may ask about in none of their words."""
    earlier = last_answered(request)
    excerpts = []
    for citation in earlier.citations[:MAX_LAST_CITED] if earlier else ():
        note = scope.collection.notes.get(citation.path)
        if not note:
            continue
        for index, passage in enumerate(note.passages):
            if citation.quote.partition("\n")[0] in note.text_of(passage):
                excerpts.append(excerpt_of(scope, note, index, language_of(note)))
                break
    return excerpts
