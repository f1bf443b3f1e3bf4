"""The fit for an advert that stands on a page. It takes seconds, so it is kept with the notes that it was made from."""

import asyncio
import threading
from concurrent.futures import Future, wait

from cachetools import LRUCache

from corpus_server.access.scope import Audience
from corpus_server.agent.turn import Answer
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.page_blocks import BlockError
from corpus_server.fit.answerer import AdvertAnswerer
from corpus_server.index.meaning import MeaningIndex
from corpus_server.library.library import Library
from retrieval_mcp.server import ToolError

KEPT = 32
PATIENCE_SECONDS = 0.5


def _kept(collection: Collection) -> LRUCache[tuple[str, str], Future[Answer | None]]:
    return LRUCache(KEPT)


class Fits:
    def __init__(self, library: Library, meaning: MeaningIndex, adverts: AdvertAnswerer) -> None:
        self._library = library
        self._meaning = meaning
        self._adverts = adverts
        self._loop = asyncio.get_running_loop()
        self._one_at_a_time = asyncio.Lock()
        self._lock = threading.Lock()

    def of(self, advert: str, audience: Audience, patience: float = PATIENCE_SECONDS) -> Answer | None:
        """Return the report, or None while it is being worked out. It blocks, so never call it on the event loop."""
        key = (advert, self._meaning.state)
        with self._lock:
            kept = self._library.scope(audience).collection.derive(_kept)
            if key not in kept:
                kept[key] = asyncio.run_coroutine_threadsafe(self._work_out(advert, audience), self._loop)
            fit = kept[key]
        if not wait([fit], patience).done:
            return None
        if isinstance(fit.exception(), ToolError):  # search was restarting
            with self._lock:
                kept.pop(key, None)
            return None
        answer = fit.result()
        if not answer:
            raise BlockError("no requirements were found in the advert")
        return answer

    async def _work_out(self, advert: str, audience: Audience) -> Answer | None:
        async with self._one_at_a_time:
            return await self._adverts.report_for_a_page(advert, audience)
