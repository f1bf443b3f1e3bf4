"""A recap of a conversation, made only of answers that have already passed, with their citations."""

from collections.abc import Sequence

from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.quoting.answer import NOTHING_FOUND
from corpus_server.agent.turn import Answer, Citation, Exchange
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.text import shorten

MAX_REPEATED_CHARACTERS = 200  # of each question


def recap(history: Sequence[Exchange], collection: Collection) -> Answer:
    """Return the earlier questions with their answers, and the citations numbered as one list."""
    listed: dict[tuple[str, str], Citation] = {}
    sections = []
    for exchange in history:
        if exchange.recap or not (exchange.citations or exchange.abstained):
            continue
        numbers = {}
        for old in exchange.citations:
            new = listed.setdefault((old.url, old.quote), replace(old, n=len(listed) + 1))
            numbers[old.n] = f"[{new.n}]"
        content = markers.rewrite(exchange.content, numbers.__getitem__) if numbers else NOTHING_FOUND
        page = collection.notes.get(exchange.about)
        where = f", on {markers.as_text(page.title)}" if page else ""
        question = markers.as_text(shorten(exchange.question, MAX_REPEATED_CHARACTERS))
        sections.append(f"**You asked{where}: {question}**\n\n{content}")
    if not sections:
        return Answer("There is nothing to summarise yet. Ask me something first.")
    names_a_page = any(exchange.about in collection.notes for exchange in history)
    return Answer("\n\n".join(sections), tuple(listed.values()), recap=True, borrows=names_a_page)
