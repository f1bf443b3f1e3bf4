"""Chooses which of the owner's sentences answer a question."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from corpus_server.agent.quoting.quotations import Quotation, Sentence, share, source_of, split
from corpus_server.index.languages import analyse
from corpus_server.search.related import presence
from corpus_server.search.scoring import LENGTH_POWER, WEIGHT_POWER
from corpus_server.tools.results import Excerpt, Term

ROOM = 680  # characters for an answer, with the lines that say where it is from
MAX_QUOTATIONS = 3
SENTENCE, BREAK = 60, 50  # what a further sentence and a new quotation cost the reader, in characters
FRAGMENT = 90  # a shorter sentence does not stand alone
MIN_CHANCE = 0.03  # of holding the answer, for a further quotation
RIVAL = 0.2  # and as a share of the chance of what is already chosen
MIN_ADJOINING_CHANCE = 0.01
_LEANS_BACK = re.compile(
    r"(?i)\W*(it|its|this|that|these|those|they|their|he|she|his|her|then|but|however|so|and|also|instead|both)\b"
)
_POINTER = re.compile(r"(?i)\W*(see( also| more)?|related|sources?|via|more)\b[^.]{0,12}:|https?://\S+$")

Place = tuple[int, int]  # of a passage, and of a sentence in it


def choose(passages: Sequence[Excerpt], terms: Sequence[Term], said: str = "", room: int = ROOM) -> list[Quotation]:
    """Fills the room with the sentences likeliest to answer, for their length. Those in `said` are left out."""
    units = [split(excerpt) for excerpt in passages]
    odds = {
        (p, s): value
        for p, excerpt in enumerate(passages)
        for s, value in enumerate(_odds(excerpt, units[p], terms))
        if not (len(text := units[p][s].text) > 20 and text.strip() in said)
    }
    total = sum(odds.values())
    chances = {place: value / total for place, value in odds.items()}
    chosen: set[Place] = set()
    while step := _best_step(passages, units, chances, chosen, room):
        chosen |= step
    by_note = {excerpt.path: 0.0 for excerpt in passages}
    for place in chosen:
        by_note[passages[place[0]].path] += chances.get(place, 0.0)
    quotations = [_quotation(passages[p], units[p][start:end], terms) for p, start, end in _runs(chosen)]
    return sorted(quotations, key=lambda one: (-by_note[one.excerpt.path], one.excerpt.path, one.excerpt.index))


def _odds(excerpt: Excerpt, units: Sequence[Sentence], terms: Sequence[Term]) -> Iterator[float]:
    """A logistic model of where in a passage the answer stands."""
    labels = _labels(excerpt)
    scale = (sum(term.weight**WEIGHT_POWER for term in terms) or 1) ** -LENGTH_POWER
    # Under a title that names the subject, the subject's name tells little about a sentence.
    weights = [term.weight**WEIGHT_POWER * scale * (1 if labels.isdisjoint(term.forms) else 0.35) for term in terms]
    before, announced = 0.0, False
    for place, unit in enumerate(units):
        text, kind = unit.text.strip(), excerpt.lines[unit.line].kind
        held = sum(w * presence(t.forms, t.related, unit.terms, 0.75) for t, w in zip(terms, weights, strict=True))
        odds = 0.85 * math.log(excerpt.score + 1e-4) - 0.33 * math.log(len(units)) - 0.25 * math.log1p(place)
        odds += 1.4 * held + 0.3 * before + 0.5 * announced + 0.3 * math.log(len(text) + 5) - 0.4 * (len(text) < 40)
        odds -= 0.7 * (kind in ("code", "row") or text.count("\\") > 1) + 0.5 * _announces(unit) + text.endswith("?")
        yield math.exp(odds - 1.5 * bool(_POINTER.match(text)))
        before, announced = held, _announces(unit)


def _labels(excerpt: Excerpt) -> frozenset[str]:
    return frozenset(analyse(f"{excerpt.title} {excerpt.heading}", excerpt.language).split())


def _announces(unit: Sentence) -> bool:
    return unit.text.rstrip().endswith((":", "："))


def _best_step(
    passages: Sequence[Excerpt],
    units: Sequence[Sequence[Sentence]],
    chances: dict[Place, float],
    chosen: set[Place],
    room: int,
) -> set[Place]:
    """The sentences to add next. The first may overrun the room, so that there is always an answer."""
    size, count = _size(passages, units, chosen), len(_runs(chosen))
    secured = sum(chances.get(place, 0.0) for place in chosen)
    best, best_worth = set[Place](), 0.0
    for p, s in sorted(chances.keys() - chosen, key=lambda place: (-chances[place], place)):
        adjoins = (p, s - 1) in chosen or (p, s + 1) in chosen
        if not adjoins and count == MAX_QUOTATIONS:
            continue
        step = {(p, index) for index in _with_context(units[p], s, alone=not adjoins)} - chosen
        chance = sum(chances.get(place, 0.0) for place in step)
        if chosen and chance < (MIN_ADJOINING_CHANCE if adjoins else max(MIN_CHANCE, RIVAL * secured)):
            continue
        effort = SENTENCE + BREAK * (not adjoins)
        if chance / effort <= best_worth:  # it cannot win, however short
            continue
        grown = _size(passages, units, chosen | step)
        worth = chance / (max(grown - size, 0) + effort)
        if worth > best_worth and (grown <= room or not chosen):
            best, best_worth = step, worth
    return best


def _with_context(units: Sequence[Sentence], index: int, *, alone: bool) -> range:
    """A sentence, with those that it needs to make sense."""
    first = last = index
    if first and (_LEANS_BACK.match(units[first].text) or _announces(units[first - 1])):
        first -= 1
    is_fragment = alone and first == last and len(units[index].text) < FRAGMENT
    if last + 1 < len(units) and (is_fragment or _announces(units[last])):
        last += 1
    elif is_fragment and first:
        first -= 1
    return range(first, last + 1)


def _runs(chosen: set[Place]) -> list[tuple[int, int, int]]:
    """Each unbroken run of sentences: its passage, its start and its end."""
    groups = groupby(enumerate(sorted(chosen)), key=lambda pair: (pair[1][0], pair[1][1] - pair[0]))
    runs = ([place for _, place in group] for _, group in groups)
    return [(run[0][0], run[0][1], run[-1][1] + 1) for run in runs]


def _size(passages: Sequence[Excerpt], units: Sequence[Sequence[Sentence]], chosen: set[Place]) -> int:
    sources = {source_of(passages[p], units[p][start].line) for p, start, _ in _runs(chosen)}
    return sum(len(units[p][s].text) + 3 for p, s in chosen) + sum(len(source) + 10 for source in sources)


def _quotation(excerpt: Excerpt, sentences: Sequence[Sentence], terms: Sequence[Term]) -> Quotation:
    return Quotation(excerpt, sentences, share(terms, _labels(excerpt).union(*(unit.terms for unit in sentences))))
