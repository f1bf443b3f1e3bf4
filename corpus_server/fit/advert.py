"""Tells an advert's requirements from the rest of it. In doubt a line is a requirement, and none is dropped."""

import statistics
import tomllib
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from corpus_server.agent.classifier import Classifier, text_vectors
from corpus_server.fit.layout import (
    MAX_HEADING_WORDS,
    AdvertLine,
    clauses_of,
    listed_after_label,
    units_of,
)
from corpus_server.fit.weights import WEIGHTS, LineFeatures
from corpus_server.index.vectors import Floats

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

# Set by hand, not fitted. `benchmarks/adverts.py` shows what a change does.
MAX_UNITS = 200  # a unit is a heading, an item or a sentence; any further ones are set aside unread
MIN_REQUIREMENTS = 3  # for a message to be an advert
MIN_UNDER_A_HEADING = 2  # the same, if it has a heading such as "Requirements"
HEADING_NEARNESS = 0.7  # of a plain line to a known heading
SURE_HEADING = 0.3  # the least margin at which a heading counts as over requirements, or over something else
_EXAMPLES: dict[str, dict[str, list[str]]] = tomllib.loads(
    Path(__file__).with_name("advert_lines.toml").read_text(encoding="utf-8")
)


class Advert(Struct, frozen=True):
    requirements: tuple[str, ...]
    set_aside: tuple[str, ...]


class _Scored(Struct, frozen=True):
    unit: AdvertLine
    margin: float  # how much more it reads like a requirement than like anything else
    heading: float = 0.0  # 1 under a heading of requirements, -1 under another known heading, and else 0


def read_advert(message: str, embedder: "Embedder | None") -> Advert | None:
    """Return a message as an advert, or None if it is none. It may run a model, so never call it on the event loop."""
    units = units_of(message)
    stated = list(filter(_is_a_statement, units))
    if len(stated) < MIN_UNDER_A_HEADING and not any(len(listed_after_label(unit.text)[1]) > 1 for unit in stated):
        return None
    lines = weighed_lines(units[:MAX_UNITS], embedder)
    weights = WEIGHTS.is_a_requirement["models"] if embedder else WEIGHTS.is_a_requirement["words"]
    wanted: list[str] = []
    aside: list[str] = []
    for unit, features in lines:
        if features and features.weighed(weights) > 0:
            wanted += _requirements_in(unit)
        else:
            aside.append(unit.text)
    is_announced = any(features and features.under_wanted for _, features in lines)
    least = MIN_UNDER_A_HEADING if is_announced else MIN_REQUIREMENTS
    if len(wanted) < least:
        return None
    return Advert(tuple(dict.fromkeys(wanted)), (*aside, *(unit.text for unit in units[MAX_UNITS:])))


def _is_a_statement(unit: AdvertLine) -> bool:
    return unit.form != "heading" and not unit.text.endswith("?")


def _requirements_in(unit: AdvertLine) -> list[str]:
    """Return each clause of a sentence, or a list's item whole."""
    if unit.form == "sentence":
        return list(clauses_of(unit.text))
    return [unit.text]


def weighed_lines(
    units: Sequence[AdvertLine], embedder: "Embedder | None"
) -> list[tuple[AdvertLine, LineFeatures | None]]:
    """Return each line with the features that say whether it is a requirement. A heading or a question has none."""
    scored = _reader(embedder).read(units)
    statements = [line for line in scored if _is_a_statement(line.unit)]
    has_a_heading_of_wants = any(line.heading > 0 for line in statements)
    features = {}
    for at, line in enumerate(statements):
        features[id(line)] = LineFeatures(
            base=1,
            margin=line.margin,
            list_margin=_list_margin(line, statements),
            neighbour_margin=_neighbour_margin(at, statements),
            under_wanted=line.heading > 0,
            under_other=line.heading < 0,
            outside=has_a_heading_of_wants and not line.heading and line.unit.form == "sentence",
            opens=line is scored[0] and not line.heading,
        )
    return [(line.unit, features.get(id(line))) for line in scored]


def _list_margin(line: _Scored, lines: Sequence[_Scored]) -> float:
    """Return the mean margin of the items in a line's list, or 0 if it is in no list of two or more."""
    if line.unit.form != "item":
        return 0
    margins = [other.margin for other in lines if other.unit.group == line.unit.group and other.unit.form == "item"]
    return statistics.fmean(margins) if len(margins) > 1 else 0


def _neighbour_margin(at: int, lines: Sequence[_Scored]) -> float:
    """Return the mean margin of the lines just above and below one, as far as they are in its group."""
    neighbours = [lines[place] for place in (at - 1, at + 1) if place in range(len(lines))]
    margins = [line.margin for line in neighbours if line.unit.group == lines[at].unit.group]
    return statistics.fmean(margins) if margins else 0


class _AdvertReader:
    def __init__(self, embedder: "Embedder | None") -> None:
        self._vectorise = partial(text_vectors, embedder)
        self._lines = Classifier(_EXAMPLES["lines"], self._vectorise)
        self._headings = Classifier(_EXAMPLES["headings"], self._vectorise)

    def read(self, units: Sequence[AdvertLine]) -> list[_Scored]:
        """Score each line by its own words, and by the heading that it stands under."""
        scored: list[_Scored] = []
        heading = 0.0
        added_groups = 0  # each heading and each list after a label begins a group that the layout did not show
        vectors = self._vectorise([unit.text.rstrip(":.") for unit in units])
        for unit, vector in zip(units, vectors, strict=True):
            group = unit.group + added_groups
            label, items = listed_after_label(unit.text)
            if scored and scored[-1].unit.form == "item" and scored[-1].unit.group != group:
                heading = 0.0  # the list under the heading has ended
            if unit.form == "heading" or self._is_plain_heading(unit, vector):
                heading = self._heading_sign(vector)
                scored.append(_Scored(AdvertLine(unit.text, "heading", group + 1), heading))
                added_groups += 1
            elif items and self._is_label_of_wants(label):  # as in "Requirements: Python, SQL"
                for item, item_vector in zip(items, self._vectorise(items), strict=True):
                    scored.append(_Scored(AdvertLine(item, "item", group + 1), self._margin(item_vector), 1.0))
                added_groups += 2
            else:
                scored.append(_Scored(AdvertLine(unit.text, unit.form, group), self._margin(vector), heading))
        return scored

    def _margin(self, vector: Floats) -> float:
        scores = self._lines.scores(vector)
        return scores.pop("requirement") - sum(scores.values())

    def _heading_sign(self, vector: Floats) -> float:
        """Return 1 for a heading over requirements, -1 for one over anything else, and 0 for one that says neither."""
        scores = self._headings.scores(vector)
        margin = scores["wanted"] - scores["other"]
        return float(np.sign(margin)) if abs(margin) >= SURE_HEADING else 0.0

    def _is_plain_heading(self, unit: AdvertLine, vector: Floats) -> bool:
        """Return whether a line that is not set as a heading is one by its meaning, such as a bare "What we offer"."""
        nearness = max(self._headings.nearness(vector, kind) for kind in _EXAMPLES["headings"])
        is_short = len(unit.text.split()) <= MAX_HEADING_WORDS and not unit.text.endswith(".")
        return is_short and nearness >= HEADING_NEARNESS

    def _is_label_of_wants(self, label: str) -> bool:
        (vector,) = self._vectorise([label])
        return self._headings.nearness(vector, "wanted") >= HEADING_NEARNESS


@lru_cache(maxsize=1)
def _reader(embedder: "Embedder | None") -> _AdvertReader:
    return _AdvertReader(embedder)
