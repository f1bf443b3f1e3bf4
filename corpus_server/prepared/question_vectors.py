"""A vector for each prepared question, through a cache on disk."""

import hashlib
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corpus_server.database import Database, to_json
from corpus_server.index.vectors import Floats

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

BATCH = 64
_TABLE = "CREATE TABLE IF NOT EXISTS questions (key TEXT PRIMARY KEY, vector BLOB NOT NULL)"


class QuestionVectors:
    def __init__(self, cache_file: Path) -> None:
        self._cache_file = cache_file
        self._vectors: dict[str, bytes] = {}  # by `_key`, as 16-bit floats
        self._is_read = False
        self._stop = threading.Event()

    def embed(self, questions: Sequence[str], embedder: "Embedder", most: int | None = None) -> bool:
        """Embed the questions that have no vector yet, up to `most` of them. Return whether all now have one."""
        with closing(Database(self._cache_file, durable=False)) as cache:
            if not self._is_read:
                with suppress(sqlite3.Error):
                    cache.write(_TABLE)
                    self._vectors |= dict(cache.rows("SELECT key, vector FROM questions"))
                self._is_read = True
            missing = [
                question for question in dict.fromkeys(questions) if _key(question, embedder) not in self._vectors
            ]
            chosen = missing[:most]
            for start in range(0, len(chosen), BATCH):
                if self._stop.is_set():
                    return False
                self._embed_batch(chosen[start : start + BATCH], embedder, cache)
        return len(chosen) == len(missing)

    def of(self, questions: Sequence[str], embedder: "Embedder") -> Floats:
        """Return a row for each question. It is all zeros if the question has not been embedded."""
        nothing = np.zeros_like(embedder.embed_question(""), dtype=np.float16).tobytes()
        rows = b"".join(self._vectors.get(_key(question, embedder), nothing) for question in questions)
        return np.frombuffer(rows, dtype=np.float16).reshape(len(questions), -1).astype(np.float32)

    def close(self) -> None:
        self._stop.set()

    def _embed_batch(self, questions: Sequence[str], embedder: "Embedder", cache: Database) -> None:
        vectors = embedder.embed(questions).astype(np.float16)
        new = {_key(question, embedder): vector.tobytes() for question, vector in zip(questions, vectors, strict=True)}
        self._vectors |= new
        with suppress(sqlite3.Error), cache.transaction() as db:
            db.conn.executemany("INSERT OR REPLACE INTO questions VALUES (?, ?)", new.items())


def _key(question: str, embedder: "Embedder") -> str:
    return hashlib.sha256(to_json([embedder.id, question]).encode()).hexdigest()[:32]
