"""A visitor's own conversations: finding them again, and deleting them.

A parameter named `own` is given the conversation in the path, and only if this browser began it. Otherwise it is a 404.
"""

import asyncio
from datetime import UTC, datetime

from litestar import delete, get
from litestar.params import FromPath
from msgspec import Struct

from corpus_server.conversations.erasures import record_erasure
from corpus_server.conversations.runner import Runner
from corpus_server.conversations.store import Conversation, Conversations
from corpus_server.database import Database
from corpus_server.web.dependencies import Given, reading
from corpus_server.web.problems import Problem
from corpus_server.web.visit import Gate, Request, Visit, view_of, visitor_of


class ConversationSummary(Struct, frozen=True):
    id: str
    created: datetime
    last: datetime
    turns: int
    question: str  # the start of its first question; empty once the conversation has closed
    open: bool
    view: str  # whom it was held for: a role, an invite's id, or "owner:" and one of those


@get("/api/conversations")
@reading
def own_conversations(
    request: Request, conversations: Given[Conversations], visit: Given[Visit]
) -> list[ConversationSummary]:
    """List the caller's own conversations, newest first."""
    found = []
    for listed in conversations.of(visitor_of(request)):
        if listed.by_owner and not visit.owner:  # at a shared computer, the owner's are no one else's to see
            continue
        is_open = visit.can_open(listed)
        question = listed.question if is_open else ""
        created = datetime.fromtimestamp(listed.created, UTC)
        last = datetime.fromtimestamp(listed.last, UTC)
        found.append(ConversationSummary(listed.id, created, last, listed.turns, question, is_open, view_of(listed)))
    return found


def _require_deletable(request: Request, gate: Gate, own: Conversation) -> None:
    """Refuse a visitor who would delete the owner's conversation. They can delete their own even once it is closed."""
    if own.by_owner and not gate.identify(request).owner:
        raise Problem(403, "This conversation is the owner's. Sign in to delete it.", code="closed")


@delete("/api/conversations/{conversation_id:str}")
async def erase(
    request: Request, runner: Given[Runner], database: Given[Database], gate: Given[Gate], own: Given[Conversation]
) -> None:
    """Delete a conversation with all its turns."""
    _require_deletable(request, gate, own)
    await asyncio.to_thread(record_erasure, database, "conversation", own.id)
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
    _require_deletable(request, gate, own)
    if conversations.turn(own.id, turn_id):
        await asyncio.to_thread(record_erasure, database, "turn", turn_id)
    await runner.delete(own.id, turn_id)


ROUTES = [own_conversations, erase, erase_turn]
