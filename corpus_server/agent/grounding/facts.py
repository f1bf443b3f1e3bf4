"""Years, numbers, names and addresses: each must be in a cited passage, about the same subject."""

from collections.abc import Sequence

from corpus_server.agent.grounding.reading import Token
from corpus_server.agent.grounding.source import Place, Source
from corpus_server.search.tuning import T

FACTS = ("name", "number", "year", "address")
_DEMONYM_ENDINGS = ("an", "ans", "ish", "ese", "ic")


def missing_fact(claim: Sequence[Token], source: Source) -> str:
    for token in claim:
        if token.kind in FACTS and not _places(token, source):
            if token.kind == "name" and _is_form_of_a_name(token, source):
                continue
            return f"“{token.text}” is not in the passages that it cites"
    return ""


def _places(token: Token, source: Source) -> list[Place]:
    found = source.find(token.term)
    if token.kind == "address":
        return found or [
            p
            for p in source.places
            if p.token.kind == "address" and p.token.term.startswith(token.term + "/")
        ]
    return [
        place for place in found if not (token.unit and place.token.unit and token.unit != place.token.unit)
    ]


def _is_form_of_a_name(token: Token, source: Source) -> bool:
    """ "European" for "Europe", or initials for a name that is spelled out."""
    if token.text.isupper() and len(token.text) > 1:
        initials = "".join(place.token.text[0] for place in source.places if place.token.kind == "name")
        return token.text in initials
    kin = (p.token.text for p in source.places if p.token.text[:4] == token.text[:4])
    return source.has_relative(token.term) and any(
        w.endswith(_DEMONYM_ENDINGS) for k in kin for w in (k, token.text)
    )


def misplaced_fact(claim: Sequence[Token], source: Source) -> str:
    """A fact whose neighbours in the sentence sit much closer to another of its kind in the passages."""
    claimed = {token.term for token in claim}
    for index, token in enumerate(claim):
        if token.kind not in ("name", "number", "year") or not (own := _places(token, source)):
            continue
        context = _context(claim, index, source)
        beside = {other.term for other in claim if other.clause == token.clause}
        taken = claimed if token.kind == "name" else beside
        rivals = [p for p in source.places if _same_kind(p.token, token) and p.token.term not in taken]
        if token.kind == "name":
            rivals = [p for p in rivals if not p.label and not _part_of_claimed_name(p, source, claimed)]
        best = max(_fit(place, context, source) for place in own)
        rival = max(rivals, key=lambda place: _fit(place, context, source), default=None)
        margin = T.name_margin if token.kind == "name" else T.number_margin
        if rival and _fit(rival, context, source) > best + margin:
            return f"its passages say “{rival.token.text}” of that, not “{token.text}”"
        if (
            best < T.fit_floor
            and context
            and token.kind != "name"
            and len({p.passage for p in source.places}) > 1
        ):
            return f"“{token.text}” belongs to another subject in its passages"
    return ""


def _same_kind(one: Token, other: Token) -> bool:
    return one.kind == other.kind and (one.unit == other.unit or not other.unit)


def _part_of_claimed_name(place: Place, source: Source, claimed: set[str]) -> bool:
    near = (p for p in source.places if p.passage == place.passage and abs(p.position - place.position) == 1)
    return any(
        p.token.kind == "name" and p.token.term in claimed and p.token.clause == place.token.clause
        for p in near
    )


def _context(claim: Sequence[Token], index: int, source: Source) -> dict[str, float]:
    """The words that say what a fact is about: near ones, names, and those of its own clause count most."""
    fact = claim[index]
    with_own_fact = {t.clause for t in claim if t.kind == fact.kind != "name" and t.clause != fact.clause}
    weights: dict[str, float] = {}
    for position, token in enumerate(claim):
        if token.term != fact.term and token.kind != "negator" and source.find(token.term):
            clause = (
                1.0
                if token.clause == fact.clause
                else 0.05
                if token.clause in with_own_fact
                else T.other_clause
            )
            kind = T.name_weight if token.kind == "name" else 1.0
            weight = clause * kind / (1 + T.distance * abs(position - index))
            weights[token.term] = max(weight, weights.get(token.term, 0.0))
    total = sum(weights.values())
    return {term: weight / total for term, weight in weights.items()}


def _fit(place: Place, context: dict[str, float], source: Source) -> float:
    return sum(
        weight * max(_closeness(place, other) for other in source.find(term))
        for term, weight in context.items()
    )


def _closeness(one: Place, other: Place) -> float:
    if one.passage != other.passage:
        return 0.0
    if one.label or other.label:
        return T.label_close
    if one.token.sentence != other.token.sentence:
        return T.prev_close if one.token.sentence - other.token.sentence == 1 else T.passage_close
    return 1.0 if one.token.clause == other.token.clause else T.sentence_close
