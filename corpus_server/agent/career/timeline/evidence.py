"""An entry as a passage that can be cited, and the owner's own counts of their years."""

import re
from collections.abc import Iterator, Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.career.timeline.entries import Timeline
from corpus_server.agent.career.timeline.reading import Entry
from corpus_server.agent.career.timeline.roles import role_terms
from corpus_server.agent.grounding.reading import read
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import sentences
from corpus_server.tools.excerpts import excerpt_of
from corpus_server.tools.results import Excerpt, Line

_OF_A_CAREER = role_terms("experience career working professional")


def excerpt_for(entry: Entry, scope: Scope) -> Excerpt:
    """The lines that it was read from, less any prose that follows its dates."""
    note = scope.collection.notes[entry.path]
    blocks = [note.blocks[index] for index in entry.blocks]
    lines = tuple(
        Line(one.prose, one.anchor, "row", columns=one.columns)
        if one.kind == "row"
        else Line(_opening(one.prose), one.anchor, "text")
        for one in blocks
    )
    index = next((at for at, passage in enumerate(note.passages) if passage.end > entry.blocks[-1]), 0)
    url = scope.collection.url(note)
    return Excerpt(
        path=note.path, title=note.title, url=url, index=index, lines=lines, language="en", date=note.meta.date
    )


def _opening(text: str) -> str:
    """Up to the sentence that has the last of the dates."""
    parts = sentences(text)
    dated = next((at for at, part in enumerate(parts) if re.search(r"\d\d", part)), len(parts))
    return "".join(parts[: dated + 1]).strip()


def quotations_for(entries: Sequence[Entry], scope: Scope) -> list[Quotation]:
    excerpts = dict.fromkeys(excerpt_for(entry, scope) for entry in entries)
    return [Quotation(excerpt, list(split(excerpt))) for excerpt in excerpts]


def stated_years(role: str, timeline: Timeline, scope: Scope) -> Quotation | None:
    """A CV's summary may count them, and the owner's figure comes before ours. With no role, of the whole career."""
    for note in timeline.notes:
        for quotation in _summary(note, timeline, scope):
            counts = any(token.unit == "year" for token in read(quotation.text, "en"))
            terms = role_terms(quotation.text)
            is_about = role_terms(role) <= terms if role else bool(terms & _OF_A_CAREER) or _opens_with_years(quotation)
            if counts and is_about:
                return quotation
    return None


def _opens_with_years(quotation: Quotation) -> bool:
    return any(token.unit == "year" for token in read(quotation.text, "en")[:1])


def _summary(note: Note, timeline: Timeline, scope: Scope) -> Iterator[Quotation]:
    first_entry = min((entry.blocks[0] for entry in timeline.entries if entry.path == note.path), default=0)
    for index, passage in enumerate(note.passages):
        if passage.end <= first_entry:
            excerpt = excerpt_of(scope, note, index, "en")
            yield from (Quotation(excerpt, [sentence]) for sentence in split(excerpt) if not excerpt.speaker)
