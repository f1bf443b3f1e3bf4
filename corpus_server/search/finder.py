"""From a question to ranked notes, by whichever engine is fit to answer."""

import logging
import sqlite3
from typing import TYPE_CHECKING

from corpus_server.access.scope import Audience, Scope
from corpus_server.corpus.note import Note
from corpus_server.index.lexicon import Lexicon
from corpus_server.index.library import Library
from corpus_server.index.meili.supervisor import FAILURES, MeiliKeeper
from corpus_server.search.naming import names_a_note
from corpus_server.search.query import Query, telling_concepts, telling_relatives, understand
from corpus_server.search.ranking import rank
from corpus_server.search.scoring import Match, Scorer

if TYPE_CHECKING:
    from corpus_server.index.vectors import SemanticIndex

log = logging.getLogger(__name__)
CANDIDATES = 40


class Finder:
    def __init__(self, library: Library, keeper: MeiliKeeper | None, semantic: "SemanticIndex | None") -> None:
        self._library = library
        self._keeper = keeper
        self._semantic = semantic

    @property
    def engine(self) -> str:
        return "meilisearch" if self._keeper and self._keeper.up else "sqlite"

    def warm_up(self) -> None:
        """Builds what the first visitor would otherwise wait for."""
        understand("warm", self._library.lexicon(self._library.scope(Audience())))

    def lexicon(self, scope: Scope) -> Lexicon:
        return self._library.lexicon(scope)

    def language(self, note: Note) -> str:
        return self._library.index.terms_of(note).language

    def find(
        self,
        scope: Scope,
        text: str,
        limit: int,
        *,
        context: str = "",
        within: str = "",
        typing: bool = False,
    ) -> tuple[Query, list[Match]]:
        lexicon = self._library.lexicon(scope)
        query = understand(text, lexicon, context=context, typing=typing)
        if within:
            note = scope.collection.get(within)
            return query, [Scorer(query, lexicon).score(note.path)] if note else []
        candidates = self._candidates(query, lexicon, limit)
        by_meaning = self._semantic if query.concepts and not typing else None
        similar = by_meaning.similar(query.text, scope.collection, candidates) if by_meaning else {}
        return query, rank(query, candidates, lexicon, similar)[:limit]

    def _candidates(self, query: Query, lexicon: Lexicon, hits: int) -> list[str]:
        """A question that names its note needs few, and none by related words."""
        named = names_a_note(query, lexicon)
        limit = max(CANDIDATES // 2 if named else CANDIDATES, hits * 2)
        own = {term: concept.weight for concept in telling_concepts(query, lexicon) for term in concept.terms}
        paths = self._from_meilisearch(query, lexicon, limit) if own else []
        if paths is None:
            paths = self._from_sqlite(own, lexicon, limit)
        # Meilisearch cannot be asked for any one of many words.
        if not named and (relatives := telling_relatives(query, lexicon)):
            paths += self._from_sqlite(own | relatives, lexicon, limit)
        return paths

    def _from_meilisearch(self, query: Query, lexicon: Lexicon, limit: int) -> list[str] | None:
        if self._keeper and (meili := self._keeper.ready):
            try:
                spellings = [concept.terms for concept in telling_concepts(query, lexicon)]
                return lexicon.paths_of(meili.candidates(spellings, lexicon, limit))
            except FAILURES as error:
                self._keeper.failed(error)
        return None

    def _from_sqlite(self, weights: dict[str, float], lexicon: Lexicon, limit: int) -> list[str]:
        if not self._library.damaged:
            try:
                return lexicon.paths_of(self._library.index.candidates(weights, lexicon, limit))
            except sqlite3.Error as error:
                log.warning("The index cannot be read (%s), so it will be written anew", error)
                self._library.damaged = True
        return lexicon.scan(list(weights)[:12], limit)
