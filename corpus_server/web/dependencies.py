"""What a route can ask for by name, and the guard that holds it to a rate limit."""

import hmac
from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import Any, TypeVar, cast

from litestar import Response, get
from litestar.connection import ASGIConnection
from litestar.di import NamedDependency, Provide
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler
from litestar.params import FromPath, SkipValidation
from litestar.types import Guard

from corpus_server.conversations.store import Conversation
from corpus_server.web.context import Web
from corpus_server.web.problems import Problem
from corpus_server.web.visit import Request, Visit, identify, visitor_of

T = TypeVar("T")
TheWeb = NamedDependency[SkipValidation[Web]]
TheVisit = NamedDependency[SkipValidation[Visit]]
TheConversation = NamedDependency[SkipValidation[Conversation]]


def dependencies(web: Web) -> dict[str, Provide]:
    async def the_web() -> Web:
        return web

    async def visit(request: Request, web: TheWeb) -> Visit:
        return identify(request, web.site)

    async def own(request: Request, web: TheWeb, conversation_id: FromPath[str]) -> Conversation:
        """Begun in this browser, though it may have closed."""
        found = web.site.conversations.get(conversation_id)
        if not found or not hmac.compare_digest(found.visitor, visitor_of(request)):
            raise Problem(404, "That conversation was deleted, or was begun in another browser.")
        return found

    async def conversation(
        request: Request, web: TheWeb, visit: TheVisit, conversation_id: FromPath[str]
    ) -> Conversation:
        found = await own(request, web, conversation_id)
        if not visit.can_open(found):
            detail = "This conversation belongs to an invite that has ended or was not presented."
            raise Problem(403, detail, code="closed")
        return found

    return {
        "web": Provide(the_web),
        "visit": Provide(visit),
        "own": Provide(own),
        "conversation": Provide(conversation),
    }


def within_limit(kind: str) -> list[Guard]:
    async def guard(connection: ASGIConnection[Any, Any, Any, Any], _: BaseRouteHandler) -> None:
        web: Web = connection.app.state.web
        web.limits.spend(kind, identify(cast(Request, connection), web.site).caller)

    return [guard]


def reading(make: Callable[..., T]) -> Callable[..., Awaitable[T]]:
    """For a route that takes `web` and `visit`, and only reads."""

    @wraps(make)
    async def handle(**arguments: Any) -> T:
        web: Web = arguments["web"]
        return await web.read(arguments["visit"], partial(make, **arguments))

    return handle


def page_route(*paths: str) -> Callable[[Callable[..., Response[Any]]], HTTPRouteHandler]:
    return lambda make: get(list(paths), include_in_schema=False)(reading(make))
