"""The lines of a profile, as passages that can be cited."""

from collections.abc import Sequence

from corpus_server.access.scope import Scope
from corpus_server.agent.quoting.quotations import Quotation, split
from corpus_server.corpus.note import Block, BlockKind, Note
from corpus_server.corpus.text import sentences
from corpus_server.profile.entry import Entry
from corpus_server.profile.periods import period_in
from corpus_server.tools.results import Excerpt, Line


def excerpt_for(entry: Entry, scope: Scope) -> Excerpt:
    """Return the lines that an entry was read from, less any prose that follows its dates."""
    note = scope.collection.notes[entry.path]
    lines = tuple(_entry_line(note.blocks[index]) for index in entry.blocks)
    return _excerpt(note, entry.blocks[-1], lines, scope)


def _entry_line(block: Block) -> Line:
    if block.kind == "row":
        return Line(block.prose, block.anchor, "row", columns=block.columns)
    text = block.prose if block.level else _through_its_dates(block.prose)
    return Line(text, block.anchor, "text")


def _excerpt(note: Note, block: int, lines: tuple[Line, ...], scope: Scope) -> Excerpt:
    index = next((at for at, passage in enumerate(note.passages) if passage.end > block), 0)
    url = scope.collection.url(note)
    return Excerpt(
        path=note.path, title=note.title, url=url, index=index, lines=lines, language="en", date=note.meta.date
    )


def _through_its_dates(text: str) -> str:
    """Return a text up to the sentence in which its dates end."""
    parts = sentences(text)
    written = period_in(text)
    opening = ""
    for part in parts:
        if written and len(opening) >= written.end:
            break
        opening += part
    return opening.strip()


def quotations_for(entries: Sequence[Entry], scope: Scope) -> list[Quotation]:
    excerpts = dict.fromkeys(excerpt_for(entry, scope) for entry in entries)
    return [Quotation(excerpt, list(split(excerpt))) for excerpt in excerpts]


def quotation_of(path: str, block: int, scope: Scope) -> Quotation:
    """Return one whole line of a note."""
    note = scope.collection.notes[path]
    source = note.blocks[block]
    kind: BlockKind = "row" if source.kind == "row" else "text"
    line = Line(source.prose, source.anchor, kind, columns=source.columns)
    excerpt = _excerpt(note, block, (line,), scope)
    return Quotation(excerpt, list(split(excerpt)))
