"""Years, numbers, names and addresses: each must be in a cited passage, about the same subject."""

import re
from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Prefix

from corpus_server.agent.grounding.reading import MONTH, Token
from corpus_server.agent.grounding.source import Place, Source

FACTS = ("name", "number", "year", "address")
_DERIVED = re.compile(r"(?:an|ish|ese|ic|ism|ist|ern(?:er)?)s?$")


def missing_facts(claim: Sequence[Token], source: Source) -> list[Token]:
    return [t for t in claim if t.kind in FACTS and not _places(t, source) and not _is_initials(t, source)]


def _places(token: Token, source: Source) -> list[Place]:
    found = source.find(token.term)
    if token.kind == "address":
        return found or [place for place in source.places if place.token.term.startswith(token.term + "/")]
    if token.kind == "name":
        return found + [p for p in source.capitalised if _are_forms_of_one_name(token.text, p.token.text)]
    return [p for p in found if not (token.unit and p.token.unit and token.unit != p.token.unit)]


def _are_forms_of_one_name(one: str, other: str) -> bool:
    """Italy and Italian, or US and USA."""
    if one[:2] != other[:2] or one == other:
        return False
    if one.isupper() and other.isupper():
        return other.startswith(one) and len(other) == len(one) + 1
    shared = Prefix.similarity(one, other)
    plain, derived = sorted((one, other), key=lambda name: (bool(_DERIVED.search(name)), len(name)))
    root = _DERIVED.sub("", derived)
    return root != derived and shared >= max(len(root) - 1, len(plain) - 1, 3)


def _is_initials(token: Token, source: Source) -> bool:
    initials = "".join(place.token.text[0] for place in source.capitalised)
    return token.kind == "name" and len(token.text) > 1 and token.text.isupper() and token.text in initials


def misplaced_fact(claim: Sequence[Token], source: Source) -> str:
    clauses = (list(group) for _, group in groupby(claim, key=lambda token: token.clause))
    problems = (_joins_two_notes(clause, source) or _takes_anothers_figure(clause, source) for clause in clauses)
    return next(filter(None, problems), "")


def _joins_two_notes(clause: Sequence[Token], source: Source) -> str:
    """The facts of one clause must stand in one note, unless the clause compares them."""
    facts = [token for token in clause if token.kind in FACTS]
    homes = [notes for token in facts if (notes := {source.paths[p.passage] for p in _places(token, source)})]
    if homes and not set.intersection(*homes) and not any(token.kind == "qualifier" for token in clause):
        return f"no one note that it cites has {', '.join(token.text for token in facts)} together"
    return ""


def _takes_anothers_figure(clause: Sequence[Token], source: Source) -> str:
    """As "sixteen years as a manager", from "sixteen years, the last three as a manager". The model misses these."""
    claimed = {token.term for token in clause}
    for figure in (token for token in clause if token.kind in ("number", "year")):
        homes = [place for place in _places(figure, source) if not place.label]
        rivals = [[rival for rival in _rivals(home, source) if rival.token.term not in claimed] for home in homes]
        for word in (token for token in clause if token.kind in ("word", "name") and homes and all(rivals)):
            if rival := _sole_company(word, [rival for some in rivals for rival in some], homes, source):
                return f"its passages say “{rival.token.text}” of that, not “{figure.text}”"
    return ""


def _rivals(home: Place, source: Source) -> list[Place]:
    """The figures of its sort in the same sentence."""
    own = home.token
    return [
        other
        for other in source.places
        if (other.passage, other.label, other.token.sentence) == (home.passage, False, own.sentence)
        and other.token.kind == own.kind
        and (other.token.unit in ("", own.unit) or not own.unit)
        and MONTH not in {other.token.unit} ^ {own.unit}
    ]


def _sole_company(word: Token, rivals: Sequence[Place], homes: Sequence[Place], source: Source) -> Place | None:
    """The rival in whose clause the word stands, if it stands nowhere else."""
    clauses = {place.clause for place in source.find(word.term)}
    if len(clauses) != 1 or any(home.clause in clauses for home in homes):
        return None
    return next((rival for rival in rivals if rival.clause in clauses), None)
