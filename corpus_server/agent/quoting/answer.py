"""The answer that needs no provider: the owner's sentence that answers, the nearest to one, or that there is none."""

from collections.abc import Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.career.spans import gives_a_span
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.agent.quoting.selection import ROOM, choose, opening_of
from corpus_server.agent.turn import JUST_UNCERTAIN, UNCERTAIN_BELOW, Answer, Exchange, Source
from corpus_server.search.answers import same_question
from corpus_server.search.answers.written import is_an_answer
from corpus_server.tools.results import WEAK, SearchResult

NEAREST = 3
GIST_QUOTATIONS = 2
SURE = 0.55  # the chance of holding the answer from which a quotation is given as one
NOT_COVERED = "My notes don't cover that."
ONLY_NEAR = "I haven't written about exactly that. The nearest is…"
NOTHING_MORE = "There is no more to quote here. The whole note is there to read."


def quoted(chosen: Sequence[Quotation], confidence: float = 1.0, opening: str = "") -> Answer:
    content = "\n\n".join(filter(None, [opening, *(one.markdown(n) for n, one in enumerate(chosen, 1))]))
    return Answer(content, tuple(one.cite(n) for n, one in enumerate(chosen, 1)), round(confidence, 2))


def nearest(found: SearchResult) -> tuple[Source, ...]:
    return tuple(Source(hit.path, hit.title, hit.url) for hit in found.hits[:NEAREST])


def written_answer(found: SearchResult) -> Answer | None:
    """Whole, where the owner surely wrote it for this question."""
    is_sure = found.written and found.written.chance >= same_question.SURE
    return quoted(_whole(found), found.written.chance) if found.written and is_sure else None


def _whole(found: SearchResult) -> list[Quotation]:
    own = found.passages[: found.written.passages] if found.written else []
    return [Quotation(excerpt, list(split(excerpt))) for excerpt in own]


def answer_by_quoting(found: SearchResult, scope: Scope, span_of: str = "") -> Answer:
    """An answer that was written for another question is never sure, nor is one that lacks the `span_of` a thing."""
    if written := written_answer(found):
        return written
    answer = _best_sentences(found)
    leading = scope.collection.notes.get(answer.citations[0].path) if answer.citations else None
    was_written = bool(leading and is_an_answer(leading, scope)) and not found.followed
    is_doubtful = answer.abstained or answer.uncertain
    if found.written and (was_written or is_doubtful) and not found.followed:
        whole = _whole(found)
        # What the search itself found follows, in case the question was another.
        further = [one for one in _nearest_quotations(found)[:1] if one.excerpt not in found.passages[: len(whole)]]
        return quoted(
            [*whole, *(() if answer.abstained else further)], min(found.written.chance, JUST_UNCERTAIN), ONLY_NEAR
        )
    if not is_doubtful and (was_written or (span_of and not gives_a_span(answer.citations[0], span_of, scope))):
        return quoted(_nearest_quotations(found), JUST_UNCERTAIN, ONLY_NEAR)
    return answer


def _nearest_quotations(found: SearchResult) -> list[Quotation]:
    return choose(found.passages, found.picks, ROOM - len(ONLY_NEAR))[0]


def _best_sentences(found: SearchResult) -> Answer:
    chosen, holds = choose(found.passages, found.picks)
    # A visitor who asks about the note in view is always shown its nearest words.
    if not chosen or (found.strength < WEAK and not found.followed):
        return Answer(NOT_COVERED, confidence=0.0, abstained=True, nearest=nearest(found))
    # An answer that is only in a further quotation counts for half.
    chance = found.strength * (found.picks[0].chance + holds) / 2
    if chance >= SURE:
        return quoted(chosen, UNCERTAIN_BELOW + (1 - UNCERTAIN_BELOW) * (chance - SURE) / (1 - SURE))
    return quoted(_nearest_quotations(found), min(UNCERTAIN_BELOW * chance / SURE, JUST_UNCERTAIN), ONLY_NEAR)


def gist(note: SearchResult) -> Answer:
    if chosen := opening_of(note.passages)[:GIST_QUOTATIONS]:
        return quoted(chosen)
    return Answer(NOT_COVERED, confidence=0.0, abstained=True)


def more(note: SearchResult, history: Sequence[Exchange]) -> Answer:
    """What follows the words last quoted, or else what has not been quoted yet."""
    paths = {excerpt.path for excerpt in note.passages}
    quotes = [citation.quote for exchange in history for citation in exchange.citations if citation.path in paths]
    last = next((exchange.citations[0] for exchange in reversed(history) if exchange.citations), None)
    at = next((one.index for one in note.passages if last and last.quote in one.text), 0)
    onward = sorted(note.passages, key=lambda one: one.index < at)
    if chosen := opening_of(onward, "\n".join(quotes))[:1]:
        return quoted(chosen)
    return Answer(NOTHING_MORE, nearest=nearest(note))
