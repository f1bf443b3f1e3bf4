"""The followed repository: whether it answers, and what was written here but is not in it."""

from typing import Any

from litestar import Response

from corpus_server.owner.following import Follower
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.problems import not_found

MAX_SHOWN = 100


def _follower(console: Console) -> Follower:
    if not console.site.follower:
        raise not_found()
    return console.site.follower


@console_route("GET", "/repository")
def repository(console: Console) -> Response[Any]:
    follower = _follower(console)
    return console.page("repository", shown=[(one, follower.text_of(one)) for one in follower.unpushed[:MAX_SHOWN]])


@console_route("POST", "/repository/look")
def look(console: Console) -> Response[Any]:
    _follower(console).look()
    return see("/admin/repository")


@console_route("POST", "/repository/discard")
def discard(console: Console) -> Response[Any]:
    if _follower(console).discard(file := console.typed("file"), console.field("blob")):
        console.record(f"discarded the unpushed {file}")
    return see("/admin/repository")


ROUTES = [repository, look, discard]
