"""What is weighed in an advert, and the weights. `benchmarks/adverts.py --fit` writes those into `weights.json`."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from corpus_server.search.answers.weights import Features

FILE = Path(__file__).with_suffix(".json")
Means = Literal["words", "models"]


class Wanted(Features):
    """Whether a line of an advert is a requirement."""

    base: float = 0
    lead: float = 0  # how much more it is like the examples of requirements than like the others
    of_its_list: float = 0  # the mean lead of the list that it is in
    of_its_neighbours: float = 0  # and of the lines before and after it
    under_wanted: float = 0  # a heading above it announces requirements
    under_other: float = 0
    outside: float = 0  # there is such a heading, but elsewhere
    opens: float = 0  # it is the first line


class MeetsRequirement(Features):
    """Whether one of the owner's sentences shows that they meet a requirement."""

    base: float = 0
    entails: float = 0  # this and the next two in log-odds
    contradicts: float = 0
    reranker: float = 0
    nearness: float = 0
    overlap: float = 0  # the share of the subject's words that it or its labels hold
    complete: float = 0  # it holds them all
    around: float = 0  # the share that its passage holds
    own: float = 0  # its passage says "I" or "we", or is in the CV
    named: float = 0  # the subject is only a name, and it has that
    repeated: float = 0  # the logarithm of how many sentences hold all the words
    length: float = 0  # the logarithm of their number: a long subject is never matched word for word
    done: float = 0  # how much more it is like a deed than like a wish, a smattering or another's
    mastery: float = 0  # the requirement asks for more than an acquaintance


class Weights(Struct, frozen=True):
    wanted: dict[Means, Wanted]
    meets: dict[Means, MeetsRequirement]


WEIGHTS = msgspec.json.decode(FILE.read_bytes(), type=Weights)
