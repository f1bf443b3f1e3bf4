"""What is still to be sent. A delivery is `leased` while it connects, and `sending` once it may have arrived."""

import time
from typing import Literal

import sqlite_utils
from msgspec import Struct

from corpus_server.access.tokens import new_id
from corpus_server.actions.inbox import State
from corpus_server.database import Database

Channel = Literal["mail", "webhook", "reply", "action"]  # a reply is mail to a visitor
LEASE_SECONDS = 300
MAX_ATTEMPTS = 12

migrations = sqlite_utils.Migrations("outbox")
LONGEST_PAUSE_SECONDS = 6 * 3600
MAX_PROBLEM_CHARACTERS = 300


@migrations()
def m001_outbox(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE outbox (
            id TEXT PRIMARY KEY, item TEXT NOT NULL REFERENCES inbox, channel TEXT NOT NULL, event TEXT NOT NULL,
            link TEXT NOT NULL, state TEXT NOT NULL, attempts INTEGER NOT NULL, due REAL NOT NULL, problem TEXT NOT NULL
        )""")
    db.execute("""
        CREATE TRIGGER outbox_forgets_conversation BEFORE DELETE ON conversations BEGIN
            UPDATE outbox SET state = 'cancelled', link = ''
            WHERE state != 'sent' AND item IN (SELECT id FROM inbox WHERE conversation = old.id);
        END""")


@migrations()
def m002_indexes(db: sqlite_utils.Database) -> None:
    db.execute("CREATE INDEX outbox_by_item ON outbox (item)")
    db.execute("CREATE INDEX outbox_by_state ON outbox (state, due)")
    db.execute("""
        CREATE TRIGGER outbox_forgets_item BEFORE DELETE ON inbox
        BEGIN DELETE FROM outbox WHERE item = old.id; END""")


@migrations()
def m003_actions(db: sqlite_utils.Database) -> None:
    """A connected action's item follows its delivery, also through a crash or a restore."""
    db.execute("""
        CREATE TRIGGER outbox_settles_item AFTER UPDATE OF state ON outbox
        WHEN new.channel = 'action' AND new.state IN ('sent', 'failed', 'unknown', 'cancelled') BEGIN
            UPDATE inbox SET state = iif(new.state = 'cancelled' AND old.state = 'sending', 'unknown', new.state)
            WHERE id = new.item AND (state = 'queued' OR new.state = 'sent');
        END""")


class Delivery(Struct, frozen=True):
    id: str  # the same on every attempt
    item: str
    channel: Channel
    event: State  # the item's state when it was queued
    link: str  # an approved invite's, kept only until it is sent
    due: float
    state: str = "pending"
    attempts: int = 0
    problem: str = ""

    @property
    def is_under_way(self) -> bool:
        return self.state in ("pending", "leased", "sending")

    @property
    def may_be_repeated(self) -> bool:
        """A connected action runs at most once."""
        return self.state in ("unknown", "failed") and self.channel != "action"


class Outbox:
    def __init__(self, state: Database) -> None:
        self._state = state

    def add(self, item_id: str, channel: Channel, event: State, link: str = "") -> None:
        self._state.insert("outbox", Delivery(new_id(), item_id, channel, event, link, due=time.time()))

    def of(self, item_id: str) -> list[Delivery]:
        return self._state.structs(Delivery, "SELECT * FROM outbox WHERE item = ? ORDER BY rowid", item_id)

    def trouble(self) -> str:
        """For the owner: what has not arrived. Empty if all has."""
        sql = """SELECT count(*), problem, max(rowid) FROM outbox
                 WHERE state IN ('failed', 'unknown') OR (state = 'pending' AND problem != '')"""
        count, problem, _ = self._state.rows(sql)[0]
        which = "1 delivery has" if count == 1 else f"{count} deliveries have"
        return f"{which} not surely arrived ({problem or 'interrupted'}). The inbox shows which." if count else ""

    def recover(self, *, all_leases: bool = False) -> None:
        """After a crash: what had not begun is tried again, and what had is left to the owner."""
        stranded, now = "state IN ('leased', 'sending') AND (due < ?1 OR ?2)", time.time()
        if self._state.rows(f"SELECT 1 FROM outbox WHERE {stranded}", now, all_leases):
            sql = f"UPDATE outbox SET state = iif(state = 'leased', 'pending', 'unknown'), due = ?1 WHERE {stranded}"
            self._state.write(sql, now, all_leases)

    def doubt_unsent(self) -> None:
        """In a restored backup, anything unsent may have been sent since."""
        self._state.write("UPDATE outbox SET state = 'unknown' WHERE state IN ('pending', 'leased', 'sending')")

    def lease(self, item_id: str = "") -> Delivery | None:
        """The next that is due, or else the call of that item's action."""
        sql = """SELECT * FROM outbox WHERE state = 'pending' AND due <= ?1
                 AND (?2 = '' OR (item = ?2 AND channel = 'action')) ORDER BY due LIMIT 1"""
        for delivery in self._state.structs(Delivery, sql, time.time(), item_id):
            taken = """UPDATE outbox SET state = 'leased', due = ?, attempts = attempts + 1
                       WHERE id = ? AND state = 'pending'"""
            if self._state.write(taken, time.time() + LEASE_SECONDS, delivery.id):
                return delivery
        return None

    def begin(self, delivery: Delivery) -> bool:
        """False if it was cancelled while it connected."""
        return (
            self._state.write("UPDATE outbox SET state = 'sending' WHERE id = ? AND state = 'leased'", delivery.id) == 1
        )

    def finish(self, delivery: Delivery, state: str, problem: str = "") -> None:
        if state == "pending" and delivery.attempts + 1 >= MAX_ATTEMPTS:
            state = "failed"
        sql = """UPDATE outbox SET state = ?1, problem = ?2, due = ?3, link = iif(?1 = 'sent', '', link)
                 WHERE id = ?4 AND (state IN ('leased', 'sending') OR ?1 = 'sent')"""
        backoff = min(2 * 3**delivery.attempts, LONGEST_PAUSE_SECONDS)
        self._state.write(sql, state, problem[:MAX_PROBLEM_CHARACTERS], time.time() + backoff, delivery.id)

    def repeat(self, delivery_id: str) -> bool:
        sql = """UPDATE outbox SET state = 'pending', attempts = 0, due = 0
                 WHERE id = ? AND state IN ('unknown', 'failed') AND channel != 'action'"""
        return self._state.write(sql, delivery_id) == 1
