"""The prompt, assembled from the named parts in `prompts/`."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, partial
from html import escape
from itertools import takewhile
from pathlib import Path

import jinja2
import msgspec

from corpus_server.access.scope import Scope
from corpus_server.agent.evidence import Evidence, as_tag
from corpus_server.agent.llm.providers.base import Message, Model, Prompt, Session, ToolSet
from corpus_server.agent.llm.providers.failures import ModelError, Option
from corpus_server.agent.markers import without_markers
from corpus_server.agent.turn import Exchange, Request, Trace, Verdict
from corpus_server.corpus.text import shorten
from corpus_server.tools.results import Excerpt

HISTORY_TURNS = 6
HISTORY_CHARACTERS = 1500
NEEDED_PASSAGES = 3  # the best of a search come before the conversation and the pinned notes
TOOLS_SHARE = 0.3  # in a context that they would fill more of, the room is better spent on passages
MARGIN_BYTES = 16  # for a passage's number, or a message's role
_FOLDER = Path(__file__).parent / "prompts"
_text = partial(escape, quote=False)
_parts = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER), undefined=jinja2.StrictUndefined, auto_reload=False
)
_parts.filters["text"] = _text


@cache
def _part_id(name: str) -> str:
    return f"{name}@{hashlib.sha256((_FOLDER / f'{name}.txt').read_bytes()).hexdigest()[:8]}"


def task_prompt(name: str, markup: str) -> Prompt:
    return Prompt(_parts.get_template(f"{name}.txt").render(), (Message("user", markup),))


def summary_prompt(text: str) -> Prompt:
    return task_prompt("summary", _text(text))


class PromptWriter:
    def __init__(
        self, model: Model, request: Request, scope: Scope, evidence: Evidence, trace: Trace, pinned: Sequence[Excerpt]
    ) -> None:
        self._model = model
        self._request = request
        self._scope = scope
        self._evidence = evidence
        self._trace = trace
        self._pinned = list(pinned)

    def open(
        self,
        best_first: Sequence[Excerpt],
        tools: ToolSet,
        *,
        weak: bool = False,
        draft: str = "",
        failures: Sequence[Verdict] = (),
    ) -> Session:
        """With as much as the model's context holds. A server that gets more may cut it without a word."""
        model = self._model
        if Option.TOOLS in model.refused or model.open(Prompt("", ()), tools).size() > model.room * TOOLS_SHARE:
            tools = {}
        review = partial(self._part, "review", draft=_text(draft), failures=failures) if failures else str
        write = partial(self._write, weak=weak, tools=bool(tools), review=review)
        room = model.room - model.open(write("", "", ()), tools).size()
        history = self._request.history[-HISTORY_TURNS:]
        kept = _fitting(self._by_need(best_first, history), room)
        if best_first and not any(isinstance(one, Excerpt) for one in kept):
            raise ModelError("the question leaves no room for the notes in context_tokens")
        fixed = self._numbers([one for one in self._pinned if one in kept])
        retrieved = [n for n in self._numbers([one for one in best_first if one in kept]) if n not in fixed]
        recent = list(takewhile(kept.__contains__, reversed(history)))[::-1]
        prompt = write(self._evidence.render(fixed), self._evidence.render(retrieved), recent)
        self._trace.prompt_hash = self._trace.prompt_hash or prompt.digest
        return model.open(prompt, tools)

    def _by_need(self, best_first: Sequence[Excerpt], history: Sequence[Exchange]) -> list[Excerpt | Exchange]:
        best, rest = best_first[:NEEDED_PASSAGES], best_first[NEEDED_PASSAGES:]
        return list(dict.fromkeys([*best, *history[-1:], *self._pinned, *rest, *reversed(history)]))

    def _numbers(self, excerpts: Sequence[Excerpt]) -> list[int]:
        self._evidence.add(excerpts)
        return sorted(set(map(self._evidence.number_of, excerpts)))

    def _write(
        self,
        pinned: str,
        passages: str,
        history: Sequence[Exchange],
        *,
        weak: bool,
        tools: bool,
        review: Callable[[], str],
    ) -> Prompt:
        """The system parts do not depend on the question, so a provider can cache them."""
        request, persona = self._request, self._scope.role.persona
        system = [
            self._part("voice", owner=_text(self._scope.owner_name) or "the owner"),
            self._part("evidence"),
            self._part("citations"),
            self._part("tools") if tools else "",
            self._part("persona", persona=persona) if persona else "",
            self._part("pinned", passages=pinned) if self._pinned else "",
        ]
        question = _text(request.question)
        last = [
            self._part("visitor", visitor=_text(request.visitor)) if request.visitor else "",
            self._part("question", passages=passages, weak=weak, tools=tools, about=request.about, question=question),
            review(),
        ]
        earlier = (message for exchange in history for message in _messages(exchange))
        return Prompt(_joined(system), (*earlier, Message("user", _joined(last))))

    def _part(self, name: str, **values: object) -> str:
        self._trace.prompt_parts = tuple(dict.fromkeys([*self._trace.prompt_parts, _part_id(name)]))
        return _parts.get_template(f"{name}.txt").render(values).strip()


def _joined(parts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _messages(exchange: Exchange) -> tuple[Message, Message]:
    question, content = (
        _text(shorten(text, HISTORY_CHARACTERS)) for text in (exchange.question, without_markers(exchange.content))
    )
    return Message("user", f"<question>{question}</question>"), Message("assistant", content)


def _fitting(by_need: Sequence[Excerpt | Exchange], room: int) -> set[Excerpt | Exchange]:
    kept: set[Excerpt | Exchange] = set()
    for one in by_need:
        size = len(msgspec.json.encode(as_tag(0, one) if isinstance(one, Excerpt) else _messages(one))) + MARGIN_BYTES
        if size <= room:
            kept.add(one)
            room -= size
    return kept
