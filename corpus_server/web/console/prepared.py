"""Preparing answers, and approving their questions for visitors to see."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from litestar import Response

from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import OWNER, Audience
from corpus_server.owner.preparing.pending import pending, views_to_prepare
from corpus_server.owner.preparing.preparer import cost_of
from corpus_server.prepared.index import Placed
from corpus_server.web.console.frame import Console, console_route, see


def _every_placed(console: Console) -> list[Placed]:
    """Return the prepared answers that count for the owner or for any role."""
    site = console.site
    scopes = map(site.library.scope, [OWNER, *map(Audience, site.library.roles.by_name)])
    return list({one.answer.id: one for scope in scopes for one in site.prepared.placed(scope)}.values())


def _roles(console: Console, choice: str) -> list[str]:
    return list(console.site.library.roles.by_name) if choice == "all" else [PUBLIC]


@console_route("GET", "/prepared")
def overview(console: Console) -> Response[Any]:
    site, path = console.site, console.query("path")
    placed = _every_placed(console)
    waiting = {
        choice: pending(site.library, site.prepared.store, _roles(console, choice)) for choice in (PUBLIC, "all")
    }
    return console.page(
        "prepared",
        answers=[one for one in placed if one.note.path == path],
        counts=Counter(one.note.path for one in placed),
        approved=Counter(one.note.path for one in placed for _ in one.answer.approved),
        everything=site.library.scope(OWNER).collection,
        total=len(views_to_prepare(site.library, _roles(console, "all"))),
        unprepared=waiting,
        costs={choice: cost_of(views, site.settings.daily_tokens) for choice, views in waiting.items()},
        run=site.preparer.last,
        kept_up=site.prepared.store.kept_up,
        folder=console.web.settings_file.parent.absolute() if console.web.settings_file else "",
    )


@console_route("POST", "/prepared")
def begin_or_stop(console: Console) -> Response[Any]:
    site = console.site
    if console.field("stop"):
        site.preparer.stop()
        site.prepared.store.keep_up([])
        console.record("stopped the preparing of answers")
    else:
        roles = _roles(console, console.field("notes"))
        site.prepared.store.keep_up(roles if console.field("keep_up") else [])
        console.wait(site.preparer.begin(roles))
        console.record(f"had answers prepared for {', '.join(roles)}")
    return see("/admin/prepared")


@console_route("POST", "/prepared/{subject:str}")
def approve_or_delete(console: Console) -> Response[Any]:
    store, path = console.site.prepared.store, console.field("path")
    if console.field("delete"):
        store.delete([console.subject])
        console.record(f"deleted a prepared answer from {path}")
    else:
        store.approve(console.subject, console.form.get("approved", []))
        console.record(f"chose the questions to show for an answer from {path}")
    return see(f"/admin/prepared?{urlencode({'path': path})}#a{console.subject}")


ROUTES = [overview, begin_or_stop, approve_or_delete]
