"""Conversations and their finished turns in `state.db`."""

import time
from collections.abc import Sequence
from functools import cached_property

import sqlite_utils
from msgspec import Struct

from corpus_server.access.invites import Invites
from corpus_server.access.tokens import hashed, new_token
from corpus_server.agent.turn import Answer, Citation, Trace
from corpus_server.conversations.events import Event
from corpus_server.conversations.replies import Reply, reply_in
from corpus_server.database import Database, to_json

MAX_LISTED = 200

migrations = sqlite_utils.Migrations("conversations")


@migrations()
def m001_conversations(db: sqlite_utils.Database) -> None:
    """Make the tables of conversations and turns."""
    db.execute("""
        CREATE TABLE conversations (
            id TEXT PRIMARY KEY, visitor TEXT NOT NULL, role TEXT NOT NULL, invite TEXT REFERENCES invites,
            by_owner INTEGER NOT NULL, created REAL NOT NULL
        )""")
    db.execute("""
        CREATE TABLE turns (
            id TEXT PRIMARY KEY, conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
            created REAL NOT NULL, seconds REAL NOT NULL, question TEXT NOT NULL, about TEXT NOT NULL,
            request_key TEXT, vote INTEGER NOT NULL, paths_json TEXT NOT NULL, closing_json TEXT NOT NULL,
            events_json TEXT NOT NULL, trace_json TEXT NOT NULL
        )""")
    db.execute("CREATE INDEX turns_by_conversation ON turns (conversation, created)")
    db.execute("CREATE TABLE dismissed (turn TEXT PRIMARY KEY REFERENCES turns ON DELETE CASCADE)")  # as a gap
    db.execute("CREATE INDEX turns_by_time ON turns (created)")


@migrations()
def m002_by_visitor(db: sqlite_utils.Database) -> None:
    db.execute("CREATE INDEX conversations_by_visitor ON conversations (visitor, created)")


class Conversation(Struct, frozen=True):
    id: str
    visitor: str  # the hash of their cookie
    role: str
    invite: str | None
    by_owner: bool
    created: float


class ListedConversation(Conversation, frozen=True):
    last: float
    turns: int
    question: str  # the start of the first


class Turn(Struct, frozen=True, dict=True):
    id: str
    conversation: str
    created: float
    seconds: float
    question: str
    about: str  # the path of the note that the visitor was reading, if any
    request_key: str | None  # the client's, by which a repeated request is known
    vote: int  # the visitor's: above 0 is up, below 0 is down
    paths: tuple[str, ...]  # every note that its events or wording may tell of
    closing: Event  # as it was sent; the server itself reads `reply`
    events: tuple[Event, ...] = ()  # those before the closing one
    trace: Trace | None = None

    @cached_property
    def reply(self) -> Reply:
        return reply_in(self.closing)

    @property
    def answer(self) -> Answer | None:
        """The reply, unless that was a question or a failure."""
        return self.reply if isinstance(self.reply, Answer) else None

    @property
    def citations(self) -> tuple[Citation, ...]:
        return self.answer.citations if self.answer else ()

    @property
    def html(self) -> str:
        """The reply as its visitor saw it. A failure has none."""
        return str(self.closing.data.get("html", ""))


_COLUMNS_BUT_EVENTS = (
    "id, conversation, created, seconds, question, about, request_key, vote, paths_json, closing_json, trace_json"
)


class Conversations:
    def __init__(self, state: Database) -> None:
        self._state = state

    def create(self, visitor_token: str, role: str, invite: str | None, *, by_owner: bool = False) -> Conversation:
        made = Conversation(new_token(), hashed(visitor_token), role, invite, by_owner, time.time())
        self._state.insert("conversations", made)
        return made

    def get(self, conversation_id: str) -> Conversation | None:
        found = self._state.structs(Conversation, "SELECT * FROM conversations WHERE id = ?", conversation_id)
        return next(iter(found), None)

    def of(self, visitor: str) -> list[ListedConversation]:
        """Return a visitor's conversations, newest first."""
        sql = """SELECT c.*, coalesce(last, created) AS last, coalesce(turns, 0) AS turns,
                     coalesce(question, '') AS question
                 FROM conversations c LEFT JOIN activity ON conversation = c.id
                 WHERE visitor = ? ORDER BY created DESC LIMIT ?"""
        return self._state.structs(ListedConversation, sql, visitor, MAX_LISTED)

    def turns_left(self, invite_id: str, running: Sequence[str]) -> int:
        """Return how many questions an invite has left, after the turns whose ids are in `running`.

        It is a single statement, so that a turn which is being stored just then is not counted twice.
        """
        sql = """SELECT max_turns - turns_used
                     - (SELECT count(*) FROM json_each(?) WHERE value NOT IN (SELECT id FROM turns))
                 FROM invites WHERE id = ?"""
        return next((int(left) for (left,) in self._state.rows(sql, to_json(running), invite_id)), 0)

    def delete_turn(self, conversation_id: str, turn_id: str) -> None:
        """Delete a turn, and the later recaps, which repeat it."""
        later = "created > (SELECT created FROM turns WHERE id = ?2)"
        sql = f"""DELETE FROM turns WHERE conversation = ?1
                  AND (id = ?2 OR (json_extract(closing_json, '$.data.recap') AND {later}))"""
        self._state.write(sql, conversation_id, turn_id)

    def delete(self, conversation_id: str) -> None:
        self._state.write("DELETE FROM conversations WHERE id = ?", conversation_id)

    def delete_idle(self, days: int) -> None:
        sql = """DELETE FROM conversations WHERE created < ?1
                 AND NOT EXISTS (SELECT 1 FROM turns WHERE conversation = conversations.id AND turns.created >= ?1)"""
        self._state.write(sql, time.time() - days * 86_400)

    def vote(self, conversation_id: str, turn_id: str, vote: int) -> bool:
        sql = "UPDATE turns SET vote = ? WHERE conversation = ? AND id = ?"
        return self._state.write(sql, vote, conversation_id, turn_id) == 1

    def save(self, turn: Turn, invite_id: str | None = None, cost: int = 0) -> None:
        """Store a turn and charge its invite, both or neither."""
        with self._state.transaction():
            self._state.insert("turns", turn)
            if invite_id:
                Invites(self._state).charge(invite_id, cost)

    def turns(self, conversation_id: str) -> list[Turn]:
        """Return a conversation's turns in order, without their events."""
        sql = f"SELECT {_COLUMNS_BUT_EVENTS} FROM turns WHERE conversation = ? ORDER BY created"
        return self._state.structs(Turn, sql, conversation_id)

    def turn(self, conversation_id: str, turn_id: str) -> Turn | None:
        sql = "SELECT * FROM turns WHERE conversation = ? AND id = ?"
        return next(iter(self._state.structs(Turn, sql, conversation_id, turn_id)), None)
