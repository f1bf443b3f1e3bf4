"""The linear model that tells whether a line of an advert is a requirement.

`benchmarks/adverts.py --fit` writes its weights into `weights.json`.
"""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from corpus_server.search.answers.weights import Features

FILE = Path(__file__).with_suffix(".json")
Method = Literal["words", "models"]  # whether lines are compared by their words alone, or with the local models


class LineFeatures(Features):
    """One line's features, or a weight for each. A line is a requirement if their weighed sum is above 0."""

    base: float = 0  # every line is given 1 here, so its weight is the intercept
    margin: float = 0  # how much more it is like the examples of requirements than like the other examples
    list_margin: float = 0  # the mean margin of the list that it is in
    neighbour_margin: float = 0  # the mean margin of the lines before and after it
    under_wanted: float = 0  # it is under a heading such as "Requirements"
    under_other: float = 0  # it is under a heading such as "Benefits"
    outside: float = 0  # it is a sentence under no such heading, though the advert has one of requirements
    opens: float = 0  # it is the first line


class AdvertWeights(Struct, frozen=True):
    is_a_requirement: dict[Method, LineFeatures]


WEIGHTS = msgspec.json.decode(FILE.read_bytes(), type=AdvertWeights)
