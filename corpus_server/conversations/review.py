"""Conversations as the owner looks over them. The owner's own are left out of every count."""

import time
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from corpus_server.access.invites import Invites
from corpus_server.access.scope import Audience
from corpus_server.agent.turn import JUST_UNCERTAIN
from corpus_server.conversations.store import Conversation, Turn
from corpus_server.database import Database, to_json

PAGE_CONVERSATIONS = 50
MAX_SHORTFALLS = 2000
_VISITORS_TURNS = "turns JOIN conversations c ON c.id = turns.conversation AND NOT c.by_owner"


def _closing(field: str) -> str:
    return f"json_extract(closing_json, '$.{field}')"


class Listed(Struct, frozen=True):
    id: str
    role: str
    invite: str | None
    by_owner: bool
    last: float
    turns: int
    question: str


class Day(Struct, frozen=True):
    day: str
    questions: int = 0
    answered: int = 0
    stopped: int = 0  # sentences
    tokens: int = 0


class Shortfall(Struct, frozen=True):
    turn: str
    conversation: str
    question: str
    role: str
    invite: str | None
    created: float
    reason: str
    point: int | None = None  # which requirement of an advert

    @property
    def id(self) -> str:
        return self.turn if self.point is None else f"{self.turn}.{self.point}"


class Exported(Struct, frozen=True):
    conversation: Conversation
    turns: list[Turn]


class Review:
    def __init__(self, state: Database) -> None:
        self._state = state

    def search(self, text: str, role: str, invite: str, page: int) -> list[Listed]:
        sql = f"""
            SELECT c.id, c.role, c.invite, c.by_owner, max(turns.created) AS last, count(*) AS turns,
                (SELECT question FROM turns WHERE conversation = c.id ORDER BY created LIMIT 1) AS question
            FROM turns JOIN conversations c ON c.id = turns.conversation
            WHERE ?2 IN ('', c.role) AND ?3 IN ('', c.invite) GROUP BY c.id
            HAVING ?1 = ''
                OR max(instr(casefold(turns.question || ' ' || coalesce({_closing("data.content")}, '')), ?1))
            ORDER BY last DESC LIMIT ?4 OFFSET ?5"""
        self._state.db.conn.create_function("casefold", 1, str.casefold, deterministic=True)
        offset = (page - 1) * PAGE_CONVERSATIONS
        return self._state.structs(Listed, sql, text.casefold(), role, invite, PAGE_CONVERSATIONS + 1, offset)

    def turns(self, conversation_id: str) -> list[Turn]:
        return self._state.structs(Turn, "SELECT * FROM turns WHERE conversation = ? ORDER BY created", conversation_id)

    def days(self, count: int) -> list[Day]:
        sql = f"""
            SELECT date(turns.created, 'unixepoch') AS day, count(*) AS questions,
                sum({_closing("data.abstained")} IS 0) AS answered,
                sum((SELECT count(*) FROM json_each(trace_json, '$.verdicts')
                     WHERE json_extract(value, '$.problem') != '')) AS stopped,
                sum(json_extract(trace_json, '$.usage.input_tokens')
                    + json_extract(trace_json, '$.usage.output_tokens')) AS tokens
            FROM {_VISITORS_TURNS} WHERE turns.created > ? GROUP BY day"""
        known = {day.day: day for day in self._state.structs(Day, sql, time.time() - count * 86_400)}
        dates = (f"{datetime.now(UTC) - timedelta(days=back):%Y-%m-%d}" for back in reversed(range(count)))
        return [known.get(date) or Day(date) for date in dates]

    def most_cited(self, days: int, limit: int = 10) -> list[tuple[str, int]]:
        sql = f"""
            SELECT json_extract(value, '$.path') AS cited, count(DISTINCT turns.id) AS times
            FROM {_VISITORS_TURNS}, json_each(closing_json, '$.data.citations')
            WHERE turns.created > ? GROUP BY cited ORDER BY times DESC, cited LIMIT ?"""
        return self._state.rows(sql, time.time() - days * 86_400, limit)

    def shortfalls(self) -> list[Shortfall]:
        # Without the entailment model every worded answer is uncertain, which says nothing of the notes.
        only_unchecked = f"({_closing('data.unchecked')} IS 1 AND {_closing('data.confidence')} = {JUST_UNCERTAIN})"
        sql = f"""
            SELECT turns.id AS turn, conversation, question, role, invite, turns.created,
                CASE WHEN vote < 0 THEN 'voted down' WHEN json_array_length(closing_json, '$.data.fit') THEN NULL
                     WHEN {_closing("data.abstained")} THEN 'unanswered'
                     WHEN {_closing("data.uncertain")} AND vote = 0 AND NOT {only_unchecked} THEN 'uncertain'
                END AS reason, NULL AS point
            FROM {_VISITORS_TURNS} WHERE reason IS NOT NULL AND turns.id NOT IN (SELECT turn FROM dismissed)
            UNION ALL
            SELECT turns.id, conversation, json_extract(fit.value, '$.requirement'), role, invite, turns.created,
                'in an advert', fit.key
            FROM {_VISITORS_TURNS}, json_each(closing_json, '$.data.fit') AS fit
            WHERE json_extract(fit.value, '$.verdict') = 'unknown' AND json_extract(fit.value, '$.remark') = ''
                AND fit.key NOT IN (SELECT value FROM json_each(trace_json, '$.dismissed'))
            ORDER BY 6 DESC LIMIT ?"""
        return self._state.structs(Shortfall, sql, MAX_SHORTFALLS)

    def audience_of(self, asked: Shortfall) -> Audience:
        invite = Invites(self._state).get(asked.invite) if asked.invite else None
        return invite.audience if invite and invite.state == "active" else Audience(asked.role)

    def evidence_of(self, turn_id: str) -> set[str]:
        sql = "SELECT json_extract(value, '$.text') FROM turns, json_each(trace_json, '$.evidence') WHERE turns.id = ?"
        return {text for (text,) in self._state.rows(sql, turn_id)}

    def dismiss(self, asked: list[Shortfall]) -> None:
        sql = "INSERT OR IGNORE INTO dismissed SELECT id FROM turns WHERE id IN (SELECT value FROM json_each(?))"
        self._state.write(sql, to_json([one.turn for one in asked if one.point is None]))
        sql = "UPDATE turns SET trace_json = json_insert(trace_json, '$.dismissed[#]', ?) WHERE id = ?"
        for one in (one for one in asked if one.point is not None):
            self._state.write(sql, one.point, one.turn)

    def export(self) -> list[Exported]:
        every = self._state.structs(Conversation, "SELECT * FROM conversations ORDER BY created")
        return [Exported(conversation, turns) for conversation in every if (turns := self.turns(conversation.id))]
