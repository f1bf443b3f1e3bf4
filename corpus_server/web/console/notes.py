"""Making, renaming and deleting a note, choosing its readers, and adding a picture to it."""

from typing import Any

from litestar import Response

from corpus_server.access.invites import Invites
from corpus_server.access.rules import decide
from corpus_server.access.scope import OWNER, Audience
from corpus_server.console.writing import deleting
from corpus_server.console.writing.front_matter import with_readers
from corpus_server.console.writing.new_note import write_note
from corpus_server.console.writing.note_editing import UnconfirmedError
from corpus_server.console.writing.pictures import add_picture
from corpus_server.console.writing.renaming import rename
from corpus_server.console.writing.saving import change_files
from corpus_server.corpus.names import DATA_SUFFIX, stem
from corpus_server.corpus.note import Note
from corpus_server.corpus.rendering.metadata import MAX_PICTURE_BYTES
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.web.console.editor import editor_url, manage_url
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.problems import MAX_BODY_BYTES, not_found

LISTED_NOTES = 50


class NotesConsole(Console):
    invites: Invites


def _list(console: NotesConsole, problem: str = "") -> Response[Any]:
    everything = console.library.scope(OWNER).collection
    words = fold(console.query("q")).split()
    found = [note for note in everything.notes.values() if all(word in fold(note.title + note.path) for word in words)]
    found.sort(key=lambda note: note.meta.date, reverse=True)
    return console.form_page(
        "notes",
        problem,
        everything=everything,
        q=console.query("q"),
        found=found[:LISTED_NOTES],
        total=len(found),
        deleted=deleting.deleted_notes(console.library),
    )


@console_route("GET", "/notes")
def notes(console: NotesConsole) -> Response[Any]:
    return _list(console)


@console_route("POST", "/notes")
def create(console: NotesConsole) -> Response[Any]:
    library = console.library
    try:
        folder = console.field("folder").strip("/")
        path = write_note(library, folder, console.field("title"), console.field("text"), console.ticked_roles())
    except AskmeError as error:
        return _list(console, str(error))
    console.record(f"wrote the note {path}")
    library.refresh()
    return redirect_to(editor_url(f"{path}.md", saved="1"))


@console_route("POST", "/notes/deleted/{id:str}")
def settle_deleted(console: NotesConsole) -> Response[Any]:
    """Put a deleted note back, or delete it for good."""
    library = console.library
    copy = next((copy for copy in deleting.deleted_notes(library) if copy.id == console.path_id), None)
    try:
        if copy and console.field("for_good"):
            deleting.let_go(library, copy)
        elif copy:
            deleting.put_back(library, copy)
            console.record(f"put back {copy.file}")
            return redirect_to(manage_url(copy.file, saved="1"))
    except AskmeError as error:
        return _list(console, str(error))
    return redirect_to("/admin/notes")


def _find(console: NotesConsole) -> Note | None:
    """Read the notes afresh, and return the one whose file `?file=` names."""
    file = console.query("file")
    console.library.refresh()
    note = console.library.vault.notes.get(DATA_SUFFIX.sub("", stem(file)))
    return note if note and note.file == file else None


def _note(console: NotesConsole) -> Note:
    note = _find(console)
    if not note:
        raise not_found()
    return note


def _page(console: NotesConsole, note: Note, problem: str = "", question: str = "", embed: str = "") -> Response[Any]:
    status = 200
    if problem:
        status = 400
    elif question:
        status = 409
    return console.page(
        "note",
        status,
        problem=problem,
        question=question,
        embed=embed,
        form=console.form,
        note=note,
        everything=console.library.scope(OWNER).collection,
        reading=[name for name in console.library.roles.by_name if _is_read_by(console, note, name)],
        saved=console.query("saved") and not console.form,
    )


def _is_read_by(console: NotesConsole, note: Note, role: str) -> bool:
    return bool(console.library.wall.view(note.path, Audience(role)))


@console_route("GET", "/note")
def manage(console: NotesConsole) -> Response[Any]:
    return _page(console, _note(console))


@console_route("POST", "/note/readers")
def readers(console: NotesConsole) -> Response[Any]:
    """Set who reads a note, and say so if a rule still hides it from one of them."""
    library = console.library
    with library.writing():
        note = _note(console)
        try:
            roles = console.ticked_roles()
            change_files(library, {library.place_of(note.file): with_readers(library, note, roles)})
        except AskmeError as error:
            return _page(console, note, str(error))
    console.record(f"let {', '.join(roles) or 'nobody'} read {note.path}")
    note = _note(console)
    for role in roles:
        if not _is_read_by(console, note, role):
            reason = decide(note, library.roles.current(role)).reason
            return _page(console, note, f"Saved, but it is still hidden from {role}, by {reason}.")
    return redirect_to(manage_url(note.file, saved="1"))


@console_route("POST", "/note/rename")
def rename_note(console: NotesConsole) -> Response[Any]:
    """Rename a note, after asking if that needs the owner's agreement."""
    note = _find(console)
    if not note:  # a second click
        return redirect_to("/admin/notes")
    try:
        invites = console.invites.all()
        file = rename(console.library, note, console.field("path"), invites, console.field("agreed"))
    except UnconfirmedError as question:
        return _page(console, note, question=str(question))
    except AskmeError as error:
        return _page(console, note, str(error))
    console.record(f"renamed {note.file} to {file}")
    return redirect_to(manage_url(file, saved="1"))


@console_route("POST", "/note/delete")
def delete(console: NotesConsole) -> Response[Any]:
    """Delete a note, after asking if that needs the owner's agreement. A copy is kept."""
    note = _find(console)
    if note:
        try:
            deleting.delete(console.library, note, console.invites.all(), console.field("agreed"))
        except UnconfirmedError as question:
            return _page(console, note, question=str(question))
        except AskmeError as error:
            return _page(console, note, str(error))
        console.record(f"deleted {note.file}")
    return redirect_to("/admin/notes#deleted")


@console_route("POST", "/note/picture", max_bytes=MAX_PICTURE_BYTES + MAX_BODY_BYTES)
def picture(console: NotesConsole) -> Response[Any]:
    note = _note(console)
    try:
        if len(console.files) != 1:
            raise AskmeError("Choose one picture.")
        embed = add_picture(console.library, note, *console.files[0])
    except AskmeError as error:
        return _page(console, note, str(error))
    console.record(f"added a picture beside {note.file}")
    return _page(console, note, embed=embed)


ROUTES = [notes, create, settle_deleted, manage, readers, rename_note, delete, picture]
