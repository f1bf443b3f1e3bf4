"""The answerer that needs no model: the owner's own sentences, or word that the notes are silent."""

from collections.abc import Sequence

from corpus_server.agent.quoting import quotations
from corpus_server.agent.quoting.quotations import Quotation
from corpus_server.agent.quoting.selection import choose
from corpus_server.agent.turn import UNCERTAIN_BELOW, Answer, Request, Source
from corpus_server.search.strength import SURE, WEAK
from corpus_server.tools.results import SearchResult

NEAREST = 3
NOT_COVERED = "My notes don't cover that."


def quoted(chosen: Sequence[Quotation], confidence: float = 1.0, opening: str = "") -> Answer:
    content = "\n\n".join(filter(None, [opening, *quotations.introduced(chosen)]))
    return Answer(content, tuple(q.cite(n) for n, q in enumerate(chosen, 1)), round(confidence, 2))


def nearest(found: SearchResult) -> tuple[Source, ...]:
    return tuple(Source(hit.path, hit.title, hit.url) for hit in found.hits[:NEAREST])


def answer_by_quoting(request: Request, found: SearchResult, *, follow_up: bool) -> Answer:
    said = "\n".join(c.quote for exchange in request.history for c in exchange.citations) if follow_up else ""
    chosen = []
    if found.strength >= WEAK:
        # A note that was only linked to may help a model, but quoted by itself it answers nothing.
        linked = {hit.path for hit in found.hits if hit.via}
        passages = [passage for passage in found.passages if passage.path not in linked]
        chosen = choose(passages, found.terms, said) or choose(passages, found.terms)
    if not chosen:
        return Answer(NOT_COVERED, confidence=0.0, abstained=True, nearest=nearest(found))
    # Uncertain if the match was only just strong enough, or the quotation holds under half of the question.
    by_words = 0.4 + 0.6 * max(quotation.held for quotation in chosen) if found.terms else 1.0
    return quoted(chosen, min(found.strength - (SURE - UNCERTAIN_BELOW), by_words))
