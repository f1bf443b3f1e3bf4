"""Messages and requests, the owner's decisions on them, and their deliveries."""

from typing import Any, cast

from litestar import Response

from corpus_server.actions import wording
from corpus_server.actions.inbox import Item, State
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.console.invites import show_link
from corpus_server.web.notes import page_number
from corpus_server.web.problems import not_found


def _item(console: Console) -> Item:
    if not (item := console.site.desk.inbox.get(console.subject)):
        raise not_found()
    return item


@console_route("GET", "/inbox")
def inbox(console: Console) -> Response[Any]:
    desk = console.site.desk
    pages = desk.inbox.pages()
    page = min(page_number(console.request), pages or 1)
    items = [(item, desk.outbox.of(item.id)) for item in desk.inbox.page(page)]
    return console.page("inbox", items=items, page=page, pages=pages, when=wording.when)


@console_route("POST", "/inbox/{subject:str}")
def decide(console: Console) -> Response[Any]:
    item, state = _item(console), cast(State, console.field("state"))
    role = console.site.library.roles.require(console.field("role")) if state == "approved" else None
    link = console.site.desk.decide(item, state, role)
    console.record(f"marked the {item.action} {item.id} {state}" + (f", as {role.name}" if role else ""))
    return show_link(console, link) if link else see("/admin/inbox")


@console_route("GET", "/inbox/{subject:str}/call.ics")
def calendar(console: Console) -> Response[Any]:
    return Response(
        wording.calendar_file(_item(console), console.site.settings, for_owner=True), media_type="text/calendar"
    )


@console_route("POST", "/deliveries/{subject:str}/repeat")
def repeat(console: Console) -> Response[Any]:
    if console.site.desk.outbox.repeat(console.subject):
        console.record(f"repeated the delivery {console.subject}")
    return see("/admin/inbox")


ROUTES = [inbox, decide, calendar, repeat]
