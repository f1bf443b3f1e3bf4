"""The retrieval that comes before any answer, so that a plain question takes one model round."""

import asyncio
import re

from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Request
from corpus_server.index.languages import analyse
from corpus_server.search.strength import WEAK
from corpus_server.tools.results import Excerpt, ReadResult, SearchResult
from retrieval_mcp.server import ToolError
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS, Read, Search

HITS = 8
PASSAGES = 10
MAX_PINNED_NOTES = 8
_REFERS_BACK = re.compile(
    r"(?i)^\W*(and|but|so|also|then|what about|how about|why\W*$|und|aber|y|pero|а|и)\b"
    r"|\b(it|its|they|them|their|he|she|him|her|his|those|these|else|more|das|dort|davor|eso|это|там)\b|[它那这]"
    r"|(?<!is )(?<!are )\bthere\b(?! (?:is|are|was|were)\b)"
    r"|\b(this|that)\b(?! (?:you|i|we|is|are|was|were|year|week|site)\b)"
)
# Words that point at the note being read, and are not to be looked for in it.
_DEICTIC = re.compile(
    r"(?i)\b(?:this|the) (?:note|page|post|essay|article|piece|project)\b"
    r"|\b(?:summari[sz]e|summary|tl;?dr|main (?:point|idea)s?|gist)\b"
)
_FOLLOW_UP_TERMS = 4


def follow_up_context(request: Request) -> str:
    """What a short question that points backwards is about: the last questions, and the note last cited."""
    words = []
    question = request.question
    for exchange in reversed(request.history[-3:]):
        terms = analyse(question, "en").split()
        if terms and not (
            len(terms) <= _FOLLOW_UP_TERMS * (1 if question.isascii() else 3) and _REFERS_BACK.search(question)
        ):
            break
        question = exchange.question
        words += [question[:300], *(citation.title for citation in exchange.citations[:1])]
    return ". ".join(words)[:MAX_QUERY_CHARACTERS]


async def search(tools: Toolbox, request: Request) -> SearchResult:
    """The note being read, or last cited, comes first if it covers the question or if no other does."""
    question, context = request.question[-MAX_QUERY_CHARACTERS:], follow_up_context(request)
    everywhere = tools.call(Search(question, HITS, PASSAGES, context), SearchResult)
    last_cited = request.history[-1].citations[:1] if context and analyse(question, "en") else ()
    if not (focus := request.about or "".join(citation.path for citation in last_cited)):
        return await everywhere
    within = Search(_DEICTIC.sub(" ", question), 1, PASSAGES // 2, within=focus)
    here, found = await asyncio.gather(tools.call(within, SearchResult), everywhere)
    here = here if here.terms else replace(here, strength=1.0)  # "what is this about?"
    first, second = (here, found) if here.strength >= min(WEAK, found.strength) else (found, here)
    behind = [replace(passage, score=0.0) for passage in second.passages[: PASSAGES // 2]]
    hits = {hit.path: hit for hit in first.hits + second.hits}
    return replace(first, hits=list(hits.values()), passages=first.passages + behind)


async def read(tools: Toolbox, path: str) -> list[Excerpt]:
    """A note's first page."""
    try:
        return (await tools.call(Read(path), ReadResult)).passages
    except ToolError as error:
        if error.code != "not_found":
            raise
        return []


async def pinned(tools: Toolbox, scope: Scope) -> list[Excerpt]:
    pages = await asyncio.gather(*(read(tools, note.path) for note in scope.pinned[:MAX_PINNED_NOTES]))
    return [excerpt for page in pages for excerpt in page]
