"""The prepared answers that count for one reader, and how near their questions are to one that is asked."""

import logging
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache
from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.pieces import Piece
from corpus_server.index.languages import analyse
from corpus_server.index.vectors import DECIMALS, Floats
from corpus_server.library.library import Library
from corpus_server.prepared.locating import Locator, fingerprint, vocabulary_of, words_of
from corpus_server.prepared.question_vectors import QuestionVectors
from corpus_server.prepared.store import Prepared, PreparedStore

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

log = logging.getLogger(__name__)
# Set by hand.
NEAREST = 6  # prepared answers, for one question
REMEMBERED_QUOTATIONS = 50_000
EMBEDDED_WHILE_WAITING = 1000  # questions; the rest of a large load are left to the background


class Placed(Struct, frozen=True):
    """A prepared answer whose very words a reader can read."""

    answer: Prepared
    note: Note
    pieces: Sequence[Piece]


class Near(Struct, frozen=True):
    placed: Placed
    nearness: float  # of its nearest question


class _Table(Struct):
    """The prepared answers whose words are in one Collection, at one state of the store.

    The last three fields are filled in when they are first needed.
    """

    stamp: str
    placed: list[Placed]
    approved: dict[str, str] | None = None
    vectors: Floats | None = None  # a row for each question, answer after answer
    terms: list[list[frozenset[str]]] | None = None  # for each answer, the terms of each of its questions


class PreparedIndex:
    def __init__(self, store: PreparedStore, library: Library, vectors: QuestionVectors) -> None:
        self.store = store
        self._library = library
        self._vectors = vectors
        self._lock = threading.Lock()
        self._stamp = ""  # that of an empty store
        self._answers: list[Prepared] = []
        self._embedded_stamp = ""  # the stamp at which every question had a vector
        # The pieces that hold a quotation, by the note's digest and the quotation's words.
        self._located: LRUCache[tuple[str, str], Sequence[Piece]] = LRUCache(REMEMBERED_QUOTATIONS)

    @property
    def stamp(self) -> str:
        """A token that changes with the store, so that a cached page which offers these questions can be renewed."""
        with suppress(sqlite3.Error):
            return self.store.stamp
        return self._stamp

    def placed(self, scope: Scope) -> list[Placed]:
        return self._table(scope.collection).placed

    def approved(self, scope: Scope) -> dict[str, str]:
        """Return the questions that this reader may be shown, each with the path of the note that answers it."""
        table = self._table(scope.collection)
        if table.approved is None:
            approved: dict[str, str] = {}
            for placed in table.placed:
                approved |= dict.fromkeys(_fit_to_show(placed), placed.note.path)
            table.approved = approved
        return table.approved

    def near_in_meaning(self, scope: Scope, question: str, embedder: "Embedder") -> list[Near]:
        """Return the prepared answers whose questions are nearest to this one. Each counts by its nearest question."""
        table = self._table(scope.collection)
        if not table.placed:
            return []
        vectors = table.vectors
        if vectors is None:
            questions = _questions_of(placed.answer for placed in table.placed)
            is_whole = self._vectors.embed(questions, embedder, most=EMBEDDED_WHILE_WAITING)
            vectors = self._vectors.of(questions, embedder)
            table.vectors = vectors if is_whole else None
        # Each answer's rows begin at its start, and `reduceat` takes the best score from there to the next start.
        starts = np.cumsum([0, *(len(placed.answer.questions) for placed in table.placed[:-1])])
        scores = np.maximum.reduceat(vectors @ embedder.embed_question(question), starts)
        return _nearest(table.placed, np.round(scores, DECIMALS).tolist())

    def near_in_words(self, scope: Scope, question: str) -> list[Near]:
        """Return the nearest prepared answers, by the share of their terms that two questions have in common."""
        table = self._table(scope.collection)
        languages = [self._library.words.language_of(placed.note) for placed in table.placed]
        if table.terms is None:
            table.terms = [
                [_terms(question, language) for question in placed.answer.questions]
                for placed, language in zip(table.placed, languages, strict=True)
            ]
        asked = {language: _terms(question, language) for language in set(languages)}
        scores = [
            max(_shared(asked[language], terms) for terms in questions)
            for language, questions in zip(languages, table.terms, strict=True)
        ]
        return _nearest(table.placed, scores)

    def embed_all(self, embedder: "Embedder") -> None:
        """Embed whatever has been stored since, so that no visitor waits for it."""
        with self._lock:
            self._read_store()
            stamp = self._stamp
            answers = self._answers
        if stamp != self._embedded_stamp:
            self._vectors.embed(_questions_of(answers), embedder)
            self._embedded_stamp = stamp

    def _table(self, collection: Collection) -> _Table:
        with self._lock:
            self._read_store()
            latest = collection.derive(_slot_for_table)
            if not latest or latest[0].stamp != self._stamp:
                latest[:] = [_Table(self._stamp, self._place_all(collection))]
            return latest[0]

    def _read_store(self) -> None:
        try:
            stamp = self.store.stamp
            if stamp != self._stamp:
                self._answers = self.store.all()
                self._stamp = stamp
        except sqlite3.Error as error:
            log.warning("The prepared answers cannot be read again (%s), so those last read are used", error)

    def _place_all(self, collection: Collection) -> list[Placed]:
        """Find each stored answer's words in this reader's notes. An answer whose words are not there is left out."""
        locators: dict[str, Locator] = {}
        placed = []
        for answer in self._answers:
            note = collection.now_at(answer.path)
            if not note or (answer.only_view and answer.only_view != fingerprint(note)):
                continue
            pieces = self._located.get((note.digest, answer.words))
            if pieces is None:
                if note.path not in locators:
                    locators[note.path] = Locator(note, self._library.words.language_of(note))
                pieces = locators[note.path].pieces_with(answer.words)
                self._located[note.digest, answer.words] = pieces
            if pieces:
                placed.append(Placed(answer, note, pieces))
        return placed


def _slot_for_table(collection: Collection) -> list[_Table]:
    """Return an empty list, which `derive` keeps with the collection. It holds the latest table."""
    return []


def _questions_of(answers: Iterable[Prepared]) -> list[str]:
    questions: list[str] = []
    for answer in answers:
        questions += answer.questions
    return questions


def _fit_to_show(placed: Placed) -> list[str]:
    """Return an answer's approved questions, less any with a word from the note that this reader's view lacks.

    So once a client's name is made private, a question that has the name is no longer shown.
    """
    answer = placed.answer
    if not answer.approved:
        return []
    lost = set(answer.borrowed) - vocabulary_of(placed.note)
    return [question for question in answer.approved if lost.isdisjoint(words_of(question).split())]


def _terms(question: str, language: str) -> frozenset[str]:
    return frozenset(analyse(question, language).split())


def _shared(asked: frozenset[str], prepared: frozenset[str]) -> float:
    if not asked:
        return 0.0
    return 2 * len(asked & prepared) / (len(asked) + len(prepared))


def _nearest(placed: Sequence[Placed], scores: Sequence[float]) -> list[Near]:
    order = sorted(range(len(placed)), key=lambda at: -scores[at])
    return [Near(placed[at], scores[at]) for at in order[:NEAREST]]
