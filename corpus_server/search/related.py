"""The terms of the notes that can speak for a word of a question, and how surely."""

import math
from collections.abc import Callable, Iterable, Set
from functools import lru_cache

from corpus_server.corpus.collection import Collection
from corpus_server.index.lexicon import Lexicon
from corpus_server.search import thesaurus
from corpus_server.search.usage import frequency_of

Related = tuple[tuple[str, float], ...]  # surest first, each from 0 to 1
MAX_RELATED = 40
REMEMBERED_WORDS = 500
COMPOUNDING = ("de", "nl", "sv", "da", "no")  # a Stahlrad is a Rad
BASE_ODDS = -1.4
SAME_ROOT_ODDS = 0.65
UNUSED_ODDS = 0.3  # notes that never use the word must be saying it another way


def presence(own: Iterable[str], related: Related, among: Set[str], trust: float = 1.0) -> float:
    """1 where a word itself is among the terms; otherwise as much as its related terms there make up for it."""
    if not among.isdisjoint(own):
        return 1.0
    return trust * (1 - math.prod(1 - sureness for term, sureness in related if term in among))


def related_terms(term: str, language: str, lexicon: Lexicon) -> Related:
    return lexicon.collection.derive(_memo)(term, language, lexicon)


def _memo(collection: Collection) -> Callable[[str, str, Lexicon], Related]:
    return lru_cache(REMEMBERED_WORDS)(_related_terms)


def _related_terms(term: str, language: str, lexicon: Lexicon) -> Related:
    evidence = thesaurus.english().evidence(term) if language == "en" else {}
    odds = {other: value for other, value in evidence.items() if other in lexicon.note_counts}
    for other in {*lexicon.same_root(term), *(lexicon.ending_in(term) if language in COMPOUNDING else ())}:
        odds[other] = odds.get(other, 0.0) + SAME_ROOT_ODDS
    base = BASE_ODDS + UNUSED_ODDS * (term not in lexicon.note_counts)
    # The rarer a term, the less likely it is there by chance.
    ratios = {
        other: math.exp(base + value) * lexicon.rarity(other, frequency_of(other, language))
        for other, value in odds.items()
        if other != term
    }
    surest = sorted(ratios.items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_RELATED]
    return tuple((other, ratio / (1 + ratio)) for other, ratio in surest)
