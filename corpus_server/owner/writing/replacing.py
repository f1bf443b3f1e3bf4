"""Replacing and withdrawing a written answer. The old one becomes a draft, so that nothing is lost."""

import re
from collections.abc import Sequence
from datetime import date

from corpus_server.corpus.note import Note, UnreadableError
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.index.library import Library
from corpus_server.owner.writing.new_note import (
    free_path,
    note_content,
    readers_keys,
    require_text,
    write_at,
    write_note,
)
from corpus_server.owner.writing.saving import change_files

_FRONT_MATTER = re.compile(r"(?ms)\A\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$\n?")
_STATE_KEYS = re.compile(r"(?im)^(?:draft|published):.*\n")


def answers_to(library: Library, question: str) -> list[Note]:
    """Return the notes of the answers folder that have this title, drafts too, but for those of one application."""
    folder = library.wall.identity.answers
    notes = (note for note in library.vault.notes.values() if note.folder == folder and not note.meta.invite_home)
    return sorted((note for note in notes if fold(note.title) == fold(question)), key=lambda note: len(note.path))


def live_answers_to(library: Library, question: str) -> list[Note]:
    return [note for note in answers_to(library, question) if not note.meta.hidden_by]


def write_answer(library: Library, question: str, text: str, roles: Sequence[str], copied_from: str = "") -> str:
    """Write it at the path of the first earlier answer, so that whatever denies that one denies this."""
    folder = library.settings.answers
    with library.writing():
        earlier = answers_to(library, question)
        if not earlier:
            return write_note(library, folder, question, text, roles, copied_from=copied_from)
        require_text(text)
        first, *others = earlier
        if copied_from in (note.path for note in others):
            raise AskmeError(f"That sentence is in {copied_from}, which this would replace. Write it out instead.")
        fields = {"title": question, "date": date.today(), "copied_from": copied_from * (copied_from != first.path)}
        content = note_content(library, folder, fields, text, roles)
        withdraw(library, [note for note in others if not note.meta.hidden_by])
        if _content_of(library, first) != content:
            write_at(library, free_path(library, folder, question, ()), _as_a_draft(library, first))
            change_files(library, {library.place_of(first.file): content})
        return first.path


def withdraw(library: Library, notes: Sequence[Note]) -> None:
    with library.writing():
        change_files(library, {library.place_of(note.file): _as_a_draft(library, note) for note in notes})


def _content_of(library: Library, note: Note) -> bytes:
    try:
        return library.place_of(note.file).read_bytes()
    except OSError as error:
        raise AskmeError(f"Cannot read {note.file}: {error.strerror}.") from error


def _as_a_draft(library: Library, note: Note) -> bytes:
    refusal = AskmeError(f"{note.file} cannot be made a draft here, so it is still live. Edit or delete that file.")
    try:
        text = _content_of(library, note).decode("utf-8-sig")
        front = _FRONT_MATTER.match(text)
        keys, body = (_STATE_KEYS.sub("", front[1]), text[front.end() :]) if front else ("", text)
        content = f"---\n{readers_keys(library, note.path, ())}{keys}---\n{body}".encode()
        draft = library.parse(note.file, content)
    except (UnicodeError, UnreadableError) as error:
        raise refusal from error
    if not draft.meta.hidden_by or [block.text for block in draft.blocks] != [block.text for block in note.blocks]:
        raise refusal
    return content
