"""One line of a CV, taken apart: its dates, and the titles, names and places beside them.

A *caption* is a line that heads an entry, such as "Engineer, Acme, Leeds | 2019 – 2021", as opposed to prose.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from corpus_server.index.languages import is_stop_word
from corpus_server.profile.periods import Period, period_in
from corpus_server.profile.places import follows_a_town, is_place
from corpus_server.profile.vocabulary import WORDS, words_of

MAX_CAPTION_CHARACTERS = 220
MAX_PART_WORDS = 12
_CELL_BREAK = re.compile(r"\s*[|·•\n]\s*")
# What parts a title from a name or a place: punctuation, a dash, "at" or "@".
_PART_BREAK = re.compile(r"\s*([,;:()\[\]—–]|(?<=\w)- | -(?= |$|[A-Z])| / |\bat\b|@|\bwith(?= (?:Dr|Prof)\b))\s*")
# A full stop that ends a sentence, and not an abbreviation such as "Sept." or "Inc.".
_FULL_STOP = re.compile(r"(?:(?<=\w{4})(?<!Sept)(?<!Prof)|(?<=[\d)])|(?<=now))\.\s+(?=[A-Z])|(?<!Inc)(?<!Ltd)\.$")
_ADDRESS = re.compile(r"https?://\S+|\S+@\S+\.\w+")
_PROMOTION = re.compile(r"(?i)[,;]? (?:then|later|promoted to) ")
# The sign of a sentence: "the", "a" or "my" where a name would not have it. "Friends of the Earth" is a name.
_SENTENCE = re.compile(r"(?<!\bof)(?<!\bfor)(?<!\bin)(?<!\bon)(?<!\band)(?<!\bto) (?:the|an?|my|our)\b")
_SPEAKER = re.compile(r"\b(?:I|[Ww]e) [a-z]")
# "2 yrs 3 mos", as LinkedIn writes it.
_DURATION = re.compile(r"(?i)(?:(?:\d+|less than a) (?:yrs?|mos?|years?|months?) ?)+")
# What stands beside a job's dates and names nothing, such as "Full-time".
_NO_NAME = re.compile(r"(?i)(?:full|part).time|contract|permanent|internship|achievements/tasks|\W*[a-z]?\W*")

Joint = Literal["cell", "at", "comma", "bracket"]


class CaptionPart(Struct, frozen=True):
    text: str
    joint: Joint  # how it is set off from the part before it
    is_place: bool = False
    may_be_town: bool = False  # a country or a state follows it

    @property
    def is_in_small_letters(self) -> bool:
        """Whether it has several words, and one is in small letters where a name would have a capital."""
        words = [word for word in self.text.split() if not is_stop_word(word, "en")]
        return len(words) > 1 and any(word.islower() and word.isalpha() for word in words)


class Caption(Struct, frozen=True):
    period: Period | None = None
    parts: tuple[CaptionPart, ...] = ()
    is_labelled: bool = False  # as in "Employer: Acme"
    is_duration: bool = False  # it is only a length of time, such as LinkedIn's "2 yrs 3 mos" under an employer


def captions_in(line: str, language: str) -> list[Caption]:
    """Return a line's captions: mostly one, two for "Analyst, then engineer from 2012", and none for prose."""
    opening = _FULL_STOP.split(_ADDRESS.sub("", line[:MAX_CAPTION_CHARACTERS]), maxsplit=1)[0]
    is_a_sentence = line.endswith(".") and len(opening.split()) > MAX_PART_WORDS and not re.search(r"\d\d", opening)
    ends_a_sentence = line[:1].islower() and line.endswith(".")
    if _SPEAKER.search(opening) or is_a_sentence or ends_a_sentence:
        return []
    steps = [_caption(step, language) for step in _PROMOTION.split(opening)]
    return [step for step in steps if step] if steps[0] else []


def _caption(text: str, language: str) -> Caption | None:
    """Return a line's dates and names, or None if it reads as a sentence and not as an entry's caption."""
    label, colon, value = text.partition(": ")
    is_labelled = bool(colon and words_of(label)) and set(words_of(label)) <= WORDS["field_labels"]
    if is_labelled:
        text = value
    if _DURATION.fullmatch(text.strip()):
        return Caption(is_duration=True)
    written = period_in(text, language)
    rest = f"{text[: written.start]}|{text[written.end :]}" if written else text
    parts: list[CaptionPart] = []
    for cell in _CELL_BREAK.split(rest):
        parts += _parts(cell)
    names = [part for part in parts if _is_name_or_title(part.text, language)]
    # What comes after the names may be prose, but what comes first may not.
    if parts and parts[0] not in names:
        return None
    is_mostly_prose = len(names) < len(parts) and _length(names) < _length(parts) / 2
    if not written and (is_mostly_prose or (colon and not is_labelled)):
        return None
    period = written.period if written else None
    return Caption(period, tuple(names), is_labelled)


def _length(parts: Sequence[CaptionPart]) -> int:
    return sum(len(part.text) for part in parts)


def _parts(cell: str) -> Iterator[CaptionPart]:
    """Yield the parts of a cell, each with how it joins the one before: "Engineer at Acme, Leeds" has three."""
    pieces = _PART_BREAK.split(cell)
    marks = pieces[1::2]  # the split keeps them, so texts and marks take turns
    joints = [_joint(mark) for mark in ("|", *marks)]
    texts = [piece.strip(" .-*") for piece in pieces[::2]]
    for at, (text, joint) in enumerate(zip(texts, joints, strict=True)):
        if text and not _NO_NAME.fullmatch(text) and not _DURATION.fullmatch(text):
            is_before_a_comma = at < len(marks) and marks[at] == ","
            following = texts[at + 1] if is_before_a_comma else ""
            ends_a_place = joint == "comma" and len(text) == 2 and follows_a_town(text)  # as "CA" does
            yield CaptionPart(
                text, joint, is_place(text) or ends_a_place, bool(following) and follows_a_town(following)
            )


def _joint(mark: str) -> Joint:
    if mark in ("at", "@"):
        return "at"
    if mark in ("(", "[", "with"):
        return "bracket"
    return "cell" if mark in ("|", ")", "]") else "comma"


def _is_name_or_title(part: str, language: str) -> bool:
    """Return whether it is a name or a title. "Hired two engineers" and "Reported to the director" are neither."""
    words = part.split()
    telling = [word for word in words if not is_stop_word(word, language) and words_of(word)]
    opens_with_verb = words[0].endswith("ed") and sum(word.islower() for word in words) > 1
    if len(words) > MAX_PART_WORDS or opens_with_verb or _SENTENCE.search(part) or not words_of(part):
        return False
    in_small_letters = sum(word.islower() and "." not in word for word in telling)
    return in_small_letters * 2 < len(telling) or len(telling) <= 3 or words_of(part)[-1] in WORDS["occupations"]
