"""The prompt, assembled from the named parts in `prompts/`."""

import hashlib
from collections.abc import Sequence, Set
from datetime import date
from functools import cache, partial
from html import escape
from itertools import takewhile
from pathlib import Path

import jinja2
import msgspec
from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.agent.evidence import Evidence, as_opening_tag, as_tag
from corpus_server.agent.grounding import forms
from corpus_server.agent.llm.background import Background
from corpus_server.agent.llm.providers.base import Message, Model, Prompt, Session, ToolSet
from corpus_server.agent.llm.providers.failures import ModelError, Option
from corpus_server.agent.markers import without_markers
from corpus_server.agent.turn import Exchange, Request, Trace, Verdict
from corpus_server.corpus.dates import spelled_date
from corpus_server.corpus.text import shorten
from corpus_server.tools.results import Excerpt, SearchResult

HISTORY_TURNS = 6
HISTORY_CHARACTERS = 1500
NEEDED_PASSAGES = 3  # the best of a search come before the conversation and the pinned notes
TOOLS_SHARE = 0.3  # tools are left out if they would take more of the room, which is better spent on passages
MARGIN_BYTES = 16  # for a passage's number, or a message's role
_FOLDER = Path(__file__).parent / "prompts"
_escaped = partial(escape, quote=False)
_parts = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER), undefined=jinja2.StrictUndefined, auto_reload=False
)
_parts.filters["text"] = _escaped


@cache
def _part_id(name: str) -> str:
    return f"{name}@{hashlib.sha256((_FOLDER / f'{name}.txt').read_bytes()).hexdigest()[:8]}"


def task_prompt(name: str, markup: str, **values: str) -> Prompt:
    """Return a prompt with `prompts/<name>.txt` as its instructions, and `markup`, already escaped, as its message."""
    return Prompt(_parts.get_template(f"{name}.txt").render(values), (Message("user", markup),))


def summary_prompt(text: str) -> Prompt:
    return task_prompt("summary", _escaped(text))


def owner_and_day(owner: str) -> dict[str, str]:
    return {"owner": _escaped(owner) or "the owner", "today": spelled_date(date.today().isoformat())}


class Briefing(Struct, frozen=True):
    """The evidence that a turn begins with."""

    found: SearchResult
    pinned: Sequence[Excerpt]
    background: Background
    last_cited: Sequence[Excerpt]  # by the answer that this question may follow up
    is_small_talk: bool


class ReviewPrompt(Struct, frozen=True):
    """What a model is told for a rewrite."""

    shown: str
    draft: str  # all that came after that
    failures: Sequence[Verdict]


class _Opening(Struct, frozen=True):
    """An entry of the outline, which takes less room than its passage."""

    excerpt: Excerpt


class _Contents(Struct, frozen=True):
    pinned: str = ""
    pages: str = ""
    outline: str = ""
    passages: str = ""
    history: Sequence[Exchange] = ()


_Wanted = Excerpt | _Opening | Exchange


class PromptWriter:
    def __init__(
        self, model: Model, request: Request, scope: Scope, evidence: Evidence, trace: Trace, briefing: Briefing
    ) -> None:
        self._model = model
        self._request = request
        self._scope = scope
        self._evidence = evidence
        self._trace = trace
        self._briefing = briefing

    def open(
        self,
        best_first: Sequence[Excerpt],
        tools: ToolSet,
        *,
        translates: bool,
        weak: bool = False,
        review: ReviewPrompt | None = None,
    ) -> Session:
        """Open a session with as much as the model's context holds, since a server may silently cut what is over.

        `translates` lets the model answer in the visitor's language. `weak` tells it that the search matched poorly.
        """
        model = self._model
        if Option.TOOLS in model.refused or model.open(Prompt("", ()), tools).size() > model.room * TOOLS_SHARE:
            tools = {}
        write = partial(self._write, translates=translates, weak=weak, tools=bool(tools), review=review)
        room = model.room - model.open(write(self._headings()), tools).size()
        history = self._request.history[-HISTORY_TURNS:]
        kept = _fitting(self._by_need(best_first, history), room)
        if best_first and not any(isinstance(wanted, Excerpt) for wanted in kept):
            raise ModelError("the question leaves no room for the notes in context_tokens")
        prompt = write(self._contents(best_first, history, kept))
        self._trace.prompt_hash = self._trace.prompt_hash or prompt.digest
        return model.open(prompt, tools)

    def _headings(self) -> _Contents:
        """Return contents for which a prompt has each of its headings, and nothing under them."""
        briefing = self._briefing
        parts = (briefing.pinned, briefing.background.pages, briefing.background.outline)
        pinned, pages, outline = (" " if part else "" for part in parts)
        return _Contents(pinned, pages, outline)

    def _by_need(self, best_first: Sequence[Excerpt], history: Sequence[Exchange]) -> list[_Wanted]:
        """Return all that could go into the prompt, with what is most needed first."""
        briefing = self._briefing
        by_need: list[_Wanted] = [
            *best_first[:NEEDED_PASSAGES],
            *history[-1:],
            *briefing.last_cited,
            *briefing.pinned,
            *best_first[NEEDED_PASSAGES:],
            *briefing.background.pages,
            *reversed(history),
            *map(_Opening, briefing.background.outline),
        ]
        return list(dict.fromkeys(by_need))

    def _contents(self, best_first: Sequence[Excerpt], history: Sequence[Exchange], kept: Set[_Wanted]) -> _Contents:
        """Render what is kept.

        What does not depend on the question is numbered first, so that its numbers are the same for every question.
        """
        briefing = self._briefing
        evidence = self._evidence
        given: set[int] = set()

        def new_numbers(excerpts: Sequence[Excerpt]) -> list[int]:
            numbers = [n for n in evidence.add(filter(kept.__contains__, excerpts)) if n not in given]
            given.update(numbers)
            return numbers

        pinned = new_numbers(briefing.pinned)
        pages = new_numbers(briefing.background.pages)
        openings = [excerpt for excerpt in briefing.background.outline if _Opening(excerpt) in kept]
        outline = [n for n in evidence.add_openings(openings) if n not in given]
        retrieved = new_numbers([*best_first, *briefing.last_cited])
        recent = list(takewhile(kept.__contains__, reversed(history)))[::-1]
        return _Contents(
            evidence.render(pinned),
            evidence.render(pages),
            evidence.render_openings(outline),
            evidence.render(retrieved),
            recent,
        )

    def _write(
        self, contents: _Contents, *, translates: bool, weak: bool, tools: bool, review: ReviewPrompt | None
    ) -> Prompt:
        """Put the prompt together. Its system parts do not depend on the question, so a provider can cache them."""
        request = self._request
        persona = self._scope.role.persona
        background = self._briefing.background
        system = [
            self._part("voice", translates=translates, **owner_and_day(self._scope.owner_name)),
            self._part("evidence", silent=forms.SILENT),
            self._part("citations", translates=translates, refusal=forms.REFUSAL),
        ]
        if tools:
            system.append(self._part("tools", which=forms.WHICH))
        if persona:
            system.append(self._part("persona", persona=persona))
        if contents.pinned:
            system.append(self._part("pinned", passages=contents.pinned))
        if contents.pages:
            system.append(self._part("owner", passages=contents.pages))
        if contents.outline:
            counts = {"total": background.total, "folders": background.folders}
            system.append(self._part("outline", passages=contents.outline, **counts))
        last = []
        if request.visitor:
            last.append(self._part("visitor", visitor=_escaped(request.visitor)))
        asked = {"about": request.about, "question": _escaped(request.question)}
        last.append(self._part("question", passages=contents.passages, weak=weak, tools=tools, **asked))
        if review:
            last.append(self._part("review", shown=review.shown, draft=review.draft, failures=review.failures))
        messages: list[Message] = []
        for exchange in contents.history:
            messages += _messages(exchange)

        return Prompt("\n\n".join(system), (*messages, Message("user", "\n\n".join(last))))

    def _part(self, name: str, **values: object) -> str:
        """Render one named part of the prompt, and record its version in the trace."""
        self._trace.prompt_parts = tuple(dict.fromkeys([*self._trace.prompt_parts, _part_id(name)]))
        return _parts.get_template(f"{name}.txt").render(values).strip()


def _messages(exchange: Exchange) -> tuple[Message, Message]:
    question, content = (
        _escaped(shorten(text, HISTORY_CHARACTERS)) for text in (exchange.question, without_markers(exchange.content))
    )
    return Message("user", f"<question>{question}</question>"), Message("assistant", content)


def _fitting(by_need: Sequence[_Wanted], room: int) -> set[_Wanted]:
    """Return what fits in `room` bytes, taken in order. What is too large is passed over for what comes after it."""
    kept: set[_Wanted] = set()
    for wanted in by_need:
        size = len(msgspec.json.encode(_as_sent(wanted))) + MARGIN_BYTES
        if size <= room:
            kept.add(wanted)
            room -= size
    return kept


def _as_sent(wanted: _Wanted) -> object:
    if isinstance(wanted, Excerpt):
        return as_tag(0, wanted)
    if isinstance(wanted, _Opening):
        return as_opening_tag(0, wanted.excerpt)
    return _messages(wanted)
