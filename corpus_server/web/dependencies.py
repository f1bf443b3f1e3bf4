"""What a route can ask for by name, and the guard that holds it to a rate limit."""

import hmac
import inspect
from collections.abc import Awaitable, Callable, Mapping
from functools import partial, wraps
from typing import Any, TypeVar, cast

from litestar import Response, get
from litestar.connection import ASGIConnection
from litestar.di import NamedDependency, Provide
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler
from litestar.params import FromPath, SkipValidation
from litestar.types import Guard

from corpus_server.conversations.store import Conversation, Conversations
from corpus_server.library.library import Library
from corpus_server.settings import Settings
from corpus_server.web.problems import Problem
from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.visit import Gate, Request, Visit, visitor_of
from corpus_server.web.workers import Workers

T = TypeVar("T")
# A handler's parameter `finder: Given[Finder]` is given the part of that name.
Given = NamedDependency[SkipValidation[T]]


def dependencies(parts: Mapping[str, object]) -> dict[str, Provide]:
    """Return a provider for each part, and for what is worked out anew for each request."""
    fixed = {name: _provider_of(part) for name, part in parts.items()}
    return fixed | {
        "settings": Provide(_settings),
        "visit": Provide(_visit),
        "own": Provide(_own_conversation),
        "conversation": Provide(_open_conversation),
    }


def _provider_of(part: object) -> Provide:
    async def provide() -> object:
        return part

    return Provide(provide)


async def _settings(library: Given[Library]) -> Settings:
    return library.settings


async def _visit(request: Request, gate: Given[Gate]) -> Visit:
    return gate.identify(request)


async def _own_conversation(
    request: Request, conversations: Given[Conversations], conversation_id: FromPath[str]
) -> Conversation:
    """Return a conversation that was begun in this browser, though it may have closed since."""
    found = conversations.get(conversation_id)
    if not found or not hmac.compare_digest(found.visitor, visitor_of(request)):
        raise Problem(404, "That conversation was deleted, or was begun in another browser.")
    return found


async def _open_conversation(
    request: Request, conversations: Given[Conversations], visit: Given[Visit], conversation_id: FromPath[str]
) -> Conversation:
    """Return a conversation that was begun in this browser and is still open."""
    found = await _own_conversation(request, conversations, conversation_id)
    if not visit.can_open(found):
        detail = "This conversation belongs to an invite that has ended or was not presented."
        raise Problem(403, detail, code="closed")
    return found


def within_limit(kind: str) -> list[Guard]:
    """Return the guards that count a request against one of the rate limits."""

    async def guard(connection: ASGIConnection[Any, Any, Any, Any], _: BaseRouteHandler) -> None:
        gate: Gate = connection.app.state.gate
        limits: RateLimits = connection.app.state.limits
        limits.spend(kind, gate.identify(cast(Request, connection)).caller)

    return [guard]


def reading(handler: Callable[..., T]) -> Callable[..., Awaitable[T]]:
    """Decorate a handler that only reads, so that it runs in a thread by way of `Workers.read`."""
    signature = inspect.signature(handler)

    @wraps(handler)
    async def handle(**given: Any) -> T:
        workers: Workers = given["workers"]
        arguments = {name: given[name] for name in signature.parameters if name in given}
        return await workers.read(given["visit"], partial(handler, **arguments))

    # Litestar passes only the parameters that the signature names, so `workers` and `visit` are added to it.
    needs = {"workers": Given[Workers], "visit": Given[Visit]}
    parameters = dict(signature.parameters)
    for name in needs:
        parameters.setdefault(name, inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY))
    handle.__annotations__ = handler.__annotations__ | needs
    cast(Any, handle).__signature__ = signature.replace(parameters=list(parameters.values()))
    return handle


def page_route(*paths: str) -> Callable[[Callable[..., Response[Any]]], HTTPRouteHandler]:
    """Return a decorator for a page: a GET route that only reads, and is left out of the API's schema."""
    return lambda handler: get(list(paths), include_in_schema=False)(reading(handler))
