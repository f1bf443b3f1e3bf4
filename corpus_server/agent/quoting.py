"""The answerer that needs no model: the owner's own sentences, or word that the notes are silent."""

from collections.abc import Sequence

from corpus_server.agent import quotations
from corpus_server.agent.quotations import Quotation
from corpus_server.agent.turn import UNCERTAIN_BELOW, Answer, Request, Source
from corpus_server.search.results import SearchResult
from corpus_server.search.strength import WEAK

NEAREST = 3
NOT_COVERED = "My notes don't cover that."


def quoted(chosen: Sequence[Quotation], confidence: float = 1.0, opening: str = "") -> Answer:
    content = "\n\n".join(filter(None, [opening, *quotations.introduced(chosen)]))
    return Answer(content, tuple(q.cite(n) for n, q in enumerate(chosen, 1)), round(confidence, 2))


def nearest(found: SearchResult) -> tuple[Source, ...]:
    return tuple(Source(hit.path, hit.title, hit.url) for hit in found.hits[:NEAREST])


def answer_by_quoting(request: Request, found: SearchResult, *, follow_up: bool) -> Answer:
    said = "\n".join(c.quote for exchange in request.history[-2:] for c in exchange.citations) if follow_up else ""
    chosen = []
    if found.strength >= WEAK:
        chosen = quotations.choose(found.passages, found.terms, said) or quotations.choose(found.passages, found.terms)
    if not chosen:
        return Answer(NOT_COVERED, confidence=0.0, abstained=True, nearest=nearest(found))
    # Just strong enough to quote is still uncertain.
    confidence = UNCERTAIN_BELOW - 0.15 + (found.strength - WEAK) / (1 - WEAK) * 0.45
    return quoted(chosen, min(confidence, 1.0))
