"""Conversations as the owner looks over them. The owner's own chats count only towards the tokens used."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from corpus_server.access.invites import Invites
from corpus_server.access.scope import OWNER, Audience
from corpus_server.conversations.activity import FELL_SHORT, IS_ADVERT, closing
from corpus_server.conversations.store import Conversation, Turn
from corpus_server.database import Database, to_json

PAGE_CONVERSATIONS = 50
MAX_UNANSWERED = 2000
MAX_SEARCH_CHARACTERS = 200
TRIGRAM = 3
VOTED_DOWN = "voted down"
LATEST_TURNS = 200  # among which sure answers are offered to be looked over
_OF_VISITORS = "JOIN conversations c ON c.id = turns.conversation AND NOT c.by_owner"


class ReviewedConversation(Struct, frozen=True):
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
    stopped: int = 0  # sentences that the grounding check kept from being shown
    tokens: int = 0


class Unanswered(Struct, frozen=True):
    turn: str
    conversation: str
    question: str
    role: str
    invite: str | None
    created: float
    reason: str
    point: int | None = None  # for an advert, the index of the requirement

    @property
    def id(self) -> str:
        if self.point is None:
            return self.turn
        return f"{self.turn}.{self.point}"


class Exported(Struct, frozen=True):
    conversation: Conversation
    turns: list[Turn]


class Review:
    def __init__(self, state: Database) -> None:
        self._state = state

    def search(self, text: str, role: str, invite: str, page: int) -> list[ReviewedConversation]:
        """Return a page of the conversations that have all the words. An extra row means that there is a next page.

        The index knows only which trigrams a conversation has, so it narrows the search, and `_has_words` decides.
        """
        words = "".join(filter(str.isprintable, " ".join(text[:MAX_SEARCH_CHARACTERS].lower().split()))).split()
        grams = set()
        for word in words:
            for at in range(len(word) - TRIGRAM + 1):
                grams.add(word[at : at + TRIGRAM].replace('"', '""'))
        conditions = {
            "activity_words MATCH ?": " ".join(f'"{gram}"' for gram in grams),
            "role = ?": role,
            "invite = ?": invite,
            "has_words(activity.words, ?)": " ".join(words),
        }
        given = {condition: value for condition, value in conditions.items() if value}
        source = "activity"
        order = "place"
        if grams:
            source = "activity_words CROSS JOIN activity ON place = activity_words.rowid"
            order = "activity_words.rowid"
        sql = f"""SELECT conversation AS id, role, invite, by_owner, last, turns, question FROM {source}
                  WHERE {" AND ".join(given) or "true"} ORDER BY {order} DESC LIMIT ? OFFSET ?"""
        self._state.db.conn.create_function("has_words", 2, _has_words, deterministic=True)
        offset = (page - 1) * PAGE_CONVERSATIONS
        return self._state.structs(ReviewedConversation, sql, *given.values(), PAGE_CONVERSATIONS + 1, offset)

    def turns(self, conversation_id: str) -> list[Turn]:
        return self._state.structs(Turn, "SELECT * FROM turns WHERE conversation = ? ORDER BY created", conversation_id)

    def asked_under(self, invite_id: str, limit: int) -> list[str]:
        """Return the latest questions of an invite's holder, newest first."""
        sql = """SELECT turns.question FROM activity JOIN turns USING (conversation)
                 WHERE invite = ? AND NOT by_owner ORDER BY created DESC LIMIT ?"""
        return [question for (question,) in self._state.rows(sql, invite_id, limit)]

    def days(self, count: int) -> list[Day]:
        sql = """
            SELECT value AS day, coalesce(questions, 0) AS questions, coalesce(answered, 0) AS answered,
                coalesce(stopped, 0) AS stopped,
                (SELECT coalesce(sum(tokens), 0) FROM spending WHERE day = value) AS tokens
            FROM json_each(?) LEFT JOIN tallies ON tallies.day = value ORDER BY value"""
        return self._state.structs(Day, sql, to_json([_day(back) for back in range(count)]))

    def most_cited(self, days: int, limit: int = 10) -> list[tuple[str, int]]:
        sql = "SELECT path, sum(times) FROM cited WHERE day > ? GROUP BY path ORDER BY 2 DESC, path LIMIT ?"
        return self._state.rows(sql, _day(days), limit)

    def unanswered(self) -> list[Unanswered]:
        """Return the latest questions and requirements that got no good answer, newest first."""
        of_questions = f"""
            SELECT turns.id AS turn, conversation, question, role, invite, turns.created, NULL AS point,
                CASE WHEN vote < 0 THEN '{VOTED_DOWN}' WHEN {closing("abstained")} THEN 'unanswered' ELSE 'uncertain'
                END AS reason
            FROM turns INDEXED BY turns_that_fell_short JOIN conversations c ON c.id = turns.conversation
            WHERE {FELL_SHORT} AND (vote < 0 OR NOT c.by_owner) AND turns.id NOT IN (SELECT turn FROM dismissed)"""
        of_adverts = f"""
            SELECT turns.id AS turn, conversation, json_extract(fit.value, '$.requirement') AS question, role, invite,
                turns.created, fit.key AS point, 'in an advert' AS reason
            FROM turns INDEXED BY turns_with_adverts {_OF_VISITORS}, json_each(closing_json, '$.data.fit') AS fit
            WHERE {IS_ADVERT}
                AND json_extract(fit.value, '$.verdict') = 'unknown' AND json_extract(fit.value, '$.remark') = ''
                AND fit.key NOT IN (SELECT value FROM json_each(trace_json, '$.dismissed'))"""
        found = []
        for sql in (of_questions, of_adverts):
            found += self._state.structs(Unanswered, f"{sql} ORDER BY turns.created DESC LIMIT ?", MAX_UNANSWERED)
        return sorted(found, key=lambda asked: -asked.created)[:MAX_UNANSWERED]

    def sure_and_unread(self) -> list[Turn]:
        """Return visitors' latest sure answers that the owner has not looked over, one for each question."""
        sql = f"""SELECT turns.* FROM (SELECT * FROM turns ORDER BY created DESC LIMIT ?) turns {_OF_VISITORS}
                  WHERE json_array_length(closing_json, '$.data.citations') > 0 AND {FELL_SHORT} IS NOT 1
                      AND ({IS_ADVERT}) IS NOT 1 AND {closing("recap")} IS NOT 1
                      AND turns.id NOT IN (SELECT turn FROM dismissed)
                  ORDER BY turns.created DESC"""
        latest: dict[str, Turn] = {}
        for turn in self._state.structs(Turn, sql, LATEST_TURNS):
            latest.setdefault(turn.question.casefold(), turn)
        return list(latest.values())

    def mark_read(self, turn: Turn) -> None:
        """Take a turn off the Gaps page, with all others that have its question, page, role and invite."""
        sql = """INSERT OR IGNORE INTO dismissed SELECT turns.id FROM turns
                 JOIN conversations c ON c.id = turns.conversation JOIN conversations own ON own.id = ?
                 WHERE lower(question) = lower(?) AND about = ? AND c.role = own.role AND c.invite IS own.invite"""
        self._state.write(sql, turn.conversation, turn.question, turn.about)

    def turn(self, turn_id: str) -> Turn | None:
        return next(iter(self._state.structs(Turn, "SELECT * FROM turns WHERE id = ?", turn_id)), None)

    def audience_of(self, asked: Unanswered) -> Audience:
        """Return the audience that asked a question. For an invite that has ended, that is its role and home page."""
        invite = Invites(self._state).get(asked.invite) if asked.invite else None
        if not invite:
            return Audience(asked.role) if asked.role else OWNER
        if invite.state == "active":
            return invite.audience
        # What is written for an invite's home page outlasts the invite, which a new one may replace.
        return Audience(asked.role, home=invite.home)

    def evidence_of(self, turn_id: str) -> set[str]:
        sql = "SELECT json_extract(value, '$.text') FROM turns, json_each(trace_json, '$.evidence') WHERE turns.id = ?"
        return {text for (text,) in self._state.rows(sql, turn_id)}

    def dismiss(self, asked: list[Unanswered]) -> None:
        """Take these off the Gaps page. A requirement of an advert is marked by itself, in its turn's trace."""
        sql = "INSERT OR IGNORE INTO dismissed SELECT id FROM turns WHERE id IN (SELECT value FROM json_each(?))"
        self._state.write(sql, to_json([question.turn for question in asked if question.point is None]))
        sql = "UPDATE turns SET trace_json = json_insert(trace_json, '$.dismissed[#]', ?) WHERE id = ?"
        for requirement in asked:
            if requirement.point is not None:
                self._state.write(sql, requirement.point, requirement.turn)

    def export(self) -> Iterator[Exported]:
        for conversation in self._state.every(Conversation, "conversations"):
            turns = self.turns(conversation.id)
            if turns:
                yield Exported(conversation, turns)


def _day(back: int) -> str:
    return f"{datetime.now(UTC) - timedelta(days=back):%Y-%m-%d}"


def _has_words(text: str, words: str) -> bool:
    lowered = text.lower()
    return all(word in lowered for word in words.split())
