"""A visitor's own conversations: finding them again, and deleting them."""

import asyncio
from datetime import UTC, datetime

from litestar import delete, get
from litestar.params import FromPath
from msgspec import Struct

from corpus_server.conversations.erasures import note_erasure
from corpus_server.conversations.store import Conversation
from corpus_server.web.context import Web
from corpus_server.web.dependencies import TheConversation, TheVisit, TheWeb, reading
from corpus_server.web.problems import Problem
from corpus_server.web.visit import Request, identify, view_of, visitor_of


class Earlier(Struct, frozen=True):
    id: str
    created: datetime
    last: datetime
    turns: int
    question: str  # the start of the first; empty once it has closed
    open: bool
    view: str


@get("/api/conversations")
@reading
def conversations(request: Request, web: TheWeb, visit: TheVisit) -> list[Earlier]:
    """The caller's own, newest first."""
    found = []
    for one in web.site.conversations.of(visitor_of(request)):
        created, last = (datetime.fromtimestamp(moment, UTC) for moment in (one.created, one.last))
        question = one.question if (is_open := visit.can_open(one)) else ""
        if visit.owner or not one.by_owner:  # the owner's are no one else's to see, at a shared computer
            found.append(Earlier(one.id, created, last, one.turns, question, is_open, view_of(one)))
    return found


def _deletable(request: Request, web: Web, own: Conversation) -> str:
    """A visitor can delete what they can no longer open."""
    if own.by_owner and not identify(request, web.site).owner:
        raise Problem(403, "This conversation is the owner's. Sign in to delete it.", code="closed")
    return own.id


@delete("/api/conversations/{conversation_id:str}")
async def erase(request: Request, web: TheWeb, own: TheConversation) -> None:
    """Deletes a conversation with all its turns."""
    await asyncio.to_thread(note_erasure, web.site.state, "conversation", _deletable(request, web, own))
    await web.site.runner.delete(own.id)


@delete("/api/conversations/{conversation_id:str}/turns/{turn_id:str}")
async def erase_turn(request: Request, web: TheWeb, own: TheConversation, turn_id: FromPath[str]) -> None:
    if web.site.conversations.turn(_deletable(request, web, own), turn_id):
        await asyncio.to_thread(note_erasure, web.site.state, "turn", turn_id)
    await web.site.runner.delete(own.id, turn_id)


ROUTES = [conversations, erase, erase_turn]
