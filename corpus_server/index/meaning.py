"""Keeps the models loaded and the vectors in step with the notes, and says when they can be used."""

import asyncio
import logging
import threading
from contextlib import closing
from pathlib import Path
from typing import Literal

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.vault import Vault
from corpus_server.database import Database
from corpus_server.index.library import Library
from corpus_server.index.vector_cache import LabelsOf, VectorCache
from corpus_server.index.vectors import Nearness, VectorTable
from corpus_server.inference import memory
from corpus_server.inference.models import LocalModels, Networks
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
ModelState = Literal["loading", "ready", "off"]
RETRY_SECONDS = 900


class MeaningIndex:
    def __init__(
        self, settings: Settings, library: Library, models: LocalModels, cache_file: Path, labels_of: LabelsOf
    ) -> None:
        self._labels_of = labels_of
        self._settings = settings
        self._library = library
        self._cache_file = cache_file
        self.models = models
        self._changed = asyncio.Event()
        self._stop = threading.Event()
        self._embedding = threading.Lock()
        self._embedded: Vault | None = None
        self.table: VectorTable | None = None

    @property
    def networks(self) -> Networks | None:
        """None until the notes have been embedded once. Until then the site goes by words."""
        return self.models.networks if self.table else None

    @property
    def problem(self) -> str:
        return self.models.problem

    @property
    def state(self) -> ModelState:
        if not self._settings.local_models or (self.problem and not self.models.networks):
            return "off"
        return "ready" if self._embedded is self._library.vault else "loading"

    def nearness(self, question: str, collection: Collection, *, english: bool) -> Nearness | None:
        usable = english or self._settings.semantic
        return self.table.nearness(question, collection) if self.table and usable else None

    def notes_changed(self) -> None:
        self._changed.set()

    async def catch_up(self) -> None:
        if not self.models.networks:
            await self.models.load()
        await asyncio.to_thread(self._embed)

    async def follow(self) -> None:
        """Embeds each change, and now and then tries again for a model that could not be had."""
        while True:
            try:
                await asyncio.wait_for(self._changed.wait(), RETRY_SECONDS if self.problem else None)
            except TimeoutError:
                await self.models.load()
            self._changed.clear()
            await asyncio.to_thread(self._embed)

    def _embed(self) -> None:
        with self._embedding:
            vault, networks = self._library.vault, self.models.networks
            if not networks or vault is self._embedded:
                return
            terms_of, any_language = self._library.index.terms_of, self._settings.semantic
            notes = [note for note in vault.every_view if note.passages and (any_language or terms_of(note).english)]
            with closing(Database(self._cache_file, durable=False)) as database:
                cache = VectorCache(networks.retriever, database, lambda note: terms_of(note).language, self._labels_of)
                table = cache.table_for(notes, self.table, self._stop)
            if not self.table:
                log.info("Embedded %d notes: the local models now read the questions", len(notes))
            self.table, self._embedded = table, vault
            memory.give_back()

    def close(self) -> None:
        """Stop embedding, and wait until that has ended."""
        self._stop.set()
        with self._embedding:
            return
