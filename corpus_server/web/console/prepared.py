"""Preparing answers, and approving their questions for visitors to see."""

from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from litestar import Response

from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import OWNER, Audience
from corpus_server.prepared.index import Placed, PreparedIndex
from corpus_server.preparing.pending import pending, unread_among, views_to_prepare
from corpus_server.preparing.preparer import Preparer, cost_of
from corpus_server.web.console.frame import Console, console_route, redirect_to


class PreparedConsole(Console):
    prepared: PreparedIndex
    preparer: Preparer
    settings_file: Path | None


def _every_placed(console: PreparedConsole) -> list[Placed]:
    """Return the prepared answers that count for the owner or for any role."""
    by_id = {}
    for audience in [OWNER, *map(Audience, console.library.roles.by_name)]:
        for placed in console.prepared.placed(console.library.scope(audience)):
            by_id[placed.answer.id] = placed
    return list(by_id.values())


def _roles(console: PreparedConsole, choice: str) -> list[str]:
    """Return the roles whose notes are to be prepared: all of them, or the public one alone."""
    if choice == "all":
        return list(console.library.roles.by_name)
    return [PUBLIC]


@console_route("GET", "/prepared")
def overview(console: PreparedConsole) -> Response[Any]:
    """Show how much is prepared, what the rest would cost, and one note's prepared answers."""
    path = console.query("path")
    every = _every_placed(console)
    store = console.prepared.store
    all_views = views_to_prepare(console.library, _roles(console, "all"))
    waiting = {
        PUBLIC: pending(console.library, store, [PUBLIC]),
        "all": unread_among(all_views, console.library, store),
    }
    approved: Counter[str] = Counter()
    for placed in every:
        approved[placed.note.path] += len(placed.answer.approved)
    folder = console.settings_file.parent.absolute() if console.settings_file else ""
    return console.page(
        "prepared",
        answers=[placed for placed in every if placed.note.path == path],
        counts=Counter(placed.note.path for placed in every),
        approved=approved,
        everything=console.library.scope(OWNER).collection,
        total=len(all_views),
        unprepared=waiting,
        costs={choice: cost_of(views, console.settings.daily_tokens) for choice, views in waiting.items()},
        run=console.preparer.last,
        kept_up=store.roles_kept_up,
        folder=folder,
    )


@console_route("POST", "/prepared")
def begin_or_stop(console: PreparedConsole) -> Response[Any]:
    """Begin preparing answers, or stop."""
    if console.field("stop"):
        console.preparer.stop()
        console.prepared.store.keep_up([])
        console.record("stopped the preparing of answers")
    else:
        roles = _roles(console, console.field("notes"))
        kept_up = roles if console.field("keep_up") else []
        console.prepared.store.keep_up(kept_up)
        console.wait(console.preparer.begin(roles))
        console.record(f"had answers prepared for {', '.join(roles)}")
    return redirect_to("/admin/prepared")


@console_route("POST", "/prepared/{id:str}")
def approve_or_delete(console: PreparedConsole) -> Response[Any]:
    store = console.prepared.store
    path = console.field("path")
    if console.field("delete"):
        store.delete([console.path_id])
        console.record(f"deleted a prepared answer from {path}")
    else:
        store.approve(console.path_id, console.form.get("approved", []))
        console.record(f"chose the questions to show for an answer from {path}")
    return redirect_to(f"/admin/prepared?{urlencode({'path': path})}#a{console.path_id}")


ROUTES = [overview, begin_or_stop, approve_or_delete]
