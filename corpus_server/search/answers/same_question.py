"""Whether two questions ask the same thing."""

import re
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
SURE = 0.8  # this and the next: chances that two questions are the same
LIKELY = 0.15
LEAST_NEARNESS = 0.3
MAX_CHARACTERS = 300
MAX_ODDS = 6.0  # in log-odds, either way
REMEMBERED = 4096
# "Have you used X?" and "Any X experience?" differ only in these.
_OF_HAVING_DONE = frozenset(analyse("use experience work familiar", "en").split())


class Questions:
    """Compares questions. Without the models, only questions with the very same telling words are the same."""

    def __init__(self, embedder: "Embedder | None", entailer: "Entailer | None") -> None:
        has_both = embedder is not None and entailer is not None
        self._embedder = embedder if has_both else None
        self._entailer = entailer if has_both else None

    def nearness(self, asked: str, other: str) -> float:
        """Return how near two questions are. It is cheap, and chooses what is worth comparing."""
        if not self._embedder:
            return float(terms_of(asked) == terms_of(other))
        return float(_vector(self._embedder, asked) @ _vector(self._embedder, other))

    def nearest(self, asked: str, others: Sequence[str], least: float) -> list[int]:
        """Return the indexes of those `others` whose nearness is `least` or more, the nearest first."""
        embedder = self._embedder
        if embedder and others:
            values = (np.stack([_vector(embedder, other) for other in others]) @ _vector(embedder, asked)).tolist()
        else:
            values = [self.nearness(asked, other) for other in others]
        return sorted((at for at, value in enumerate(values) if value >= least), key=lambda at: -values[at])

    def chance(self, asked: str, other: str, answer: str = "") -> float:
        """Return the chance that two questions ask the same. `answer` is that of the other.

        No model tells Kafka from Terraform, so names have the last word. A name in `asked` that neither the other
        question nor its answer has keeps the chance to LIKELY at most, or to 0 if the other has a name of its own too.
        """
        if terms_of(asked) == terms_of(other):
            if _turning_words(asked) != _turning_words(other):
                return 0.0
            if _question_words(asked) == _question_words(other):
                return 1.0
        features = self.features(asked, other, answer)
        if not features:
            return 0.0
        unmatched_names = _names(asked) - set(analyse(f"{other} {answer}", "en").split())
        chance = features.chance(WEIGHTS.same)
        if unmatched_names and _names(other) - terms_of(asked):
            return 0.0
        return min(chance, LIKELY) if unmatched_names else chance

    def features(self, asked: str, other: str, answer: str) -> IsSameQuestion | None:
        """Gather the signs that two questions are one, or return None if they are far apart or there are no models."""
        if not self._entailer or self.nearness(asked, f"{other} {answer}".strip()) < LEAST_NEARNESS:
            return None
        forward, backward, contradicts = _entailment(self._entailer, asked[:MAX_CHARACTERS], other[:MAX_CHARACTERS])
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
    """Return the terms that say what a question is about. If it has none, the whole question stands in as one."""
    words = " ".join(word for word in WORD.findall(question[:MAX_CHARACTERS]) if not is_filler(word, "en"))
    terms = frozenset(analyse(words, "en").split())
    return (terms - _OF_HAVING_DONE) or terms or frozenset([fold(question)])


def _question_words(question: str) -> Set[str]:
    """Return a question's question words, which alone tell "When did you leave?" from "Why did you leave?"."""
    return {"who", "why", "when", "where", "how"}.intersection(WORD.findall(fold(question)))


def _turning_words(question: str) -> Set[str]:
    """Return the stop words that can turn a question into its opposite: "before" or "after", "from", or a negation."""
    spelled_out = re.sub(r"n['’]t\b|\bnever\b", " not", fold(question))
    return {"not", "before", "after", "from", "without"}.intersection(WORD.findall(spelled_out))


def _names(question: str) -> Set[str]:
    """Return the terms of a question's names: the words that are not in lower case, such as "Kafka" or "2019"."""
    names = []
    for at, word in enumerate(WORD.findall(question[:MAX_CHARACTERS])):
        if at == 0:  # any first word may have a capital, so the dictionary decides
            if word.isalpha() and not in_dictionary(word, "en"):
                names.append(word)
        elif not word.islower():
            names.append(word)
    return set(analyse(" ".join(names), "en").split())


@lru_cache(REMEMBERED)
def _vector(embedder: "Embedder", text: str) -> Floats:
    vector: Floats = embedder.embed_question(text)
    return vector


@lru_cache(REMEMBERED)
def _entailment(entailer: "Entailer", asked: str, other: str) -> tuple[float, float, float]:
    """Return the log-odds that `asked` entails `other`, that `other` entails `asked`, and that they contradict."""
    forward, backward = entailer.weigh([(asked, other), (other, asked)])
    odds = [forward.entails, backward.entails, max(forward.contradicts, backward.contradicts)]
    entails, is_entailed, contradicts = np.clip(odds, -MAX_ODDS, MAX_ODDS).tolist()
    return entails, is_entailed, contradicts
