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
    """None for any other message. It may run a model, so it is not called on the event loop."""
    units = units_of(message)
    stated = [unit for unit in units if unit.form != "heading" and not unit.text.endswith("?")]
    if len(stated) < MIN_UNDER_A_HEADING and not any(len(listed_after_label(one.text)[1]) > 1 for one in stated):
        return None
    lines = weighed_lines(units[:MAX_UNITS], embedder)
    wanted: list[str] = []
    aside: list[str] = []
    for unit, features in lines:
        if features and features.weighed(WEIGHTS.wanted["models" if embedder else "words"]) > 0:
            wanted += clauses_of(unit.text) if unit.form == "sentence" else [unit.text]
        else:
            aside.append(unit.text)
    is_announced = any(features and features.under_wanted for _, features in lines)
    if len(wanted) < (MIN_UNDER_A_HEADING if is_announced else MIN_REQUIREMENTS):
        return None
    return Advert(tuple(dict.fromkeys(wanted)), (*aside, *(unit.text for unit in units[MAX_UNITS:])))


def weighed_lines(
    units: Sequence[AdvertLine], embedder: "Embedder | None"
) -> list[tuple[AdvertLine, RequirementWeights | None]]:
    """A heading or a question has no features, and is no requirement."""
    read = _reader(embedder).read(units)
    lines = [one for one in read if one.unit.form != "heading" and not one.unit.text.endswith("?")]
    is_announced = any(line.heading > 0 for line in lines)
    features = {}
    for at, line in enumerate(lines):
        listed = [one.lead for one in lines if one.unit.group == line.unit.group and one.unit.form == "item"]
        beside = [one.lead for one in (*lines[:at][-1:], *lines[at + 1 :][:1]) if one.unit.group == line.unit.group]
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
    return [(one.unit, features.get(id(one))) for one in read]


class _Reader:
    def __init__(self, embedder: "Embedder | None") -> None:
        self._vectorise = partial(text_vectors, embedder)
        self._lines = Classifier(_EXAMPLES["lines"], self._vectorise)
        self._headings = Classifier(_EXAMPLES["headings"], self._vectorise)

    def read(self, units: Sequence[AdvertLine]) -> list[_Read]:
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
                read += [_Read(one, self._lead(v), 1.0) for one, v in zip(listed, self._vectorise(items), strict=True)]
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
        """1 for requirements, -1 for anything else, and 0 for a heading that says neither."""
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
def _reader(embedder: "Embedder | None") -> _Reader:
    return _Reader(embedder)
