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
# Set by hand, not fitted.
RIDGE_PENALTY = 0.5
KERNEL_SHARPNESS = 2  # the higher, the less a distant example counts
WORD_BUCKETS = 2048  # the length of a vector of words, into which they are hashed


class Classifier(Generic[Kind]):
    """A kernel ridge regression: a text's score for a kind is a weighed sum of its similarities to the examples.

    The vectors that are scored must come from the same `vectorise` as the examples', and have a length of 1.
    """

    def __init__(self, examples: Mapping[Kind, Sequence[str]], vectorise: Vectoriser) -> None:
        self._kinds = list(examples)
        self._labels = np.repeat(np.arange(len(examples)), [len(texts) for texts in examples.values()])
        self._vectors = vectorise(list(chain.from_iterable(examples.values())))
        similarities = _kernel(self._vectors @ self._vectors.T)
        penalty = RIDGE_PENALTY * np.eye(len(self._labels))
        one_hot_kinds = np.eye(len(self._kinds))[self._labels]
        self._weights = np.linalg.solve(similarities + penalty, one_hot_kinds)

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
    return np.asarray(np.exp(similarities - 1) ** KERNEL_SHARPNESS)


def text_vectors(embedder: "Embedder | None", texts: Sequence[str]) -> Floats:
    """Return a vector of length 1 for each text: half its meaning and half its words, or with no embedder all words."""
    texts = list(map(_without_shouting, texts))
    if not embedder:
        return _word_vectors(texts)
    halves = [embedder.embed(texts), _word_vectors(texts)]
    return np.asarray(np.hstack(halves) / np.sqrt(len(halves)), dtype=np.float32)


def _without_shouting(text: str) -> str:
    """Return "About us" for "ABOUT US". One word in capitals stays, since it may be an acronym."""
    if text.isupper() and " " in text:
        return text.capitalize()
    return text


def _word_vectors(texts: Sequence[str]) -> Floats:
    """Return vectors of words and pairs of words. They keep the small ones ("we", "must") that an embedding slights."""
    vectors = np.zeros((len(texts), WORD_BUCKETS), dtype=np.float32)
    for row, text in zip(vectors, texts, strict=True):
        for key in _words_and_pairs(text):
            row[zlib.crc32(key.encode()) % WORD_BUCKETS] = 1
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)


def _words_and_pairs(text: str) -> list[str]:
    """Return a text's terms and signs, and each pair of neighbours. The text is read as English, like the examples."""
    any_number_alike = re.sub(r"\d+", "0", text)
    words = ["^"]  # marks the start, so that a pair such as "^ we" says which word opens the text
    words += [term(word, "en") for word in re.findall(r"\w+|[£$€%+!?]", any_number_alike)]
    return words + [f"{first} {second}" for first, second in pairwise(words)]
