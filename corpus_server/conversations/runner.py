"""Runs each turn as a task of its own, which outlives the request that began it."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from corpus_server.access.invites import Invites
from corpus_server.access.scope import Audience, Scope
from corpus_server.access.tokens import new_id
from corpus_server.agent.agent import Agent
from corpus_server.agent.turn import Card, Progress, Request, Text, Trace
from corpus_server.conversations import present, recall
from corpus_server.conversations.events import Event, EventLog
from corpus_server.conversations.queue import Ticket, TurnQueue
from corpus_server.conversations.store import Conversation, Conversations, Turn
from retrieval_mcp.server import ToolError

log = logging.getLogger(__name__)
MAX_TURNS_A_CONVERSATION = 200
SHUTDOWN_SECONDS = 4
_ERRORS = {
    "stopped": "You stopped this answer.",
    "interrupted": "The site was restarted before this answer was finished. Please ask again.",
    "closed": "This invite has been closed.",
    "unavailable": "Search is restarting. Please ask again in a moment.",
    "internal": "Something went wrong on this side. Please ask again.",
    "storage": "The answer could not be saved. Please try again later.",
}


class RefusedError(Exception):
    """A turn that was not begun. `code` is "busy", "full", "quota" or "crowded"."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class Running(Struct):
    id: str
    question: str
    about: str
    key: str | None
    log: EventLog
    started: float
    task: asyncio.Task[None] | None = None
    work: asyncio.Task[tuple[str, dict[str, Any]]] | None = None
    stopped_as: str = "stopped"


class Runner:
    def __init__(
        self,
        agent: Agent,
        store: Conversations,
        invites: Invites,
        queue: TurnQueue,
        scope_of: Callable[[Audience], Scope],
    ) -> None:
        self._agent = agent
        self._store = store
        self._invites = invites
        self._queue = queue
        self._scope_of = scope_of
        self.running: dict[str, Running] = {}  # by conversation

    async def start(
        self, conversation: Conversation, audience: Audience, question: str, about: str, key: str | None
    ) -> EventLog:
        """With the key of an earlier request, the log of that request's turn."""
        if current := self.running.get(conversation.id):
            if key and current.key == key:
                return current.log
            raise RefusedError("busy", "The last question is still being answered. Wait for it, or stop it.")
        earlier = self._store.turns(conversation.id)
        repeated = next((turn for turn in earlier if key and turn.request_key == key), None)
        if repeated and (stored := self.log_of(conversation, audience, repeated.id)):
            return stored
        if len(earlier) >= MAX_TURNS_A_CONVERSATION:
            raise RefusedError("full", f"A conversation holds {MAX_TURNS_A_CONVERSATION} questions. Start a new one.")
        turn = Running(new_id(), question, about, key, EventLog(), time.time())
        turn.log.add("acknowledgment", {"turn": turn.id})
        ticket = self._queue.join(
            invited=bool(audience.invite or audience.owner),
            on_move=lambda place: turn.log.add(
                "progress", {"step": "queue", "label": f"You are number {place} in line", "place": place}
            ),
        )
        if not ticket:
            raise RefusedError("crowded", "Too many people are asking right now. Please try again in a minute.")
        self.running[conversation.id] = turn
        charged = asyncio.get_running_loop().create_future()
        turn.task = asyncio.create_task(self._run(conversation, audience, turn, ticket, earlier, charged))
        if not await asyncio.shield(charged):
            raise RefusedError("quota", "This invite's questions are used up. You can still read the notes.")
        return turn.log

    def log_of(self, conversation: Conversation, audience: Audience, turn_id: str) -> EventLog | None:
        if (current := self.running.get(conversation.id)) and current.id == turn_id:
            return current.log
        turn = self._store.turn(conversation.id, turn_id)
        return EventLog(recall.events(turn, self._scope_of(audience))) if turn else None

    def stop(self, conversation_id: str, turn_id: str | None = None) -> None:
        if (turn := self.running.get(conversation_id)) and turn_id in (None, turn.id) and turn.work:
            turn.work.cancel()

    async def close(self) -> None:
        """Gives running turns a moment to finish. The rest are stored as interrupted."""
        if tasks := [turn.task for turn in self.running.values() if turn.task]:
            await asyncio.wait(tasks, timeout=SHUTDOWN_SECONDS)
            for conversation_id, turn in self.running.items():
                turn.stopped_as = "interrupted"
                self.stop(conversation_id)
            await asyncio.wait(tasks)

    async def _run(
        self,
        conversation: Conversation,
        audience: Audience,
        turn: Running,
        ticket: Ticket,
        earlier: list[Turn],
        charged: asyncio.Future[bool],
    ) -> None:
        invite = None if conversation.by_owner else conversation.invite
        trace = Trace()
        event = turn.log.next(*_error("storage"))
        try:
            try:
                charged.set_result(not invite or await asyncio.to_thread(self._invites.take_turn, invite))
                if not charged.result():
                    event = turn.log.next(*_error("closed"))
                    return
                turn.work = asyncio.create_task(self._answer(audience, turn, ticket, earlier, trace))
                await asyncio.wait([turn.work])
            finally:
                self._queue.leave(ticket)
            event = turn.log.next(*(_error(turn.stopped_as) if turn.work.cancelled() else turn.work.result()))
            event = await asyncio.to_thread(self._finish, conversation, audience, turn, event, trace, invite)
        except Exception as error:
            log.error("A turn could not be stored: %r", error, exc_info=not isinstance(error, sqlite3.Error))
            event = turn.log.next(*_error("storage"))
            with suppress(asyncio.InvalidStateError):
                charged.set_result(True)
        finally:
            del self.running[conversation.id]
            turn.log.append(event)

    async def _answer(
        self, audience: Audience, turn: Running, ticket: Ticket, earlier: list[Turn], trace: Trace
    ) -> tuple[str, dict[str, Any]]:
        def emit(event: Progress | Card | Text) -> None:
            if not self._invites.is_open(audience):
                raise asyncio.CancelledError
            data = {"text": event.text, "html": present.to_html(event.text)} if isinstance(event, Text) else event
            turn.log.add(type(event).__name__.lower(), data)

        await ticket.admitted.wait()
        try:
            request = Request(turn.question, audience, turn.about, recall.history(earlier, self._scope_of(audience)))
            return present.closing(await self._agent.answer(request, emit, trace))
        except ToolError as error:
            log.warning("A turn failed: %s", error.detail)
            return _error("unavailable")
        except Exception:
            log.exception("A turn failed")
            return _error("internal")

    def _finish(
        self,
        conversation: Conversation,
        audience: Audience,
        running: Running,
        event: Event,
        trace: Trace,
        invite: str | None,
    ) -> Event:
        """Stores the turn, and gives its closing event as the visitor may see it at this moment."""
        if not self._invites.is_open(audience):
            event = running.log.next(*_error("closed"))
        paths = tuple(sorted(trace.paths | {citation["path"] for citation in event.data.get("citations", ())}))
        seconds, events = round(time.time() - running.started, 3), tuple(running.log.events)
        asked = (running.question, running.about, running.key)
        turn = Turn(running.id, conversation.id, running.started, seconds, *asked, 0, paths, event, events, trace)
        self._store.save(turn)
        if invite and event.name == "error" and event.data["code"] != "stopped":
            self._invites.return_turn(invite)
        return recall.events(turn, self._scope_of(audience))[-1]


def _error(code: str) -> tuple[str, dict[str, Any]]:
    return "error", {"code": code, "detail": _ERRORS[code]}
