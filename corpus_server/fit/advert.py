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
from corpus_server.fit.weights import WEIGHTS, RequirementWeights
from corpus_server.index.vectors import Floats

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

# Set by hand, not fitted. `benchmarks/adverts.py` shows what a change does.
MAX_UNITS = 200
MIN_REQUIREMENTS = 3
MIN_UNDER_A_HEADING = 2
HEADING_NEARNESS = 0.7  # of a plain line to a known heading
SURE_HEADING = 0.3
_EXAMPLES: dict[str, dict[str, list[str]]] = tomllib.loads(
    Path(__file__).with_name("advert_lines.toml").read_text(encoding="utf-8")
)


class Advert(Struct, frozen=True):
    requirements: tuple[str, ...]
    set_aside: tuple[str, ...]


class _Read(Struct, frozen=True):
    unit: AdvertLine
    lead: float  # as a requirement
    heading: float = 0.0  # that of the heading above it


def read_advert(message: str, embedder: "Embedder | None") -> Advert | None:
    """Return a message as an advert, or None if it is none. It may run a model, so never call it on the event loop."""
    units = units_of(message)
    stated = [unit for unit in units if unit.form != "heading" and not unit.text.endswith("?")]
    if len(stated) < MIN_UNDER_A_HEADING and not any(len(listed_after_label(unit.text)[1]) > 1 for unit in stated):
        return None
    lines = weighed_lines(units[:MAX_UNITS], embedder)
    weights = WEIGHTS.wanted["models"] if embedder else WEIGHTS.wanted["words"]
    wanted: list[str] = []
    aside: list[str] = []
    for unit, features in lines:
        if features and features.weighed(weights) > 0:
            wanted += clauses_of(unit.text) if unit.form == "sentence" else [unit.text]
        else:
            aside.append(unit.text)
    is_announced = any(features and features.under_wanted for _, features in lines)
    least = MIN_UNDER_A_HEADING if is_announced else MIN_REQUIREMENTS
    if len(wanted) < least:
        return None
    return Advert(tuple(dict.fromkeys(wanted)), (*aside, *(unit.text for unit in units[MAX_UNITS:])))


def weighed_lines(
    units: Sequence[AdvertLine], embedder: "Embedder | None"
) -> list[tuple[AdvertLine, RequirementWeights | None]]:
    """Return each line with the features that say whether it is a requirement. A heading or a question has none."""
    read = _reader(embedder).read(units)
    lines = [other for other in read if other.unit.form != "heading" and not other.unit.text.endswith("?")]
    is_announced = any(line.heading > 0 for line in lines)
    features = {}
    for at, line in enumerate(lines):
        listed = [other.lead for other in lines if other.unit.group == line.unit.group and other.unit.form == "item"]
        beside = [
            other.lead for other in (*lines[:at][-1:], *lines[at + 1 :][:1]) if other.unit.group == line.unit.group
        ]
        features[id(line)] = RequirementWeights(
            base=1,
            lead=line.lead,
            of_its_list=statistics.fmean(listed) if line.unit.form == "item" and len(listed) > 1 else 0,
            of_its_neighbours=statistics.fmean(beside or [0]),
            under_wanted=line.heading > 0,
            under_other=line.heading < 0,
            outside=is_announced and not line.heading and line.unit.form == "sentence",
            opens=line is read[0] and not line.heading,
        )
    return [(other.unit, features.get(id(other))) for other in read]


class _AdvertReader:
    def __init__(self, embedder: "Embedder | None") -> None:
        self._vectorise = partial(text_vectors, embedder)
        self._lines = Classifier(_EXAMPLES["lines"], self._vectorise)
        self._headings = Classifier(_EXAMPLES["headings"], self._vectorise)

    def read(self, units: Sequence[AdvertLine]) -> list[_Read]:
        """Score each line by its own words, and by the heading that it stands under."""
        read: list[_Read] = []
        heading = 0.0
        new_groups = 0
        for unit, vector in zip(units, self._vectorise([unit.text.rstrip(":.") for unit in units]), strict=True):
            label, items = listed_after_label(unit.text)
            if read and read[-1].unit.form == "item" and unit.group + new_groups != read[-1].unit.group:
                heading = 0.0  # its list has ended
            if unit.form == "heading" or self._is_plain_heading(unit, vector):
                heading = self._announces(vector)
                new_groups = new_groups + 1
                read.append(_Read(AdvertLine(unit.text, "heading", unit.group + new_groups), heading))
            elif items and self._is_label_of_wants(label):
                listed = [AdvertLine(item, "item", unit.group + new_groups + 1) for item in items]
                read += [
                    _Read(item, self._lead(item_vector), 1.0)
                    for item, item_vector in zip(listed, self._vectorise(items), strict=True)
                ]
                new_groups += 2
            else:
                read.append(
                    _Read(AdvertLine(unit.text, unit.form, unit.group + new_groups), self._lead(vector), heading)
                )
        return read

    def _lead(self, vector: Floats) -> float:
        scores = self._lines.scores(vector)
        return scores.pop("requirement") - sum(scores.values())

    def _announces(self, vector: Floats) -> float:
        """Return 1 for a heading over requirements, -1 for one over anything else, and 0 for one that says neither."""
        scores = self._headings.scores(vector)
        lead = scores["wanted"] - scores["other"]
        return float(np.sign(lead)) if abs(lead) >= SURE_HEADING else 0.0

    def _is_plain_heading(self, unit: AdvertLine, vector: Floats) -> bool:
        nearness = max(self._headings.nearness(vector, kind) for kind in _EXAMPLES["headings"])
        is_short = len(unit.text.split()) <= MAX_HEADING_WORDS and not unit.text.endswith(".")
        return is_short and nearness >= HEADING_NEARNESS

    def _is_label_of_wants(self, label: str) -> bool:
        (vector,) = self._vectorise([label])
        return self._headings.nearness(vector, "wanted") >= HEADING_NEARNESS


@lru_cache(maxsize=1)
def _reader(embedder: "Embedder | None") -> _AdvertReader:
    return _AdvertReader(embedder)
