"""What is weighed in an advert, and the weights. `benchmarks/adverts.py --fit` writes those into `weights.json`."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from corpus_server.search.answers.weights import Features

FILE = Path(__file__).with_suffix(".json")
Means = Literal["words", "models"]


class RequirementWeights(Features):
    """Whether a line of an advert is a requirement."""

    base: float = 0
    lead: float = 0  # how much more it is like the examples of requirements than like the others
    of_its_list: float = 0  # the mean lead of the list that it is in
    of_its_neighbours: float = 0  # and of the lines before and after it
    under_wanted: float = 0  # a heading above it announces requirements
    under_other: float = 0
    outside: float = 0  # there is such a heading, but elsewhere
    opens: float = 0  # it is the first line


class FitWeights(Struct, frozen=True):
    wanted: dict[Means, RequirementWeights]


WEIGHTS = msgspec.json.decode(FILE.read_bytes(), type=FitWeights)
