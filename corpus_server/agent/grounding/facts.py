"""Years, numbers, names and addresses: each must be in a cited passage, about the same subject."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from rapidfuzz.distance import Prefix

from corpus_server.agent.grounding.reading import Token
from corpus_server.agent.grounding.source import Place, Source

FACTS = ("name", "number", "year", "address")
# How much better another number must fit a sentence's context, from 0 to 1, to count as the true one.
MARGIN = 0.12
_DERIVED = re.compile(r"(?:an|ish|ese|ic|ism|ist|ern(?:er)?)s?$")

Context = dict[str, float]


def missing_fact(claim: Sequence[Token], source: Source) -> str:
    for token in claim:
        if token.kind in FACTS and not _places(token, source) and not _is_initials(token, source):
            return f"“{token.text}” is not in the passages that it cites"
    return ""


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
    for _, group in groupby(claim, key=lambda token: token.clause):
        clause = list(group)
        if problem := _joins_two_notes(clause, source) or _miscounts(clause, source):
            return problem
    for index, token in enumerate(claim):
        if token.kind not in ("name", "number", "year") or not (own := _places(token, source)):
            continue
        if len(source.paths) > 1 and _is_from_another_passage(claim, index, own, source):
            return f"“{token.text}” belongs to another subject in its passages"
        find_rival = _name_in_its_place if token.kind == "name" else _number_that_fits_better
        if rival := find_rival(claim, index, own, source):
            return f"its passages say “{rival.token.text}” of that, not “{token.text}”"
    return ""


def _joins_two_notes(clause: Sequence[Token], source: Source) -> str:
    """The facts of one clause must stand in one note, unless the clause compares them."""
    facts = [token for token in clause if token.kind in FACTS]
    homes = [notes for token in facts if (notes := {source.paths[p.passage] for p in _places(token, source)})]
    if homes and not set.intersection(*homes) and not any(token.kind == "qualifier" for token in clause):
        return f"no one note that it cites has {', '.join(token.text for token in facts)} together"
    return ""


def _miscounts(clause: Sequence[Token], source: Source) -> str:
    """A range the wrong way round, or "one engineer" for twelve."""
    counts = [token for token in clause if token.kind in ("number", "year") and token.unit != "calendar month"]
    for first, second in pairwise(counts):
        orders = [
            other.position - one.position
            for one in source.find(first.term)
            for other in source.find(second.term)
            if (one.passage, one.label, one.token.clause) == (other.passage, other.label, other.token.clause)
        ]
        is_range = first.kind == second.kind and clause.index(second) - clause.index(first) <= 2
        if is_range and orders and all(-2 <= order < 0 for order in orders):
            return f"its passages have “{second.text}” before “{first.text}”"
    for count, counted in pairwise(clause):
        before = [a for sentence in source.sentences.values() for a, b in pairwise(sentence) if b.term == counted.term]
        if count.text == "one" and not source.find(count.term) and before and all(a.kind == "number" for a in before):
            return f"its passages say “{before[0].text}” of that, not “one”"
    return ""


def _is_from_another_passage(claim: Sequence[Token], index: int, own: Sequence[Place], source: Source) -> bool:
    """What is said of it stands in a passage that does not have it."""
    context = _context(claim, index, source)
    if claim[index].kind == "name":  # a sentence may well name the subjects of two notes together
        words = {token.term for token in claim if token.kind != "name"}
        context = {term: weight for term, weight in context.items() if term in words}
    held: dict[int, float] = {}
    for term, weight in context.items():
        for passage in {place.passage for place in source.find(term)}:
            held[passage] = held.get(passage, 0.0) + weight
    enough = len(context) >= (3 if claim[index].kind == "name" else 1)
    return enough and max(held.get(place.passage, 0.0) for place in own) < 0.45 * max(held.values())


def _name_in_its_place(claim: Sequence[Token], index: int, own: Sequence[Place], source: Source) -> Place | None:
    """Another name stands between the very words that this one stands between, and this one never does."""
    first = last = index
    while first and claim[first - 1].kind == "name" and claim[first - 1].clause == claim[index].clause:
        first -= 1
    while last + 1 < len(claim) and claim[last + 1].kind == "name" and claim[last + 1].clause == claim[index].clause:
        last += 1
    clause = [token for token in claim if token.clause == claim[index].clause]
    before = [token for token in claim[max(first - 2, 0) : first] if token in clause]
    after = [token for token in claim[last + 1 : last + 3] if token in clause]
    beside = [token.term for token in (*before, *after)]
    if len(beside) < 2 or any(place.label for place in own):
        return None
    its_own = (source.sentences[place.passage, place.token.sentence] for place in own)
    if any(set(beside) <= {token.term for token in sentence} for sentence in its_own):
        return None
    claimed = {token.term for token in clause}
    for (passage, number), sentence in source.sentences.items():
        if any((place.passage, place.token.sentence) == (passage, number) for place in own):
            continue
        for at, token in enumerate(sentence):
            if token.kind == "name" and token.term not in claimed:
                left = {other.term for other in sentence[max(at - 4, 0) : at]}
                right = {other.term for other in sentence[at + 1 : at + 5]}
                if all(t.term in left for t in before) and all(t.term in right for t in after):
                    return Place(token, passage, at, False)
    return None


def _number_that_fits_better(claim: Sequence[Token], index: int, own: Sequence[Place], source: Source) -> Place | None:
    token, context = claim[index], _context(claim, index, source)
    best = _fit(own, context, source)
    for rival in source.places:
        other = rival.token
        if other.kind != token.kind or other.term == token.term or other.unit != token.unit:
            continue
        in_one_range = any(
            (p.passage, p.label) == (rival.passage, rival.label)
            and abs(p.position - rival.position) == 1
            and p.token.sentence == other.sentence
            for p in own
        )
        if in_one_range and any(claimed.term == other.term for claimed in claim):
            continue
        gain = _fit([rival], context, source) - best
        # If the sentence uses that number too, the two are wrong only if they fit better swapped.
        twin = next((at for at, claimed in enumerate(claim) if claimed.term == other.term), None)
        if twin is not None and gain > MARGIN:
            theirs = _context(claim, twin, source)
            gain += _fit(own, theirs, source) - _fit(source.find(other.term), theirs, source)
        if gain > MARGIN:
            return rival
    return None


def _context(claim: Sequence[Token], index: int, source: Source) -> Context:
    """The words that say what a fact is about. Near ones, names and those of its own clause count most."""
    fact = claim[index]
    with_own_fact = {token.clause for token in claim if token.kind == fact.kind != "name"}
    several = source.places[-1].passage > 0
    weights: Context = {}
    for position, token in enumerate(claim):
        # With one passage cited, the subject of its title is equally near to everything.
        telling = several or not any(place.label for place in source.find(token.term))
        if token.term != fact.term and token.is_content and source.find(token.term) and telling:
            clause = 1.0 if token.clause == fact.clause else 0.05 if token.clause in with_own_fact else 0.3
            weight = clause * (2 if token.kind == "name" else 1) / (1 + 0.15 * abs(position - index))
            weights[token.term] = max(weight, weights.get(token.term, 0.0))
    total = sum(weights.values())
    return {term: weight / total for term, weight in weights.items()}


def _fit(places: Sequence[Place], context: Context, source: Source) -> float:
    return max(
        sum(weight * max(_closeness(place, other) for other in source.find(term)) for term, weight in context.items())
        for place in places
    )


def _closeness(one: Place, other: Place) -> float:
    if one.passage != other.passage:
        return 0.0
    if one.label or other.label:
        return 0.7
    if one.token.sentence != other.token.sentence:
        return 0.45 if one.token.sentence - other.token.sentence == 1 else 0.3
    return 1.0 if one.token.clause == other.token.clause else 0.7
