"""What is still to be sent.

A delivery is `pending` until it is due, `leased` while it connects, and `sending` once it may have arrived. It then
goes back to `pending` for another try, or ends as `sent`, `failed`, `cancelled` or `unknown`, which is perhaps sent.
"""

import time
from typing import Literal

import sqlite_utils
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.tokens import new_id
from corpus_server.actions.inbox import State
from corpus_server.database import Database

Channel = Literal["mail", "webhook", "reply", "action"]  # a reply is mail to a visitor
LEASE_SECONDS = 300
MAX_ATTEMPTS = 12
# The pauses between attempts are 2, 6, 18 seconds and so on. Set by hand.
FIRST_PAUSE_SECONDS = 2
PAUSE_GROWTH = 3
LONGEST_PAUSE_SECONDS = 6 * 3600
MAX_PROBLEM_CHARACTERS = 300

migrations = sqlite_utils.Migrations("outbox")


@migrations()
def m001_outbox(db: sqlite_utils.Database) -> None:
    """Make the outbox's table."""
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
    """Make a connected action's item follow its delivery, also through a crash or a restore."""
    db.execute("""
        CREATE TRIGGER outbox_settles_item AFTER UPDATE OF state ON outbox
        WHEN new.channel = 'action' AND new.state IN ('sent', 'failed', 'unknown', 'cancelled') BEGIN
            UPDATE inbox SET state = iif(new.state = 'cancelled' AND old.state = 'sending', 'unknown', new.state)
            WHERE id = new.item AND (state = 'queued' OR new.state = 'sent');
        END""")


@migrations()
def m004_in_order(db: sqlite_utils.Database) -> None:
    """Give each item's events numbers. What a visitor has confirmed is sent even if they delete their conversation."""
    db.execute("DROP TRIGGER outbox_forgets_conversation")
    db.execute("ALTER TABLE outbox ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0")
    db.execute("ALTER TABLE outbox ADD COLUMN happened REAL NOT NULL DEFAULT 0")
    db.execute("""
        UPDATE outbox SET happened = (SELECT created FROM inbox WHERE id = outbox.item), sequence = (
            SELECT count(*) FROM outbox earlier
            WHERE earlier.item = outbox.item AND earlier.channel = outbox.channel AND earlier.rowid <= outbox.rowid)""")


class Delivery(Struct, frozen=True):
    id: str  # the same on every attempt
    item: str
    channel: Channel
    event: State  # the item's state when it was queued
    link: str  # an approved invite's, kept only until it is sent
    due: float  # when to try it, or while it is being tried, when its lease ends
    state: str = "pending"
    attempts: int = 0
    problem: str = ""
    sequence: int = 1  # of its event, among those of its item and channel
    happened: float = 0.0  # when that event was

    @property
    def is_under_way(self) -> bool:
        return self.state in ("pending", "leased", "sending")

    @property
    def may_be_repeated(self) -> bool:
        """Whether the owner may send it again. A connected action runs at most once, so must surely have failed."""
        return self.state == "failed" or (self.state == "unknown" and self.channel != "action")


class Outbox:
    def __init__(self, state: Database) -> None:
        self._state = state

    def add(self, item_id: str, channel: Channel, event: State, link: str = "") -> None:
        now = time.time()
        with self._state.transaction():
            last = max((other.sequence for other in self.of(item_id) if other.channel == channel), default=0)
            delivery = Delivery(new_id(), item_id, channel, event, link, due=now, sequence=last + 1, happened=now)
            self._state.insert("outbox", delivery)

    def get(self, delivery_id: str) -> Delivery | None:
        return next(iter(self._state.structs(Delivery, "SELECT * FROM outbox WHERE id = ?", delivery_id)), None)

    def of(self, item_id: str) -> list[Delivery]:
        return self._state.structs(Delivery, "SELECT * FROM outbox WHERE item = ? ORDER BY rowid", item_id)

    def trouble(self) -> str:
        """Return a sentence for the owner on what has not arrived, or nothing."""
        sql = """SELECT count(*), problem, max(outbox.rowid) FROM outbox JOIN inbox ON inbox.id = item
                 WHERE (outbox.state IN ('failed', 'unknown') OR (outbox.state = 'pending' AND problem != ''))
                     AND NOT (channel = 'action' AND refusal)"""
        count, problem, _ = self._state.rows(sql)[0]
        which = "1 delivery has" if count == 1 else f"{count} deliveries have"
        if not count:
            return ""
        return f"{which} not surely arrived ({problem or 'interrupted'}). The inbox shows which."

    def recover(self, *, all_leases: bool = False) -> list[Delivery]:
        """Take up the deliveries whose lease has run out, as after a crash, and return those that may have arrived.

        Those become `unknown`, and are left to the owner. The rest are tried again. With `all_leases`, every lease
        counts as run out.
        """
        is_stranded = "state IN ('leased', 'sending') AND (due < ?1 OR ?2)"
        now = time.time()
        stranded = self._state.structs(Delivery, f"SELECT * FROM outbox WHERE {is_stranded}", now, all_leases)
        if stranded:
            sql = f"UPDATE outbox SET state = iif(state = 'leased', 'pending', 'unknown'), due = ?1 WHERE {is_stranded}"
            self._state.write(sql, now, all_leases)
        return [delivery for delivery in stranded if delivery.state == "sending"]

    def doubt_unsent(self) -> None:
        """Mark all that is unsent as unknown, since in a restored backup it may have been sent since."""
        unsent = "state IN ('pending', 'leased', 'sending') OR (state = 'failed' AND channel = 'action')"
        self._state.write(f"UPDATE outbox SET state = 'unknown' WHERE {unsent}")

    def lease(self, item_id: str = "") -> Delivery | None:
        """Take the next delivery that is due. With `item_id`, take only the call of that item's connected action.

        A delivery waits for the earlier ones of its item and channel, so "cancelled" never overtakes "booked".
        """
        sql = """SELECT * FROM outbox WHERE state = 'pending' AND due <= ?1
                 AND (?2 = '' OR (item = ?2 AND channel = 'action'))
                 AND NOT EXISTS (
                     SELECT 1 FROM outbox earlier
                     WHERE earlier.item = outbox.item AND earlier.channel = outbox.channel
                         AND earlier.sequence < outbox.sequence AND earlier.state IN ('pending', 'leased', 'sending'))
                 ORDER BY due LIMIT 1"""
        for delivery in self._state.structs(Delivery, sql, time.time(), item_id):
            taken = """UPDATE outbox SET state = 'leased', due = ?, attempts = attempts + 1
                       WHERE id = ? AND state = 'pending'"""
            if self._state.write(taken, time.time() + LEASE_SECONDS, delivery.id):
                return delivery
        return None

    def begin(self, delivery: Delivery) -> bool:
        """Mark a delivery as being sent. Return False if it was cancelled while it connected."""
        sql = "UPDATE outbox SET state = 'sending' WHERE id = ? AND state = 'leased'"
        return self._state.write(sql, delivery.id) == 1

    def finish(self, delivery: Delivery, state: str, problem: str = "") -> None:
        """Store how an attempt ended. A `pending` delivery is tried again after a pause, until its attempts run out."""
        if state == "pending" and delivery.attempts + 1 >= MAX_ATTEMPTS:
            state = "failed"
        sql = """UPDATE outbox SET state = ?1, problem = ?2, due = ?3, link = iif(?1 = 'sent', '', link)
                 WHERE id = ?4 AND (state IN ('leased', 'sending') OR ?1 = 'sent')"""
        backoff = min(FIRST_PAUSE_SECONDS * PAUSE_GROWTH**delivery.attempts, LONGEST_PAUSE_SECONDS)
        self._state.write(sql, state, problem[:MAX_PROBLEM_CHARACTERS], time.time() + backoff, delivery.id)

    def repeat(self, delivery: Delivery) -> None:
        """Queue a delivery again, followed by its item's latest on that channel, if that has been tried since.

        So a repeated "booked" mail is followed by the "cancelled" one once more, and the last to arrive is true.
        """
        with self._state.transaction():
            self._state.write("UPDATE outbox SET state = 'pending', attempts = 0, due = 0 WHERE id = ?", delivery.id)
            alike = (other for other in self.of(delivery.item) if other.channel == delivery.channel)
            last = max(alike, key=lambda other: other.sequence)
            if last.sequence > delivery.sequence and last.state not in ("pending", "leased"):
                again = replace(last, id=new_id(), state="pending", attempts=0, due=0, sequence=last.sequence + 1)
                self._state.insert("outbox", again)

    def cancel_failed_calls(self, action: str, fingerprint: str = "") -> None:
        """Give up an action's failed calls, since a later one has gone through. `fingerprint` picks out one content."""
        sql = """UPDATE outbox SET state = 'cancelled' WHERE channel = 'action' AND state = 'failed'
                 AND EXISTS (SELECT 1 FROM inbox WHERE id = item AND action = ?1 AND ?2 IN ('', fingerprint))"""
        self._state.write(sql, action, fingerprint)
