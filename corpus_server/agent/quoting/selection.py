"""From the pieces that may answer a question to the few quotations that are shown."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby

from corpus_server.agent.quoting.quotations import Quotation, Sentence, split
from corpus_server.tools.results import Excerpt, Pick

ROOM = 700  # characters for an answer, with the lines that say where it is from
OPENING_ROOM = 400
LIST_ROOM = 320  # for the items that a colon announces
MAX_QUOTATIONS = 3
FRAGMENT = 80  # a shorter sentence does not stand alone
# What a further piece's chance must be, as a share of the chance of those already chosen.
RIVAL, NEIGHBOUR = 0.06, 0.03
_LEANS_BACK = re.compile(
    r"(?i)\W*(it|its|this|that|these|those|they|their|he|she|his|her|then|but|however|so|and|also|instead|both)\b"
)

Place = tuple[int, int]  # of a passage, and of a sentence in it


def choose(passages: Sequence[Excerpt], picks: Sequence[Pick], room: int = ROOM) -> tuple[list[Quotation], float]:
    """The likeliest piece first, and others while they add enough. With them, the chance that they hold the answer."""
    units = {pick.passage: list(split(passages[pick.passage])) for pick in picks}
    chosen: dict[Place, None] = {}  # in the order of choosing
    quotations: list[Quotation] = []
    answering: list[Sentence] = []
    for pick in picks:
        own = _sentences_of(pick, units[pick.passage])
        places = [(pick.passage, index) for index in own]
        if not places or all(place in chosen for place in places):
            continue
        continues = (pick.passage, own[0] - 1) in chosen
        adjoins = continues or (pick.passage, own[-1] + 1) in chosen
        if pick.chance < (NEIGHBOUR if continues else RIVAL) * _secured(picks, units, chosen):
            continue
        answering = answering or [units[pick.passage][index] for index in own]
        with_context = (
            [] if adjoins else _with_context(passages[pick.passage], units[pick.passage], own, leads=not chosen)
        )
        grown = chosen | dict.fromkeys([*places, *((pick.passage, index) for index in with_context)])
        tried = _quotations(passages, units, grown, answering)
        if not chosen or (len(tried) <= MAX_QUOTATIONS and sum(len(one.markdown(1)) for one in tried) <= room):
            chosen, quotations = grown, tried
    return quotations, _secured(picks, units, chosen)


def opening_of(passages: Sequence[Excerpt], said: str = "") -> list[Quotation]:
    """The first sentences of each passage that are not in `said`. Prose comes before a caption or a bare list."""
    quotations = []
    for excerpt in passages:
        units = list(split(excerpt))
        start = max((index + 1 for index, unit in enumerate(units) if _was_said(unit, said)), default=0)
        sizes = accumulate((len(unit.text) for unit in units[start:]), initial=0)
        if run := [unit for unit, before in zip(units[start:], sizes, strict=False) if before < OPENING_ROOM * 2 // 3]:
            while len(run) > 1 and _announces(run[-1]):
                run.pop()
            quotations.append(Quotation(excerpt, run))
    return sorted(quotations, key=lambda one: len(one.text) < FRAGMENT or bool(one.excerpt.speaker))


def _was_said(unit: Sentence, said: str) -> bool:
    return len(unit.text) > FRAGMENT // 4 and unit.text.strip() in said


def _sentences_of(pick: Pick, units: Sequence[Sentence]) -> list[int]:
    return [index for index, unit in enumerate(units) if unit.line == pick.line and pick.start <= unit.start < pick.end]


def _secured(picks: Sequence[Pick], units: dict[int, list[Sentence]], chosen: dict[Place, None]) -> float:
    starts = {(passage, units[passage][index].line, units[passage][index].start) for passage, index in chosen}
    return sum(pick.chance for pick in picks if (pick.passage, pick.line, pick.start) in starts)


def _announces(unit: Sentence) -> bool:
    return unit.text.rstrip().endswith((":", "："))


def _with_context(excerpt: Excerpt, units: Sequence[Sentence], own: Sequence[int], *, leads: bool) -> range:
    """Some sentences, with those that they need to make sense."""
    first, last = own[0], own[-1]
    in_prose = excerpt.lines[units[first].line].kind == "text"
    same_line_before = first > 0 and units[first - 1].line == units[first].line
    if (same_line_before or (first and in_prose)) and (
        _LEANS_BACK.match(units[first].text) or _announces(units[first - 1])
    ):
        first -= 1
    size = sum(len(unit.text) for unit in units[first : last + 1])
    if _announces(units[last]):
        return range(first, _end_of_list(excerpt, units, last))
    if leads and size < FRAGMENT and last + 1 < len(units) and (in_prose or units[last + 1].line == units[last].line):
        last += 1
    return range(first, _end_of_list(excerpt, units, last) if _announces(units[last]) else last + 1)


def _end_of_list(excerpt: Excerpt, units: Sequence[Sentence], colon: int) -> int:
    end = min(colon + 2, len(units))
    size = 0
    while end < len(units) and size < LIST_ROOM and excerpt.lines[units[end].line].kind in ("item", "row"):
        size += len(units[end].text)
        end += 1
    return end


def _quotations(
    passages: Sequence[Excerpt],
    units: dict[int, list[Sentence]],
    chosen: dict[Place, None],
    answering: Sequence[Sentence],
) -> list[Quotation]:
    """One for each unbroken run of sentences, in the order in which they were chosen."""
    order = list(chosen)
    groups = groupby(enumerate(sorted(chosen)), key=lambda pair: (pair[1][0], pair[1][1] - pair[0]))
    runs = sorted(([place for _, place in group] for _, group in groups), key=lambda run: min(map(order.index, run)))
    return [
        Quotation(passages[run[0][0]], [units[passage][index] for passage, index in run], () if rank else answering)
        for rank, run in enumerate(runs)
    ]
