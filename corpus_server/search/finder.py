"""From a question to ranked notes, by whichever engine is fit to answer."""

import logging
from collections.abc import Sequence

from msgspec import Struct

from corpus_server.access.scope import Audience, Scope
from corpus_server.corpus.note import Note
from corpus_server.index.lexicon import Lexicon
from corpus_server.index.meaning import MeaningIndex
from corpus_server.index.meili.supervisor import FAILURES, MeiliSupervisor
from corpus_server.index.vectors import Nearness
from corpus_server.inference.models import Networks
from corpus_server.library.library import Library
from corpus_server.prepared.index import Near, PreparedIndex
from corpus_server.search.answers.same_question import Questions
from corpus_server.search.naming import names_a_note
from corpus_server.search.query import Query, telling_spellings, understand
from corpus_server.search.ranking import rank
from corpus_server.search.scoring import Match, Scorer

log = logging.getLogger(__name__)
# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
CANDIDATES = 40
LEAST_RELATED = 0.25  # in similarity; the retriever is trained to give an answer more than 0.3


class Found(Struct, frozen=True):
    """The notes that match a question, with all that `find_answer` needs to pick an answer from them."""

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
        return [match for match in self.matches if match.by_words or match.via or match.nearness >= LEAST_RELATED]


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
        if self._supervisor and self._supervisor.up:
            return "meilisearch"
        return "sqlite"

    @property
    def questions(self) -> Questions:
        """A comparer of questions, with those of the models that are ready."""
        if not self._meaning:
            return Questions(None, None)
        networks = self._meaning.networks
        embedder = networks.embedder if networks else None
        return Questions(embedder, self._meaning.models.entailer)

    def warm_up(self) -> None:
        """Build what the first visitor would otherwise wait for."""
        self.find(self._library.scope(Audience()), "warm", 1)

    def language(self, note: Note) -> str:
        return self._library.words.language_of(note)

    def find(
        self, scope: Scope, text: str, limit: int, *, within: str = "", typing: bool = False, by_words: bool = False
    ) -> Found:
        """Return the notes that match a text, best first, and more than `limit` where there are more.

        `within` keeps to one note. `typing` takes the last word as unfinished. `by_words` leaves the models out.
        """
        lexicon = self._library.words.lexicon(scope.collection)
        query = understand(text, lexicon, typing=typing)
        scorer = Scorer(query, lexicon)
        if within:
            note = scope.collection.get(within)
            paths = [note.path] if note else []
        else:
            paths = self._candidates(query, lexicon, limit)
        matches = {path: scorer.score(path) for path in paths}

        # The reranker is for English, so it is used only if the question and its best note so far are in English.
        best = max(matches.values(), key=lambda match: match.score, default=None)
        english = query.english and (not best or lexicon.terms[best.note.path].english)
        nearness = None
        networks = None
        if self._meaning and not (typing or by_words) and any(map(str.isalnum, text)):
            nearness = self._meaning.nearness(query.text, scope.collection, english=english)
            if nearness and english:
                networks = self._meaning.networks

        ordered = list(matches.values()) if within else rank(query, matches, scorer, nearness)
        prepared = [] if typing else self._near_prepared(scope, query, networks)
        return Found(query, ordered, lexicon, scope, nearness, networks, prepared)

    def _near_prepared(self, scope: Scope, query: Query, networks: Networks | None) -> list[Near]:
        if not self._prepared:
            return []
        if networks:
            return self._prepared.near_in_meaning(scope, query.text, networks.retriever)
        return self._prepared.near_in_words(scope, query.text)

    def _candidates(self, query: Query, lexicon: Lexicon, wanted_hits: int) -> list[str]:
        """Return the paths of the notes that are worth scoring. A question that names its note needs few."""
        usual = CANDIDATES // 2 if names_a_note(query, lexicon) else CANDIDATES
        limit = max(usual, wanted_hits * 2)
        spellings = telling_spellings(query, lexicon)
        if not spellings:
            return []
        paths = self._from_meilisearch(list(spellings), lexicon, limit)
        if paths is not None:
            return paths
        weights: dict[str, float] = {}
        for terms, weight in spellings.items():
            weights |= dict.fromkeys(terms, weight)
        return self._library.words.candidates(weights, lexicon, limit)

    def _from_meilisearch(self, spellings: list[tuple[str, ...]], lexicon: Lexicon, limit: int) -> list[str] | None:
        """Return Meilisearch's candidates, or None if it cannot give them now."""
        meili = self._supervisor.ready if self._supervisor else None
        if not self._supervisor or not meili:
            return None
        try:
            return lexicon.paths_of(meili.candidates(spellings, lexicon, limit))
        except FAILURES as error:
            self._supervisor.failed(error)
            return None
