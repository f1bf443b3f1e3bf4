"""A site's models, from not yet fetched to loaded."""

import asyncio
import logging
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from corpus_server.errors import AskmeError
from corpus_server.inference.catalogue import READER, RERANKER, Source, embedder_for
from corpus_server.inference.pool import InferencePool
from corpus_server.inference.store import MAX_CAUSE_CHARACTERS, ModelStore
from corpus_server.settings import Settings

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder, Network, Reader, Reranker

log = logging.getLogger(__name__)
N = TypeVar("N", bound="Network")


class Networks(Struct, frozen=True):
    embedder: "Embedder"
    reranker: "Reranker"
    reader: "Reader | None"  # the largest download, and the site does fairly well without it


class LocalModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = ModelStore(settings.models_dir)
        self._pool = InferencePool()
        self.networks: Networks | None = None
        self.problem = ""  # for the owner: what could not be had, and what follows

    async def load(self) -> None:
        """Fetches what is missing. It can be called again after a problem."""
        # Imported here, so that a site with the models off spends no memory on their runtime.
        from corpus_server.inference.networks import Embedder, Reader, Reranker

        try:
            if self.networks:
                embedder, reranker = self.networks.embedder, self.networks.reranker
            else:
                embedder = await self._open(Embedder, embedder_for(self._settings))
                reranker = await self._open(Reranker, RERANKER)
        except AskmeError as error:
            return self._report(f"The local models are off, and answers go by words alone. {error}.")
        try:
            self.networks, self.problem = Networks(embedder, reranker, await self._open(Reader, READER)), ""
        except AskmeError as error:
            self.networks = Networks(embedder, reranker, None)
            self._report(f"One local model is missing, so answers are less exact. {error}.")
        return None

    async def _open(self, kind: type[N], source: Source) -> N:
        folder = await self._store.get(source)
        try:
            return await asyncio.to_thread(kind, folder, self._pool)
        except Exception as error:  # ONNX Runtime and the tokenizer share no base class
            raise AskmeError(f"{source.name} cannot be loaded: {str(error)[:MAX_CAUSE_CHARACTERS]}") from error

    def _report(self, problem: str) -> None:
        self.problem = f"{problem} `askme setup models` tries again."
        log.warning(self.problem)

    def close(self) -> None:
        self._pool.close()
