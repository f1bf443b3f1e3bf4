"""Deleting a note, which keeps a copy in the data folder until the owner puts it back or lets it go."""

import hashlib
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from corpus_server.access.invites import Invite
from corpus_server.console.auditing.readers import opened_by
from corpus_server.console.writing.front_matter import content_of
from corpus_server.console.writing.note_editing import UnconfirmedError
from corpus_server.console.writing.saving import change_files, replace_file
from corpus_server.corpus.note import Note
from corpus_server.errors import AskmeError, ConflictError
from corpus_server.library.library import Library


class Deleted(Struct, frozen=True):
    file: str  # under the notes folder
    content: bytes
    is_own: bool  # it lay in `Library.own_notes_folder`, and not in the repository
    when: float

    @property
    def id(self) -> str:
        return hashlib.sha256(self.file.encode() + self.content).hexdigest()[:16]


def deleted_notes(library: Library) -> list[Deleted]:
    """Return the copies of deleted notes, the latest first."""
    copies = (msgspec.json.decode(file.read_bytes(), type=Deleted) for file in _folder(library).glob("*.json"))
    return sorted(copies, key=lambda copy: -copy.when)


def keep_a_copy(library: Library, note: Note) -> None:
    is_own = library.place_of(note.file).is_relative_to(library.own_notes_folder.resolve())
    copy = Deleted(note.file, content_of(library, note), is_own, time.time())
    replace_file(_folder(library) / f"{copy.id}.json", msgspec.json.encode(copy))


def delete(library: Library, note: Note, invites: Sequence[Invite], agreed: str = "") -> None:
    """Delete a note, and keep a copy.

    If that would show a reader something new, it raises UnconfirmedError with a question for the owner. Call it again
    with that question as `agreed`.
    """
    with library.writing():
        question = opened_by(library.wall, library.wall_with(None, note), invites)
        if question not in ("", agreed):
            raise UnconfirmedError(question)
        keep_a_copy(library, note)
        change_files(library, {library.place_of(note.file): None})
    library.refresh()


def put_back(library: Library, copy: Deleted) -> None:
    with library.writing():
        library.refresh()
        if library.place_of(copy.file).exists():
            raise ConflictError(f"There is another {copy.file} now. Rename or delete that one first.")
        root = library.own_notes_folder if copy.is_own else library.notes_folder
        change_files(library, {root / copy.file: copy.content})
        let_go(library, copy)
    library.refresh()


def let_go(library: Library, copy: Deleted) -> None:
    try:
        (_folder(library) / f"{copy.id}.json").unlink(missing_ok=True)
    except OSError as error:
        raise AskmeError(f"The copy of {copy.file} cannot be deleted: {error.strerror}.") from error


def _folder(library: Library) -> Path:
    return Path(library.settings.data) / "deleted"
