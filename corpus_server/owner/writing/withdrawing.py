"""Taking back a written answer. It becomes a draft, so that no visitor gets it and nothing is lost."""

import re
from collections.abc import Sequence

from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.index.library import Library
from corpus_server.owner.writing.saving import change_files

_OPENING = re.compile(r"\A\ufeff?---[ \t]*(\r?\n)")


def answers_to(library: Library, question: str) -> list[Note]:
    """Return the live notes of the answers folder that have this title, but for those of one application."""
    folder = library.wall.identity.answers
    live = (note for note in library.vault.notes.values() if not note.meta.hidden_by and not note.meta.invite_home)
    return [note for note in live if note.folder == folder and fold(note.title) == fold(question)]


def withdraw(library: Library, notes: Sequence[Note]) -> None:
    with library.writing():
        change_files(library, {library.place_of(note.file): _as_a_draft(library, note) for note in notes})


def _as_a_draft(library: Library, note: Note) -> bytes:
    try:
        text = library.place_of(note.file).read_bytes().decode()
    except (OSError, UnicodeError) as error:
        raise AskmeError(f"The earlier answer {note.file} cannot be read, so it is still live.") from error
    opening = _OPENING.match(text)
    if opening:
        return f"{opening[0]}draft: true{opening[1]}{text[opening.end() :]}".encode()
    return f"---\ndraft: true\n---\n{text.removeprefix(chr(0xFEFF))}".encode()
