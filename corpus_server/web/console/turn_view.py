"""A turn for the owner, with one numbering for its answer, its evidence and its check.

A model cites passages by their place in its prompt. Here each has the number that the visitor saw, and the rest follow.
"""

import re

from markupsafe import Markup, escape
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.turn import Citation, Shown, Trace, Verdict
from corpus_server.conversations.replies import Failure
from corpus_server.conversations.store import Turn


class TurnView(Struct, frozen=True):
    turn: Turn
    answer: Markup
    sources: list[tuple[Citation, Shown | None]]  # each with the passage that it quotes
    uncited: list[Shown]
    verdicts: list[Verdict]


def view_of(turn: Turn) -> TurnView:
    """Number a turn's cited passages as its answer does, and the uncited ones after them."""
    trace = turn.trace or Trace()
    sources = [(citation, _passage_of(citation, trace.evidence)) for citation in turn.citations]
    # From a passage's number in the prompt to its number here. If it is cited twice, the first citation's is kept.
    numbers = {passage.n: citation.n for citation, passage in reversed(sources) if passage}
    uncited = [passage for passage in trace.evidence if passage.n not in numbers]
    numbers |= {passage.n: n for n, passage in enumerate(uncited, len(sources) + 1)}
    verdicts = [
        replace(verdict, sentence=markers.rewrite(verdict.sentence, lambda n: f"[{numbers.get(n, '?')}]"))
        for verdict in trace.verdicts
    ]
    return TurnView(turn, _with_links(turn), sources, uncited, verdicts)


def _passage_of(citation: Citation, evidence: list[Shown]) -> Shown | None:
    """Return the passage of the cited note that holds the most of the citation's quotation, if any holds a line."""
    lines = citation.quote.split("\n")
    holders = (
        passage for passage in evidence if passage.path == citation.path and any(line in passage.text for line in lines)
    )
    return max(holders, key=lambda passage: sum(len(line) for line in lines if line in passage.text), default=None)


def _with_links(turn: Turn) -> Markup:
    """Return the reply as HTML, with each marker leading to its passage on the same page."""
    if isinstance(turn.reply, Failure):
        return escape(turn.reply.detail)

    def link(marker: re.Match[str]) -> str:
        return Markup('<sup><a class="cite" href="#{0}-{1}">{1}</a></sup>').format(turn.id, marker[1])

    return Markup(re.sub(r'<sup data-cite="?(\d+)"?>\d+</sup>', link, turn.html))
