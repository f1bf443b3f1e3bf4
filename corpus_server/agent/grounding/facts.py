"""Years, numbers, names and addresses: whether each is in a cited passage."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Prefix

from corpus_server.agent.grounding.cited_passage import CitedPassage
from corpus_server.agent.grounding.tokens import Token

FACTS = ("name", "number", "year", "address")
_DERIVED = re.compile(r"(?:an|ish|ese|ic|ism|ist|ern(?:er)?)s?$")


def missing_facts(claim: Sequence[Token], source: CitedPassage) -> list[Token]:
    return [token for token in claim if token.kind in FACTS and not _is_in(token, source)]


def _is_in(token: Token, source: CitedPassage) -> bool:
    same = source.find(token.term)
    if token.kind == "address":
        return bool(same) or any(other.term.startswith(token.term + "/") for other in source.tokens)
    if token.kind == "name":
        has_form = any(_are_forms_of_one_name(token.text, other.text) for other in source.capitalised)
        return bool(same) or has_form or _is_initials(token, source)
    return any(token.unit == other.unit or not (token.unit and other.unit) for other in same)


def _are_forms_of_one_name(first: str, second: str) -> bool:
    """Return whether two names go together as Italy and Italian do, or US and USA."""
    if first[:2] != second[:2] or first == second:
        return False
    if first.isupper() and second.isupper():
        return second.startswith(first) and len(second) == len(first) + 1
    shared = Prefix.similarity(first, second)
    plain, derived = sorted((first, second), key=lambda name: (bool(_DERIVED.search(name)), len(name)))
    root = _DERIVED.sub("", derived)
    return root != derived and shared >= max(len(root) - 1, len(plain) - 1, 3)


def _is_initials(token: Token, source: CitedPassage) -> bool:
    initials = "".join(other.text[0] for other in source.capitalised)
    return len(token.text) > 1 and token.text.isupper() and token.text in initials
