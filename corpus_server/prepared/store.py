"""The prepared answers in `state.db`, and which views of which notes have been read for them."""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sqlite_utils
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.database import Database, to_json

MAX_QUESTIONS = 20  # for one quotation; the newest are kept
migrations = sqlite_utils.Migrations("prepared")


@migrations()
def m001_prepared(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE prepared (
            id TEXT PRIMARY KEY, path TEXT NOT NULL, quote TEXT NOT NULL, words TEXT NOT NULL,
            questions_json TEXT NOT NULL, approved_json TEXT NOT NULL, only_view TEXT NOT NULL
        )""")
    db.execute("CREATE TABLE prepared_views (path TEXT NOT NULL, view TEXT NOT NULL, PRIMARY KEY (path, view))")
    db.execute("CREATE TABLE preparing (stamp TEXT NOT NULL, kept_up_json TEXT NOT NULL)")
    db.execute("INSERT INTO preparing VALUES ('', '[]')")


@migrations()
def m002_borrowed(db: sqlite_utils.Database) -> None:
    db.execute("ALTER TABLE prepared ADD COLUMN borrowed_json TEXT NOT NULL DEFAULT '[]'")


class Prepared(Struct, frozen=True):
    """A quotation from a note, with the questions that it answers."""

    path: str  # the note's, when this was stored
    quote: str  # as it was given
    words: str  # the same as a reader sees them, in the form of `locating.words_of`
    questions: tuple[str, ...]
    approved: tuple[str, ...] = ()  # those that visitors may be shown
    only_view: str = ""  # if its writer read private parts: the fingerprint of the one view that it counts in
    borrowed: tuple[str, ...] = ()  # the words that its questions may have taken from anywhere in the note

    @property
    def id(self) -> str:
        return hashlib.sha256(to_json([self.path, self.words, self.only_view]).encode()).hexdigest()[:16]


class PreparedStore:
    def __init__(self, state: Database) -> None:
        self._state = state

    @property
    def stamp(self) -> str:
        """A random token that is replaced whenever the answers change, whichever process changes them."""
        return str(self._state.rows("SELECT stamp FROM preparing")[0][0])

    def all(self) -> list[Prepared]:
        return self._state.structs(Prepared, "SELECT * FROM prepared ORDER BY rowid")

    def get(self, answer_id: str) -> Prepared | None:
        return next(iter(self._state.structs(Prepared, "SELECT * FROM prepared WHERE id = ?", answer_id)), None)

    def views_read(self) -> list[tuple[str, str]]:
        """Return the views that answers have been prepared from, each as its note's path and its fingerprint."""
        return self._state.rows("SELECT path, view FROM prepared_views")

    def add(self, answers: Sequence[Prepared], views_read: Sequence[tuple[str, str]] = ()) -> None:
        """Store answers. If a quotation is stored already, the new questions are added to its old ones."""
        with self._changing():
            for answer in answers:
                self._put(_merged(answer, self.get(answer.id)))
            for path, view in views_read:
                self._state.write("INSERT OR IGNORE INTO prepared_views VALUES (?, ?)", path, view)

    def approve(self, answer_id: str, questions: Sequence[str]) -> None:
        """Let visitors be shown these of an answer's questions, and no others."""
        with self._changing():
            answer = self.get(answer_id)
            approved = [question for question in answer.questions if question in questions] if answer else []
            self._state.write("UPDATE prepared SET approved_json = ? WHERE id = ?", to_json(approved), answer_id)

    def delete(self, answer_ids: Sequence[str]) -> None:
        with self._changing():
            self._state.write("DELETE FROM prepared WHERE id IN (SELECT value FROM json_each(?))", to_json(answer_ids))

    @property
    def roles_kept_up(self) -> list[str]:
        """The roles whose notes the owner has asked to have prepared as they change."""
        return [role for (role,) in self._state.rows("SELECT value FROM preparing, json_each(kept_up_json)")]

    def keep_up(self, roles: Sequence[str]) -> None:
        self._state.write("UPDATE preparing SET kept_up_json = ?", to_json(roles))

    def _put(self, answer: Prepared) -> None:
        self._state.insert("prepared", answer, replace=True, id=answer.id)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._state.transaction():
            yield
            self._state.write("UPDATE preparing SET stamp = ?", secrets.token_hex(8))


def _merged(new: Prepared, old: Prepared | None) -> Prepared:
    """Join two answers with one quotation. The newest questions are kept, and every approved one however old."""
    old = old or replace(new, questions=(), approved=(), borrowed=())
    approved = tuple(dict.fromkeys([*new.approved, *old.approved]))
    questions = tuple(dict.fromkeys([*new.questions, *old.questions]))[:MAX_QUESTIONS]
    borrowed = tuple(sorted({*new.borrowed, *old.borrowed}))
    return replace(new, questions=tuple(dict.fromkeys([*questions, *approved])), approved=approved, borrowed=borrowed)
