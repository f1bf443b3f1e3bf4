"""Uploading a CV, a page or a feed, and looking at its drafts before anyone else can."""

from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from litestar import Response

from corpus_server.access.scope import OWNER
from corpus_server.console.auditing.slips import slips_in
from corpus_server.console.writing import drafts, editing
from corpus_server.console.writing.saving import change_files
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.errors import AskmeError
from corpus_server.importing.document import MAX_FILE_BYTES
from corpus_server.importing.isolation import ENDINGS, read_file
from corpus_server.profile.confirmed import rows_in
from corpus_server.profile.profile import entries_in, profile_of
from corpus_server.web.blocks import Body
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.problems import MAX_BODY_BYTES, not_found
from corpus_server.web.visit import Visit


def _list(console: Console, problem: str = "") -> Response[Any]:
    return console.form_page(
        "import",
        problem,
        drafts=drafts.waiting(console.library),
        endings=ENDINGS,
        limit=MAX_FILE_BYTES,
        left_out=console.query("left_out"),
    )


@console_route("GET", "/import")
def contents(console: Console) -> Response[Any]:
    return _list(console)


@console_route("POST", "/import", max_bytes=MAX_FILE_BYTES + MAX_BODY_BYTES)
def upload(console: Console) -> Response[Any]:
    """Import one uploaded file as drafts, and show them."""
    if len(console.files) != 1:
        return _list(console, "Choose one file.")
    name, content = console.files[0]
    try:
        found = read_file(name, content, must_be_confined=console.settings.require_sandbox)
        imported = drafts.write_drafts(console.library, name, found)
    except AskmeError as error:
        return _list(console, str(error))
    if imported.written:
        console.record(f"imported {name}")
    paths = [*imported.written, *imported.known]
    query = urlencode({"path": paths[0], "left_out": found.left_out})
    if len(paths) == 1:
        return redirect_to(f"/admin/import/draft?{query}")
    return redirect_to(f"/admin/import?{query}")


def _review(console: Console, problem: str = "") -> Response[Any]:
    everything = console.library.scope(OWNER).collection
    note = everything.notes.get(console.query("path"))
    if not note or not note.meta.imported:
        raise not_found()
    is_cv = "CV" in (*note.meta.aliases, note.title)
    return console.form_page(
        "draft",
        problem,
        note=note,
        body=Body(console.renderer, Visit(console.library, OWNER), note).html,
        is_cv=is_cv,
        timeline=entries_in(note, rows_in(console.library.vault.confirmations), is_a_cv=is_cv),
        other_cvs=_other_cvs(console, note) if is_cv else [],
        slips=slips_in(Collection({note.path: note}, {}, {}, everything.sections)),
        everything=everything,
        left_out=console.query("left_out"),
    )


def _other_cvs(console: Console, draft: Note) -> list[Note]:
    everything = console.library.scope(OWNER)
    cvs = {note.path: note for note in (*everything.collection.named("CV"), *profile_of(everything).cvs)}
    return [note for note in cvs.values() if note.path != draft.path and not note.meta.hidden_by]


@console_route("GET", "/import/draft")
def review(console: Console) -> Response[Any]:
    return _review(console)


@console_route("POST", "/import/draft")
def settle_one(console: Console) -> Response[Any]:
    try:
        return _settle(console)
    except AskmeError as error:
        return _review(console, str(error))


@console_route("POST", "/import/drafts")
def settle_many(console: Console) -> Response[Any]:
    try:
        return _settle(console)
    except AskmeError as error:
        return _list(console, str(error))


def _settle(console: Console) -> Response[Any]:
    """Publish or discard the ticked drafts. A single CV may replace older ones."""
    library = console.library
    is_discarded = bool(console.field("discard"))
    roles = console.ticked_roles()
    if not console.field("draft"):
        raise AskmeError("Tick at least one draft.")
    if not roles and not is_discarded:
        raise AskmeError("Tick who may read it.")
    with library.writing():
        library.refresh()
        readers = None if is_discarded else roles
        chosen = _ticked_drafts(console, drafts.waiting(library), readers)
        contents: dict[Path, bytes | None] = {}
        for note in chosen:
            contents[library.place_of(note.file)] = None if is_discarded else editing.published(library, note, roles)
        if len(chosen) == 1 and not is_discarded:
            replaced = [
                note for note in _other_cvs(console, chosen[0]) if note.path in console.form.get("replaces", [])
            ]
            contents = editing.in_place_of(library, chosen[0], roles, replaced)
        try:
            change_files(library, contents)
        finally:
            library.refresh()
    for note in chosen:
        deed = f"discarded {note.path}" if is_discarded else f"opened {note.path} to {', '.join(roles)}"
        console.record(deed)
    next_page = "/admin/import" if drafts.waiting(library) else "/admin/start#readers"
    return redirect_to(next_page)


def _ticked_drafts(console: Console, waiting: list[Note], roles: list[str] | None) -> list[Note]:
    """Return the ticked drafts that still wait. `roles` are to read them, or None if they are to be discarded.

    A draft that the same form has already dealt with, as after a double click, is passed over. One that has changed in
    any other way since the page was opened is refused.
    """
    chosen = []
    for value in console.form["draft"]:
        digest, _, path = value.partition(" ")
        note = console.library.vault.notes.get(path)
        if note in waiting and note and note.digest == digest:
            chosen.append(note)
        elif note is None and (roles is None or console.field("replaces")):
            continue  # already discarded, or published under the path of the CV that it replaced
        elif not (note and roles and editing.is_open_to(note, roles)):
            raise AskmeError(f"{path} has changed since this page was opened. Look at it again.")
    return chosen


ROUTES = [contents, upload, review, settle_one, settle_many]
