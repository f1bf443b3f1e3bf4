"""Keeps the models loaded and the vectors in step with the notes, and says when they can be used."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Literal

from msgspec import Struct

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.vault import Vault
from corpus_server.database import Database
from corpus_server.index.vector_cache import LabelsOf, VectorCache
from corpus_server.index.vectors import Nearness, VectorTable
from corpus_server.index.words import WordIndex
from corpus_server.inference import memory
from corpus_server.inference.models import LocalModels, Networks

log = logging.getLogger(__name__)
ModelState = Literal["loading", "ready", "off"]
RETRY_SECONDS = 900
PUT_TO_USE_SECONDS = 5


class EmbeddingProgress(Struct, frozen=True):
    done: int
    total: int  # in notes


class MeaningIndex:
    def __init__(
        self,
        current_vault: Callable[[], Vault],
        words: WordIndex,
        models: LocalModels,
        cache_file: Path,
        labels_of: LabelsOf,
        is_about_the_owner: Callable[[Note], bool],
    ) -> None:
        self._labels_of = labels_of
        self._is_about_the_owner = is_about_the_owner
        self.progress: EmbeddingProgress | None = None  # while notes are being embedded
        self._current_vault = current_vault
        self._words = words
        self._cache_file = cache_file
        self.models = models
        self._changed = asyncio.Event()
        self._stop = threading.Event()
        self._embedding = threading.Lock()
        self._embedded: Vault | None = None  # the last vault that was embedded to the end
        self.table: VectorTable | None = None

    @property
    def networks(self) -> Networks | None:
        """The models, or None until the first notes have been embedded. Until then the site goes by words."""
        return self.models.networks if self.table else None

    @property
    def problem(self) -> str:
        return self.models.problem

    @property
    def state(self) -> ModelState:
        if not self.models.settings.local_models or (self.problem and not self.models.networks):
            return "off"
        if self._embedded is self._current_vault():
            return "ready"
        return "loading"

    def nearness(self, question: str, collection: Collection, *, english: bool) -> Nearness | None:
        usable = english or self.models.settings.semantic
        if self.table and usable:
            return self.table.nearness(question, collection)
        return None

    def notes_changed(self) -> None:
        self._changed.set()

    async def catch_up(self) -> None:
        if not self.models.networks:
            await self.models.load()
        await asyncio.to_thread(self._embed)

    async def follow(self) -> None:
        """Embed each change, and now and then try again for a model that could not be had."""
        while True:
            patience = RETRY_SECONDS if self.problem else None
            try:
                await asyncio.wait_for(self._changed.wait(), patience)
            except TimeoutError:
                await self.models.load()
            self._changed.clear()
            await asyncio.to_thread(self._embed)

    def _embed(self) -> None:
        with self._embedding:
            vault = self._current_vault()
            networks = self.models.networks
            if not networks or vault is self._embedded:
                return
            with closing(Database(self._cache_file, durable=False)) as database:
                cache = VectorCache(networks.retriever, database, self._words.language_of, self._labels_of)
                self._bring_up_to(vault, cache, networks)
            if not self._embedded:
                log.info("Embedded every note: the local models now read the questions")
                memory.give_back()
            self._embedded = vault

    def _bring_up_to(self, vault: Vault, cache: VectorCache, networks: Networks) -> None:
        """Embed the vault's new notes, and replace the table. On the way, it is replaced every few seconds too."""
        before = self.table.notes if self.table else {}
        ready = {note.digest: before[note.digest] for note in vault.every_view if note.digest in before}
        new = [note for note in vault.every_view if note.digest not in before and self._is_wanted(note)]
        for note in new:
            stored = cache.stored(note)
            if stored:
                ready[note.digest] = stored
        waiting = sorted((note for note in new if note.digest not in ready), key=self._urgency, reverse=True)
        put_to_use_at = time.monotonic()
        try:
            for done, note in enumerate(waiting):
                self.progress = EmbeddingProgress(len(ready), len(ready) + len(waiting) - done)
                ready[note.digest] = cache.embed(note, self._check_stop)
                if time.monotonic() - put_to_use_at > PUT_TO_USE_SECONDS:
                    log.info("Embedded %d of %d notes", self.progress.done + 1, self.progress.total)
                    self.table = VectorTable(networks.retriever, dict(ready), self.table)
                    put_to_use_at = time.monotonic()
        finally:
            self.progress = None
        self.table = VectorTable(networks.retriever, ready, self.table)
        if not self._embedded:  # the first pass, when the cache may have notes that went while the site was stopped
            cache.keep_only(ready)
        else:
            gone = {digest: before[digest] for digest in before.keys() - ready.keys()}
            cache.drop(gone, (ready[note.digest] for note in new))

    def _is_wanted(self, note: Note) -> bool:
        return bool(note.passages) and (self.models.settings.semantic or self._words.terms_of(note).english)

    def _urgency(self, note: Note) -> tuple[bool, bool, str]:
        """Return a key that is greater for a note to embed sooner: not hidden, then about the owner, then newer."""
        return not note.meta.hidden_by, self._is_about_the_owner(note), note.meta.date

    def _check_stop(self) -> None:
        if self._stop.is_set():
            raise InterruptedError

    def close(self) -> None:
        """Stop embedding, and wait until that has ended."""
        self._stop.set()
        with self._embedding:
            return
