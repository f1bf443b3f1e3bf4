"""Fills a template with what every page shows: the owner's name and look, the menu, and the chat."""

import hashlib
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import jinja2
from litestar import MediaType, Response
from msgspec import Struct

from corpus_server.access.invites import Invites
from corpus_server.access.scope import Scope
from corpus_server.actions.registry import Registry
from corpus_server.agent.career.starters import starters_for
from corpus_server.bundled import ROOT
from corpus_server.console.auditing.readers import EVERYONE, in_words, readers_of
from corpus_server.corpus import urls
from corpus_server.corpus.cv_data.addresses import label_of
from corpus_server.corpus.dates import spelled_date
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import shorten
from corpus_server.database import to_json
from corpus_server.library.library import Library
from corpus_server.prepared.index import PreparedIndex
from corpus_server.profile.introduction import addresses_of, portrait_of
from corpus_server.web.diagrams import Diagrams
from corpus_server.web.filters import excerpt, moment, reading_minutes, typeset
from corpus_server.web.fits import Fits
from corpus_server.web.navigation import navigation
from corpus_server.web.visit import Visit

MAX_OFFERED_QUESTIONS = 100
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


class Renderer:
    def __init__(
        self,
        library: Library,
        invites: Invites,
        registry: Registry,
        prepared: PreparedIndex,
        diagrams: Diagrams,
        fits: Fits,
    ) -> None:
        self._library = library
        self._invites = invites
        self._prepared = prepared
        self.registry = registry
        self.diagrams = diagrams
        self.fits = fits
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
            moment=partial(moment, zone=ZoneInfo(library.settings.timezone)),
            json=to_json,
            spelled=spelled_date,
            excerpt=excerpt,
            minutes=reading_minutes,
            shorten=shorten,
        )
        self.templates.globals.update(urls=urls, version=_static_version(), readers_of=self._readers_of)

    def page(self, template: str, visit: Visit, status: int = 200, **values: Any) -> Response[Any]:
        return Response(self.render(template, visit, **values), status_code=status, media_type=MediaType.HTML)

    def render(self, template: str, visit: Visit, **values: Any) -> str:
        """Return a template as text, filled in for this visit."""
        scope = visit.scope
        settings = self._library.settings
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

    def chat_setup(self, visit: Visit) -> ChatSetup:
        """Return what a chat box shows before its first question."""
        settings = self._library.settings
        approved = dict(islice(self._prepared.approved(visit.scope).items(), MAX_OFFERED_QUESTIONS))
        notice = QUOTED_NOTICE if settings.provider == "quote" else WORDED_NOTICE
        csrf = visit.signer.csrf() if visit.signer else ""
        return ChatSetup(
            notice=notice,
            starters=starters_for(visit.scope, approved),
            actions=self.offered(visit),
            providers=list(settings.visitor_providers),
            contact=contact_link(visit.scope, settings.contact),
            worded_notice=WORDED_NOTICE,
            also_ask=approved,
            csrf=csrf,
        )

    def offered(self, visit: Visit) -> dict[str, str]:
        """Return the title of each action that this visitor may use."""
        return {name: action.title for name, action in self.registry.offered(visit.audience.role).items()}

    def _readers_of(self, note: Note) -> str:
        """Return a sentence that tells the owner who can read a note."""
        names = readers_of(self._library.wall, note.path, self._invites.all())
        who = "Everyone" if names == [EVERYONE] else f"Only {in_words(['you', *names])}"
        sentence = f"{who} can read this"
        if names and note.meta.unlisted:
            sentence += ", by its address"
        if names and note.parts:
            sentence += ", but for its private parts"
        return sentence


def contact_link(scope: Scope, contact: str) -> str:
    """Return where "get in touch" leads: the `contact` setting, or else a contact or about page."""
    if contact:
        return contact if ":" in contact else f"mailto:{contact}"
    found = [*scope.collection.named("contact"), *scope.collection.named("about")]
    return scope.collection.url(found[0]) if found else ""


def _static_version() -> str:
    files = sorted(file for file in Path(ROOT / "static").rglob("*") if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]
