"""Requirements that the owner has answered: with a verdict on an application, or with a yes or a no in a note."""

from collections.abc import Iterator
from typing import get_args

from corpus_server.access.scope import Scope
from corpus_server.agent.career.evidence import quotation_of
from corpus_server.agent.grounding import speech
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.agent.turn import FitVerdict
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import shorten
from corpus_server.fit.demand import Demand
from corpus_server.fit.judgement import Judgement
from corpus_server.profile.confirmed import plain_words
from corpus_server.search.answers.same_question import terms_of
from corpus_server.search.answers.written import is_an_answer
from corpus_server.tools.excerpts import excerpt_of

MAX_TITLE_CHARACTERS = 150
VERDICTS: tuple[FitVerdict, ...] = get_args(FitVerdict)


def title_for(requirement: str) -> str:
    return shorten(requirement, MAX_TITLE_CHARACTERS)


def verdict_notes(requirement: str, scope: Scope) -> list[Note]:
    """Return the notes in which the owner gave a verdict on this requirement. They have it for their title."""
    title = plain_words(title_for(requirement))
    return [note for note in scope.collection.pages.values() if note.meta.verdict and plain_words(note.title) == title]


def owners_verdict(requirement: str, scope: Scope) -> Judgement | None:
    for note in verdict_notes(requirement, scope):
        for verdict in VERDICTS:
            if verdict == note.meta.verdict:
                return Judgement(verdict, list(_evidence(note, scope)), "My own verdict.", is_owners=True)
    return None


def _evidence(note: Note, scope: Scope) -> Iterator[Quotation]:
    """Yield a verdict note's words as quotations. Words that were copied from another note are quoted from there."""
    source = scope.collection.notes.get(note.meta.copied_from)
    for at, block in enumerate(note.blocks):
        originals = source.blocks if source else ()
        places = [place for place, original in enumerate(originals) if block.prose in original.prose]
        if source and places:
            line = quotation_of(source.path, places[0], scope)
            copied = [sentence for sentence in line.sentences if sentence.text.strip() in block.prose]
            yield Quotation(line.excerpt, copied or line.sentences)
        elif note.path in scope.collection.notes:
            yield quotation_of(note.path, at, scope)


def yes_or_no(requirement: str, demand: Demand, scope: Scope) -> Judgement | None:
    """Return the verdict of a written answer that opens with a yes or a no. A yes with a "but" gives none.

    The answer's title must be the requirement itself, or else have the terms of its subject. The subject is not enough
    if the requirement also asks for more, such as mastery, years or a degree.
    """
    asks_no_more = not any(
        (demand.mastery, demand.years, demand.amount, demand.degree, demand.instances, demand.has_more)
    )
    for note in scope.collection.notes.values():
        if not note.passages or not is_an_answer(note, scope) or scope.speaker_of(note):
            continue
        has_its_title = plain_words(note.title) == plain_words(title_for(requirement))
        if not has_its_title and not (asks_no_more and terms_of(note.title) == terms_of(demand.subject)):
            continue
        excerpt = excerpt_of(scope, note, 0, "en")
        is_qualified = " but " in excerpt.text
        if speech.NO.match(excerpt.text) or (speech.YES.match(excerpt.text) and not is_qualified):
            verdict: FitVerdict = "met" if speech.YES.match(excerpt.text) else "unmet"
            return Judgement(verdict, [Quotation(excerpt, list(split(excerpt)))])
    return None
