"""From a question to ranked notes, by whichever engine is fit to answer."""

import logging
import sqlite3
from collections.abc import Sequence

from msgspec import Struct

from corpus_server.access.scope import Audience, Scope
from corpus_server.corpus.note import Note
from corpus_server.index.lexicon import Lexicon
from corpus_server.index.library import Library
from corpus_server.index.meaning import MeaningIndex
from corpus_server.index.meili.supervisor import FAILURES, MeiliSupervisor
from corpus_server.index.vectors import Nearness
from corpus_server.inference.models import Networks
from corpus_server.prepared.index import Near, PreparedIndex
from corpus_server.search.answers.same_question import Questions
from corpus_server.search.naming import names_a_note
from corpus_server.search.query import Query, telling_spellings, understand
from corpus_server.search.ranking import rank
from corpus_server.search.scoring import Match, Scorer

log = logging.getLogger(__name__)
CANDIDATES = 40
LEAST_RELATED = 0.25  # in similarity; the retriever is trained to give an answer more than 0.3
SCANNED_TERMS = 12  # when the index cannot be read


class Found(Struct, frozen=True):
    query: Query
    matches: list[Match]  # best first
    lexicon: Lexicon
    scope: Scope
    nearness: Nearness | None = None
    networks: Networks | None = None  # only if they can read this question and its notes
    prepared: Sequence[Near] = ()  # the prepared answers whose questions are nearest
    without: frozenset[tuple[str, int]] = frozenset()  # the passages that must not answer it

    @property
    def best_word_score(self) -> float:
        return max((match.by_words for match in self.matches), default=0.0)

    @property
    def hits(self) -> list[Match]:
        """The matches that are worth listing: by words, by a link from those, or close in meaning."""
        if self.query.is_nonsense:
            return []
        return [one for one in self.matches if one.by_words or one.via or one.nearness >= LEAST_RELATED]


class Finder:
    def __init__(
        self,
        library: Library,
        supervisor: MeiliSupervisor | None,
        meaning: MeaningIndex | None,
        prepared: PreparedIndex | None = None,
    ) -> None:
        self._prepared = prepared
        self._library = library
        self._supervisor = supervisor
        self._meaning = meaning

    @property
    def engine(self) -> str:
        return "meilisearch" if self._supervisor and self._supervisor.up else "sqlite"

    @property
    def questions(self) -> Questions:
        networks = self._meaning.networks if self._meaning else None
        return Questions(
            networks.embedder if networks else None, self._meaning.models.entailer if self._meaning else None
        )

    def warm_up(self) -> None:
        """Builds what the first visitor would otherwise wait for."""
        self.find(self._library.scope(Audience()), "warm", 1)

    def language(self, note: Note) -> str:
        return self._library.index.terms_of(note).language

    def find(
        self, scope: Scope, text: str, limit: int, *, within: str = "", typing: bool = False, by_words: bool = False
    ) -> Found:
        """It gives more matches than `limit` where it has them."""
        lexicon = self._library.lexicon(scope)
        query = understand(text, lexicon, typing=typing)
        scorer = Scorer(query, lexicon)
        note = scope.collection.get(within) if within else None
        paths = self._candidates(query, lexicon, limit) if not within else []
        matches = {path: scorer.score(path) for path in ([note.path] if note else paths)}
        best = max(matches.values(), key=lambda match: match.score, default=None)
        english = query.english and (not best or lexicon.terms[best.note.path].english)
        nearness = networks = None
        if self._meaning and not (typing or by_words) and any(map(str.isalnum, text)):
            networks = self._meaning.networks if english else None
            nearness = self._meaning.nearness(query.text, scope.collection, english=english)
        ordered = list(matches.values()) if within else rank(query, matches, scorer, nearness)
        networks = networks if nearness else None
        prepared = self._near_prepared(scope, query, networks) if not typing else []
        return Found(query, ordered, lexicon, scope, nearness, networks, prepared)

    def _near_prepared(self, scope: Scope, query: Query, networks: Networks | None) -> list[Near]:
        if not self._prepared:
            return []
        if networks:
            return self._prepared.near_in_meaning(scope, query.text, networks.retriever)
        return self._prepared.near_in_words(scope, query.text)

    def _candidates(self, query: Query, lexicon: Lexicon, hits: int) -> list[str]:
        """A question that names its note needs few."""
        limit = max(CANDIDATES // 2 if names_a_note(query, lexicon) else CANDIDATES, hits * 2)
        spellings = telling_spellings(query, lexicon)
        if not spellings:
            return []
        paths = self._from_meilisearch(list(spellings), lexicon, limit)
        if paths is None:
            return self._from_sqlite(
                {term: weight for terms, weight in spellings.items() for term in terms}, lexicon, limit
            )
        return paths

    def _from_meilisearch(self, spellings: list[tuple[str, ...]], lexicon: Lexicon, limit: int) -> list[str] | None:
        if self._supervisor and (meili := self._supervisor.ready):
            try:
                return lexicon.paths_of(meili.candidates(spellings, lexicon, limit))
            except FAILURES as error:
                self._supervisor.failed(error)
        return None

    def _from_sqlite(self, weights: dict[str, float], lexicon: Lexicon, limit: int) -> list[str]:
        if not self._library.damaged:
            try:
                return lexicon.paths_of(self._library.index.candidates(weights, lexicon, limit))
            except sqlite3.Error as error:
                log.warning("The index cannot be read (%s), so it will be written anew", error)
                self._library.damaged = True
        return lexicon.scan(list(weights)[:SCANNED_TERMS], limit)
