"""What a stranger, or a role, would get."""

from typing import Any

from litestar import Response

from corpus_server.access.invites import Invites
from corpus_server.access.roles import PUBLIC
from corpus_server.console.auditing.exposure import Exposure, ambiguous_links, hidden_by_marks, private_parts
from corpus_server.console.auditing.held import Decision, decide, held_back
from corpus_server.console.auditing.newly_visible import NewlyVisible
from corpus_server.web.console.frame import Console, console_route, redirect_to


class ExposureConsole(Console):
    invites: Invites
    newly_visible: NewlyVisible


@console_route("GET", "/privacy")
def privacy(console: ExposureConsole) -> Response[Any]:
    """Show what one role can read, what is hidden and why, and the warnings."""
    library = console.library
    exposure = Exposure(library, library.roles.require(console.query("role") or PUBLIC))
    invites = console.invites.all()
    return console.page(
        "privacy",
        exposure=exposure,
        recent=console.newly_visible.recent(exposure.role.name),
        parts=private_parts(exposure.everything),
        marked=hidden_by_marks(exposure.everything),
        skipped=library.vault.problems,
        held=held_back(library, invites),
        invites=exposure.invites(invites),
        ambiguous=list(ambiguous_links(library.vault)),
    )


@console_route("POST", "/held")
def decide_on_held(console: ExposureConsole) -> Response[Any]:
    decision: Decision = "released" if console.field("decision") == "release" else "kept"
    for place in console.form.get("place", []):
        if decide(console.library, console.invites.all(), place, decision):
            console.record(f"{decision} {place}, which was held back")
    came_from = "/admin/privacy" if console.field("from") == "privacy" else "/admin"
    return redirect_to(came_from)


ROUTES = [privacy, decide_on_held]
