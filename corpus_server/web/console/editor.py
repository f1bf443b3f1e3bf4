"""Editing a note, with a preview."""

from difflib import unified_diff
from typing import Any
from urllib.parse import urlencode

from litestar import Response

from corpus_server.access.invites import Invites
from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import OWNER, Audience
from corpus_server.console.applications import Applications
from corpus_server.console.auditing.effects import roles_reading
from corpus_server.console.writing.note_editing import EditedFile, UnconfirmedError, open_source, save
from corpus_server.console.writing.private_parts import with_lines_private, with_slip_private
from corpus_server.console.writing.sharing import RECRUITER
from corpus_server.corpus.names import stem
from corpus_server.corpus.note import ITS_INVITE, MAX_NOTE_BYTES, UnreadableError
from corpus_server.errors import AskmeError, ConflictError
from corpus_server.web.blocks import Body
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.problems import MAX_BODY_BYTES, not_found
from corpus_server.web.visit import Visit

ENCODED_BYTES_A_BYTE = 3  # a form may send one byte as three, such as `%C3`
MAX_DIFFERENCE_LINES = 200


class EditorConsole(Console):
    invites: Invites
    applications: Applications


def editor_url(file: str, **more: str) -> str:
    return f"/admin/edit?{urlencode({'file': file, **more})}"


def manage_url(file: str, **more: str) -> str:
    return f"/admin/note?{urlencode({'file': file, **more})}"


def _preview(console: EditorConsole, source: EditedFile, role: str) -> dict[str, Any]:
    """Return the template's values for the note as a role would see it once saved. No role means the owner."""
    library = console.library
    try:
        note = library.parse(source.file, source.content)
    except UnreadableError as error:
        return {"body": None, "unseen": f"This cannot be read as a note: {error}."}
    is_invited = role != PUBLIC or bool(console.query("application"))
    home = ""
    if is_invited and ITS_INVITE in (note.meta.roles or ()):  # preview it as the holder of that invite
        home = note.meta.invite_home or note.path
    audience = Audience(role, home=home) if role else OWNER
    collection = library.wall_with(note).scope(audience).collection
    view = collection.pages.get(note.path)
    if not view:
        return {"body": None, "unseen": f"The role {role} cannot read this note."}
    return {
        "body": Body(console.renderer, Visit(library, audience), view, collection),
        "shown": view,
        "parts": note.parts,
    }


def _editor(
    console: EditorConsole, source: EditedFile, problem: str = "", status: int = 200, proposed: str = "", **more: Any
) -> Response[Any]:
    """Return the editor's page.

    Its text is `proposed` if that is given, or else what the form sent, or else `source`, the file as it is now.
    """
    typed = source
    if proposed or console.form:
        typed = EditedFile(source.file, source.edited(proposed or console.typed("text")))
    role = console.field("role") if console.form else console.query("role")
    everything = console.library.scope(OWNER).collection
    return console.page(
        "editor",
        status,
        source=typed,
        # After a conflict, the button that overwrites the newer file sends that file's stamp as `replacing`.
        stamp=console.field("replacing") or console.field("stamp") or source.stamp,
        role=role,
        note=everything.notes.get(stem(source.file)),
        everything=everything,
        application=console.applications.get(console.query("application")),
        saved=bool(console.query("saved")) and not console.form,
        problem=problem,
        is_proposed=bool(proposed),
        **_preview(console, typed, role),
        **more,
    )


@console_route("GET", "/edit")
def editor(console: EditorConsole) -> Response[Any]:
    """Open a file in the editor. With `hide`, it proposes making those words private."""
    source = open_source(console.library, console.query("file"))
    if not source:
        raise not_found()
    if not console.query("hide"):
        return _editor(console, source)
    # `keep` comes with a phone number or pay. In a public note, recruiters may go on reading those. In a note that the
    # public cannot read, that would hide them from nobody.
    readers = roles_reading(console.library, stem(source.file))
    roles = [RECRUITER] if console.query("keep") and PUBLIC in readers and RECRUITER in readers else []
    try:
        return _editor(
            console, source, proposed=with_slip_private(source.text, console.query("hide"), roles), kept_for=roles
        )
    except AskmeError as error:
        return _editor(console, source, str(error))


def _with_selection_private(console: EditorConsole, source: EditedFile) -> Response[Any]:
    """Return the editor with the selected lines, such as `3-7`, made private. Nothing is saved yet."""
    first, _, last = console.field("lines").partition("-")
    try:
        if not (first.isdecimal() and last.isdecimal()):
            raise AskmeError("Select the lines to make private first.")
        text = console.typed("text").replace("\r\n", "\n")
        proposed = with_lines_private(text, int(first[:9]), int(last[:9]), console.ticked_roles())
    except AskmeError as error:
        return _editor(console, source, str(error))
    return _editor(console, source, proposed=proposed)


@console_route("POST", "/edit", max_bytes=ENCODED_BYTES_A_BYTE * MAX_NOTE_BYTES + MAX_BODY_BYTES)
def save_or_preview(console: EditorConsole) -> Response[Any]:
    """Save the edited text, preview it, or make the selected lines private, whichever button was pressed."""
    library = console.library
    file = console.query("file")
    text = console.typed("text")
    if console.field("lines"):
        return _with_selection_private(console, open_source(library, file) or EditedFile(file, b""))
    if console.field("preview"):
        return _editor(console, open_source(library, file) or EditedFile(file, b""))
    try:
        stamp = console.field("replacing") or console.field("stamp")
        if save(library, file, stamp, text, console.invites.all(), console.field("agreed")):
            console.record(f"edited {file}")
    except UnconfirmedError as question:
        return _editor(console, open_source(library, file) or EditedFile(file, b""), status=409, question=str(question))
    except ConflictError as error:
        now = open_source(library, file)
        if not now:
            return _editor(console, EditedFile(file, b""), str(error), 409)
        diff = list(unified_diff(now.text.splitlines(), text.splitlines(), lineterm="", n=1))
        difference = diff[2:MAX_DIFFERENCE_LINES]  # without the header lines, `---` and `+++`
        return _editor(console, now, str(error), 409, theirs=now, difference=difference)
    except AskmeError as error:
        return _editor(console, EditedFile(file, b""), str(error), 400)
    return redirect_to(
        editor_url(file, role=console.field("role"), application=console.query("application"), saved="1")
    )


ROUTES = [editor, save_or_preview]
