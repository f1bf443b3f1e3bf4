"""Finds the years, numbers, names, URLs and email addresses of a claim that its cited passages lack."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Prefix

from corpus_server.agent.grounding.cited_passage import CitedPassage
from corpus_server.agent.grounding.tokens import Token

FACTS = ("name", "number", "year", "address")
_TWO_NAMES_OF_ONE_THING = {"US", "USA"}
# The ending of a word that is derived from a name: Italian, Swedish, Chinese, Northerners.
_DERIVED = re.compile(r"(?:an|ish|ese|ic|ism|ist|ern(?:er)?)s?$")


def missing_facts(claim: Sequence[Token], source: CitedPassage) -> list[Token]:
    """Return each name, number, year and address of a claim that its passages do not have."""
    return [token for token in claim if token.kind in FACTS and not _is_in(token, source)]


def _is_in(token: Token, source: CitedPassage) -> bool:
    """Return whether a passage has a fact, in that form or one that means the same."""
    same = source.find(token.term)
    if token.kind == "address":
        return bool(same) or any(other.term.startswith(token.term + "/") for other in source.tokens)
    if token.kind == "name":
        has_form = any(_are_forms_of_one_name(token.text, other.text) for other in source.capitalised)
        return bool(same) or has_form or _is_initials(token, source)
    # A number's unit must agree where both have one.
    return any(not token.unit or not other.unit or token.unit == other.unit for other in same)


def _are_forms_of_one_name(first: str, second: str) -> bool:
    """Return whether two names go together as Italy and Italian do, or US and USA."""
    if first[:2] != second[:2] or first == second:
        return False
    if first.isupper() and second.isupper():
        return {first, second} == _TWO_NAMES_OF_ONE_THING
    plain, derived = sorted((first, second), key=lambda name: (bool(_DERIVED.search(name)), len(name)))
    root = _DERIVED.sub("", derived)
    # Each may lose its last letter, as Italy and Itali(an) do, but three letters in common are the least.
    needed = max(len(root) - 1, len(plain) - 1, 3)
    return root != derived and Prefix.similarity(first, second) >= needed


def _is_initials(token: Token, source: CitedPassage) -> bool:
    """Return whether a name such as "RSC" is the initials of successive capitalised words in the passages."""
    initials = "".join(other.text[0] for other in source.capitalised)
    return len(token.text) > 1 and token.text.isupper() and token.text in initials
