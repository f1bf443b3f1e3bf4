"""Writing the table of a CV's entries that the owner has confirmed."""

import re
from collections.abc import Sequence

from corpus_server.console.writing.new_note import free_path, note_content
from corpus_server.console.writing.saving import add_notes, change_files
from corpus_server.corpus.note import Note
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.profile.confirmed import Cv, Row, as_table, rows_in
from corpus_server.profile.pages import is_cv
from corpus_server.profile.periods import period_in

NAME = "Confirmed CV entries"
MAX_ROWS = 200
ABOUT = (
    "askme works out answers about your career from these rows. No visitor sees this note. "
    "A row counts only for someone who can read its lines in your CV."
)


def checked(row: Row, cv: Cv) -> Row:
    """Return a row that the owner typed or corrected, with its lines and its period in the usual spelling."""
    if row.kind == "none":
        return Row("none", "", "", "", row.lines)
    name = row.title or row.employer
    written = period_in(row.period)
    if not name:
        raise AskmeError(f"The row for {row.period or 'no period'} needs a title or an employer.")
    if not written:
        raise AskmeError(f"The period of {name} cannot be read. Write it as “March 2019 to now” or “2015 to 2018”.")
    for value in (row.title, row.employer):
        if not cv.has(value):
            raise AskmeError(f"“{value}” is not in the CV. Use its own words, or add these to it first.")
    year = re.findall(r"\d{4}", row.period)[:1]
    lines = row.lines or cv.lines_with(row.title, row.employer, "".join(year))
    if not lines:
        raise AskmeError(f"No line of the CV has the year in which {name} began. Add it there first.")
    return Row(row.kind, row.title, row.employer, str(written.period), lines)


def confirm(library: Library, note: Note, rows: Sequence[Row]) -> None:
    """Replace the confirmed rows for one CV.

    Of the old rows, only those are kept whose lines are in another CV and not in this one.
    """
    if len(rows) > MAX_ROWS:
        raise AskmeError(f"A CV may have {MAX_ROWS} entries.")
    with library.writing():
        tables = library.vault.confirmations
        others = [Cv(other) for other in library.vault.notes.values() if other.path != note.path and is_cv(other, "")]
        own = Cv(note)
        kept = [row for row in rows_in(tables) if not own.blocks_of(row) and any(cv.blocks_of(row) for cv in others)]
        content = None
        if kept or rows:
            text = f"{ABOUT}\n\n{as_table([*kept, *rows])}"
            content = note_content(library, "", {"title": NAME, "confirms_cv": True}, text, ())
        if tables:
            files = [library.place_of(table.file) for table in tables]
            # The first table gets all the rows, and any other is deleted.
            change_files(library, dict.fromkeys(files) | {files[0]: content})
        elif content:
            add_notes(library, {free_path(library, "", NAME, ()): content})
    library.refresh()
