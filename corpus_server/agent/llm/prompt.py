"""The prompt, assembled from the named parts in `prompts/`."""

import hashlib
from collections.abc import Sequence
from functools import cache, partial
from html import escape
from pathlib import Path

import jinja2

from corpus_server.access.scope import Scope
from corpus_server.agent.llm.providers.base import Message, Prompt
from corpus_server.agent.markers import without_markers
from corpus_server.agent.turn import Request, Trace, Verdict
from corpus_server.corpus.text import shorten

HISTORY_TURNS = 6
HISTORY_CHARACTERS = 1500
_FOLDER = Path(__file__).parent / "prompts"
_text = partial(escape, quote=False)
_parts = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER), undefined=jinja2.StrictUndefined, auto_reload=False
)
_parts.filters["text"] = _text


@cache
def _part_id(name: str) -> str:
    return f"{name}@{hashlib.sha256((_FOLDER / f'{name}.txt').read_bytes()).hexdigest()[:8]}"


def summary_prompt(text: str) -> Prompt:
    return Prompt(_parts.get_template("summary.txt").render(), (Message("user", _text(text)),))


class PromptWriter:
    def __init__(self, request: Request, scope: Scope, pinned: str, trace: Trace) -> None:
        self._request = request
        self._scope = scope
        self._pinned = pinned
        self._trace = trace

    def write(
        self, passages: str, *, weak: bool, tools: bool, draft: str = "", failures: Sequence[Verdict] = ()
    ) -> Prompt:
        """The system parts do not depend on the question, so a provider can cache them."""
        system = [
            self._part("voice", owner=_text(self._scope.owner_name) or "the owner"),
            self._part("evidence"),
            self._part("citations"),
            self._part("tools") if tools else "",
            self._part("persona", persona=self._scope.role.persona) if self._scope.role.persona else "",
            self._part("pinned", passages=self._pinned) if self._pinned else "",
        ]
        messages = []
        for exchange in self._request.history[-HISTORY_TURNS:]:
            question, content = exchange.question, without_markers(exchange.content)
            messages.append(Message("user", f"<question>{_text(shorten(question, HISTORY_CHARACTERS))}</question>"))
            messages.append(Message("assistant", _text(shorten(content, HISTORY_CHARACTERS))))
        question, about = _text(self._request.question), self._request.about
        last = self._part("question", passages=passages, weak=weak, tools=tools, about=about, question=question)
        if self._request.visitor:
            last = self._part("visitor", visitor=_text(self._request.visitor)) + "\n\n" + last
        if failures:
            last += "\n\n" + self._part("review", draft=_text(draft), failures=failures)
        prompt = Prompt("\n\n".join(filter(None, system)), (*messages, Message("user", last)))
        self._trace.prompt_hash = self._trace.prompt_hash or prompt.digest
        return prompt

    def _part(self, name: str, **values: object) -> str:
        self._trace.prompt_parts = tuple(dict.fromkeys([*self._trace.prompt_parts, _part_id(name)]))
        return _parts.get_template(f"{name}.txt").render(values).strip()
