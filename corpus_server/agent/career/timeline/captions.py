"""One line of a CV, taken apart: its dates, its job title or degree, and the names beside them."""

import re

from msgspec import Struct

from corpus_server.agent.career.timeline.periods import Period, period_in
from corpus_server.agent.career.timeline.vocabulary import WORDS, degree_level, has, is_break, is_job_title, words_of
from corpus_server.index.languages import is_stop_word

MAX_CAPTION_CHARACTERS = 200
MAX_PART_WORDS = 9
_BREAK = re.compile(r"\s*(?:[,;:|·•()\[\]—–\n]| [-/@] |\bat\b|(?<=\s)@)\s*")
_FULL_STOP = re.compile(r"(?:(?<=\w{4})|(?<=[\d)])|(?<=now))\.\s+(?=[A-Z])|\.$")  # not of "St." or "Inc."
_PROMOTION = re.compile(r"(?i)[,;]? (?:then|later|promoted to) ")
# A name has "the" only at its start or after a preposition.
_SENTENCE = re.compile(r"(?<!\bof)(?<!\bfor)(?<!\bin)(?<!\bon)(?<!\band) (?:the|an?|my|our)\b")
_SPEAKER = re.compile(r"\b(?:I|[Ww]e) [a-z]")
_NO_NAME = re.compile(r"(?i)(?:full|part).time|remote|hybrid|contract|permanent|\d+ (?:yrs?|mos?|years?|months?)\b.*")


class Caption(Struct, frozen=True):
    period: Period | None = None
    title: str = ""
    names: tuple[str, ...] = ()  # the employer is usually the first, and a place may follow


def captions_in(line: str, language: str, *, studies: bool) -> list[Caption]:
    """More than one for "Analyst, then engineer from 2012". None if the line reads as prose."""
    opening = _FULL_STOP.split(line[:MAX_CAPTION_CHARACTERS], maxsplit=1)[0]
    if _SPEAKER.search(opening):
        return []
    steps = [_caption(step, language, studies=studies) for step in _PROMOTION.split(opening)]
    return [step for step in steps if step] if steps[0] else []


def _caption(text: str, language: str, *, studies: bool) -> Caption | None:
    label, colon, value = text.partition(": ")
    text = value if colon and set(words_of(label)) <= WORDS["field_labels"] and words_of(label) else text
    written = period_in(text, language)
    rest = f"{text[: written.start]}|{text[written.end :]}" if written else text
    parts = [part for piece in _BREAK.split(rest) if (part := piece.strip(" .-*")) and not _NO_NAME.fullmatch(part)]
    is_title = degree_level if studies else _is_position
    title = next((part for part in parts if is_title(part) and not _is_prose(part)), "")
    labels = [part for part in parts if part is title or _is_name(part, language)]
    # What comes after the names may be prose, but what comes first may not.
    if parts and parts[0] not in labels:
        return None
    names = sorted((part for part in labels if part is not title), key=lambda name: not _is_body(name, studies))
    return Caption(written.period if written else None, title, tuple(names))


def _is_position(part: str) -> bool:
    return is_job_title(part) or is_break(part)


def _is_prose(part: str) -> bool:
    """ "Hired two engineers" and "Reported to the director" end in an occupation too."""
    words = part.split()
    opens_with_verb = words[0].endswith("ed") and sum(word.islower() for word in words) > 1
    return len(words) > MAX_PART_WORDS or opens_with_verb or bool(_SENTENCE.search(part))


def _is_name(part: str, language: str) -> bool:
    telling = [word for word in part.split() if not is_stop_word(word, language) and words_of(word)]
    small = sum(word.islower() and "." not in word for word in telling)
    is_own_work = words_of(part)[:1] in (["self"], ["freelance"])
    is_capitalised = small * 2 < len(telling) and not _SENTENCE.search(part)
    return 0 < len(telling) <= MAX_PART_WORDS and (is_capitalised or is_own_work)


def _is_body(name: str, studies: bool) -> bool:
    return has("schools" if studies else "legal_forms", name) and len(name.split()) > 1
