"""A reply as the HTML and the data of its closing event."""

import re
from collections.abc import Sequence
from typing import Any

import jinja2
import msgspec
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

from corpus_server.agent import markers
from corpus_server.agent.turn import Answer, Citation, ClarifyingQuestion
from corpus_server.bundled import ROOT
from corpus_server.conversations.replies import Failure, Reply
from corpus_server.corpus.rendering.sanitise import sanitise
from corpus_server.corpus.rendering.typeset import formulas_in, mathematics, with_formulas
from corpus_server.fit.report import LABELS

_markdown = (
    MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "reference", "heading", "lheading"])
)
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(ROOT / "templates"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
# While Markdown is rendered, a citation's number stands between two Unicode noncharacters, which Markdown leaves alone.
_MARKER = re.compile("\ufdd1(\\d+)\ufdd2")


def _text(renderer: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType) -> str:
    """Render text, and typeset its formulas if every one of them is in a quotation."""
    text = tokens[index].content
    formulas = formulas_in(text)
    if formulas and all(f"${formula}$" in env["quoted"] for formula in formulas):
        return sanitise(with_formulas(text))
    return renderer.text(tokens, index, options, env)


def _fence(renderer: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType) -> str:
    """Render a code block, or typeset it if it is a `$$` formula from a quotation."""
    code = tokens[index].content.strip()
    if code.startswith("$$") and code.endswith("$$") and code in env["quoted"]:
        return sanitise(f'<div class="formula" tabindex="0">{mathematics(code[2:-2], display=True)}</div>')
    return renderer.fence(tokens, index, options, env)


_markdown.add_render_rule("text", _text)
_markdown.add_render_rule("fence", _fence)


def to_html(content: str, citations: Sequence[Citation] = ()) -> str:
    """Return an answer's Markdown as HTML. Markers become `<sup data-cite>`, for the page to make into buttons.

    Only formulas that are quoted from the notes are typeset. In a formula of its own, a model could hide from the
    visitor a word that the grounding check has read.
    """
    marked = markers.rewrite(re.sub("[\ufdd1\ufdd2]", "", content), lambda n: f"\ufdd1{n}\ufdd2")
    headings_as_bold = re.sub(r"(?m)^#{1,6} +(.+)$", r"**\1**", marked) if "```" not in marked else marked
    html = _markdown.render(headings_as_bold, {"quoted": "\n".join(citation.quote for citation in citations)})
    return _MARKER.sub(r"<sup data-cite=\1>\1</sup>", html)


def citation_data(citation: Citation) -> dict[str, Any]:
    """Return a citation as it is sent, with HTML if its quotation has a formula."""
    data: dict[str, Any] = msgspec.to_builtins(citation)
    if formulas_in(citation.quote):
        data["html"] = sanitise(with_formulas(citation.quote))
    return data


def closing(reply: Reply) -> tuple[str, dict[str, Any]]:
    """Return the name and the data of the event that ends a turn."""
    data = msgspec.to_builtins(reply)
    if isinstance(reply, Failure):
        return "error", data
    if isinstance(reply, ClarifyingQuestion):
        return "question", data | {"html": to_html(reply.content)}
    del data["suggested"]  # a model's unchecked values for a card's fields. The card itself has the valid ones.
    data["citations"] = [citation_data(citation) for citation in reply.citations]
    data["html"] = _report(reply) if reply.fit else to_html(reply.content, reply.citations)
    data["uncertain"] = reply.uncertain
    return "answer", data


def _report(answer: Answer) -> str:
    template = _templates.get_template("fit_report.html")
    return template.render(fit=answer.fit, citations=answer.citations, set_aside=answer.set_aside, labels=LABELS)
