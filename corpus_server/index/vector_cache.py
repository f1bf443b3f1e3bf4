"""Embeds the notes, through a cache on disk."""

import hashlib
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from corpus_server.corpus.note import Note
from corpus_server.corpus.pieces import pieces_of
from corpus_server.database import Database, to_json
from corpus_server.index.vectors import Rows, VectorTable

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

log = logging.getLogger(__name__)
REPORT_SECONDS = 5
Floats = NDArray[np.floating]
LabelsOf = Callable[[Note], list[str]]  # what stands before each passage's sentences


class VectorCache:
    """`embeddings.db`, keyed by the words embedded, so that an edit costs only the passages that it changed."""

    def __init__(
        self, embedder: "Embedder", database: Database, language_of: Callable[[Note], str], labels_of: LabelsOf
    ) -> None:
        self._labels_of = labels_of
        self._language_of = language_of
        self._embedder = embedder
        self._database = database
        with suppress(sqlite3.Error):
            database.db.enable_wal()
            database.write("CREATE TABLE IF NOT EXISTS embeddings (key TEXT PRIMARY KEY, vector BLOB NOT NULL)")

    def table_for(self, notes: Sequence[Note], before: VectorTable | None, stop: threading.Event) -> VectorTable:
        blocks: list[Floats] = []
        rows: dict[str, Rows] = {}
        size = 0
        for note in _with_progress(notes):
            if before and (known := before.rows.get(note.digest)):
                keys, starts = known.keys, known.starts
                passages = [before.matrix[start:end] for start, end in pairwise(starts)]
            else:
                labelled = enumerate(self._labels_of(note))
                keys, found = zip(*(self._passage(note, index, label, stop) for index, label in labelled), strict=True)
                passages = list(found)
            ends = size + np.cumsum([len(passage) for passage in passages])
            rows[note.digest] = Rows((size, *ends.tolist()), keys)
            blocks += passages
            size = int(ends[-1])
        with suppress(sqlite3.Error):
            kept = to_json([key for note in rows.values() for key in note.keys])
            self._database.write("DELETE FROM embeddings WHERE key NOT IN (SELECT value FROM json_each(?))", kept)
        return VectorTable(self._embedder, np.concatenate(blocks or [np.zeros((0, 0))], dtype=np.float32), rows)

    def _passage(self, note: Note, index: int, label: str, stop: threading.Event) -> tuple[str, Floats]:
        if stop.is_set():
            raise InterruptedError
        texts = [f"{label} {piece.wording}" for piece in pieces_of(note, index, self._language_of(note))]
        key = hashlib.sha256(to_json([self._embedder.id, texts]).encode()).hexdigest()[:32]
        with suppress(sqlite3.Error, ValueError):
            for (stored,) in self._database.rows("SELECT vector FROM embeddings WHERE key = ?", key):
                return key, np.frombuffer(stored, dtype=np.float16).reshape(len(texts) + 1, -1)
        vectors = self._embedder.embed(texts)
        whole = vectors.mean(axis=0)
        compact = np.vstack([whole / np.linalg.norm(whole), vectors]).astype(np.float16)
        with suppress(sqlite3.Error):
            self._database.write(
                "INSERT OR REPLACE INTO embeddings (key, vector) VALUES (?, ?)", key, compact.tobytes()
            )
        return key, compact


def _with_progress(notes: Sequence[Note]) -> Iterator[Note]:
    reported = time.monotonic()
    for done, note in enumerate(notes):
        if time.monotonic() - reported > REPORT_SECONDS:
            log.info("Embedded %d of %d notes", done, len(notes))
            reported = time.monotonic()
        yield note
