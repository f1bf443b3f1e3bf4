"""Messages and requests, the owner's decisions on them, and their deliveries."""

from functools import partial
from typing import Any, cast
from urllib.parse import urlencode

from litestar import Response

from corpus_server.access.invites import Invites
from corpus_server.actions.action import OPENED
from corpus_server.actions.calls.calendar_file import calendar_file, media_type
from corpus_server.actions.delivery import wording
from corpus_server.actions.inbox import Filter, Item, State
from corpus_server.conversations.review import MAX_SEARCH_CHARACTERS
from corpus_server.errors import ConflictError
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.console.invites import show_link
from corpus_server.web.pages.notes import page_number
from corpus_server.web.problems import not_found


class InboxConsole(Console):
    invites: Invites


def _item(console: InboxConsole) -> Item:
    item = console.requests.inbox.get(console.path_id)
    if not item:
        raise not_found()
    return item


@console_route("GET", "/inbox")
def inbox(console: InboxConsole) -> Response[Any]:
    """List one page of messages and requests, with their deliveries."""
    requests = console.requests
    wanted = _filter(console)
    pages = requests.inbox.pages(wanted)
    page = min(page_number(console.request), pages or 1)
    listed = requests.inbox.page(page, wanted)
    return console.page(
        "inbox",
        items=[(item, requests.registry.get(item.action), requests.outbox.of(item.id)) for item in listed],
        granted={item.id: console.invites.get(item.granted) for item in listed if item.granted},
        calls=requests.inbox.held_calls(),
        kinds=[*requests.registry.all().values(), OPENED],
        wanted=wanted,
        query_for=partial(_query_for, wanted),
        page=page,
        pages=pages,
        when=wording.when,
    )


def _filter(console: InboxConsole) -> Filter:
    return Filter(console.query("kind"), console.query("q")[:MAX_SEARCH_CHARACTERS], bool(console.query("waiting")))


def _query_for(wanted: Filter, page: int) -> str:
    values = {"kind": wanted.action, "q": wanted.words, "waiting": "yes" if wanted.waiting else ""}
    if page > 1:
        values["page"] = str(page)
    query = urlencode({name: value for name, value in values.items() if value})
    return f"?{query}" if query else ""


@console_route("POST", "/inbox/{id:str}")
def decide(console: InboxConsole) -> Response[Any]:
    item = _item(console)
    state = cast(State, console.field("state"))
    decisions = console.requests.decisions
    if state == "approved":
        return _approve(console, item)
    if decisions.decide(item, state):
        console.record(f"marked the {item.action} {item.id} {state}")
    return _back_to_inbox(console)


def _approve(console: InboxConsole, item: Item) -> Response[Any]:
    role = console.library.roles.require(console.field("role"))
    link = console.requests.decisions.approve(item, role, console.signer.token(f"{item.id} as {role.name}"))
    if item.state != "approved":
        console.record(f"marked the {item.action} {item.id} approved, as {role.name}")
    return show_link(console, link)


def _back_to_inbox(console: InboxConsole) -> Response[Any]:
    return redirect_to("/admin/inbox" + _query_for(_filter(console), page_number(console.request)))


@console_route("POST", "/inbox/{id:str}/delete")
def delete(console: InboxConsole) -> Response[Any]:
    inbox = console.requests.inbox
    item = inbox.get(console.path_id)
    if item and item.is_held:
        raise ConflictError("Cancel or decline this call first, so that they are told.")
    if any(delivery.is_under_way for delivery in console.requests.outbox.of(console.path_id)):
        raise ConflictError("Something about this is still being sent. Delete it once that has arrived or failed.")
    if inbox.delete(console.path_id):
        console.record(f"deleted {console.path_id} from the inbox")
    return _back_to_inbox(console)


@console_route("GET", "/inbox/{id:str}/call.ics")
def calendar(console: InboxConsole) -> Response[Any]:
    call = _item(console)
    content = calendar_file(call, console.settings, console.library.public_name, for_owner=True)
    return Response(content, headers={"Content-Type": media_type(call)})


@console_route("POST", "/deliveries/{id:str}/repeat")
def repeat(console: InboxConsole) -> Response[Any]:
    if console.requests.decisions.send_again(console.path_id):
        console.record(f"repeated the delivery {console.path_id}")
    return _back_to_inbox(console)


ROUTES = [inbox, decide, delete, calendar, repeat]
