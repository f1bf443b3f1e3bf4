"""Visitors' messages, requests for access, and calls."""

import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

import sqlite_utils
from msgspec import Struct
from msgspec.structs import astuple

from corpus_server.actions.calls.slots import Span
from corpus_server.database import Database, to_json

Carried = Literal["queued", "sent", "failed", "unknown"]  # the states of a connected action that has been agreed to
State = Literal["new", "done", "requested", "approved", "booked", "declined", "cancelled", "opened", Carried]
Values = dict[str, str | int | float]
OPEN: tuple[State, ...] = ("new", "requested", "booked")
PAGE_ITEMS = 50
MAX_LISTED_FOR_A_VISITOR = 100
_WAITS = "state IN ('new', 'requested')"

migrations = sqlite_utils.Migrations("inbox")


@migrations()
def m001_inbox(db: sqlite_utils.Database) -> None:
    """Make the inbox's table. Deleting a conversation empties its transcript here too."""
    db.execute("""
        CREATE TABLE inbox (
            id TEXT PRIMARY KEY, key TEXT NOT NULL UNIQUE, fingerprint TEXT NOT NULL,
            conversation TEXT REFERENCES conversations ON DELETE SET NULL, role TEXT NOT NULL, action TEXT NOT NULL,
            state TEXT NOT NULL, created REAL NOT NULL, email TEXT NOT NULL, name TEXT NOT NULL,
            message TEXT NOT NULL, transcript TEXT NOT NULL, summary TEXT NOT NULL, starts REAL, ends REAL
        )""")
    db.execute("CREATE INDEX inbox_by_conversation ON inbox (conversation)")
    db.execute("""
        CREATE TRIGGER inbox_forgets_conversation BEFORE DELETE ON conversations
        BEGIN UPDATE inbox SET transcript = '', summary = '' WHERE conversation = old.id; END""")


@migrations()
def m002_visitors(db: sqlite_utils.Database) -> None:
    """Store each item's visitor, and empty a transcript when one of its turns is deleted."""
    db.execute("ALTER TABLE inbox ADD COLUMN visitor TEXT NOT NULL DEFAULT ''")
    db.execute("UPDATE inbox SET visitor = c.visitor FROM conversations c WHERE c.id = inbox.conversation")
    db.execute("CREATE INDEX inbox_by_visitor ON inbox (visitor)")
    db.execute(f"CREATE INDEX inbox_in_order ON inbox ({_WAITS}, created)")
    db.execute("CREATE INDEX inbox_by_end ON inbox (ends) WHERE ends IS NOT NULL")
    db.execute("""
        CREATE TRIGGER inbox_forgets_turn AFTER DELETE ON turns BEGIN
            UPDATE inbox SET transcript = '', summary = ''
            WHERE conversation = old.conversation AND created > old.created;
        END""")


@migrations()
def m003_connected(db: sqlite_utils.Database) -> None:
    db.execute("ALTER TABLE inbox ADD COLUMN fields_json TEXT NOT NULL DEFAULT '{}'")
    db.execute("ALTER TABLE inbox ADD COLUMN result_json TEXT NOT NULL DEFAULT '{}'")
    db.execute("ALTER TABLE inbox ADD COLUMN revision TEXT NOT NULL DEFAULT ''")


@migrations()
def m004_outcomes(db: sqlite_utils.Database) -> None:
    db.execute("ALTER TABLE inbox ADD COLUMN refusal INTEGER NOT NULL DEFAULT 0")
    db.execute("ALTER TABLE inbox ADD COLUMN timezone TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE inbox ADD COLUMN granted TEXT NOT NULL DEFAULT ''")


class Item(Struct, frozen=True):
    id: str
    key: str  # the secret in `/calls/KEY`, the page on which a visitor sees their call
    fingerprint: str  # a hash of its content, by which the same thing sent twice is known
    conversation: str | None
    role: str
    action: str
    state: State
    created: float
    email: str = ""
    name: str = ""
    message: str = ""
    transcript: str = ""
    summary: str = ""
    starts: float | None = None
    ends: float | None = None
    visitor: str = ""  # the hash of its sender's cookie
    fields: Values = {}  # this and the next two are a connected action's
    result: dict[str, str] = {}
    revision: str = ""
    refusal: int = 0  # the status with which a connected action's service said no
    timezone: str = ""  # its sender's, for a call
    granted: str = ""  # the id of the invite that approving it made

    @property
    def is_past(self) -> bool:
        return self.starts is not None and self.starts <= time.time()

    @property
    def is_held(self) -> bool:
        """Whether it is a call that is still to come."""
        return self.starts is not None and self.state in OPEN and not self.is_past

    @property
    def span(self) -> Span:
        return datetime.fromtimestamp(self.starts or 0, UTC), datetime.fromtimestamp(self.ends or 0, UTC)


class Filter(Struct, frozen=True):
    """Which items the owner wants listed. An empty field filters nothing."""

    action: str = ""
    words: str = ""
    waiting: bool = False


EVERY_ITEM = Filter()
# ?1, ?2 and ?3 are the fields of a Filter, in their order.
_FILTERED = f"""(?1 = '' OR action = ?1) AND (NOT ?3 OR {_WAITS})
    AND (?2 = '' OR instr(lower(name || ' ' || email || ' ' || message || ' ' || fields_json), lower(?2)))"""


class Inbox:
    def __init__(self, state: Database) -> None:
        self._state = state

    def add(self, item: Item) -> None:
        self._state.insert("inbox", item)

    def all(self) -> list[Item]:
        return self._in_order(EVERY_ITEM, limit=-1, offset=0)

    def page(self, number: int, wanted: Filter = EVERY_ITEM) -> list[Item]:
        return self._in_order(wanted, PAGE_ITEMS, (number - 1) * PAGE_ITEMS)

    def _in_order(self, wanted: Filter, limit: int, offset: int) -> list[Item]:
        """Return items, newest first, but with all that wait for the owner before the rest. A limit of -1 is none."""
        sql = f"SELECT * FROM inbox WHERE {_FILTERED} ORDER BY {_WAITS} DESC, created DESC LIMIT ?4 OFFSET ?5"
        return self._state.structs(Item, sql, *astuple(wanted), limit, offset)

    def pages(self, wanted: Filter = EVERY_ITEM) -> int:
        # With no filter, SQLite counts an index and reads no row.
        where, values = ("true", ()) if wanted == EVERY_ITEM else (_FILTERED, astuple(wanted))
        count = self._state.rows(f"SELECT count(*) FROM inbox WHERE {where}", *values)[0][0]
        return math.ceil(int(count) / PAGE_ITEMS)

    def waiting(self) -> int:
        return int(self._state.rows(f"SELECT count(*) FROM inbox WHERE ({_WAITS}) = 1")[0][0])

    def get(self, item_id: str) -> Item | None:
        return next(iter(self._state.structs(Item, "SELECT * FROM inbox WHERE id = ?", item_id)), None)

    def by_key(self, key: str) -> Item | None:
        return next(iter(self._state.structs(Item, "SELECT * FROM inbox WHERE key = ?", key)), None)

    def of(self, conversation_id: str) -> list[Item]:
        return self._state.structs(Item, "SELECT * FROM inbox WHERE conversation = ? ORDER BY created", conversation_id)

    def has_twin(self, item: Item, states: Sequence[State]) -> bool:
        """Return whether a later item with the same content is in one of these states."""
        sql = """SELECT 1 FROM inbox WHERE fingerprint = ? AND created > ?
                 AND state IN (SELECT value FROM json_each(?))"""
        return bool(self._state.rows(sql, item.fingerprint, item.created, to_json(states)))

    def sent_by(self, visitor: str) -> list[Item]:
        sql = "SELECT * FROM inbox WHERE visitor = ? ORDER BY created DESC LIMIT ?"
        return self._state.structs(Item, sql, visitor, MAX_LISTED_FOR_A_VISITOR)

    def held_calls(self) -> list[Item]:
        """Return the calls to come. One that is only requested holds its time too."""
        sql = "SELECT * FROM inbox WHERE state IN ('requested', 'booked') AND ends > ? ORDER BY ends"
        return self._state.structs(Item, sql, time.time())

    def update(self, item: Item) -> None:
        """Store an item's `state`, `created`, `revision` and `granted`. Its other fields are left as they are."""
        sql = "UPDATE inbox SET state = ?, created = ?, revision = ?, granted = ? WHERE id = ?"
        self._state.write(sql, item.state, item.created, item.revision, item.granted, item.id)

    def delete(self, item_id: str) -> bool:
        return self._state.write("DELETE FROM inbox WHERE id = ?", item_id) == 1

    def delete_old(self, days: int) -> None:
        """Delete old items, but for those that still wait for the owner."""
        sql = f"DELETE FROM inbox WHERE coalesce(ends, created) < ? AND NOT {_WAITS}"
        self._state.write(sql, time.time() - days * 86_400)

    def add_result(self, item_id: str, result: dict[str, str], refusal: int) -> None:
        sql = "UPDATE inbox SET result_json = ?, refusal = ? WHERE id = ?"
        self._state.write(sql, to_json(result), refusal, item_id)

    def add_summary(self, item: Item, summary: str) -> None:
        """Store an item's summary, unless what it summarises has been deleted meanwhile."""
        sql = "UPDATE inbox SET summary = ? WHERE id = ? AND transcript = ? AND conversation IS NOT NULL"
        self._state.write(sql, summary, item.id, item.transcript)
