"""An answer as the data of its closing event."""

import re
from typing import Any

import msgspec
from markdown_it import MarkdownIt

from corpus_server.agent import markers
from corpus_server.agent.turn import UNCERTAIN_BELOW, Answer, Question

_markdown = MarkdownIt("commonmark", {"html": False}).disable(["image", "reference", "heading", "lheading"])
_MARKER = re.compile("\ufdd1(\\d+)\ufdd2")


def to_html(content: str) -> str:
    """Markers become `<sup data-cite>`, for the page to make into buttons."""
    marked = markers.rewrite(re.sub("[\ufdd1\ufdd2]", "", content), lambda n: f"\ufdd1{n}\ufdd2")
    headings_as_bold = re.sub(r"(?m)^#{1,6} +(.+)$", r"**\1**", marked) if "```" not in marked else marked
    return _MARKER.sub(r"<sup data-cite=\1>\1</sup>", _markdown.render(headings_as_bold))


def closing(outcome: Answer | Question) -> tuple[str, dict[str, Any]]:
    data = msgspec.to_builtins(outcome) | {"html": to_html(outcome.content)}
    if isinstance(outcome, Question):
        return "question", data
    return "answer", data | {"uncertain": outcome.confidence < UNCERTAIN_BELOW and not outcome.abstained}
