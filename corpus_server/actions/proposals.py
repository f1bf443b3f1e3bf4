"""A proposal is a stored offer to do one thing. Only the visitor's click on its card confirms it."""

import time

import sqlite_utils
from msgspec import Struct

from corpus_server.access.tokens import new_id
from corpus_server.database import Database

LIFETIME_SECONDS = 3600

migrations = sqlite_utils.Migrations("proposals")


@migrations()
def m001_proposals(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE proposals (
            id TEXT PRIMARY KEY, conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            turn TEXT UNIQUE, action TEXT NOT NULL, revision TEXT NOT NULL, expires REAL NOT NULL,
            state TEXT NOT NULL, item TEXT
        )""")
    db.execute("CREATE INDEX proposals_by_conversation ON proposals (conversation)")


class Proposal(Struct, frozen=True):
    id: str
    action: str
    revision: str  # a digest of the settings that its card rested on
    expires: float
    state: str  # "waiting", "confirmed" or "withdrawn"
    item: str | None  # the id of what confirming it put in the inbox
    turn: str | None = None  # the id of the turn whose answer it came with

    @property
    def made(self) -> float:
        return self.expires - LIFETIME_SECONDS


class Proposals:
    def __init__(self, state: Database) -> None:
        self._state = state

    def make(self, conversation_id: str, turn_id: str | None, action: str, revision: str) -> Proposal:
        """Store a proposal, in place of the one that was waiting."""
        proposal = Proposal(new_id(), action, revision, time.time() + LIFETIME_SECONDS, "waiting", None, turn_id)
        with self._state.transaction():
            self._state.write(
                "UPDATE proposals SET state = 'withdrawn' WHERE conversation = ? AND state = 'waiting'", conversation_id
            )
            self._state.insert("proposals", proposal, conversation=conversation_id)
        return proposal

    def of(self, conversation_id: str) -> list[Proposal]:
        return self._state.structs(Proposal, "SELECT * FROM proposals WHERE conversation = ?", conversation_id)

    def withdraw(self, conversation_id: str, proposal_id: str) -> None:
        sql = "UPDATE proposals SET state = 'withdrawn' WHERE id = ? AND conversation = ? AND state = 'waiting'"
        self._state.write(sql, proposal_id, conversation_id)

    def claim(self, conversation_id: str, proposal_id: str, revision: str, item_id: str) -> bool:
        """Confirm a proposal, and return whether that was done.

        One statement rechecks all that the card rested on, so of many clicks only one has an effect.
        """
        sql = """
            UPDATE proposals SET state = 'confirmed', item = ?5
            WHERE id = ?2 AND conversation = ?1 AND state = 'waiting' AND revision = ?3 AND expires > ?4 AND EXISTS (
                SELECT 1 FROM conversations c LEFT JOIN invites i ON i.id = c.invite
                WHERE c.id = ?1 AND i.revoked IS NULL AND (i.expires IS NULL OR i.expires > ?4))"""
        return self._state.write(sql, conversation_id, proposal_id, revision, time.time(), item_id) == 1
