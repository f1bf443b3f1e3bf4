"""A vector for every sentence and passage, and how near each is to a question."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

Floats = NDArray[np.float32]
USUAL_SIMILARITY = 0.1  # of unrelated texts
DECIMALS = 4  # past them, a product depends on where its row stands, and so on hidden notes


class Rows(Struct, frozen=True, gc=False):
    """Where a note's vectors are. Each passage has a row of its own, followed by one for each of its pieces."""

    starts: tuple[int, ...]  # of each passage, and last the note's end
    keys: tuple[str, ...]  # of each passage in the cache


class Nearness:
    """Of one question to the notes of one Scope."""

    def __init__(self, scores: Floats, view: "_View") -> None:
        self._scores = scores
        self._view = view

    def of(self, note: Note, passage: int) -> list[float]:
        """The passage's similarity, and then each of its pieces'. Empty for a note that is not embedded."""
        rows = self._view.rows.get(note.path)
        return list(self._scores[rows.starts[passage] : rows.starts[passage + 1]].tolist()) if rows else []

    def nearest(self, count: int) -> list[tuple[Note, int, float]]:
        """Passages, by the mean of their own similarity and their best piece's."""
        starts = self._view.starts
        both = (
            np.maximum.reduceat(self._scores, self._view.table.starts)[self._view.places] + self._scores[starts]
        ) / 2
        order: list[int] = np.argsort(-both, kind="stable")[:count].tolist()
        return [(*self._view.passages[place], float(both[place])) for place in order]


class VectorTable:
    """Of one state of the vault. It is read only through the notes of a Scope."""

    def __init__(self, embedder: "Embedder", matrix: Floats, rows: Mapping[str, Rows]) -> None:
        self.embedder = embedder
        self.matrix = matrix
        self.rows = rows  # by digest
        self.starts = np.array([start for note in rows.values() for start in note.starts[:-1]], dtype=np.intp)

    def nearness(self, question: str, collection: Collection) -> Nearness | None:
        latest = collection.derive(_latest_view)
        view = latest[0] if latest and latest[0].table is self else _View(self, collection)
        latest[:] = [view]
        if not len(view.starts):
            return None
        scores = self.matrix @ self.embedder.embed_question(question)
        # To some models, and to any that does not know the notes' language, every text is near every other.
        excess = max(float(np.median(scores[view.starts])) - USUAL_SIMILARITY, 0) * view.trust
        return Nearness(np.round((scores - excess) / (1 - excess), DECIMALS), view)


class _View:
    """The part of a table that one Scope may use."""

    FEW_PASSAGES = 10  # their median says little

    def __init__(self, table: VectorTable, collection: Collection) -> None:
        self.table = table
        notes = [note for note in collection.notes.values() if note.digest in table.rows]
        self.rows = {note.path: table.rows[note.digest] for note in notes}
        self.passages = [(note, index) for note in notes for index in range(len(note.passages))]
        self.starts = np.array([start for rows in self.rows.values() for start in rows.starts[:-1]], dtype=np.intp)
        self.places = np.searchsorted(table.starts, self.starts)
        self.trust = len(self.starts) / (len(self.starts) + self.FEW_PASSAGES)


def _latest_view(collection: Collection) -> list[_View]:
    return []
