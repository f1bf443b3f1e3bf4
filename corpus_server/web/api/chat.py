"""Conversations, their turns, and the streams that follow them."""

import asyncio
import hmac
import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, cast

from litestar import Response, get, post
from litestar.params import FromPath
from litestar.types import ASGIApp
from markupsafe import Markup
from msgspec import Meta, Struct
from sse_starlette import EventSourceResponse, ServerSentEvent

from corpus_server.access.tokens import hashed, new_token
from corpus_server.actions.cards import ProposalCard
from corpus_server.actions.requests import Requests
from corpus_server.agent import turn
from corpus_server.agent.intents.recap import recap
from corpus_server.agent.turn import MAX_QUESTION_CHARACTERS, OwnKey
from corpus_server.conversations import present, recall
from corpus_server.conversations.events import EventLog
from corpus_server.conversations.memory import Memories
from corpus_server.conversations.runner import RefusedError, Runner
from corpus_server.conversations.store import Conversation, Conversations
from corpus_server.corpus.dates import spelled_date
from corpus_server.database import to_json
from corpus_server.library.library import Library
from corpus_server.prepared.locating import has_words, words_of
from corpus_server.settings import Settings
from corpus_server.web.dependencies import Given, page_route, within_limit
from corpus_server.web.problems import Problem
from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import TAB_HEADER, VISITOR_COOKIE, Request, Visit, cookie, visitor_of, visitor_token
from corpus_server.web.workers import Workers

# Against the rate limit, a long text such as an advert counts as several questions, up to `MAX_COST`. Set by hand.
CHARACTERS_A_QUESTION = 300
MAX_COST = 10
# For each of the runner's refusals: the HTTP status, and the seconds for `Retry-After`.
_REFUSALS = {"busy": (409, 0), "full": (409, 0), "quota": (429, 86_400), "crowded": (429, 30)}


class Asked(Struct, frozen=True):
    question: str
    about: Annotated[str, Meta(max_length=1000)] | None = None
    own_key: OwnKey | None = None


class Created(Struct, frozen=True, omit_defaults=True):
    id: str
    tab_token: str | None = None


class Vote(Struct, frozen=True):
    vote: Literal[-1, 0, 1]


class Transcript(Struct, frozen=True):
    id: str
    turns: list[dict[str, Any]]
    running: dict[str, str] | None
    proposal: ProposalCard | None


@post("/api/conversations", guards=within_limit("conversations"))
async def create(
    request: Request, conversations: Given[Conversations], settings: Given[Settings], visit: Given[Visit]
) -> Response[Created]:
    """Begin a conversation, and set the cookie that it belongs to. With `X-Askme-Tab`, give a token instead."""
    visitor = visitor_token(request)
    if not re.fullmatch(r"[\w-]{32}", visitor, re.ASCII):  # the form of `new_token`
        visitor = new_token()
    role = visit.audience.role
    invite = visit.audience.invite
    made = await asyncio.to_thread(conversations.create, visitor, role, invite, by_owner=bool(visit.owner))
    if TAB_HEADER in request.headers:
        return Response(Created(made.id, visitor))
    return Response(Created(made.id), cookies=[cookie(VISITOR_COOKIE, visitor, settings)])


@post("/api/conversations/{conversation_id:str}/turns/{turn_id:str}/vote", status_code=204, sync_to_thread=True)
def vote(
    conversations: Given[Conversations], conversation: Given[Conversation], turn_id: FromPath[str], data: Vote
) -> None:
    if not conversations.vote(conversation.id, turn_id, data.vote):
        raise Problem(404, "This conversation has no such turn.")


@get("/api/conversations/{conversation_id:str}")
async def read(
    library: Given[Library],
    conversations: Given[Conversations],
    runner: Given[Runner],
    requests: Given[Requests],
    workers: Given[Workers],
    visit: Given[Visit],
    conversation: Given[Conversation],
) -> Transcript:
    """Give a conversation's finished turns, and the one that is running."""
    audience = visit.audience_in(conversation)
    current = runner.running.get(conversation.id)

    def finished() -> list[dict[str, Any]]:
        scope = library.scope(audience)
        return [recall.summary(stored, scope) for stored in conversations.turns(conversation.id)]

    turns, card = await workers.read(visit, lambda: (finished(), requests.waiting(conversation)))
    running = None
    if current and all(stored["id"] != current.id for stored in turns):  # it may have finished meanwhile
        running = {"id": current.id, "question": current.request.question, "about": current.request.about}
    return Transcript(conversation.id, turns, running, card)


@post("/api/conversations/{conversation_id:str}/turns", status_code=200, media_type="text/event-stream")
async def ask(
    request: Request,
    runner: Given[Runner],
    memories: Given[Memories],
    requests: Given[Requests],
    settings: Given[Settings],
    limits: Given[RateLimits],
    visit: Given[Visit],
    conversation: Given[Conversation],
    data: Asked,
) -> ASGIApp:
    """Ask a question. The reply is a stream of server-sent events."""
    audience = visit.audience_in(conversation)
    if not data.question.strip():
        raise Problem(400, "The question is empty.")
    if len(data.question) > MAX_QUESTION_CHARACTERS:
        raise Problem(413, f"A question can have at most {MAX_QUESTION_CHARACTERS:,} characters.")
    limits.spend("questions", visit.caller, min(1 + len(data.question) // CHARACTERS_A_QUESTION, MAX_COST))
    given_key = request.headers.get("idempotency-key")
    key = hashed(given_key) if given_key else None
    if data.own_key and data.own_key.provider not in settings.visitor_providers:
        raise Problem(400, "This site does not take a key of your own for that provider.")
    memory = memories.get(conversation.visitor)
    offered = requests.registry.offered(conversation.role)
    remembered = f"Name: {memory.name}. Looking for: {memory.looking_for}" if memory else ""
    asked = turn.Request(
        data.question.strip(),
        audience,
        data.about or "",
        actions=tuple(offered),
        connected={name: action.connection for name, action in offered.items() if action.connection},
        visitor=remembered,
        own_key=data.own_key,
        caller=visit.caller,
    )
    try:
        log = await runner.start(conversation, asked, key)
    except RefusedError as refusal:
        status, wait = _REFUSALS[refusal.code]
        raise Problem(status, str(refusal), code=refusal.code, retry_after=wait) from refusal
    return _stream(request, log)


@get("/api/conversations/{conversation_id:str}/turns/{turn_id:str}/events", media_type="text/event-stream")
async def resume(
    request: Request,
    runner: Given[Runner],
    visit: Given[Visit],
    conversation: Given[Conversation],
    turn_id: FromPath[str],
) -> ASGIApp:
    """Give the same stream again, after the event that `Last-Event-ID` names."""
    log = runner.log_of(conversation, visit.audience_in(conversation), turn_id)
    if not log:
        raise Problem(404, "That question was lost when the site restarted. Please ask it again.", code="lost")
    return _stream(request, log)


@post("/api/conversations/{conversation_id:str}/turns/{turn_id:str}/stop", status_code=204)
async def stop(runner: Given[Runner], conversation: Given[Conversation], turn_id: FromPath[str]) -> None:
    """Cancel a running turn and its model call."""
    runner.stop(conversation.id, turn_id)


@page_route("/conversations/{conversation_id:str}/recap")
def printable_recap(
    library: Given[Library],
    conversations: Given[Conversations],
    renderer: Given[Renderer],
    visit: Given[Visit],
    conversation: Given[Conversation],
) -> Response[Any]:
    audience = visit.audience_in(conversation)
    turns = conversations.turns(conversation.id)
    scope = library.scope(audience)
    answer = recap(recall.history(turns, scope), scope.collection)
    told = words_of(answer.content)
    answers = [stored.answer for stored in turns if stored.answer]
    return renderer.page(
        "recap.html",
        visit,
        body=Markup(present.to_html(answer.content, answer.citations)),
        citations=answer.citations,
        already_quoted=[cited.n for cited in answer.citations if has_words(told, words_of(cited.quote))],
        modes={earlier.mode for earlier in answers if earlier.citations and not earlier.recap},
    )


@page_route("/conversations/{conversation_id:str}/fit/{turn_id:str}")
def printable_fit(
    request: Request,
    library: Given[Library],
    conversations: Given[Conversations],
    renderer: Given[Renderer],
    visit: Given[Visit],
    conversation_id: FromPath[str],
    turn_id: FromPath[str],
) -> Response[Any]:
    """Show a fit report to whoever asked for it, or to anyone who has both this address and the same invite."""
    missing = Problem(404, "There is no such report for you, or it drew on a note that is no longer shared.")
    conversation = conversations.get(conversation_id)
    if not conversation or not visit.can_open(conversation):
        raise missing
    is_forwardable = bool(conversation.invite) and not conversation.by_owner
    if not is_forwardable and not hmac.compare_digest(conversation.visitor, visitor_of(request)):
        raise missing
    stored = conversations.turn(conversation.id, turn_id)
    if not stored:
        raise missing
    answer = recall.as_shown(stored, library.scope(visit.audience_in(conversation)))
    if not isinstance(answer, turn.Answer) or not answer.fit:
        raise missing
    return renderer.page(
        "fit.html",
        visit,
        forwarded=f"?report={conversation.id}/{stored.id}" if is_forwardable else "",
        opening=stored.question.splitlines()[0],
        made=spelled_date(f"{datetime.fromtimestamp(stored.created, UTC):%Y-%m-%d}"),
        body=Markup(stored.html),
        citations=answer.citations,
    )


def _stream(request: Request, log: EventLog) -> ASGIApp:
    """Return a turn's events as a stream, from after the last that the client says it has."""
    last = request.headers.get("last-event-id", "")
    after = int(last) if re.fullmatch("[0-9]{1,8}", last) else 0

    async def events() -> AsyncIterator[ServerSentEvent]:
        async for event in log.follow(after):
            yield ServerSentEvent(to_json(event.data), event=event.name, id=str(event.id), sep="\n")

    return cast(ASGIApp, EventSourceResponse(events(), sep="\n", send_timeout=60))


ROUTES = [create, vote, read, ask, resume, stop, printable_recap, printable_fit]
