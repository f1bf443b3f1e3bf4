"""Replacing and withdrawing a written answer. The old one becomes a draft, so that nothing is lost."""

from collections.abc import Sequence
from datetime import date

from corpus_server.console.writing.front_matter import as_a_draft, content_of
from corpus_server.console.writing.new_note import (
    free_path,
    note_content,
    require_text,
    write_at,
    write_note,
)
from corpus_server.console.writing.saving import change_files
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library


def answers_to(library: Library, question: str) -> list[Note]:
    """Return the notes of the answers folder that have this title, drafts too, the shortest path first.

    Answers that were written for one application are left out.
    """
    folder = library.wall.identity.answers
    notes = (note for note in library.vault.notes.values() if note.folder == folder and not note.meta.invite_home)
    return sorted((note for note in notes if fold(note.title) == fold(question)), key=lambda note: len(note.path))


def live_answers_to(library: Library, question: str) -> list[Note]:
    return [note for note in answers_to(library, question) if not note.meta.hidden_by]


def write_answer(library: Library, question: str, text: str, roles: Sequence[str], copied_from: str = "") -> str:
    """Write an answer to a question, and return its path. Earlier answers become drafts.

    It takes the path of the first earlier answer, so that a denial of that path still applies.
    """
    folder = library.settings.answers
    with library.writing():
        earlier = answers_to(library, question)
        if not earlier:
            return write_note(library, folder, question, text, roles, copied_from=copied_from)
        require_text(text)
        first, *others = earlier
        if copied_from in (note.path for note in others):
            raise AskmeError(f"That sentence is in {copied_from}, which this would replace. Write it out instead.")
        source = "" if copied_from == first.path else copied_from
        fields = {"title": question, "date": date.today(), "copied_from": source}
        content = note_content(library, folder, fields, text, roles)
        withdraw(library, [note for note in others if not note.meta.hidden_by])
        if content_of(library, first) != content:
            write_at(library, free_path(library, folder, question, ()), as_a_draft(library, first))
            change_files(library, {library.place_of(first.file): content})
        return first.path


def withdraw(library: Library, notes: Sequence[Note]) -> None:
    with library.writing():
        change_files(library, {library.place_of(note.file): as_a_draft(library, note) for note in notes})
