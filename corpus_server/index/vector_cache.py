"""Embeds the notes, through a cache on disk."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from corpus_server.corpus.note import Note
from corpus_server.corpus.pieces import pieces_of
from corpus_server.database import Database, to_json
from corpus_server.index.index_file import code_version
from corpus_server.index.vectors import Embedded, as_rows, row_type

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

LabelsOf = Callable[[Note], list[str]]  # what stands before each passage's sentences
_AMONG = "IN (SELECT value FROM json_each(?))"


class VectorCache:
    """`embeddings.db`, keyed by the words embedded, so that an edit costs only the passages that it changed.

    It also lists each note's passages, so that a start need not split every note into sentences to find them.
    """

    def __init__(
        self, embedder: "Embedder", database: Database, language_of: Callable[[Note], str], labels_of: LabelsOf
    ) -> None:
        self._labels_of = labels_of
        self._language_of = language_of
        self._embedder = embedder
        self._database = database
        self._row_bytes = row_type(len(embedder.embed_question(""))).itemsize
        with suppress(sqlite3.Error):
            database.db.enable_wal()
            database.write("DROP TABLE IF EXISTS embeddings")
            database.write("CREATE TABLE IF NOT EXISTS passages (key TEXT PRIMARY KEY, vectors BLOB NOT NULL)")
            database.write("CREATE TABLE IF NOT EXISTS notes (digest TEXT PRIMARY KEY, made_by TEXT, keys TEXT)")

    def stored(self, note: Note) -> Embedded | None:
        """Return a note's vectors if all were stored for this very version of it."""
        sql = "SELECT keys FROM notes WHERE digest = ? AND made_by = ?"
        with suppress(sqlite3.Error):
            for (listed,) in self._database.rows(sql, note.digest, self._made_by(note)):
                keys = tuple(listed.split())
                found = self._passages(keys)
                if len(keys) == len(note.passages) and found.keys() == set(keys):
                    return Embedded(tuple(found[key] for key in keys), keys)
        return None

    def embed(self, note: Note, check_stop: Callable[[], None]) -> Embedded:
        """Embed those of a note's passages that are not stored, and store them."""
        texts_by_key = {}
        keys = []
        for index, label in enumerate(self._labels_of(note)):
            texts = [f"{label} {piece.wording}" for piece in pieces_of(note, index, self._language_of(note))]
            key = _key([self._embedder.id, texts])
            keys.append(key)
            texts_by_key[key] = texts
        found = self._passages(keys)
        new = {}
        for key, texts in texts_by_key.items():
            rows = len(texts) + 1  # the passage's own, and one for each piece
            if len(found.get(key, b"")) != rows * self._row_bytes:
                check_stop()
                new[key] = self._vectors_of(texts)
        with suppress(sqlite3.Error), self._database.transaction() as db:
            db.conn.executemany("INSERT OR REPLACE INTO passages VALUES (?, ?)", new.items())
            listing = (note.digest, self._made_by(note), " ".join(keys))
            db.conn.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", listing)
        found |= new
        return Embedded(tuple(found[key] for key in keys), tuple(keys))

    def keep_only(self, notes: Mapping[str, Embedded]) -> None:
        with suppress(sqlite3.Error):
            self._database.write(f"DELETE FROM notes WHERE digest NOT {_AMONG}", to_json(list(notes)))
            self._database.write(f"DELETE FROM passages WHERE key NOT {_AMONG}", to_json(_keys_of(notes.values())))

    def drop(self, gone: Mapping[str, Embedded], new: Iterable[Embedded]) -> None:
        """Delete the vectors of notes that have gone, but for those that new versions of them still have."""
        unused = set(_keys_of(gone.values())).difference(_keys_of(new))
        with suppress(sqlite3.Error):
            self._database.write(f"DELETE FROM notes WHERE digest {_AMONG}", to_json(list(gone)))
            self._database.write(f"DELETE FROM passages WHERE key {_AMONG}", to_json(unused))

    def _passages(self, keys: Sequence[str]) -> dict[str, bytes]:
        with suppress(sqlite3.Error):
            rows = self._database.rows(f"SELECT key, vectors FROM passages WHERE key {_AMONG}", to_json(keys))
            return {key: stored for key, stored in rows if stored and len(stored) % self._row_bytes == 0}
        return {}

    def _vectors_of(self, texts: Sequence[str]) -> bytes:
        """Return one passage's rows: the mean of its pieces' vectors, and then each piece's."""
        vectors = self._embedder.embed(texts)
        whole = vectors.mean(axis=0)
        return as_rows(np.vstack([whole / np.linalg.norm(whole), vectors])).tobytes()

    def _made_by(self, note: Note) -> str:
        """Return a digest of all but the note itself that decides its vectors."""
        return _key([self._embedder.id, code_version(), self._labels_of(note)])


def _key(parts: object) -> str:
    return hashlib.sha256(to_json(parts).encode()).hexdigest()[:32]


def _keys_of(notes: Iterable[Embedded]) -> list[str]:
    keys: list[str] = []
    for embedded in notes:
        keys += embedded.keys
    return keys
