"""The index of every note's words, and its repair when `index.db` is damaged or deleted."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.database import Database
from corpus_server.index.fts import TermIndex
from corpus_server.index.index_file import open_index
from corpus_server.index.lexicon import Lexicon
from corpus_server.index.terms import NoteTerms

log = logging.getLogger(__name__)
SCANNED_TERMS = 12  # of a question, when the file cannot be read and every note must be scanned


class WordIndex:
    """Each note's terms, held in memory and in a file. Search goes on from memory if the file fails."""

    def __init__(self, path: Path, *, fresh: bool = False) -> None:
        self.path = path
        self.database = open_index(path, fresh=fresh)
        self._terms = TermIndex(self.database)
        self._is_damaged = False
        self._building_lexicon = threading.Lock()

    def terms_of(self, note: Note) -> NoteTerms:
        return self._terms.terms_of(note)

    def language_of(self, note: Note) -> str:
        return self.terms_of(note).language

    def lexicon(self, collection: Collection) -> Lexicon:
        """Return the words of one reader's notes, counted over those notes alone."""
        with self._building_lexicon:
            return collection.derive_anew(self._build_lexicon)

    def _build_lexicon(self, collection: Collection, earlier: Lexicon | None) -> Lexicon:
        return Lexicon(collection, self.terms_of, earlier)

    def candidates(self, weights: dict[str, float], lexicon: Lexicon, limit: int) -> list[str]:
        """Return the paths of the reader's notes that have most of these weighted terms."""
        if not self._is_damaged:
            try:
                return lexicon.paths_of(self._terms.candidates(weights, lexicon, limit))
            except sqlite3.Error as error:
                log.warning("The index cannot be read (%s), so it will be written anew", error)
                self._is_damaged = True
        return lexicon.scan(list(weights)[:SCANNED_TERMS], limit)

    def add(self, notes: Iterable[Note]) -> None:
        self._terms.analyse(notes)

    def keep_only(self, notes: Iterable[Note]) -> None:
        self._terms.keep_only(notes)

    def save(self, save_alongside: Callable[[], None]) -> None:
        """Write the terms, and whatever else shares the file.

        A failure is only logged: a full disk must not keep a note in view that its owner has just hidden.
        """
        try:
            self._terms.save()
            save_alongside()
        except sqlite3.Error as error:
            log.error("The index cannot be written (%s). Search goes on from memory.", error)
            self._is_damaged = True

    def repair(self, move_alongside: Callable[[Database], None]) -> None:
        """Write the file anew from memory if it is damaged or gone, with whatever else shares it."""
        if not self._is_damaged and self.path.exists():
            return
        self._is_damaged = True
        try:
            database = open_index(self.path, fresh=True)
            self._terms.move_to(database)
            move_alongside(database)
        except (sqlite3.Error, OSError):
            return
        self.database = database
        self._is_damaged = False
        log.info("Wrote %s anew", self.path)

    def close(self) -> None:
        self.database.close()
