"""Whether two questions ask the same thing."""

from collections.abc import Sequence, Set
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from corpus_server.corpus.text import fold
from corpus_server.index.languages import WORD, analyse, in_dictionary
from corpus_server.index.vectors import Floats
from corpus_server.search.answers.weights import WEIGHTS, IsSameQuestion
from corpus_server.search.filler import is_filler

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder, Entailer

# Set by hand, not fitted. `benchmarks/rewordings.py` shows what a change does.
# Chances.
SURE = 0.8
LIKELY = 0.15
LEAST_NEARNESS = 0.3
MAX_CHARACTERS = 300
MAX_ODDS = 6.0
REMEMBERED = 4096
# "Have you used X?" and "Any X experience?" differ only in these.
_OF_HAVING_DONE = frozenset(analyse("use experience work familiar", "en").split())


class Questions:
    """Without the models, only questions with the very same telling words are the same."""

    def __init__(self, embedder: "Embedder | None", entailer: "Entailer | None") -> None:
        self._models = (embedder, entailer) if embedder and entailer else None

    def nearness(self, asked: str, other: str) -> float:
        """Return how near two questions are. It is cheap, and chooses what is worth comparing."""
        if not self._models:
            return float(terms_of(asked) == terms_of(other))
        return float(_vector(self._models[0], asked) @ _vector(self._models[0], other))

    def nearest(self, asked: str, others: Sequence[str], least: float) -> list[int]:
        """Return the places of the questions that are at least so near, the nearest first."""
        if self._models and others:
            embedder = self._models[0]
            values = (np.stack([_vector(embedder, other) for other in others]) @ _vector(embedder, asked)).tolist()
        else:
            values = [self.nearness(asked, other) for other in others]
        return sorted((at for at, value in enumerate(values) if value >= least), key=lambda at: -values[at])

    def chance(self, asked: str, other: str, answer: str = "") -> float:
        """Return the chance that two questions ask the same. `answer` is that of the other.

        No model tells Kafka from Terraform, so a name that the other lacks settles the matter.
        """
        if terms_of(asked) == terms_of(other) and _asks(asked) == _asks(other):
            return 1.0
        features = self.features(asked, other, answer)
        if not features:
            return 0.0
        strange = _names(asked) - set(analyse(f"{other} {answer}", "en").split())
        chance = features.chance(WEIGHTS.same)
        if strange and _names(other) - terms_of(asked):
            return 0.0
        return min(chance, LIKELY) if strange else chance

    def features(self, asked: str, other: str, answer: str) -> IsSameQuestion | None:
        """Gather the signs that two questions are one, or return None if they are far apart or there are no models."""
        if not self._models or self.nearness(asked, f"{other} {answer}".strip()) < LEAST_NEARNESS:
            return None
        forward, backward, contradicts = _entailment(self._models[1], asked[:MAX_CHARACTERS], other[:MAX_CHARACTERS])
        return IsSameQuestion(
            base=1,
            nearness=self.nearness(asked, other),
            to_its_answer=self.nearness(asked, f"{other} {answer}".strip()),
            left_out=len(terms_of(other) - terms_of(asked)) / len(terms_of(other)),
            entails=forward,
            is_entailed=backward,
            contradicts=contradicts,
        )


@lru_cache(REMEMBERED)
def terms_of(question: str) -> frozenset[str]:
    words = " ".join(word for word in WORD.findall(question[:MAX_CHARACTERS]) if not is_filler(word, "en"))
    terms = frozenset(analyse(words, "en").split())
    return terms - _OF_HAVING_DONE or terms or frozenset([fold(question)])


def _asks(question: str) -> Set[str]:
    """Return a question's question words, which alone tell "When did you leave?" from "Why did you leave?"."""
    return {"who", "why", "when", "where", "how"}.intersection(WORD.findall(fold(question)))


def _names(question: str) -> Set[str]:
    words = WORD.findall(question[:MAX_CHARACTERS])
    names = (
        word
        for at, word in enumerate(words)
        if (at and not word.islower()) or (not at and word.isalpha() and not in_dictionary(word, "en"))
    )
    return set(analyse(" ".join(names), "en").split())


@lru_cache(REMEMBERED)
def _vector(embedder: "Embedder", text: str) -> Floats:
    vector: Floats = embedder.embed_question(text)
    return vector


@lru_cache(REMEMBERED)
def _entailment(entailer: "Entailer", asked: str, other: str) -> tuple[float, float, float]:
    forward, backward = entailer.weigh([(asked, other), (other, asked)])
    odds = [forward.entails, backward.entails, max(forward.contradicts, backward.contradicts)]
    entails, is_entailed, contradicts = np.clip(odds, -MAX_ODDS, MAX_ODDS).tolist()
    return entails, is_entailed, contradicts
