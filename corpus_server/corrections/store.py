"""The owner's corrections in `state.db`."""

import hashlib
from typing import Literal

import sqlite_utils
from msgspec import Struct

from corpus_server.database import Database, to_json
from corpus_server.errors import AskmeError
from corpus_server.prepared.locating import words_of

MAX_CORRECTIONS = 2000
# The answer was right; use these words instead; never quote these words for this question.
Kind = Literal["right", "use", "never"]
migrations = sqlite_utils.Migrations("corrections")


@migrations()
def m001_corrections(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE corrections (
            id TEXT PRIMARY KEY, kind TEXT NOT NULL, question TEXT NOT NULL, spots_json TEXT NOT NULL,
            role TEXT NOT NULL, home TEXT NOT NULL, about TEXT NOT NULL, created REAL NOT NULL
        )""")


class Spot(Struct, frozen=True):
    """Some words of a note. With no text it is the whole note, whatever that says."""

    path: str
    text: str = ""
    heading: str = ""  # which tells it from the same words elsewhere in the note


class Correction(Struct, frozen=True):
    kind: Kind
    question: str
    spots: tuple[Spot, ...]  # none, if it was right to find nothing
    role: str = ""  # of whoever asked, so that the question can be asked again as them; empty for the owner
    home: str = ""  # their invite's own page; if set, it counts only for readers with that page
    about: str = ""  # if set, it counts only for what is asked on this note's page
    created: float = 0.0

    @property
    def id(self) -> str:
        """An id that is the same for the same question, asker and page, so a later answer replaces an earlier.

        The id of a `never` depends on its spots too, so a question can have any number of those.
        """
        barred = self.spots if self.kind == "never" else ()
        subject = [words_of(self.question), self.role, self.home, self.about, barred]
        return hashlib.sha256(to_json(subject).encode()).hexdigest()[:16]


class Corrections:
    def __init__(self, state: Database) -> None:
        self._state = state

    def all(self) -> list[Correction]:
        """Return every correction, the newest first."""
        return self._state.structs(Correction, "SELECT * FROM corrections ORDER BY created DESC")

    def get(self, correction_id: str) -> Correction | None:
        found = self._state.structs(Correction, "SELECT * FROM corrections WHERE id = ?", correction_id)
        return next(iter(found), None)

    def add(self, correction: Correction) -> None:
        with self._state.transaction():
            others = self._state.rows("SELECT count(*) FROM corrections WHERE id != ?", correction.id)[0][0]
            if others >= MAX_CORRECTIONS:
                raise AskmeError(f"A site keeps {MAX_CORRECTIONS:,} corrections at most. Delete some first.")
            self._state.insert("corrections", correction, replace=True, id=correction.id)

    def delete(self, correction_id: str) -> None:
        self._state.write("DELETE FROM corrections WHERE id = ?", correction_id)
