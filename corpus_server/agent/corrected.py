"""Applies the owner's corrections: answers with the words that they chose, and keeps out those that they barred."""

from collections.abc import Iterator, Sequence, Set

from corpus_server.access.scope import Scope
from corpus_server.agent.answerer import OpenTurn
from corpus_server.agent.evidence import Evidence
from corpus_server.agent.quoting.answer import quoted
from corpus_server.agent.quoting.quotations import Quotation, Sentence, split
from corpus_server.agent.turn import Answer, Trace
from corpus_server.corpus.pieces import Piece
from corpus_server.corrections.rulings import Located
from corpus_server.prepared.locating import has_words, words_of
from corpus_server.search.answers.candidates import Place
from corpus_server.tools.excerpts import excerpt_of
from corpus_server.tools.results import Excerpt


class CorrectedAnswerer:
    """Answers with the words that the owner has said to use instead."""

    async def answer(self, turn: OpenTurn) -> Answer | None:
        scope = turn.scope()
        if is_current(turn.ruling.instead, scope):
            return as_answer(turn.ruling.instead, scope, turn.trace)
        return None


def unless_barred(answer: Answer | None, turn: OpenTurn) -> Answer | None:
    """Return an answer, or None if it cites words that the owner has barred for this question."""
    if answer and quotes_any(answer, turn.ruling.barred, turn.scope()):
        return None
    return answer


def is_current(chosen: Sequence[Located], scope: Scope) -> bool:
    """Return whether there are chosen words, and the reader still has their notes as they were when the turn began."""
    for spot in chosen:
        note = scope.collection.notes.get(spot.note.path)
        if not note or note.digest != spot.note.digest:
            return False
    return bool(chosen)


def as_answer(chosen: Sequence[Located], scope: Scope, trace: Trace) -> Answer:
    """Return the chosen words as an answer, and make them the only evidence in the trace."""
    quotations = quotations_of(chosen, scope)
    trace.evidence.clear()
    Evidence(trace).add(quotation.excerpt for quotation in quotations)
    return quoted(quotations)


def quotations_of(chosen: Sequence[Located], scope: Scope) -> list[Quotation]:
    """Return the chosen words as quotations. Sentences that follow each other in a passage make one quotation."""
    excerpts: dict[Place, Excerpt] = {}
    pieces: dict[Place, list[Piece]] = {}
    for spot in chosen:
        for piece in spot.pieces:
            place = (spot.note.path, piece.passage)
            excerpts.setdefault(place, excerpt_of(scope, spot.note, piece.passage, spot.language))
            pieces.setdefault(place, []).append(piece)
    quotations = []
    for place, excerpt in excerpts.items():
        quotations += [Quotation(excerpt, run) for run in _runs(excerpt, pieces[place])]
    return quotations


def _runs(excerpt: Excerpt, pieces: Sequence[Piece]) -> Iterator[list[Sentence]]:
    """Yield each unbroken run of the sentences that lie in these pieces."""
    run: list[Sentence] = []
    for sentence in split(excerpt):
        if any(piece.line == sentence.line and piece.start <= sentence.start < piece.end for piece in pieces):
            run.append(sentence)
        elif run:
            yield run
            run = []
    if run:
        yield run


def quotes_any(answer: Answer, places: Set[Place], scope: Scope) -> bool:
    """Return whether an answer cites words of these passages."""
    for path, index in places:
        note = scope.collection.notes.get(path)
        if not note or index >= len(note.passages):
            continue
        passage = words_of(note.text_of(note.passages[index]))
        quotes = "\n".join(citation.quote for citation in answer.citations if citation.path == path)
        if any(has_words(passage, words_of(line)) for line in quotes.splitlines()):
            return True
    return False
