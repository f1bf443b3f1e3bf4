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
from corpus_server.actions.inbox import Item, Values
from corpus_server.conversations.erasures import note_erasure
from corpus_server.conversations.memory import Memory
from corpus_server.web.context import Web
from corpus_server.web.dependencies import TheConversation, TheVisit, TheWeb, page_route, reading, within_limit
from corpus_server.web.problems import Problem, not_found
from corpus_server.web.visit import Request, visitor_of

_CONVERSATION = "/api/conversations/{conversation_id:str}"


class Wanted(Struct, frozen=True):
    action: str


class Receipt(Struct, frozen=True):
    """What is stored."""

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


def _receipt(web: Web, item: Item) -> Receipt:
    action = web.site.requests.registry.get(item.action)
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
def _under_policy() -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise Problem(403, "That is not offered to you here, or only through a card.", code="denied") from None


@post(f"{_CONVERSATION}/handoff", sync_to_thread=True, guards=within_limit("messages"))
def handoff(web: TheWeb, conversation: TheConversation, data: Form) -> Receipt:
    """Stores a message for the owner. The same content is stored once."""
    with _under_policy():
        return _receipt(web, web.site.requests.leave_message(conversation, data))


@post(f"{_CONVERSATION}/proposals", sync_to_thread=True, guards=within_limit("conversations"))
def propose(web: TheWeb, conversation: TheConversation, data: Wanted) -> ProposalCard:
    """Makes a card, in place of any that was waiting."""
    with _under_policy():
        return web.site.requests.propose(conversation, data.action)


@post(f"{_CONVERSATION}/proposals/{{proposal_id:str}}/confirm", status_code=200, guards=within_limit("messages"))
async def confirm(
    web: TheWeb, visit: TheVisit, conversation: TheConversation, proposal_id: FromPath[str], data: Form
) -> Receipt:
    """Does what the card says, once."""
    item = await asyncio.to_thread(web.site.requests.confirm, conversation, proposal_id, data, visit.caller.party)
    return _receipt(web, await web.site.deliverer.carry_out(item))


@delete(f"{_CONVERSATION}/proposals/{{proposal_id:str}}", sync_to_thread=True)
def decline(web: TheWeb, conversation: TheConversation, proposal_id: FromPath[str]) -> None:
    web.site.requests.proposals.withdraw(conversation.id, proposal_id)


@get("/api/requests")
@reading
def requests(request: Request, web: TheWeb, visit: TheVisit) -> list[Receipt]:
    """The caller's own messages, requests and calls, newest first, as they now stand."""
    audience, receipts = visit.audience, []
    for item in web.site.requests.inbox.sent_by(visitor_of(request)):
        # What was sent under an invite that has ended is not for the next person at that computer.
        sent_in = web.site.conversations.get(item.conversation or "")
        is_own = item.role == PUBLIC or (sent_in and (sent_in.role, sent_in.invite) == (audience.role, audience.invite))
        shown = item if is_own else replace(item, email="", name="", message="", fields={}, result={})
        receipts.append(_receipt(web, shown))
    return receipts


def _call(web: Web, key: str) -> Item:
    item = web.site.requests.inbox.by_key(key)
    if not item or item.starts is None:
        raise not_found()
    return item


@page_route("/calls/{key:str}")
def call_page(web: TheWeb, visit: TheVisit, key: FromPath[str]) -> Response[Any]:
    item = _call(web, key)
    settings = web.site.settings
    return web.page(
        "call.html",
        visit,
        item=item,
        result=_receipt(web, item).detail,
        when=wording.when(item, item.timezone or settings.timezone),
        how=how_it_takes_place(item, settings, web.site.public_name),
    )


@page_route("/calls/{key:str}/call.ics")
def call_calendar(web: TheWeb, visit: TheVisit, key: FromPath[str]) -> Response[Any]:
    site, call = web.site, _call(web, key)
    content = calendar_file(call, site.settings, site.public_name, for_owner=False)
    return Response(content, headers={"Content-Type": media_type(call)})


@post("/calls/{key:str}/cancel", include_in_schema=False, sync_to_thread=True)
def cancel_call(web: TheWeb, key: FromPath[str]) -> Redirect:
    item = _call(web, key)
    web.site.requests.decisions.cancel_by_visitor(item)
    return Redirect(f"/calls/{item.key}", status_code=303)


@get("/api/memory")
@reading
def remembered(request: Request, web: TheWeb, visit: TheVisit) -> Memory:
    """What this visitor has asked to have remembered."""
    return web.site.memories.get(visitor_of(request)) or Memory()


@put(f"{_CONVERSATION}/memory", sync_to_thread=True)
def remember(web: TheWeb, conversation: TheConversation, data: Memory) -> Memory:
    """Sending this is the visitor's consent."""
    web.site.memories.keep(conversation.visitor, data)
    return data


@delete("/api/memory", sync_to_thread=True)
def forget(request: Request, web: TheWeb) -> None:
    note_erasure(web.site.state, "memory", visitor_of(request))
    web.site.memories.erase(visitor_of(request))


ROUTES = [
    handoff,
    propose,
    confirm,
    decline,
    requests,
    call_page,
    call_calendar,
    cancel_call,
    remembered,
    remember,
    forget,
]
