"""A visitor's own conversations: whether they may still open them, finding them again, and deleting them."""

import hmac
from datetime import UTC, datetime

from litestar import delete, get
from msgspec import Struct

from corpus_server.access.scope import Audience
from corpus_server.conversations.store import Begun, Conversation
from corpus_server.web.context import reading, web_of
from corpus_server.web.problems import Problem
from corpus_server.web.visit import Request, Visit, view_name, visitor_of


class Earlier(Struct, frozen=True):
    id: str
    created: datetime
    last: datetime
    turns: int
    question: str  # the start of the first; empty once it has closed
    open: bool
    view: str


def _own(request: Request, conversation_id: str) -> Conversation:
    conversation = web_of(request).site.conversations.get(conversation_id)
    if not conversation or not hmac.compare_digest(conversation.visitor, visitor_of(request)):
        raise Problem(404, "That conversation was deleted, or was begun in another browser.")
    return conversation


def _view_of(conversation: Conversation) -> str:
    return view_name(conversation.role, conversation.invite, by_owner=conversation.by_owner)


def _is_open(conversation: Conversation, visit: Visit) -> bool:
    return (conversation.invite is None and not conversation.by_owner) or _view_of(conversation) == visit.view


def require_own(request: Request, conversation_id: str) -> tuple[Conversation, Audience]:
    """A conversation keeps the audience that it was made for, and closes with its invite or sign-in."""
    visit, conversation = web_of(request).visit(request), _own(request, conversation_id)
    if not _is_open(conversation, visit):
        raise Problem(403, "This conversation belongs to an invite that has ended or was not presented.", code="closed")
    return conversation, visit.audience if conversation.invite or conversation.by_owner else Audience()


def _listed(request: Request) -> list[Begun]:
    """The owner's are no one else's to see or delete, at a shared computer."""
    web = web_of(request)
    is_owner = bool(web.visit(request).owner)
    return [one for one in web.site.conversations.of(visitor_of(request)) if is_owner or not one.by_owner]


@get("/api/conversations")
@reading
def conversations(request: Request) -> list[Earlier]:
    """The caller's own, newest first."""
    visit, found = web_of(request).visit(request), []
    for one in _listed(request):
        created, last = (datetime.fromtimestamp(moment, UTC) for moment in (one.created, one.last))
        is_open = _is_open(one, visit)
        found.append(Earlier(one.id, created, last, one.turns, one.question if is_open else "", is_open, _view_of(one)))
    return found


def _deletable(request: Request, conversation_id: str) -> Conversation:
    """A visitor can delete what they can no longer open."""
    conversation = _own(request, conversation_id)
    if conversation.by_owner and not web_of(request).visit(request).owner:
        raise Problem(403, "This conversation is the owner's. Sign in to delete it.", code="closed")
    return conversation


@delete("/api/conversations/{conversation_id:str}")
async def erase(request: Request, conversation_id: str) -> None:
    """Deletes a conversation with all its turns."""
    await web_of(request).site.runner.delete(_deletable(request, conversation_id).id)


@delete("/api/conversations/{conversation_id:str}/turns/{turn_id:str}")
async def erase_turn(request: Request, conversation_id: str, turn_id: str) -> None:
    await web_of(request).site.runner.delete(_deletable(request, conversation_id).id, turn_id)


ROUTES = [conversations, erase, erase_turn]
