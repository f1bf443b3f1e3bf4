"""From the pieces that may answer a question to the few quotations that are shown."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from msgspec.structs import replace

from corpus_server.agent.quoting.quotations import Quotation, Sentence, split
from corpus_server.corpus.pieces import FRAGMENT_CHARACTERS
from corpus_server.tools.results import Excerpt, Pick

# Set by hand, not fitted. `benchmarks/retrieval.py` shows what a change does.
ROOM = 700  # characters for an answer, with the lines that say where it is from
RESULTS_ROOM = 1100  # for a list of the closest notes
POINT_ROOM = 300  # for an essay's sentence, with those that carry its point on
OPENING_ROOM = 400  # for a passage's first sentences; no further one is begun past two thirds of it
LIST_ROOM = 320  # for the items that a colon announces
SHORT_LIST = 160  # a list of up to this many characters is quoted whole
MAX_QUOTATIONS = 3
FRAGMENT = 80  # a shorter sentence does not stand alone
# What a further piece's chance must be, as a share of the chance of those already chosen.
RIVAL = 0.05  # to be a quotation of its own
RIVAL_OF_A_CLEAR_LEAD = 0.1  # the same, where the first piece has a clear lead
RIVAL_AS_A_RESULT = 0.01  # the same, in a list of the closest notes
NEIGHBOUR = 0.02  # to join a quotation that it stands next to
CLEAR_LEAD = 0.6  # the first piece's chance from which its lead is clear
# A first word that refers to the sentence before.
LEANS_BACK = re.compile(
    r"(?i)\W*(it|its|this|that|these(?! days)|those|they|their|he|she|his|her"
    r"|then|but|however|so|and|also|instead|both)\b"
)
ADDS_TO_THE_LAST = re.compile(r"(?i)\W*(\S+ ){1,2}also\b")  # "I should also have…"


def choose(
    passages: Sequence[Excerpt], picks: Sequence[Pick], *, are_results: bool = False
) -> tuple[list[Quotation], float]:
    """Return the likeliest piece and those that add enough to it, with the chance that they hold the answer.

    With `are_results` they are a list of the closest notes, not an answer, so far less likely pieces get in.
    """
    room = RESULTS_ROOM if are_results else ROOM
    by_passage = {pick.passage: list(split(passages[pick.passage])) for pick in picks}
    rival = RIVAL_OF_A_CLEAR_LEAD if picks and picks[0].chance >= CLEAR_LEAD else RIVAL
    if are_results:
        rival = RIVAL_AS_A_RESULT
    quotations: list[Quotation] = []
    for pick in picks:
        excerpt = passages[pick.passage]
        sentences = by_passage[pick.passage]
        own = [at for at, sentence in enumerate(sentences) if _is_in(sentence, pick)]
        if not own or _holds(quotations, excerpt, pick):
            continue
        run = [sentences[at] for at in _with_context(excerpt, sentences, own, leads=not quotations)]
        new = Quotation(excerpt, _first_unshown(run, _shown(quotations, excerpt)))
        if not quotations:
            quotations = [replace(new, answering=sentences[own[0] : own[-1] + 1])]
            if excerpt.post and not are_results:
                quotations = [replace(quotations[0], sentences=_carried_on(new.sentences, sentences))]
            continue
        grown = _joined_or_appended(quotations, new, sentences)
        needed = rival if len(grown) > len(quotations) else NEIGHBOUR
        fits = len(grown) <= MAX_QUOTATIONS and sum(len(quotation.markdown(1)) for quotation in grown) <= room
        if fits and pick.chance >= needed * _chance_covered(quotations, passages, picks):
            quotations = grown
    return quotations, _chance_covered(quotations, passages, picks)


def _carried_on(run: Sequence[Sentence], sentences: Sequence[Sentence]) -> list[Sentence]:
    """Return some sentences with the next of their paragraph, as far as there is room."""
    longer = list(run)
    for following in sentences[sentences.index(run[-1]) + 1 :]:
        size = sum(len(sentence.text) for sentence in (*longer, following))
        if following.line != longer[-1].line or size > POINT_ROOM or _announces(following):
            break
        longer.append(following)
    return longer


def _joined_or_appended(
    quotations: Sequence[Quotation], new: Quotation, sentences: Sequence[Sentence]
) -> list[Quotation]:
    """Return the quotations with a new one, which is joined to any that it directly follows.

    An item or a row is also joined to a quotation that it directly precedes.
    """
    start = sentences.index(new.sentences[0])
    before = sentences[:start][-1:]
    after = sentences[start + len(new.sentences) :][:1]
    listed = new.excerpt.lines[new.sentences[0].line].kind in ("item", "row")
    for at, quotation in enumerate(quotations):
        if quotation.excerpt is new.excerpt and (
            quotation.sentences[-1] in before or (listed and quotation.sentences[0] in after)
        ):
            joined = replace(quotation, sentences=sorted([*quotation.sentences, *new.sentences], key=sentences.index))
            return [*quotations[:at], joined, *quotations[at + 1 :]]
    return [*quotations, new]


def _holds(quotations: Sequence[Quotation], excerpt: Excerpt, pick: Pick) -> bool:
    return any(_is_in(sentence, pick) for sentence in _shown(quotations, excerpt))


def _is_in(sentence: Sentence, pick: Pick) -> bool:
    return sentence.line == pick.line and pick.start <= sentence.start < pick.end


def _shown(quotations: Sequence[Quotation], excerpt: Excerpt) -> list[Sentence]:
    shown: list[Sentence] = []
    for quotation in quotations:
        if quotation.excerpt is excerpt:
            shown += quotation.sentences
    return shown


def _first_unshown(run: Sequence[Sentence], shown: Sequence[Sentence]) -> list[Sentence]:
    """Return the first unbroken stretch of a run's sentences that are not shown yet."""
    return list(takewhile(lambda sentence: sentence not in shown, dropwhile(shown.__contains__, run)))


def _chance_covered(quotations: Sequence[Quotation], passages: Sequence[Excerpt], picks: Sequence[Pick]) -> float:
    """Return the chance that the answer is somewhere in these quotations."""
    return sum(pick.chance for pick in picks if _holds(quotations, passages[pick.passage], pick))


def opening_of(passages: Sequence[Excerpt], said: str = "") -> list[Quotation]:
    """Return a quotation of each passage's first sentences, starting after the last that is in `said`.

    Quotations that are short, have code or are someone else's words come last.
    """
    quotations = []
    for excerpt in passages:
        sentences = list(split(excerpt))
        start = max((index + 1 for index, sentence in enumerate(sentences) if sentence.text.strip() in said), default=0)
        run = []
        size = 0
        for sentence in sentences[start:]:
            if size >= OPENING_ROOM * 2 // 3:
                break
            run.append(sentence)
            size += len(sentence.text)
        if run:
            while len(run) > 1 and _announces(run[-1]):
                run.pop()
            quotations.append(Quotation(excerpt, run))
    return sorted(quotations, key=_is_a_poor_opening)


def _is_a_poor_opening(quotation: Quotation) -> bool:
    has_code = any(quotation.excerpt.lines[sentence.line].kind == "code" for sentence in quotation.sentences)
    return len(quotation.text) < FRAGMENT or bool(quotation.excerpt.speaker) or has_code


def _announces(sentence: Sentence) -> bool:
    return sentence.text.rstrip().endswith((":", "："))


def _with_context(excerpt: Excerpt, sentences: Sequence[Sentence], own: Sequence[int], *, leads: bool) -> range:
    """Return the positions of the sentences to quote: a piece's `own`, and those that it needs to make sense.

    `leads` says that it is the first quotation, which may also take in a short list or the next sentence.
    """
    first = own[0]
    last = own[-1]
    if leads:
        whole_list = _short_list_around(excerpt, sentences, first)
        if whole_list:
            return whole_list
    in_prose = excerpt.lines[sentences[first].line].kind in ("text", "code")
    if first > 0 and _needs_the_one_before(sentences[first], sentences[first - 1], in_prose=in_prose):
        first -= 1
    size = sum(len(sentence.text) for sentence in sentences[first : last + 1])
    if _announces(sentences[last]):
        return range(first, _end_of_list(excerpt, sentences, last))
    if (
        leads
        and size < FRAGMENT
        and last + 1 < len(sentences)
        and _goes_on(excerpt, sentences[last], sentences[last + 1])
    ):
        last += 1
    end = _end_of_list(excerpt, sentences, last) if _announces(sentences[last]) else last + 1
    return range(first, end)


def _needs_the_one_before(sentence: Sentence, before: Sentence, *, in_prose: bool) -> bool:
    """Return whether a sentence refers back to the one before it, or is announced by it."""
    is_one_paragraph = before.line == sentence.line
    if is_one_paragraph and ADDS_TO_THE_LAST.match(sentence.text):
        return True
    return (is_one_paragraph or in_prose) and bool(LEANS_BACK.match(sentence.text) or _announces(before))


def _goes_on(excerpt: Excerpt, sentence: Sentence, following: Sentence) -> bool:
    """Return whether a sentence runs on to the next: within a paragraph, or from a caption to what stands under it."""
    if following.line == sentence.line:
        return True
    is_caption = sentence.start == 0 and excerpt.lines[sentence.line].kind == "text"
    kind = excerpt.lines[following.line].kind
    return is_caption and (kind == "code" or (kind == "text" and len(following.text) >= FRAGMENT_CHARACTERS))


def _short_list_around(excerpt: Excerpt, sentences: Sequence[Sentence], item: int) -> range | None:
    """Return the whole list that an item is in, with the sentence that announces it, if it is short."""
    colon = item
    while colon and excerpt.lines[sentences[colon].line].kind == "item":
        colon -= 1
    whole = range(colon, _end_of_list(excerpt, sentences, colon))
    is_short = sum(len(sentences[index].text) for index in whole) <= SHORT_LIST
    if colon < item < whole.stop and _announces(sentences[colon]) and is_short:
        return whole
    return None


def _end_of_list(excerpt: Excerpt, sentences: Sequence[Sentence], colon: int) -> int:
    """Return the position just past what the sentence at `colon` announces.

    That is the next sentence, and the items or rows after it as far as there is room.
    """
    end = min(colon + 2, len(sentences))
    size = 0
    while end < len(sentences) and size < LIST_ROOM and excerpt.lines[sentences[end].line].kind in ("item", "row"):
        size += len(sentences[end].text)
        end += 1
    return end
