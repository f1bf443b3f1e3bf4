"""A passage as the tools give it."""

from corpus_server.access.scope import Scope
from corpus_server.corpus.note import Note
from corpus_server.corpus.parsing.attribution import quoted_from
from corpus_server.corpus.parsing.lead_ins import lead_ins
from corpus_server.tools.results import Excerpt, Line


def excerpt_of(scope: Scope, note: Note, index: int, language: str, score: float = 0.0) -> Excerpt:
    """Return one passage with its lines, its source, and whose words they are."""
    passage = note.passages[index]
    blocks = note.blocks_of(passage)
    quoted_speaker = quoted_from(note, passage) if blocks[0].quoted else ""
    section, _ = scope.site.sections.place(note.path)
    return Excerpt(
        path=note.path,
        title=note.title,
        url=scope.collection.url(note),
        index=index,
        lines=tuple(
            Line(block.prose, block.anchor, block.kind, block.depth, above, block.columns)
            for block, above in zip(blocks, lead_ins(note, passage), strict=True)
        ),
        language=language,
        heading=passage.heading,
        date=note.meta.date,
        speaker=quoted_speaker or scope.speaker_of(note),
        verbatim=note.meta.verbatim,
        post=section == "writings",
        score=round(score, 4),
    )
