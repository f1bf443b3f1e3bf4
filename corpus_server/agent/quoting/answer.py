"""The answer that needs no provider: the owner's sentence that answers, the nearest to one, or that there is none."""

from collections.abc import Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.career.spans import gives_a_span
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.agent.quoting.selection import choose, opening_of
from corpus_server.agent.turn import JUST_UNCERTAIN, UNCERTAIN_BELOW, Answer, Exchange, Source, Trace
from corpus_server.search.answers import same_question
from corpus_server.search.answers.written import is_an_answer
from corpus_server.tools.results import WEAK, SearchResult

NEAREST = 3
GIST_QUOTATIONS = 2
SURE = 0.65  # the chance from which a quotation is the answer, chosen on the real sites
# These are in the site's own voice. That the owner has not written of something would be a claim in their name.
NOTHING_FOUND = "Nothing was found on that."
ONLY_NEAR = "No direct answer found. These come closest:"
NOT_IN_THIS_NOTE = "No direct answer found in this note. These lines come closest:"
NOTHING_MORE = "There is no more to quote here. The whole note is there to read."


def quoted(chosen: Sequence[Quotation], confidence: float = 1.0, opening: str = "") -> Answer:
    """Return an answer made of quotations, under an opening if one is given."""
    content = "\n\n".join(filter(None, [opening, *(quotation.markdown(n) for n, quotation in enumerate(chosen, 1))]))
    return Answer(content, tuple(quotation.cite(n) for n, quotation in enumerate(chosen, 1)), round(confidence, 2))


def nearest(found: SearchResult) -> tuple[Source, ...]:
    return tuple(Source(hit.path, hit.title, hit.url) for hit in found.hits[:NEAREST])


def written_answer(found: SearchResult) -> Answer | None:
    """Return the owner's written answer whole, if it surely is for this question."""
    is_sure = found.written and found.written.chance >= same_question.SURE
    if found.written and is_sure:
        return quoted(_written_quotations(found), found.written.chance)
    return None


def as_written(found: SearchResult, trace: Trace) -> Answer | None:
    """Return the owner's own answer to the question, if there is one, and make it the turn's only evidence."""
    answer = written_answer(found)
    if answer and found.written:
        trace.evidence.clear()
        Evidence(trace).add(found.passages[: found.written.passages])
    return answer


def _written_quotations(found: SearchResult) -> list[Quotation]:
    """Return each passage of the owner's written answer as a quotation, if the search found such an answer."""
    own = found.passages[: found.written.passages] if found.written else []
    return [Quotation(excerpt, list(split(excerpt))) for excerpt in own]


def answer_by_quoting(found: SearchResult, scope: Scope, span_of: str = "", near: Sequence[Quotation] = ()) -> Answer:
    """Answer with the best sentences of a search, or list the nearest, or decline.

    A quotation is never given as sure if the owner wrote it to answer another question, or if it lacks the years that
    were asked for. `span_of` is the subject of those years: "Java" in "How many years of Java?". `near` is what the
    owner chose for a question like this one, and leads the closest notes.
    """
    written = written_answer(found)
    if written:
        return written
    chosen, chance_in_any = choose(found.passages, found.picks)
    # The mean of the two chances: an answer that is quoted, but is not the likeliest piece, counts for half.
    chance = found.strength * (found.picks[0].chance + chance_in_any) / 2 if chosen else 0.0
    leading = scope.collection.notes.get(chosen[0].excerpt.path) if chosen else None
    answers_another_question = bool(leading and is_an_answer(leading, scope)) and not found.followed
    lacks_its_span = bool(chosen and span_of) and not gives_a_span(chosen[0].cite(1), span_of, scope)
    if chance >= SURE and not answers_another_question and not lacks_its_span:
        # A chance from SURE to 1 becomes a confidence from UNCERTAIN_BELOW to 1.
        return quoted(chosen, UNCERTAIN_BELOW + (1 - UNCERTAIN_BELOW) * (chance - SURE) / (1 - SURE))
    # A visitor who asks about the note in view is always shown its nearest words.
    is_near = found.strength >= WEAK or found.followed
    results: list[Quotation] = []
    if is_near:
        results, _ = choose(found.passages, found.picks, are_results=True)
    if found.written and not found.followed:
        whole = _written_quotations(found)
        others = [result for result in results if result.excerpt not in found.passages[: len(whole)]]
        results = [*whole, *others[: NEAREST - 1]]
    if near:
        taken = {(quotation.excerpt.path, quotation.excerpt.index) for quotation in near}
        others = [result for result in results if (result.excerpt.path, result.excerpt.index) not in taken]
        results = [*near, *others[: NEAREST - 1]]
    if not results:
        return Answer(NOTHING_FOUND, confidence=0.0, abstained=True, nearest=nearest(found))
    opening = NOT_IN_THIS_NOTE if found.followed else ONLY_NEAR
    return as_results(results, min(UNCERTAIN_BELOW * chance / SURE, JUST_UNCERTAIN), opening)


def as_results(quotations: Sequence[Quotation], confidence: float, opening: str = ONLY_NEAR) -> Answer:
    """Return the closest notes, each named once above its excerpts."""
    paths = list(dict.fromkeys(quotation.excerpt.path for quotation in quotations))
    by_note = sorted(quotations, key=lambda quotation: paths.index(quotation.excerpt.path))
    parts = [opening]
    path_before = None
    for n, quotation in enumerate(by_note, 1):
        parts.append(quotation.as_result(n, is_titled=quotation.excerpt.path != path_before))
        path_before = quotation.excerpt.path
    return Answer(
        "\n\n".join(parts), tuple(quotation.cite(n) for n, quotation in enumerate(by_note, 1)), round(confidence, 2)
    )


def gist(note: SearchResult) -> Answer:
    chosen = opening_of(note.passages)[:GIST_QUOTATIONS]
    if chosen:
        return quoted(chosen)
    return Answer(NOTHING_FOUND, confidence=0.0, abstained=True)


def more(note: SearchResult, history: Sequence[Exchange]) -> Answer:
    """Answer with what follows the words last quoted, or else with what has not been quoted yet."""
    paths = {excerpt.path for excerpt in note.passages}
    quotes = []
    for exchange in history:
        for citation in exchange.citations:
            if citation.path in paths:
                quotes.append(citation.quote)
    last = next((exchange.citations[0] for exchange in reversed(history) if exchange.citations), None)
    at = next((passage.index for passage in note.passages if last and last.quote in passage.text), 0)
    onward = [passage for passage in note.passages if passage.index >= at]
    earlier = [passage for passage in note.passages if passage.index < at]
    chosen = opening_of([*onward, *earlier], "\n".join(quotes))[:1]
    if chosen:
        return quoted(chosen)
    return Answer(NOTHING_MORE, nearest=nearest(note))
