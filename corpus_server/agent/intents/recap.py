"""A recap of a conversation, made only of answers that have already passed, with their citations."""

from collections.abc import Sequence

from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.turn import Answer, Citation, Exchange
from corpus_server.corpus.text import shorten


def recap(history: Sequence[Exchange]) -> Answer:
    listed: dict[tuple[str, str], Citation] = {}
    sections = []
    for exchange in history:
        if exchange.citations and not exchange.recap:
            numbers = {
                old.n: f"[{listed.setdefault((old.url, old.quote), replace(old, n=len(listed) + 1)).n}]"
                for old in exchange.citations
            }
            content = markers.rewrite(exchange.content, numbers.__getitem__)
            sections.append(f"**You asked: {markers.as_text(shorten(exchange.question, 200))}**\n\n{content}")
    if not sections:
        return Answer("There is nothing to summarise yet. Ask me something first.")
    return Answer("\n\n".join(sections), tuple(listed.values()), recap=True)
