"""An answer that the owner wrote for a question: a short note with that title, or a section with that heading."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.corpus.note import Note
from corpus_server.search.answers.same_question import LIKELY, Questions

MAX_NOTE_CHARACTERS = 2500
MAX_SECTION_CHARACTERS = 700
COMPARED = 2


class Written(Struct, frozen=True):
    note: Note
    passages: tuple[int, ...]
    question: str

    @property
    def precedence(self) -> tuple[bool, bool, str, int, str]:
        """Of two for one question: that for the fewer readers, and then the later."""
        meta = self.note.meta
        path = self.note.path
        return bool(meta.invite_home), bool(meta.roles), meta.date, len(path), path

    @property
    def passage_texts(self) -> list[str]:
        return [self.note.text_of(self.note.passages[index]) for index in self.passages]

    @property
    def text(self) -> str:
        return "\n".join(self.passage_texts)


def nearest_written(asked: str, notes: Sequence[Note], scope: Scope, questions: Questions) -> list[Written]:
    every = []
    for note in notes:
        if not scope.speaker_of(note):
            for one in written_in(note, scope):
                every.append(one)
    return sorted(every, key=lambda one: (questions.nearness(asked, one.question), one.precedence), reverse=True)[
        :COMPARED
    ]


def best_written(asked: str, notes: Sequence[Note], scope: Scope, questions: Questions) -> tuple[Written | None, float]:
    """With the chance that it answers this question."""
    first: dict[str, Written] = {}
    for one in nearest_written(asked, notes, scope, questions):
        first.setdefault(one.question, one)
    chances = ((one, questions.chance(asked, one.question, one.text)) for one in first.values())
    return max((pair for pair in chances if pair[1] >= LIKELY), key=lambda pair: pair[1], default=(None, 0.0))


def is_an_answer(note: Note, scope: Scope) -> bool:
    is_asked = note.title.endswith(("?", "？")) or note.folder == scope.site.answers
    return is_asked and 0 < sum(len(block.text) for block in note.blocks) <= MAX_NOTE_CHARACTERS


def written_in(note: Note, scope: Scope) -> Iterator[Written]:
    if is_an_answer(note, scope) and note.passages:
        yield from (Written(note, tuple(range(len(note.passages))), one) for one in (note.title, *note.meta.aliases))
        return
    sections: dict[str, list[int]] = {}
    for index, passage in enumerate(note.passages):
        if passage.heading.endswith(("?", "？")):
            sections.setdefault(passage.heading, []).append(index)
    every = (Written(note, tuple(indexes), heading.rpartition(" › ")[2]) for heading, indexes in sections.items())
    yield from (one for one in every if len(one.text) <= MAX_SECTION_CHARACTERS)
