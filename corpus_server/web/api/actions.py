"""Reaching the owner: cards, messages, a booked call's page, and what a visitor lets the site remember."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from litestar import Response, delete, get, post, put
from litestar.params import FromPath
from litestar.response import Redirect
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.roles import PUBLIC
from corpus_server.actions.calls.calendar_file import calendar_file, how_it_takes_place, media_type
from corpus_server.actions.cards import Form, ProposalCard
from corpus_server.actions.delivery import wording
from corpus_server.actions.delivery.deliverer import Deliverer
from corpus_server.actions.inbox import Item, Values
from corpus_server.actions.requests import Requests
from corpus_server.conversations.erasures import record_erasure
from corpus_server.conversations.memory import Memories, Memory
from corpus_server.conversations.store import Conversation, Conversations
from corpus_server.database import Database
from corpus_server.library.library import Library
from corpus_server.settings import Settings
from corpus_server.web.dependencies import Given, page_route, reading, within_limit
from corpus_server.web.problems import Problem, not_found
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import Request, Visit, visitor_of

_CONVERSATION = "/api/conversations/{conversation_id:str}"


class Wanted(Struct, frozen=True):
    action: str


class Receipt(Struct, frozen=True):
    """A message, request or call as it was stored."""

    id: str
    state: str
    detail: str
    url: str | None  # a call's page, with its calendar file and a way to cancel
    action: str
    title: str
    created: datetime
    email: str
    name: str
    message: str
    slot: datetime | None
    fields: Values
    result: dict[str, str]  # what a connected action's service replied


def _receipt(requests: Requests, item: Item) -> Receipt:
    action = requests.registry.get(item.action)
    return Receipt(
        id=item.id,
        state=item.state,
        detail=action.result(item),
        url=f"/calls/{item.key}" if action.has_slot else None,
        action=action.name,
        title=action.noun,
        created=datetime.fromtimestamp(int(item.created), UTC),
        email=item.email,
        name=item.name,
        message=item.message,
        slot=item.span[0] if action.has_slot else None,
        fields=item.fields,
        result=item.result,
    )


@contextmanager
def _denial_as_403() -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise Problem(403, "That is not offered to you here, or only through a card.", code="denied") from None


@post(f"{_CONVERSATION}/handoff", sync_to_thread=True, guards=within_limit("messages"))
def handoff(requests: Given[Requests], conversation: Given[Conversation], data: Form) -> Receipt:
    """Store a message for the owner. The same content is stored once."""
    with _denial_as_403():
        return _receipt(requests, requests.leave_message(conversation, data))


@post(f"{_CONVERSATION}/proposals", sync_to_thread=True, guards=within_limit("conversations"))
def propose(requests: Given[Requests], conversation: Given[Conversation], data: Wanted) -> ProposalCard:
    """Make a card, in place of any that was waiting."""
    with _denial_as_403():
        return requests.propose(conversation, data.action)


@post(f"{_CONVERSATION}/proposals/{{proposal_id:str}}/confirm", status_code=200, guards=within_limit("messages"))
async def confirm(
    requests: Given[Requests],
    deliverer: Given[Deliverer],
    visit: Given[Visit],
    conversation: Given[Conversation],
    proposal_id: FromPath[str],
    data: Form,
) -> Receipt:
    """Do what the card says, once."""
    item = await asyncio.to_thread(requests.confirm, conversation, proposal_id, data, visit.caller.party)
    return _receipt(requests, await deliverer.carry_out(item))


@delete(f"{_CONVERSATION}/proposals/{{proposal_id:str}}", sync_to_thread=True)
def decline(requests: Given[Requests], conversation: Given[Conversation], proposal_id: FromPath[str]) -> None:
    requests.proposals.withdraw(conversation.id, proposal_id)


@get("/api/requests")
@reading
def own_requests(
    request: Request, conversations: Given[Conversations], requests: Given[Requests], visit: Given[Visit]
) -> list[Receipt]:
    """List the caller's own messages, requests and calls, newest first, as they now stand."""
    audience = visit.audience
    receipts = []
    for item in requests.inbox.sent_by(visitor_of(request)):
        # What was sent under an invite that has ended is not for the next person at that computer.
        sent_in = conversations.get(item.conversation or "")
        has_same_access = sent_in and (sent_in.role, sent_in.invite) == (audience.role, audience.invite)
        is_shown_whole = item.role == PUBLIC or has_same_access
        shown = item if is_shown_whole else replace(item, email="", name="", message="", fields={}, result={})
        receipts.append(_receipt(requests, shown))
    return receipts


def _call(requests: Requests, key: str) -> Item:
    item = requests.inbox.by_key(key)
    if not item or item.starts is None:
        raise not_found()
    return item


@page_route("/calls/{key:str}")
def call_page(
    settings: Given[Settings],
    library: Given[Library],
    requests: Given[Requests],
    renderer: Given[Renderer],
    visit: Given[Visit],
    key: FromPath[str],
) -> Response[Any]:
    item = _call(requests, key)
    return renderer.page(
        "call.html",
        visit,
        item=item,
        result=_receipt(requests, item).detail,
        when=wording.when(item, item.timezone or settings.timezone),
        how=how_it_takes_place(item, settings, library.public_name),
    )


@page_route("/calls/{key:str}/call.ics")
def call_calendar(
    library: Given[Library], requests: Given[Requests], settings: Given[Settings], key: FromPath[str]
) -> Response[Any]:
    call = _call(requests, key)
    content = calendar_file(call, settings, library.public_name, for_owner=False)
    return Response(content, headers={"Content-Type": media_type(call)})


@post("/calls/{key:str}/cancel", include_in_schema=False, sync_to_thread=True)
def cancel_call(requests: Given[Requests], key: FromPath[str]) -> Redirect:
    item = _call(requests, key)
    requests.decisions.cancel_by_visitor(item)
    return Redirect(f"/calls/{item.key}", status_code=303)


@get("/api/memory")
@reading
def remembered(request: Request, memories: Given[Memories]) -> Memory:
    """Show what this visitor has asked to have remembered."""
    return memories.get(visitor_of(request)) or Memory()


@put(f"{_CONVERSATION}/memory", sync_to_thread=True)
def remember(memories: Given[Memories], conversation: Given[Conversation], data: Memory) -> Memory:
    """Remember a visitor's details. Sending this is their consent."""
    memories.keep(conversation.visitor, data)
    return data


@delete("/api/memory", sync_to_thread=True)
def forget(request: Request, memories: Given[Memories], database: Given[Database]) -> None:
    record_erasure(database, "memory", visitor_of(request))
    memories.erase(visitor_of(request))


ROUTES = [
    handoff,
    propose,
    confirm,
    decline,
    own_requests,
    call_page,
    call_calendar,
    cancel_call,
    remembered,
    remember,
    forget,
]
