"""An answer that the owner wrote for a question: a short note with that title, or a section with that heading."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.corpus.note import Note
from corpus_server.search.answers.same_question import LIKELY, Questions

# Set by hand.
MAX_NOTE_CHARACTERS = 2500
MAX_SECTION_CHARACTERS = 700
COMPARED = 2  # so many of the nearest written answers are compared with the question in full


class Written(Struct, frozen=True):
    note: Note
    passages: tuple[int, ...]
    question: str

    @property
    def precedence(self) -> tuple[bool, bool, str, int, str]:
        """A key that is greater for the answer to prefer: one for an invite, then one for a role, then the newer."""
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
    """Return the owner's written answers whose questions are nearest to this one."""
    answers: list[Written] = []
    for note in notes:
        if not scope.speaker_of(note):
            answers += written_in(note, scope)
    answers.sort(key=lambda written: (questions.nearness(asked, written.question), written.precedence), reverse=True)
    return answers[:COMPARED]


def best_written(asked: str, notes: Sequence[Note], scope: Scope, questions: Questions) -> tuple[Written | None, float]:
    """Return the written answer that most likely answers this question, with that chance."""
    by_question: dict[str, Written] = {}
    for written in nearest_written(asked, notes, scope, questions):
        by_question.setdefault(written.question, written)
    best = None
    best_chance = 0.0
    for written in by_question.values():
        chance = questions.chance(asked, written.question, written.text)
        if chance >= LIKELY and chance > best_chance:
            best = written
            best_chance = chance
    return best, best_chance


def is_an_answer(note: Note, scope: Scope) -> bool:
    is_asked = note.title.endswith(("?", "？")) or note.folder == scope.site.answers
    return is_asked and 0 < sum(len(block.text) for block in note.blocks) <= MAX_NOTE_CHARACTERS


def written_in(note: Note, scope: Scope) -> Iterator[Written]:
    """Yield a note's written answers, once for each wording of their question."""
    if is_an_answer(note, scope) and note.passages:
        for question in (note.title, *note.meta.aliases):
            yield Written(note, tuple(range(len(note.passages))), question)
        return
    sections: dict[str, list[int]] = {}
    for index, passage in enumerate(note.passages):
        if passage.heading.endswith(("?", "？")):
            sections.setdefault(passage.heading, []).append(index)
    for headings, indexes in sections.items():
        _, _, last_heading = headings.rpartition(" › ")
        written = Written(note, tuple(indexes), last_heading)
        if len(written.text) <= MAX_SECTION_CHARACTERS:
            yield written
