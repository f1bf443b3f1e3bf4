"""Sorts texts into kinds, from examples of each."""

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from corpus_server.index.languages import term
from corpus_server.index.vectors import Floats

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

Kind = TypeVar("Kind", bound=str)
Vectoriser = Callable[[Sequence[str]], Floats]
SMOOTHING = 0.5  # the ridge regression's penalty
WORD_BUCKETS = 2048


class Classifier(Generic[Kind]):
    """A ridge regression from the examples' vectors to their kinds."""

    def __init__(self, examples: Mapping[Kind, Sequence[str]], vectorise: Vectoriser) -> None:
        self._kinds = list(examples)
        self._labels = np.repeat(np.arange(len(examples)), [len(texts) for texts in examples.values()])
        self._vectors = vectorise(list(chain.from_iterable(examples.values())))
        gram = _kernel(self._vectors @ self._vectors.T) + SMOOTHING * np.eye(len(self._labels))
        self._weights = np.linalg.solve(gram, np.eye(len(self._kinds))[self._labels])

    def scores(self, vector: Floats) -> dict[Kind, float]:
        """Return a score for each kind: about 1 for the vector's own, and about 0 for the others."""
        return dict(zip(self._kinds, (_kernel(self._vectors @ vector) @ self._weights).tolist(), strict=True))

    def nearness(self, vector: Floats, kind: Kind) -> float:
        """Return a vector's similarity to the nearest example of one kind."""
        return float((self._vectors[self._labels == self._kinds.index(kind)] @ vector).max())


def kind_of_each(examples: Mapping[Kind, Sequence[str]]) -> dict[str, Kind]:
    """Return each example's kind."""
    kinds: dict[str, Kind] = {}
    for kind, texts in examples.items():
        kinds |= dict.fromkeys(texts, kind)
    return kinds


def _kernel(similarities: Floats) -> Floats:
    """Weigh similarities so that a near example counts for far more than several distant ones."""
    return np.exp(similarities - 1) ** 2


def text_vectors(embedder: "Embedder | None", texts: Sequence[str]) -> Floats:
    """Return vectors for texts, by meaning and by words alike, or without the models by words alone."""
    texts = [text.capitalize() if text.isupper() and " " in text else text for text in texts]
    if not embedder:
        return _word_vectors(texts)
    return np.asarray(np.hstack([embedder.embed(texts), _word_vectors(texts)]) / np.sqrt(2), dtype=np.float32)


def _word_vectors(texts: Sequence[str]) -> Floats:
    """Return vectors of words and pairs of words. They keep the small ones ("we", "must") that an embedding slights."""
    vectors = np.zeros((len(texts), WORD_BUCKETS), dtype=np.float32)
    for row, text in zip(vectors, texts, strict=True):
        words = ["^", *(term(word, "en") for word in re.findall(r"\w+|[£$€%+!?]", re.sub(r"\d+", "0", text)))]
        row[[zlib.crc32(gram.encode()) % WORD_BUCKETS for gram in (*words, *map(" ".join, pairwise(words)))]] = 1
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)
