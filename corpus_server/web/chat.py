"""Conversations, their turns, and the streams that follow them."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from typing import Annotated, Any, cast

from litestar import Response, get, post
from litestar.types import ASGIApp
from markupsafe import Markup
from msgspec import Meta, Struct
from sse_starlette import EventSourceResponse, ServerSentEvent

from corpus_server.access.scope import Audience
from corpus_server.access.tokens import hashed, new_token
from corpus_server.agent.recap import recap
from corpus_server.agent.turn import MAX_QUESTION_CHARACTERS
from corpus_server.conversations import present, recall
from corpus_server.conversations.events import EventLog
from corpus_server.conversations.runner import RefusedError
from corpus_server.conversations.store import Conversation
from corpus_server.database import to_json
from corpus_server.web.context import page_route, web_of
from corpus_server.web.problems import Problem
from corpus_server.web.visit import VISITOR_COOKIE, Request, cookie

_REFUSALS = {"busy": (409, 0), "full": (409, 0), "quota": (429, 86_400), "crowded": (429, 30)}


class Asked(Struct, frozen=True):
    question: str
    about: Annotated[str, Meta(max_length=1000)] | None = None


class Created(Struct, frozen=True):
    id: str


class Transcript(Struct, frozen=True):
    id: str
    turns: list[dict[str, Any]]
    running: dict[str, str] | None


def require_own(request: Request, conversation_id: str) -> tuple[Conversation, Audience]:
    """A conversation keeps the audience that it was made for, and closes with its invite."""
    web = web_of(request)
    visit = web.visit(request)
    conversation = web.site.conversations.get(conversation_id)
    if not conversation or not hmac.compare_digest(
        conversation.visitor, hashed(request.cookies.get(VISITOR_COOKIE, ""))
    ):
        raise Problem(404, "You have no such conversation. Send the cookie that was set when it was made.")
    if conversation.invite is None:
        return conversation, Audience()
    if conversation.invite != visit.audience.invite:
        raise Problem(403, "This conversation belongs to an invite that has ended or was not presented.", code="closed")
    return conversation, visit.audience


@post("/api/conversations")
async def create(request: Request) -> Response[Created]:
    """Begins a conversation, and sets the cookie that it belongs to."""
    web = web_of(request)
    audience = web.visit(request).audience
    web.limit(request, "conversations")
    visitor = request.cookies.get(VISITOR_COOKIE, "")
    visitor = visitor if len(visitor) == len(new_token()) and visitor.isascii() else new_token()
    made = await asyncio.to_thread(web.site.conversations.create, visitor, audience.role, audience.invite)
    return Response(Created(made.id), cookies=[cookie(VISITOR_COOKIE, visitor, web.site)])


@get("/api/conversations/{conversation_id:str}")
async def read(request: Request, conversation_id: str) -> Transcript:
    """Its finished turns, and the one that is running."""
    site = web_of(request).site
    conversation, audience = require_own(request, conversation_id)
    current = site.runner.running.get(conversation.id)

    def finished() -> list[dict[str, Any]]:
        scope = site.library.scope(audience)
        return [recall.summary(turn, scope) for turn in site.conversations.turns(conversation.id)]

    turns = await asyncio.to_thread(finished)
    pending = current and all(turn["id"] != current.id for turn in turns)
    running = {"id": current.id, "question": current.question, "about": current.about} if current and pending else None
    return Transcript(conversation.id, turns, running)


@post("/api/conversations/{conversation_id:str}/turns", status_code=200, media_type="text/event-stream")
async def ask(request: Request, conversation_id: str, data: Asked) -> ASGIApp:
    """Asks a question. The reply is a stream of server-sent events."""
    web = web_of(request)
    conversation, audience = require_own(request, conversation_id)
    if not data.question.strip():
        raise Problem(400, "The question is empty.")
    if len(data.question) > MAX_QUESTION_CHARACTERS:
        raise Problem(413, f"A question can have at most {MAX_QUESTION_CHARACTERS:,} characters.")
    web.limit(request, "questions")
    key = hashed(given) if (given := request.headers.get("idempotency-key")) else None
    try:
        log = await web.site.runner.start(conversation, audience, data.question.strip(), data.about or "", key)
    except RefusedError as refusal:
        status, wait = _REFUSALS[refusal.code]
        raise Problem(status, str(refusal), code=refusal.code, retry_after=wait) from refusal
    return _stream(request, log)


@get("/api/conversations/{conversation_id:str}/turns/{turn_id:str}/events", media_type="text/event-stream")
async def resume(request: Request, conversation_id: str, turn_id: str) -> ASGIApp:
    """The same stream again, after the event that `Last-Event-ID` names."""
    log = web_of(request).site.runner.log_of(*require_own(request, conversation_id), turn_id)
    if not log:
        raise Problem(404, "That question was lost when the site restarted. Please ask it again.", code="lost")
    return _stream(request, log)


@post("/api/conversations/{conversation_id:str}/turns/{turn_id:str}/stop", status_code=204)
async def stop(request: Request, conversation_id: str, turn_id: str) -> None:
    """Cancels a running turn and its model call."""
    web_of(request).site.runner.stop(require_own(request, conversation_id)[0].id, turn_id)


@page_route("/conversations/{conversation_id:str}/recap")
def printable_recap(request: Request, conversation_id: str) -> Response[Any]:
    web = web_of(request)
    conversation, audience = require_own(request, conversation_id)
    answer = recap(recall.history(web.site.conversations.turns(conversation.id), web.site.library.scope(audience)))
    return web.page(
        "recap.html",
        web.visit(request),
        body=Markup(present.to_html(answer.content)),
        citations=answer.citations,
    )


def _stream(request: Request, log: EventLog) -> ASGIApp:
    last = request.headers.get("last-event-id", "")

    async def events() -> AsyncIterator[ServerSentEvent]:
        async for event in log.follow(int(last) if last.isascii() and last.isdigit() and len(last) < 9 else 0):
            yield ServerSentEvent(to_json(event.data), event=event.name, id=str(event.id), sep="\n")

    return cast(ASGIApp, EventSourceResponse(events(), sep="\n", send_timeout=60))


ROUTES = [create, read, ask, resume, stop, printable_recap]
