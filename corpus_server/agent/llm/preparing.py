"""One call in which the provider's model reads one view of one note, and says which questions its words answer."""

from html import unescape

from msgspec.structs import replace

from corpus_server.agent.evidence import element
from corpus_server.agent.llm.json_lines import objects_in
from corpus_server.agent.llm.metering import PROMPT_SHARE, Meter
from corpus_server.agent.llm.prompt import task_prompt
from corpus_server.agent.llm.providers.failures import ModelError
from corpus_server.corpus.note import Block, Note
from corpus_server.corpus.page_kind import PageKind
from corpus_server.prepared.offered import Offered

MAX_CHARACTERS = 40_000  # of a note; what comes after is not read
CHARACTERS_A_TOKEN = 4
PROMPT_TOKENS = 350
LEAST_WRITTEN_TOKENS = 150
MOST_WRITTEN_TOKENS = 2500


def guidance() -> str:
    """Return what makes a good prepared answer."""
    return task_prompt("preparing", "").system


def text_of(view: Note) -> str:
    return "\n".join(map(_line_of, view.blocks))[:MAX_CHARACTERS]


def _line_of(block: Block) -> str:
    mark = {"heading": "#" * block.level + " ", "item": "- "}.get(block.kind, "")
    margin = "> " if block.quoted else ""
    return margin + mark + block.prose


def tokens_for(view: Note) -> tuple[int, int]:
    """Return about how many tokens the call for a view reads, and how many it writes."""
    own = len(text_of(view)) // CHARACTERS_A_TOKEN
    return PROMPT_TOKENS + own, min(max(own // 2, LEAST_WRITTEN_TOKENS), MOST_WRITTEN_TOKENS)


async def offers_for(view: Note, kind: PageKind, meter: Meter) -> list[Offered]:
    """Return the quotations and questions that the model offers for one view of a note."""
    text = text_of(view)[: int(meter.model.room * PROMPT_SHARE)]
    note = element("note", {"title": view.title, "kind": kind, "date": view.meta.date}, text)
    reply = await meter.text(meter.model.open(task_prompt("prepare", note), {}))
    offers = [replace(offer, quote=unescape(offer.quote)) for offer in objects_in(reply, Offered)]
    if not offers and "NONE" not in reply:
        raise ModelError("its reply could not be read")
    return offers
