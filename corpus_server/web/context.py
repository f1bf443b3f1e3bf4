"""What every route needs: the site, the visitor, the templates and the rate limits."""

import asyncio
import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import jinja2
from litestar import MediaType, Response
from markupsafe import Markup, escape
from msgspec import Struct

from corpus_server import state
from corpus_server.access.scope import Scope
from corpus_server.agent.career.starters import starters_for
from corpus_server.bundled import ROOT
from corpus_server.corpus import urls
from corpus_server.corpus.cv_data.addresses import label_of
from corpus_server.corpus.dates import spelled_date
from corpus_server.corpus.note import Note
from corpus_server.corpus.rendering.sanitise import sanitise
from corpus_server.corpus.rendering.typeset import with_formulas
from corpus_server.corpus.text import shorten
from corpus_server.database import to_json
from corpus_server.owner.auditing.readers import EVERYONE, in_words, readers_of
from corpus_server.profile.introduction import addresses_of, portrait_of
from corpus_server.site import Site
from corpus_server.trying.comparing import Trial
from corpus_server.web.diagrams import Diagrams
from corpus_server.web.fits import Fits
from corpus_server.web.misconfiguration import Misconfiguration
from corpus_server.web.navigation import navigation
from corpus_server.web.pictures import Pictures
from corpus_server.web.problems import Problem
from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.visit import Request, Visit, identify

T = TypeVar("T")
READERS = 6
WRITERS = 6
MAX_OFFERED_QUESTIONS = 100
WORDS_A_MINUTE = 220
_READ_BY_OWNER = "The owner can read your questions."
WORDED_NOTICE = f"Answers are written by an AI from the notes, and can be wrong. {_READ_BY_OWNER}"
QUOTED_NOTICE = f"Answers are quotations that software picks from the notes. No AI writes them. {_READ_BY_OWNER}"


class ChatSetup(Struct, frozen=True):
    notice: str
    starters: tuple[str, ...]
    actions: dict[str, str]  # with their titles
    providers: list[str]  # for a visitor's own key
    contact: str
    worded_notice: str  # for when a visitor's own key words the answers
    also_ask: dict[str, str]  # approved questions, each with the path of the note that answers it
    csrf: str = ""  # for the owner alone, who can correct an answer


class Web:
    def __init__(self, site: Site, settings_file: Path | None) -> None:
        self.site = site
        self.settings_file = settings_file
        self.diagrams = Diagrams(state.data_folder(site.settings) / "diagrams")
        self.pictures = Pictures(state.data_folder(site.settings) / "pictures")
        self.fits = Fits(site)
        self.limits = RateLimits()
        self.trials: dict[str, tuple[str, Trial]] = {}  # each sign-in's latest trial of a model, with an id
        self.misconfiguration = Misconfiguration()
        # Of their own, so that writers who wait for a locked database hold no reader up.
        self._readers = ThreadPoolExecutor(READERS, "pages")
        # A form may wait for the agent, which needs the default threads.
        self.writers = ThreadPoolExecutor(WRITERS, "forms")
        self.trying = threading.Lock()  # held while a model is tried
        self.templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(ROOT / "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters.update(
            typeset=typeset,
            moment=partial(moment, zone=ZoneInfo(site.settings.timezone)),
            json=to_json,
            spelled=spelled_date,
            excerpt=excerpt,
            minutes=reading_minutes,
            shorten=shorten,
        )
        self.templates.globals.update(
            settings=site.settings, urls=urls, version=_static_version(), readers_of=self._readers_of
        )

    def _readers_of(self, note: Note) -> str:
        """For the owner alone."""
        names = readers_of(self.site.library.wall, note.path, self.site.invites.all())
        who = "Everyone" if names == [EVERYONE] else f"Only {in_words(['you', *names])}"
        sentence = f"{who} can read this"
        if names and note.meta.unlisted:
            sentence += ", by its address"
        if names and note.parts:
            sentence += ", but for its private parts"
        return sentence

    async def read(self, visit: Visit, work: Callable[[], T]) -> T:
        """Off the event loop, and one at a time for each address or invite."""
        async with self.limits.page(visit.caller):
            return await asyncio.get_running_loop().run_in_executor(self._readers, work)

    def offered(self, visit: Visit) -> dict[str, str]:
        """Actions, with their titles."""
        return {name: action.title for name, action in self.site.requests.registry.offered(visit.audience.role).items()}

    def approved_questions(self, visit: Visit) -> dict[str, str]:
        return dict(islice(self.site.prepared.approved(visit.scope).items(), MAX_OFFERED_QUESTIONS))

    def chat_setup(self, visit: Visit) -> ChatSetup:
        settings = self.site.library.settings
        approved = self.approved_questions(visit)
        return ChatSetup(
            QUOTED_NOTICE if settings.provider == "quote" else WORDED_NOTICE,
            starters_for(visit.scope, approved),
            self.offered(visit),
            list(settings.visitor_providers),
            contact_link(visit.scope, settings.contact),
            WORDED_NOTICE,
            approved,
            visit.signer.csrf() if visit.signer else "",
        )

    def render(self, template: str, visit: Visit, **values: Any) -> str:
        scope, settings = visit.scope, self.site.library.settings
        return self.templates.get_template(template).render(
            visit=visit,
            notes=scope.collection,
            settings=settings,
            navigation=navigation(settings.navigation, scope),
            has_photo=bool(settings.photo or portrait_of(scope)),
            links=settings.links or {label_of(address): address for address in addresses_of(scope)},
            name=scope.owner_name or "Ask me",
            tagline=scope.tagline,
            chat=self.chat_setup(visit),
            **values,
        )

    def page(self, template: str, visit: Visit, status: int = 200, **values: Any) -> Response[Any]:
        return Response(self.render(template, visit, **values), status_code=status, media_type=MediaType.HTML)

    def error_page(self, request: Request, problem: Problem) -> Response[Any]:
        try:
            visit = identify(request, self.site)
        except Exception:
            visit = Visit(self.site.library)
        return self.page("error.html", visit, problem.status, problem=problem)


def contact_link(scope: Scope, contact: str) -> str:
    if contact:
        return contact if ":" in contact else f"mailto:{contact}"
    found = [*scope.collection.named("contact"), *scope.collection.named("about")]
    return scope.collection.url(found[0]) if found else ""


def moment(timestamp: float | None, otherwise: str = "never", *, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(timestamp, zone):%d %b %Y, %H:%M %Z}".lstrip("0") if timestamp else otherwise


def typeset(text: str) -> Markup:
    return Markup(sanitise(with_formulas(text)) if "$" in text else escape(text))


def excerpt(note: Note, limit: int = 220) -> str:
    return shorten(note.meta.description or note.first_line, limit)


def reading_minutes(note: Note) -> int:
    words = sum(max(block.text.count(" ") + 1, len(block.text) // 2 * (" " not in block.text)) for block in note.blocks)
    return max(round(words / WORDS_A_MINUTE), 1)


def _static_version() -> str:
    files = sorted(file for file in Path(ROOT / "static").rglob("*") if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]
