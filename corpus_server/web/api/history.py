"""A visitor's own conversations: finding them again, and deleting them."""

import asyncio
from datetime import UTC, datetime

from litestar import delete, get
from litestar.params import FromPath
from msgspec import Struct

from corpus_server.conversations.erasures import note_erasure
from corpus_server.conversations.runner import Runner
from corpus_server.conversations.store import Conversation, Conversations
from corpus_server.database import Database
from corpus_server.web.dependencies import Given, reading
from corpus_server.web.problems import Problem
from corpus_server.web.visit import Gate, Request, Visit, view_of, visitor_of


class Earlier(Struct, frozen=True):
    id: str
    created: datetime
    last: datetime
    turns: int
    question: str  # the start of its first question; empty once the conversation has closed
    open: bool
    view: str


@get("/api/conversations")
@reading
def own_conversations(request: Request, conversations: Given[Conversations], visit: Given[Visit]) -> list[Earlier]:
    """List the caller's own conversations, newest first."""
    found = []
    for listed in conversations.of(visitor_of(request)):
        if listed.by_owner and not visit.owner:  # at a shared computer, the owner's are no one else's to see
            continue
        is_open = visit.can_open(listed)
        question = listed.question if is_open else ""
        created = datetime.fromtimestamp(listed.created, UTC)
        last = datetime.fromtimestamp(listed.last, UTC)
        found.append(Earlier(listed.id, created, last, listed.turns, question, is_open, view_of(listed)))
    return found


def _require_deletable(request: Request, gate: Gate, own: Conversation) -> str:
    """Return a conversation's id if the caller may delete it. A visitor can delete what they can no longer open."""
    if own.by_owner and not gate.identify(request).owner:
        raise Problem(403, "This conversation is the owner's. Sign in to delete it.", code="closed")
    return own.id


@delete("/api/conversations/{conversation_id:str}")
async def erase(
    request: Request, runner: Given[Runner], database: Given[Database], gate: Given[Gate], own: Given[Conversation]
) -> None:
    """Delete a conversation with all its turns."""
    await asyncio.to_thread(note_erasure, database, "conversation", _require_deletable(request, gate, own))
    await runner.delete(own.id)


@delete("/api/conversations/{conversation_id:str}/turns/{turn_id:str}")
async def erase_turn(
    request: Request,
    conversations: Given[Conversations],
    runner: Given[Runner],
    database: Given[Database],
    gate: Given[Gate],
    own: Given[Conversation],
    turn_id: FromPath[str],
) -> None:
    if conversations.turn(_require_deletable(request, gate, own), turn_id):
        await asyncio.to_thread(note_erasure, database, "turn", turn_id)
    await runner.delete(own.id, turn_id)


ROUTES = [own_conversations, erase, erase_turn]
