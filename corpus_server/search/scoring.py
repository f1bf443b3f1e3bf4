"""Scores one note against a question: BM25 over the whole note, and over its best passage."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec import Struct

from corpus_server.corpus.note import Note
from corpus_server.index.lexicon import Lexicon
from corpus_server.search.naming import names_in
from corpus_server.search.query import Query

# BM25's usual k1 and b.
SATURATION = 1.2
LENGTH_DISCOUNT = 0.75
# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
LABEL_OCCURRENCES = 3  # what a word counts as in a note's names, tags or description
NAMED_BONUS = 1.0  # for each unit of weight in a proper name that is a note's whole title
SCALE = 3.0  # brings a score near log-odds


class Match(Struct, gc=False):
    """How well one note matches a question."""

    note: Note
    score: float
    passages: dict[int, float]  # the score of each passage that has one
    by_words: float = 0.0  # the score before meaning and links add to it
    named: bool = False  # the question has this note's title or an alias in it
    titled: float = 0.0  # the share of the question that is this note's name, squared
    via: str | None = None  # the path of the note whose link to this one more than doubled its score
    by_meaning: float = 0.0
    nearness: float = 0.0  # of its nearest passage

    @property
    def own_score(self) -> float:
        """Without what links add: a note that is only linked to may help a provider, but answers nothing itself."""
        return self.by_words + self.by_meaning

    @property
    def best_passages(self) -> list[int]:
        """The numbers of the passages that match, best first. If none does, the note's first stands in."""
        if self.passages:
            return sorted(self.passages, key=lambda index: -self.passages[index])
        return [0] if self.note.passages else []


class Scorer:
    """Scores notes against one question. Words are counted by concept, and a concept goes by its number."""

    def __init__(self, query: Query, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        concepts = query.distinct
        # A question twice as long is not twice as telling.
        scale = SCALE / math.sqrt(sum(concept.weight for concept in concepts if concept.found) or 1)
        self._weights = [concept.weight * scale for concept in concepts]
        self._concept_of: dict[str, int] = {}  # by term
        for number, concept in enumerate(concepts):
            self._concept_of.update(dict.fromkeys(concept.terms, number))
        self._minor = {number for number, concept in enumerate(concepts) if concept.minor}
        self._wanted = frozenset(self._concept_of)
        self.named: dict[str, float] = {}  # the path of each note that is named, with its name's share of the question
        self.named_properly: set[str] = set()  # by a name, not by everyday words that happen to be a title
        for words, paths in names_in(query, lexicon):
            share = query.share_of(words)
            self.named |= {path: max(share, self.named.get(path, 0.0)) for path in paths}
            if any(word.name for word in words):
                self.named_properly.update(paths)

    def score(self, path: str) -> Match:
        """Add up a note's scores for its whole text, its title and its best passage, with a bonus if it is named."""
        lexicon = self.lexicon
        note = lexicon.collection.notes[path]
        terms = lexicon.terms[path]
        # The title counts once in every passage. An alias does not, since it often names one section.
        title_terms = terms.names[0].split() if terms.names else ()
        title = self._counts(title_terms)
        by_title = self._gain(title)
        body: Counter[int] = Counter()
        passages: dict[int, float] = {}
        for index, passage in enumerate(terms.passages()):
            counts = self._counts(passage.split())
            if counts:
                body.update(counts)
                with_title = _added(title, counts, _length_factor(len(passage), lexicon.mean_passage))
                passages[index] = self._gain(with_title) - by_title
        labels = dict.fromkeys(self._counts(terms.labels.split()), LABEL_OCCURRENCES)
        links = dict.fromkeys(self._counts(lexicon.link_words.get(path, "").split()), 1.0)
        whole = _added(_added(labels, links, 1), body, _length_factor(len(terms.body), lexicon.mean_note))
        if self._minor.issuperset(whole):  # no concept is here, or only minor ones
            return Match(note, 0.0, {})
        name_share = self.named.get(path, 0.0)
        score = self._gain(whole) + by_title + max(passages.values(), default=0.0)
        # A question that is little more than a name wants that note. Everyday words that happen to be a title
        # are cubed, so that they count only where they are nearly the whole question.
        naming = name_share if path in self.named_properly else name_share**3
        score += NAMED_BONUS * sum(self._weights) * naming
        return Match(note, score, passages, by_words=score, named=path in self.named, titled=name_share**2)

    def _counts(self, terms: Iterable[str]) -> dict[int, float]:
        """Return how often each of the question's concepts occurs among some terms."""
        counts: dict[int, float] = {}
        for term in filter(self._wanted.__contains__, terms):
            number = self._concept_of[term]
            counts[number] = counts.get(number, 0) + 1
        return counts

    def _gain(self, counts: Mapping[int, float]) -> float:
        """Return BM25's score for these counts, in which each further occurrence of a concept adds less."""
        return sum([self._weights[number] * count / (count + SATURATION) for number, count in counts.items()])


def _length_factor(size: int, mean: float) -> float:
    """Return what BM25 divides a text's counts by: 1 at the mean size, and more for a longer text."""
    return 1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * size / mean


def _added(fixed: Mapping[int, float], counts: Mapping[int, float], length_factor: float) -> dict[int, float]:
    """Return the sum of two sets of counts, of which only the second is divided by the length factor."""
    total = dict(fixed)
    for number, count in counts.items():
        total[number] = total.get(number, 0) + count / length_factor
    return total
