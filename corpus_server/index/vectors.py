"""The `semantic` extra: passages near a question in meaning. Imported only when it is switched on."""

import hashlib
import logging
import sqlite3
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.database import Database, to_json
from corpus_server.errors import AskmeError

log = logging.getLogger(__name__)
Vectors = NDArray[np.float32]
MAX_TOKENS = 256
NEAREST_PASSAGES = 80
USUAL_SIMILARITY = 0.1  # of unrelated texts


class Embedder:
    def __init__(self, model: str) -> None:
        try:
            wanted = ["tokenizer.json", "onnx/model.onnx"]
            folder = Path(model if Path(model).is_dir() else snapshot_download(model, allow_patterns=wanted))
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # the site keeps the other cores
            weights = folder / "onnx/model.onnx" if (folder / "onnx").is_dir() else folder / "model.onnx"
            self._session = onnxruntime.InferenceSession(str(weights), options)
        except Exception as error:
            cause = " ".join(str(error).split())[:200]
            raise AskmeError(f"Cannot load the embedding model {model!r}: {cause}") from error
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def embed(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {given.name: inputs[given.name] for given in self._session.get_inputs()})
        pooled = states[0][0].mean(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled), dtype=np.float32)


class _Table:
    """The vectors of one Scope's passages."""

    def __init__(self) -> None:
        self.built_from = -1
        # The path of each row, the first row of each path, and the rows.
        self.rows: tuple[list[str], dict[str, int], Vectors] = ([], {}, np.zeros((0, 0), dtype=np.float32))


def _new_table(collection: Collection) -> _Table:
    return _Table()


class SemanticIndex:
    def __init__(self, model: str, database: Database) -> None:
        self._model = model
        self._embedder = Embedder(model)
        self._database = database
        self._vectors: dict[str, Vectors] = {}  # by note digest
        self._version = 0
        database.write("CREATE TABLE IF NOT EXISTS embeddings (key TEXT PRIMARY KEY, vector BLOB NOT NULL)")

    def update(self, notes: Iterable[Note], stop: threading.Event) -> None:
        """Embeds what is new. Searches meanwhile use the notes that are done."""
        current = {note.digest: note for note in notes if note.passages}
        self._vectors = {digest: vectors for digest, vectors in self._vectors.items() if digest in current}
        waiting = [note for digest, note in current.items() if digest not in self._vectors]
        reported = time.monotonic()
        for done, note in enumerate(waiting):
            if stop.is_set():
                return
            self._vectors[note.digest] = np.stack([self._cached(text) for text in self._texts(note)])
            if time.monotonic() - reported > 5:
                log.info("Embedded %d of %d notes", done + 1, len(waiting))
                reported, self._version = time.monotonic(), self._version + 1
        if waiting:
            self._prune(current.values())
            log.info("Embedded %d notes: search by meaning is up to date", len(waiting))
            self._version += 1

    def _texts(self, note: Note) -> Sequence[str]:
        return [f"{note.title}. {passage.heading}\n{note.text_of(passage)}" for passage in note.passages]

    def _key(self, text: str) -> str:
        return hashlib.sha256(f"{self._model}\0{text}".encode()).hexdigest()

    def _prune(self, notes: Iterable[Note]) -> None:
        keys = to_json([self._key(text) for note in notes for text in self._texts(note)])
        with suppress(sqlite3.Error):
            self._database.write("DELETE FROM embeddings WHERE key NOT IN (SELECT value FROM json_each(?))", keys)

    def _cached(self, text: str) -> Vectors:
        key = self._key(text)
        if rows := self._database.rows("SELECT vector FROM embeddings WHERE key = ?", key):
            return np.frombuffer(rows[0][0], dtype=np.float32)
        vector = self._embedder.embed(text)
        try:
            self._database.write("INSERT OR REPLACE INTO embeddings VALUES (?, ?)", key, vector.tobytes())
        except sqlite3.Error:
            log.debug("An embedding could not be cached")
        return vector

    def similar(self, question: str, collection: Collection, also: Iterable[str]) -> dict[str, list[float]]:
        """The similarity of each passage, in the nearest notes and in those of `also`."""
        table = collection.derive(_new_table)
        if table.built_from != self._version:
            table.built_from, vectors = self._version, self._vectors
            ready = [note for note in collection.notes.values() if note.digest in vectors]
            paths = [note.path for note in ready for _ in note.passages]
            starts = dict(zip(reversed(paths), reversed(range(len(paths))), strict=True))
            table.rows = (paths, starts, np.concatenate([vectors[n.digest] for n in ready])) if ready else table.rows
        paths, starts, matrix = table.rows
        if not paths:
            return {}
        scores = matrix @ self._embedder.embed(question)
        # To a model that does not know the notes' language, every passage is near every question.
        scores -= max(float(np.median(scores)) - USUAL_SIMILARITY, 0) * len(scores) / (len(scores) + 10)
        wanted = [*(paths[row] for row in np.argsort(-scores)[:NEAREST_PASSAGES]), *filter(starts.__contains__, also)]
        return {path: scores[starts[path] :][: len(collection.notes[path].passages)].tolist() for path in wanted}
