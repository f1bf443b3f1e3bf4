"""Scores one note against a question: BM25 over the whole note and over each of its passages.

A score is in log-odds: one point more makes a note about e times as likely to hold the answer.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from msgspec import Struct

from corpus_server.corpus.note import Note
from corpus_server.index.lexicon import Lexicon
from corpus_server.search.naming import names_in
from corpus_server.search.query import Query

WEIGHT_POWER = 0.68  # a rare word is often just the visitor's way of putting it
LENGTH_POWER = 0.44  # nor is a question twice as long twice as telling
NOTE_K, NOTE_B, NOTE_WEIGHT = 2.7, 0.84, 3.6
PASSAGE_K, PASSAGE_B, PASSAGE_WEIGHT = 0.45, 0.8, 3.5
# What one occurrence is worth to a note, in its body, its names, its tags and description, and the links to it.
BODY, NAME, ABOUT, LINK = 1.0, 2.7, 4.0, 0.65
RELATED_BODY, RELATED_NAME, RELATED_ABOUT, RELATED_LINK = 0.18, 5.0, 2.5, 1.0
NEAR_BONUS, NEAR_TERMS = 0.14, 3
WORD_FOR_WORD_BONUS = 4.0  # else a related word in a title would beat the very word in a passage
TITLE_BONUS, OPENING_BONUS = 3.0, 2.5
NAMED_BONUS, NAMED_IN_LOWER_CASE_BONUS = 1.5, 0.2


class Match(Struct, gc=False):
    note: Note
    score: float
    passages: dict[int, float]  # the score of each passage that has one
    coverage: float = 0.0  # the most of the question's weight that one passage and the note's names hold word for word
    named: bool = False
    similarity: float = 0.0
    by_meaning: float = 0.0  # the part of the score that comes from it
    via: str | None = None

    @property
    def best_passages(self) -> list[int]:
        ranked = sorted(self.passages, key=lambda index: -self.passages[index])
        return ranked or list(range(min(len(self.note.passages), 1)))


class Scorer:
    """Each term that stands for a concept takes away a part of what is still missing of it."""

    def __init__(self, query: Query, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        concepts = query.distinct
        weights = [concept.weight**WEIGHT_POWER for concept in concepts]
        scale = (sum(w for w, c in zip(weights, concepts, strict=True) if c.found or c.related) or 1) ** -LENGTH_POWER
        self._weights = [weight * scale for weight in weights]
        total = sum(concept.weight for concept in concepts if concept.terms) or 1.0
        self._shares = [concept.weight / total for concept in concepts]
        self._own = {term: place for place, concept in enumerate(concepts) for term in concept.terms}
        self._minor = {term for concept in concepts if concept.minor for term in concept.terms}
        self._speaks_for: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for place, concept in enumerate(concepts):
            for term, sureness in (*((term, 1.0) for term in concept.terms), *concept.related):
                self._speaks_for[term].append((place, sureness))
        self._wanted = frozenset(self._speaks_for)
        self.named: dict[str, float] = {}
        self.named_properly: set[str] = set()  # by a name, not by everyday words that happen to be a title
        for words, paths in names_in(query, lexicon):
            bonus = scale * sum(w.weight * (NAMED_BONUS if w.name else NAMED_IN_LOWER_CASE_BONUS) for w in words)
            self.named |= {path: max(bonus, self.named.get(path, 0.0)) for path in paths}
            self.named_properly.update(paths if any(word.name for word in words) else ())

    def score(self, path: str) -> Match:
        lexicon, wanted = self.lexicon, self._wanted
        note, terms = lexicon.collection.notes[path], lexicon.terms[path]
        names = wanted.intersection(" ".join(terms.names).split())
        in_body: list[str] = []
        passages: dict[int, float] = {}
        # The title counts once in every passage. An alias does not, since it often names one section.
        title = names.intersection(terms.names[0].split()) if names else names
        by_title = self._gain(dict.fromkeys(title, 1.0), PASSAGE_K) if title else 0.0
        in_names = {self._own[term] for term in names if term in self._own}
        coverage = named_share = self._share(in_names)
        for index, passage in enumerate(terms.passages()):
            words = passage.split()
            found = list(filter(wanted.__contains__, words))
            if found:
                in_body += found
                counts = dict.fromkeys(title, 1.0)
                occurrence = 1 / (1 - PASSAGE_B + PASSAGE_B * len(passage) / lexicon.mean_passage)
                for term in found:
                    counts[term] = counts.get(term, 0.0) + occurrence
                held = {self._own[term] for term in counts if term in self._own}
                near = self._nearness(words) if len(held) > 1 else 0.0
                passages[index] = PASSAGE_WEIGHT * (self._gain(counts, PASSAGE_K) - by_title + NEAR_BONUS * near)
                coverage = max(coverage, self._share(held | in_names))
        whole = self._occurrences(path, in_body, names)
        if self._minor.issuperset(whole):
            return Match(note, 0.0, {})
        by_passage = PASSAGE_WEIGHT * by_title + max(passages.values(), default=0.0)
        if names != title:
            by_passage = max(by_passage, PASSAGE_WEIGHT * self._gain(dict.fromkeys(names, 1.0), PASSAGE_K))
        score = NOTE_WEIGHT * self._gain(whole, NOTE_K) + by_passage + WORD_FOR_WORD_BONUS * coverage**4
        # A question that is little more than a name wants that note, and one that is its title wants the opening.
        if path in self.named:
            score += self.named[path] + TITLE_BONUS * named_share**2
        if terms.ends and names:
            titled = self._share({self._own[term] for term in title if term in self._own})
            passages[0] = passages.get(0, 0.0) + OPENING_BONUS * titled**2
        return Match(note, score, passages, coverage, path in self.named)

    def _occurrences(self, path: str, in_body: Sequence[str], names: frozenset[str]) -> dict[str, float]:
        """Of each term in the whole note, weighed by where it stands."""
        lexicon, wanted, terms = self.lexicon, self._wanted, self.lexicon.terms[path]
        length = 1 - NOTE_B + NOTE_B * len(terms.body) / lexicon.mean_note
        whole: dict[str, float] = {}
        for term in in_body:
            whole[term] = whole.get(term, 0.0) + (BODY if term in self._own else RELATED_BODY) / length
        for field, own, related in (
            (names, NAME, RELATED_NAME),
            (wanted.intersection(terms.about.split()), ABOUT, RELATED_ABOUT),
            (wanted.intersection(lexicon.link_words.get(path, "").split()), LINK, RELATED_LINK),
        ):
            for term in field:
                whole[term] = whole.get(term, 0.0) + (own if term in self._own else related)
        return whole

    def _share(self, places: set[int]) -> float:
        return sum([self._shares[place] for place in places])

    def _gain(self, counts: Mapping[str, float], saturation: float) -> float:
        missing: dict[int, float] = {}
        for term, count in counts.items():
            present = count / (count + saturation)
            for place, sureness in self._speaks_for[term]:
                missing[place] = missing.get(place, 1.0) * (1 - sureness * present)
        return sum([self._weights[place] * (1 - left) for place, left in missing.items()])

    def _nearness(self, words: Sequence[str]) -> float:
        """The weight of the words that stand together both in the question and here."""
        own = self._own
        spots = [(at, own[word]) for at, word in enumerate(words) if word in own and word not in self._minor]
        near: set[int] = set()
        for (at, place), (next_at, next_place) in pairwise(spots):
            if next_at - at <= NEAR_TERMS and 0 < abs(place - next_place) <= 2:
                near |= {place, next_place}
        return sum(self._weights[place] for place in near)
