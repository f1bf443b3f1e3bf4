"""What was read from a CV, as a table to correct and confirm."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlencode

from litestar import Response

from corpus_server.access.scope import OWNER
from corpus_server.agent.llm.errands import Errands
from corpus_server.console.writing.confirming import checked, confirm
from corpus_server.corpus.note import Note
from corpus_server.errors import AskmeError
from corpus_server.profile.confirmed import LINE_BREAK, ROW_KINDS, Cv, Row, row_of, rows_in
from corpus_server.profile.entry import Entry
from corpus_server.profile.profile import entries_in, profile_of
from corpus_server.web.console.frame import Console, console_route, redirect_to

_FIELDS = ("kind", "title", "employer", "period", "lines")


class CvConsole(Console):
    errands: Errands


def _cvs(console: CvConsole) -> list[Note]:
    """Return the CVs, and any other page from which an entry was read."""
    profile = profile_of(console.library.scope(OWNER))
    read = {entry.path for entry in profile.entries}
    return [note for note in profile.pages if note in profile.cvs or note.path in read]


def _chosen(console: CvConsole) -> Note | None:
    """Return the CV that `?path=` names, or the first CV if no path is given."""
    path = console.query("path")
    return next((note for note in _cvs(console) if not path or note.path == path), None)


def _entries(console: CvConsole, note: Note) -> list[Entry]:
    entries = entries_in(note, rows_in(console.library.vault.confirmations))
    return sorted(entries, key=lambda entry: entry.blocks[-1])


def _table(console: CvConsole, rows: Sequence[Row] | None = None, problem: str = "", notice: str = "") -> Response[Any]:
    """Show the table. Unless `rows` are given, it has the CV's entries and the lines that the owner has rejected."""
    note = _chosen(console)
    entries = _entries(console, note) if note else []
    if note and rows is None:
        stored = rows_in(console.library.vault.confirmations)
        rows = [row_of(entry, note) for entry in entries]
        rows += [row for row in stored if row.kind == "none" and Cv(note).blocks_of(row)]
    return console.form_page(
        "cv",
        problem,
        notice=notice,
        cvs=_cvs(console),
        note=note,
        entries=entries,
        rows=rows or [],
        line_break=LINE_BREAK,
        everything=console.library.scope(OWNER).collection,
    )


@console_route("GET", "/cv")
def table(console: CvConsole) -> Response[Any]:
    return _table(console)


def _typed_rows(console: CvConsole) -> Iterator[Row]:
    """Yield the form's rows that are not empty. Their fields are named `kind.0`, `title.0`, `kind.1` and so on."""
    row_count = len([name for name in console.form if name.startswith("kind.")])
    for number in range(row_count):
        kind, title, employer, period, lines = (console.field(f"{name}.{number}") for name in _FIELDS)
        known_kind = next((known for known in ROW_KINDS if known == kind), ROW_KINDS[0])
        if lines or title or employer or period:
            yield Row(known_kind, title, employer, period, tuple(filter(None, lines.split(LINE_BREAK))))


@console_route("POST", "/cv")
def save(console: CvConsole) -> Response[Any]:
    """Confirm or withdraw the table's rows, or fill the table with the model's reading."""
    library = console.library
    library.refresh()
    note = _chosen(console)
    rows = list(_typed_rows(console))
    try:
        if not note or note.meta.structured or note.meta.laid_out or note.digest != console.field("digest"):
            raise AskmeError("The CV has changed since this page was opened. Reload it, and look again.")
        if console.field("ask"):
            proposed = console.wait(console.errands.read_cv(note))
            if not proposed:
                raise AskmeError("The model proposed nothing that is in the CV.")
            return _table(
                console, proposed, notice="This is the model's reading. Nothing is saved until you confirm it."
            )
        entries = [] if console.field("withdraw") else _complete(rows, note)
        confirm(library, note, entries)
    except AskmeError as error:
        return _table(console, rows, str(error))
    verb = "withdrew" if console.field("withdraw") else "confirmed"
    console.record(f"{verb} the entries of {note.path}")
    return redirect_to(f"/admin/cv?{urlencode({'path': note.path})}")


def _complete(rows: Sequence[Row], note: Note) -> list[Row]:
    """Return the rows, checked, and a row of the kind "none" for each guessed entry that the owner left out.

    Such a row keeps the same lines from being proposed as an entry again.
    """
    cv = Cv(note)
    settled = [checked(row, cv) for row in rows]
    left_out = [entry for entry in entries_in(note, settled) if not entry.is_known]
    return [*settled, *(checked(Row("none", "", "", "", row_of(entry, note).lines), cv) for entry in left_out)]


ROUTES = [table, save]
