"""What a stranger, or a role, would get."""

from typing import Any

from litestar import Response

from corpus_server.access.roles import PUBLIC
from corpus_server.owner.auditing.exposure import Exposure, hidden_by_marks, private_parts
from corpus_server.web.console.frame import Console, console_route


@console_route("GET", "/privacy")
def privacy(console: Console) -> Response[Any]:
    library = console.site.library
    exposure = Exposure(library, library.roles.require(console.query("role") or PUBLIC))
    return console.page(
        "privacy",
        exposure=exposure,
        recent=console.site.newly_visible.recent(exposure.role.name),
        parts=private_parts(exposure.everything),
        marked=hidden_by_marks(exposure.everything),
        skipped=library.vault.problems,
    )


ROUTES = [privacy]
