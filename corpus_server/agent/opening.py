"""The retrieval that comes before any answer, so that a plain question takes one model round."""

import asyncio
from collections.abc import Callable, Iterable
from itertools import chain

from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.intents.routing import Intent
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Card, Exchange, Request
from corpus_server.corpus.note import Note
from corpus_server.tools.excerpts import excerpt_of
from corpus_server.tools.results import Excerpt, Hit, ReadResult, SearchResult
from retrieval_mcp import cards
from retrieval_mcp.server import ToolError
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, Read, Search

HITS = 8
PASSAGES = 12
MAX_PINNED_NOTES = 8
REMEMBERED_TURNS = 3  # how far back a follow-up can refer
MAX_LAST_CITED = 12


def last_answered(request: Request) -> Exchange | None:
    """Return the last exchange that cited a note, which is what a follow-up would refer to.

    A "thanks" or an unanswered question in between is passed over. There is none once the visitor has moved to another
    note's page.
    """
    for exchange in reversed(request.history[-REMEMBERED_TURNS:]):
        if request.about and exchange.about != request.about:
            return None
        if exchange.citations and not exchange.recap:
            return exchange
    return None


def note_in_view(request: Request, intent: Intent) -> str:
    """Return the path of the note that a message means without naming it, or nothing.

    "Summarise this" prefers the page that the visitor is on. "Tell me more" prefers the note that was last cited.
    """
    earlier = last_answered(request)
    cited = earlier.citations[0].path if earlier else ""
    if intent == "gist":
        return request.about or cited
    return cited or request.about


async def search(turn: OpenTurn) -> SearchResult:
    """Return the passages to answer from, and show the asker which notes were found."""
    if turn.intent in ("gist", "more"):
        whole = await whole_note(turn.tools, note_in_view(turn.request, turn.intent))
        allowed = [excerpt for excerpt in whole.passages if (excerpt.path, excerpt.index) not in turn.request.barred]
        return replace(whole, passages=allowed)
    found = await turn.tools.call(search_for(turn.request), SearchResult)
    if found.hits:
        turn.emit(Card(cards.HITS, {"hits": found.hits}))
    return found


def search_for(request: Request) -> Search:
    """Return the first search for a question, which carries the last exchange in case it is a follow-up."""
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
    """Return a note's first passages as if a search had found them, for a question about the whole note."""
    passages = await read(tools, path)
    hits = [Hit(first.path, first.title, first.url, "") for first in passages[:1]]
    strength = 1.0 if passages else 0.0
    return SearchResult(hits, strength, passages=passages, followed=True)


async def read(tools: Toolbox, path: str) -> list[Excerpt]:
    """Return a note's first page of passages, or none if it cannot be read."""
    try:
        return (await tools.call(Read(path), ReadResult)).passages
    except ToolError as error:
        if error.code != "not_found":
            raise
        return []


async def pinned(tools: Toolbox, scope: Scope) -> list[Excerpt]:
    """Return the passages of the notes that the role has every prompt begin with."""
    pages = await asyncio.gather(*(read(tools, note.path) for note in scope.pinned[:MAX_PINNED_NOTES]))
    return list(chain.from_iterable(pages))


def last_cited(request: Request, scope: Scope, language_of: Callable[[Note], str]) -> list[Excerpt]:
    """Return the passages that the last answer cited. A follow-up may share no word with them for a search to find."""
    earlier = last_answered(request)
    if not earlier:
        return []
    excerpts = []
    for citation in earlier.citations[:MAX_LAST_CITED]:
        note = scope.collection.notes.get(citation.path)
        if not note:
            continue
        for index, passage in enumerate(note.passages):
            if citation.quote.partition("\n")[0] in note.text_of(passage):
                excerpts.append(excerpt_of(scope, note, index, language_of(note)))
                break
    return excerpts
