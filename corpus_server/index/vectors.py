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
Rows = NDArray[np.void]  # of `row_type`
# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
USUAL_SIMILARITY = 0.1  # of unrelated texts
DECIMALS = 4
LARGEST_BYTE = 127
LARGEST_EXACT_FLOAT = 2**24
SHORTLIST = 400  # passages whose sentences are compared too; set by eye, at several times what an answer reads
ROWS_AT_ONCE = 512  # as floats, so many stay in the processor's cache


def row_type(width: int) -> np.dtype[np.void]:
    """Return the layout of one vector: a byte for each number, and the scale that they share."""
    return np.dtype([("scale", "<f4"), ("values", "i1", (width,))])


def as_rows(vectors: Floats) -> Rows:
    rows = np.empty(len(vectors), row_type(vectors.shape[1]))
    rows["scale"] = np.abs(vectors).max(axis=1) / LARGEST_BYTE
    rows["values"] = np.rint(vectors / rows["scale"][:, None])
    return rows


class Embedded(Struct, frozen=True, gc=False):
    """One note's vectors. Each passage has a row of its own, followed by one for each of its pieces."""

    passages: tuple[bytes, ...]
    keys: tuple[str, ...]  # of each passage in the cache


class _Question:
    """A question's vector, rounded to whole numbers that are small enough for every product with a row to be exact.

    Otherwise a score's rounding could depend on where its row stands in the table, and so on the hidden notes.
    """

    def __init__(self, vector: Floats) -> None:
        self.row_type = row_type(len(vector))
        largest_value = LARGEST_EXACT_FLOAT // (LARGEST_BYTE * len(vector))
        self._scale = float(np.abs(vector).max()) / largest_value
        self._values = np.rint(vector / self._scale).astype(np.float32)

    def similarities(self, stored: bytes) -> Floats:
        rows = np.frombuffer(stored, self.row_type)
        products = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            some = slice(start, start + ROWS_AT_ONCE)
            products[some] = rows["values"][some].astype(np.float32) @ self._values
        return np.asarray(products * rows["scale"] * np.float32(self._scale))


class VectorTable:
    """The vectors of one state of the vault, hidden notes included. It is read only through the notes of a Scope."""

    def __init__(self, embedder: "Embedder", notes: Mapping[str, Embedded], before: "VectorTable | None") -> None:
        self.embedder = embedder
        self.notes = notes  # by digest
        row_bytes = row_type(len(embedder.embed_question(""))).itemsize
        self.first_rows: dict[str, int] = {}  # of each note, among `own_rows`
        count = 0
        parts = []
        stored = before.own_rows if before else b""
        old_rows = memoryview(stored)
        for digest, embedded in notes.items():
            start = before.first_rows.get(digest) if before else None
            if start is None:
                parts.append(memoryview(b"".join(passage[:row_bytes] for passage in embedded.passages)))
            else:
                parts.append(old_rows[start * row_bytes : (start + len(embedded.passages)) * row_bytes])
            self.first_rows[digest] = count
            count += len(embedded.passages)
        # One row for each passage as a whole, without its pieces. Every question is compared with all of these.
        self.own_rows: bytes = b"".join(parts)

    def nearness(self, question: str, collection: Collection) -> "Nearness | None":
        latest = collection.derive(_slot_for_view)
        view = latest[0] if latest and latest[0].table is self else _View(self, collection)
        latest[:] = [view]
        if not view.notes:
            return None
        return Nearness(_Question(self.embedder.embed_question(question)), view)


class _View:
    """The part of a table that one Scope may use, in the order of its notes."""

    def __init__(self, table: VectorTable, collection: Collection) -> None:
        self.table = table
        self.notes = [note for note in collection.notes.values() if note.digest in table.notes]
        counts = np.array([len(note.passages) for note in self.notes], dtype=np.intp)
        self.starts = np.cumsum(counts) - counts  # where each note's passages begin, among those of this view
        first_rows = np.array([table.first_rows[note.digest] for note in self.notes], dtype=np.intp)
        # For each passage of this view, its row in the table's `own_rows`.
        self.rows = np.repeat(first_rows - self.starts, counts) + np.arange(counts.sum())


def _slot_for_view(collection: Collection) -> list[_View]:
    """Return an empty list, which `derive` keeps with the collection. It holds the view of the latest table."""
    return []


class Nearness:
    """How near one question is to the passages and pieces of one Scope."""

    FEW_PASSAGES = 10  # their median says little

    def __init__(self, question: _Question, view: _View) -> None:
        self._question = question
        self._view = view
        self._of_passages = question.similarities(view.table.own_rows)[view.rows]
        self._known: dict[tuple[str, int], list[float]] = {}
        # To some models, and to any that does not know the notes' language, every text is near every other.
        # So what the median passage has above the usual is taken off every similarity, less so if passages are few.
        trust = len(self._of_passages) / (len(self._of_passages) + self.FEW_PASSAGES)
        self._excess = max(float(np.median(self._of_passages)) - USUAL_SIMILARITY, 0) * trust

    def of(self, note: Note, passage: int) -> list[float]:
        """Return the passage's similarity, and then each of its pieces'. A note that is not embedded has none."""
        embedded = self._view.table.notes.get(note.digest)
        if not embedded:
            return []
        if (note.digest, passage) not in self._known:
            scores = self._question.similarities(embedded.passages[passage])
            lessened = (scores - self._excess) / (1 - self._excess)
            self._known[note.digest, passage] = np.round(lessened, DECIMALS).tolist()
        return self._known[note.digest, passage]

    def nearest(self, count: int) -> list[tuple[Note, int, float]]:
        """Return the nearest passages, nearest first, each as its note, its number and a similarity.

        That is the mean of the passage's own similarity and the best of its own and its pieces'.
        """
        size = min(max(SHORTLIST, count), len(self._of_passages))
        least = np.partition(self._of_passages, -size)[-size]
        shortlist = np.flatnonzero(self._of_passages >= least)[: 2 * size]  # ties can make it longer than `size`
        note_numbers = np.searchsorted(self._view.starts, shortlist, side="right") - 1
        passages = shortlist - self._view.starts[note_numbers]
        found = []
        for note_number, passage in zip(note_numbers.tolist(), passages.tolist(), strict=True):
            note = self._view.notes[note_number]
            scores = self.of(note, passage)
            found.append((note, passage, (scores[0] + max(scores)) / 2))
        return sorted(found, key=lambda near: -near[2])[:count]
