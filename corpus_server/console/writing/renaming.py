"""Renaming a note. No other file is changed: links and addresses find it by its former path."""

import re
import unicodedata
from collections.abc import Sequence

from corpus_server.access.invites import Invite
from corpus_server.console.auditing.readers import EVERYONE, in_words, opened_by, readers_of
from corpus_server.console.writing.front_matter import content_of
from corpus_server.console.writing.new_note import MAX_NAME_BYTES, within_notes
from corpus_server.console.writing.note_editing import UnconfirmedError
from corpus_server.console.writing.saving import change_files
from corpus_server.corpus.names import stem
from corpus_server.corpus.note import Note, UnreadableError
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library

_UNFIT = re.compile(r'[\x00-\x1f\\:*?"<>|#^\[\]]')  # characters that some file system, or a link, cannot have


def rename(library: Library, note: Note, wanted: str, invites: Sequence[Invite], agreed: str = "") -> str:
    """Move a note to the path `wanted`, and return its new file.

    If that changes who reads it, this raises UnconfirmedError with a question for the owner. Call it again with that
    question as `agreed`.
    """
    path = _as_a_path(library, wanted)
    file = path + note.suffix
    if file == note.file:
        return file
    with library.writing():
        library.refresh()
        is_own = library.place_of(note.file).is_relative_to(library.own_notes_folder.resolve())
        root = library.own_notes_folder if is_own else library.notes_folder
        place = root / file
        if place.exists() or any(fold(other) == fold(path) for other in library.vault.notes if other != note.path):
            raise AskmeError(f"There is a note at {path} already.")
        content = content_of(library, note)
        question = _to_confirm(library, note, _parsed(library, file, content), invites)
        if question not in ("", agreed):
            raise UnconfirmedError(question)
        with library.changing():
            change_files(library, {place: content, library.place_of(note.file): None})
    return file


def _as_a_path(library: Library, wanted: str) -> str:
    names = [name.strip() for name in stem(unicodedata.normalize("NFC", wanted).strip().strip("/")).split("/")]
    for name in names:
        if not name or name.startswith(".") or _UNFIT.search(name) or len(name.encode()) > MAX_NAME_BYTES:
            raise AskmeError('Give a name such as projects/lantern, with none of \\ : * ? " < > | # ^ [ ] in it.')
    return within_notes(library, "/".join(names))


def _parsed(library: Library, file: str, content: bytes) -> Note:
    try:
        return library.parse(file, content)
    except UnreadableError as error:
        raise AskmeError(f"Under that name it would not be read as a note: {error}.") from error


def _to_confirm(library: Library, note: Note, moved: Note, invites: Sequence[Invite]) -> str:
    """Return what the owner is to be asked before a note is moved, if anything."""
    before = library.wall
    after = library.wall_with(moved, note)
    sentences = [opened_by(before, after, invites)]
    readers = readers_of(after, moved.path, invites)
    if EVERYONE not in readers and set(readers_of(before, note.path, invites)) - set(readers):
        sentences.append(f"At {moved.path} it is read by {in_words(readers) or 'you'} alone.")
    opening = [invite.label or invite.id for invite in invites if invite.state == "active" and invite.home == note.path]
    if opening:
        sentences.append(f"The link for {in_words(opening)} would no longer open on it.")
    return " ".join(filter(None, sentences))
