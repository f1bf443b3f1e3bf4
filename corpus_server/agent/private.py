"""The owner's own chat reads every note, but a provider gets only what some role can read."""

from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent.turn import Exchange, Request
from corpus_server.tools.results import SearchResult


def rests_on_private_words(request: Request, found: SearchResult, shared: Scope) -> bool:
    """Return whether the note in view, or the likeliest answer, is one that no role can read."""
    if request.about and request.about not in shared.collection.notes:
        return True
    if found.picks:
        best = found.passages[found.picks[0].passage]
        return not _is_shared(best.path, best.lines[found.picks[0].line].text, shared)
    return any(not _is_shared(excerpt.path, excerpt.text, shared) for excerpt in found.passages[:1])


def with_shared_history(request: Request, shared: Scope) -> Request:
    """Return a request with only those earlier exchanges whose quoted words some role can read.

    An answer that cites nothing goes too, and so does a recap, since either may hold private words.
    """

    def is_shared(exchange: Exchange) -> bool:
        cites_shared = all(_is_shared(citation.path, citation.quote, shared) for citation in exchange.citations)
        return bool(exchange.citations) and cites_shared and not exchange.recap

    return replace(request, history=tuple(filter(is_shared, request.history)))


def _is_shared(path: str, words: str, shared: Scope) -> bool:
    note = shared.collection.notes.get(path)
    return bool(note and all(map(note.has, words.split("\n"))))
