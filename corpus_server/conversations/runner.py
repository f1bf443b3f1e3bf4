"""Runs each turn as a task of its own, which outlives the request that began it."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.invites import Invites
from corpus_server.access.scope import Audience, Scope
from corpus_server.access.tokens import new_id
from corpus_server.agent.agent import Agent
from corpus_server.agent.turn import Answer, Card, Progress, Request, Text, Trace
from corpus_server.conversations import present, recall
from corpus_server.conversations.events import Event, EventLog
from corpus_server.conversations.queue import Ticket, TurnQueue
from corpus_server.conversations.replies import Failure, Reply
from corpus_server.conversations.store import Conversation, Conversations, Turn
from corpus_server.corpus.note import Note
from retrieval_mcp.server import ToolError

log = logging.getLogger(__name__)
MAX_TURNS_A_CONVERSATION = 200
SHUTDOWN_SECONDS = 4
INVITE_ENDED = "Your invite has ended. You can still read the public notes, and ask about them."
_CHARGED_ALL_THE_SAME = ("stopped", "deleted")  # the visitor's own doing
_ERRORS = {
    "stopped": "You stopped this answer.",
    "deleted": "This was deleted.",
    "interrupted": "The site was restarted before this answer was finished. Please ask again.",
    "closed": INVITE_ENDED,
    "quota": "This invite's questions are used up. You can still read the notes.",
    "unavailable": "Search is restarting. Please ask again in a moment.",
    "internal": "Something went wrong on this side. Please ask again.",
    "storage": "The answer could not be saved. Please try again later.",
}

# Given a conversation, a turn's id, question and reply, and the turns before it.
CardMaker = Callable[[Conversation, str, str, Reply, Sequence[Turn]], Card | None]


class RefusedError(Exception):
    """A turn that was not begun. `code` is "busy", "full", "quota" or "crowded"."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class Running(Struct):
    """A turn that has begun and is not yet stored."""

    id: str
    conversation: Conversation
    request: Request
    key: str | None  # the client's, by which a repeated request is known
    earlier: list[Turn]
    log: EventLog
    trace: Trace
    started: float
    task: asyncio.Task[None] | None = None  # waits for `work`, and then stores the turn
    work: asyncio.Task[Reply] | None = None  # queues and answers. Stopping a turn cancels only this.
    stopped_as: str = "stopped"  # the failure's code, if `work` is cancelled
    notes: Mapping[str, Note] = {}  # as its visitor saw them when it began

    @property
    def charged_to(self) -> str | None:
        """The id of the invite whose questions it uses up, if any."""
        if self.conversation.by_owner:
            return None
        return self.conversation.invite


class Runner:
    def __init__(
        self,
        agent: Agent,
        store: Conversations,
        invites: Invites,
        queue: TurnQueue,
        scope_of: Callable[[Audience], Scope],
        card_for: CardMaker,
    ) -> None:
        self._agent = agent
        self._store = store
        self._invites = invites
        self._queue = queue
        self._scope_of = scope_of
        self._card_for = card_for
        self.running: dict[str, Running] = {}  # by conversation

    async def start(self, conversation: Conversation, request: Request, key: str | None) -> EventLog:
        """Begin a turn, and return its log.

        With the key of an earlier request, return the log of that request's turn.
        """
        current = self.running.get(conversation.id)
        if current:
            if key and current.key == key:
                return current.log
            raise RefusedError("busy", "The last question is still being answered. Wait for it, or stop it.")
        earlier = self._store.turns(conversation.id)
        repeated = next((turn for turn in earlier if key and turn.request_key == key), None)
        stored = self.log_of(conversation, request.audience, repeated.id) if repeated else None
        if stored:
            return stored
        if len(earlier) >= MAX_TURNS_A_CONVERSATION:
            raise RefusedError("full", f"A conversation holds {MAX_TURNS_A_CONVERSATION} questions. Start a new one.")
        turn = Running(new_id(), conversation, request, key, earlier, EventLog(), Trace(), time.time())
        turn.log.add("acknowledgment", {"turn": turn.id})
        invite = turn.charged_to
        if invite:
            running = [other.id for other in self.running.values() if other.charged_to == invite]
            if self._store.turns_left(invite, running) < 1:
                raise RefusedError("quota", _ERRORS["quota"])
        invited = bool(conversation.invite or conversation.by_owner)
        ticket = self._queue.join(request.caller, turn.log, invited=invited, long=request.is_long)
        if not ticket:
            raise RefusedError("crowded", "Too many people are asking right now. Please try again in a minute.")
        self.running[conversation.id] = turn
        turn.work = asyncio.create_task(self._answer(turn, ticket))
        turn.task = asyncio.create_task(self._run(turn, turn.work, ticket))
        return turn.log

    def log_of(self, conversation: Conversation, audience: Audience, turn_id: str) -> EventLog | None:
        current = self.running.get(conversation.id)
        if current and current.id == turn_id:
            return current.log
        turn = self._store.turn(conversation.id, turn_id)
        if not turn:
            return None
        return EventLog(recall.events(turn, self._scope_of(audience)))

    def stop(self, conversation_id: str, turn_id: str | None = None, *, as_code: str = "stopped") -> Running | None:
        turn = self.running.get(conversation_id)
        if not (turn and turn.work and turn_id in (None, turn.id)):
            return None
        turn.stopped_as = as_code
        turn.work.cancel()
        return turn

    async def delete(self, conversation_id: str, turn_id: str | None = None) -> None:
        """Delete a conversation, or one of its turns. One that is running ends first."""
        turn = self.stop(conversation_id, turn_id, as_code="deleted")
        if turn and turn.task:
            await asyncio.wait([turn.task])
        if turn_id:
            await asyncio.to_thread(self._store.delete_turn, conversation_id, turn_id)
        else:
            await asyncio.to_thread(self._store.delete, conversation_id)

    async def close(self) -> None:
        """Give running turns a moment to finish, and store the rest as interrupted."""
        tasks = [turn.task for turn in self.running.values() if turn.task]
        if tasks:
            await asyncio.wait(tasks, timeout=SHUTDOWN_SECONDS)
            for conversation_id in self.running:
                self.stop(conversation_id, as_code="interrupted")
            await asyncio.wait(tasks)

    async def _run(self, turn: Running, work: asyncio.Task[Reply], ticket: Ticket) -> None:
        """Wait for a turn's reply and store it. Whatever goes wrong, the turn's log gets a closing event."""
        ending = []
        try:
            try:
                await asyncio.wait([work])
            finally:
                self._queue.leave(ticket)
            reply = _failure(turn.stopped_as) if work.cancelled() else work.result()
            ending = await asyncio.to_thread(self._finish, turn, reply)
        except sqlite3.IntegrityError:  # its conversation has been deleted meanwhile
            ending = [turn.log.next("error", _failure("deleted"))]
        except Exception as error:
            log.error("A turn could not be stored: %r", error, exc_info=not isinstance(error, sqlite3.Error))
        finally:
            del self.running[turn.conversation.id]
            for event in ending or [turn.log.next("error", _failure("storage"))]:
                turn.log.append(event)

    async def _answer(self, turn: Running, ticket: Ticket) -> Reply:
        """Wait for a place in the queue, and ask the agent. The turn stops if its invite ends meanwhile."""
        audience = turn.request.audience

        def emit(event: Progress | Card | Text) -> None:
            if not self._invites.is_open(audience):
                raise asyncio.CancelledError
            data = {"text": event.text, "html": present.to_html(event.text)} if isinstance(event, Text) else event
            turn.log.add(type(event).__name__.lower(), data)

        await ticket.admitted.wait()
        try:
            scope = self._scope_of(audience)
            turn.notes = scope.collection.notes
            history = await asyncio.to_thread(recall.history, turn.earlier, scope) if turn.earlier else ()
            return await self._agent.answer(replace(turn.request, history=history), emit, turn.trace)
        except ToolError as error:
            log.warning("A turn failed: %s", error.detail)
            return _failure("unavailable")
        except Exception:
            log.exception("A turn failed")
            return _failure("internal")

    def _finish(self, running: Running, reply: Reply) -> list[Event]:
        """Store a turn, and return its last events, the closing one as the visitor may see it at this moment."""
        request = running.request
        trace = running.trace
        conversation = running.conversation
        if not self._invites.is_open(request.audience):
            reply = _failure("closed")
        ending = EventLog(running.log.events)  # a copy, so that no stream sees the ending before it is stored
        card = self._card_for(conversation, running.id, request.question, reply, running.earlier)
        if card:
            ending.add("card", card)

        citations = reply.citations if isinstance(reply, Answer) else ()
        paths = tuple(sorted(trace.paths | {citation.path for citation in citations}))
        trace.digests = {path: running.notes[path].digest for path in paths if path in running.notes}
        turn = Turn(
            id=running.id,
            conversation=conversation.id,
            created=running.started,
            seconds=round(time.time() - running.started, 3),
            question=request.question,
            about=request.about,
            request_key=running.key,
            vote=0,
            paths=paths,
            closing=ending.next(*present.closing(reply)),
            events=tuple(ending.events),
            trace=trace,
        )
        is_free = isinstance(reply, Failure) and reply.code not in _CHARGED_ALL_THE_SAME
        cost = 0 if is_free else trace.cost
        self._store.save(turn, running.charged_to, cost)
        fields = {"turn": turn.id, "role": conversation.role, "seconds": turn.seconds, "usage": trace.usage.total}
        log.info("Turn ended", extra={"fields": {"event": turn.closing.name, **fields}})
        unsent = ending.events[len(running.log.events) :]
        closing = recall.events(turn, self._scope_of(request.audience))[-1]
        return [*unsent, closing]


def _failure(code: str) -> Failure:
    return Failure(code, _ERRORS[code])
