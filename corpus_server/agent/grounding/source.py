"""The passages that a sentence cites, laid out for comparing."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from corpus_server.agent.grounding.reading import Token, read
from corpus_server.tools.results import Excerpt

_ABOUT_THE_NOTE = re.compile(r"(?i)\b(wrote|written|writing|note[sd]?|dated|as of|publish\w+|post|essay)\b")


class Place(Struct, frozen=True, gc=False):
    token: Token
    passage: int
    label: bool  # in the title, a heading or the like, which speak for the whole passage

    @property
    def clause(self) -> tuple[int, bool, int]:
        return self.passage, self.label, self.token.clause


class Source:
    def __init__(self, excerpts: Sequence[Excerpt], claim: str = "", always: str = "") -> None:
        self.language = excerpts[0].language if excerpts else "en"
        self.paths = [excerpt.path for excerpt in excerpts]
        self.places: list[Place] = []
        self.by_term: dict[str, list[Place]] = defaultdict(list)
        for index, excerpt in enumerate(excerpts):
            body = read(excerpt.text, excerpt.language)
            # A note's date says when it was written, so it yields to any year in the passage itself.
            dated = _ABOUT_THE_NOTE.search(claim) or not any(token.kind == "year" for token in body)
            labels = [
                excerpt.title,
                excerpt.heading,
                excerpt.speaker,
                always,
                *excerpt.lines[0].lead_ins,
                excerpt.lines[0].columns,
                f"On {spelled_date(excerpt.date)}" if dated else "",
            ]
            self._add(read("\n".join(filter(None, labels)), excerpt.language), index, label=True)
            self._add(body, index, label=False)
        self.capitalised = [place for place in self.places if place.token.text[0].isupper()]

    def _add(self, tokens: Iterable[Token], passage: int, *, label: bool) -> None:
        for token in tokens:
            place = Place(token, passage, label)
            self.places.append(place)
            self.by_term[token.term].append(place)

    def find(self, term: str) -> list[Place]:
        return self.by_term.get(term, [])

    def has_relative(self, term: str) -> bool:
        """A word of the same family that the stemmer keeps apart, such as "Europe" and "European"."""
        if term in self.by_term:
            return True
        kin = (other for other in self.by_term if other[:4] == term[:4] and len(other) >= 4)
        return len(term) >= 4 and term.isalpha() and any(_related(term, other) for other in kin)


def _related(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return long.startswith(short[: max(len(short) - 1, 4)]) and len(long) - len(short) <= 4


def spelled_date(date: str) -> str:
    year, month, day = [*date.split("-"), "", ""][:3]
    return f"{day.lstrip('0')} {calendar.month_name[int(month)]} {year}".strip() if month else year
