"""The fit report for an advert on one of the owner's pages.

A report takes seconds to make, so it is cached with the Collection that it was made from.
"""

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

CACHED_REPORTS = 32  # for each Collection
PATIENCE_SECONDS = 0.5  # how long a page waits for its report; set by hand


def _report_cache(collection: Collection) -> LRUCache[tuple[str, str], Future[Answer | None]]:
    return LRUCache(CACHED_REPORTS)


class Fits:
    def __init__(self, library: Library, meaning: MeaningIndex, adverts: AdvertAnswerer) -> None:
        self._library = library
        self._meaning = meaning
        self._adverts = adverts
        self._loop = asyncio.get_running_loop()
        self._one_at_a_time = asyncio.Lock()
        self._cache_lock = threading.Lock()

    def of(self, advert: str, audience: Audience, patience: float = PATIENCE_SECONDS) -> Answer | None:
        """Return the report, or None while it is being worked out. It blocks, so never call it on the event loop."""
        key = (advert, self._meaning.state)
        with self._cache_lock:
            cache = self._library.scope(audience).collection.derive(_report_cache)
            if key not in cache:
                cache[key] = asyncio.run_coroutine_threadsafe(self._work_out(advert, audience), self._loop)
            future = cache[key]
        if not wait([future], patience).done:
            return None
        failure = future.exception()
        if failure:  # the next view tries again
            with self._cache_lock:
                cache.pop(key, None)
        if isinstance(failure, ToolError):  # search was restarting
            return None
        answer = future.result()
        if not answer:
            raise BlockError("no requirements were found in the advert")
        return answer

    async def _work_out(self, advert: str, audience: Audience) -> Answer | None:
        async with self._one_at_a_time:
            return await self._adverts.report_for_a_page(advert, audience)
