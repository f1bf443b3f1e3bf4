"""A site's models, from not yet fetched to loaded."""

import asyncio
import logging
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from corpus_server.errors import AskmeError
from corpus_server.inference.catalogue import RERANKER, PublishedModel, embedder_for, entailer_for, retriever_for
from corpus_server.inference.pool import InferencePool
from corpus_server.inference.store import MAX_CAUSE_CHARACTERS, ModelStore
from corpus_server.settings import Settings

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder, Entailer, Network, Reranker

log = logging.getLogger(__name__)
N = TypeVar("N", bound="Network")


class Networks(Struct, frozen=True):
    embedder: "Embedder"  # sets one question or line beside another
    retriever: "Embedder"  # sets a question beside the sentences that may answer it
    reranker: "Reranker"


class LocalModels:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._store = ModelStore(settings.models_dir)
        self._pool = InferencePool()
        self.networks: Networks | None = None
        self.entailer: Entailer | None = None
        self.awaits_entailer = settings.local_models and settings.words_answers  # until the first try has ended
        self.problem = ""  # for the owner: what could not be had, and what follows

    @property
    def embedder(self) -> "Embedder | None":
        """The general embedder, once it has loaded."""
        return self.networks.embedder if self.networks else None

    async def load(self) -> None:
        """Fetch and load what is missing. It can be called again after a problem."""
        steps = [self._load_entailer, self._load_networks]
        if not self.settings.words_answers:  # then no answer waits for the entailer
            steps.reverse()
        outcomes = [await step() for step in steps]
        problems = [problem for problem in outcomes if problem]
        self.problem = " ".join([*problems, "`askme setup models` tries again."]) if problems else ""
        if self.problem:
            log.warning(self.problem)

    async def _load_entailer(self) -> str:
        """Load the entailer. Return the problem in words for the owner, or "" if there is none."""
        # Imported here, so that a site with the models off spends no memory on their runtime.
        from corpus_server.inference.networks import Entailer

        try:
            if not self.entailer:
                self.entailer = await self._open(Entailer, entailer_for(self.settings))
        except AskmeError as error:
            problem = f"Written answers are matched by words alone. {error}."
            if self.settings.words_answers:
                return f"Worded answers are checked by rules alone, and marked uncertain. {problem}"
            return problem
        finally:
            self.awaits_entailer = False
        return ""

    async def _load_networks(self) -> str:
        """Load the embedders and the reranker. Return the problem in words for the owner, or "" if there is none."""
        from corpus_server.inference.networks import Embedder, Reranker

        if self.networks:
            return ""
        general = embedder_for(self.settings)
        trained = retriever_for(self.settings)
        try:
            embedder = await self._open(Embedder, general)
            retriever = embedder if trained == general else await self._open(Embedder, trained)
            self.networks = Networks(embedder, retriever, await self._open(Reranker, RERANKER))
        except AskmeError as error:
            return f"The local models are off, and answers go by words alone. {error}."
        return ""

    async def _open(self, kind: type[N], source: PublishedModel) -> N:
        folder = await self._store.get(source)
        try:
            return await asyncio.to_thread(kind, folder, self._pool)
        except Exception as error:  # ONNX Runtime and the tokenizer share no base class
            raise AskmeError(f"{source.name} cannot be loaded: {str(error)[:MAX_CAUSE_CHARACTERS]}") from error

    def close(self) -> None:
        self._pool.close()
