"""Cuts a pasted job advert into headings, items and sentences, and mends lines that were wrapped."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from corpus_server.corpus.text import sentences
from corpus_server.index.languages import is_stop_word

Form = Literal["heading", "item", "sentence"]
# Set by hand, not fitted. `benchmarks/adverts.py` shows what a change does.
MAX_HEADING_WORDS = 7
WRAPPED_FROM = 50  # characters; a shorter line was ended on purpose
MIN_CLAUSE_WORDS = 3
_BULLET = re.compile(
    r"\s*(?:[-*+–—]\s+(?:\[.\] )?"  # a dash or star, perhaps with a tick box
    r"|o\s\s+"  # Word's hollow bullet, pasted as a letter
    r"|[^\w\s\"'“‘(\[£$€#*.]+\s*"  # any symbol or emoji
    r"|\(?(?:\d{1,2}|[a-z])[.)]\s+"  # 1. or (a)
    r"|\d\.\d\d?\s(?=[A-Z]))"  # 2.1
)
_FORWARDED = re.compile(r"(?m)^(?:> ?)+")  # the marks of a quoted mail
_OUTSIDE_BRACKETS = r"(?![^(]*\))"
# Between the items of "Python, SQL; Go | Rust", but not within 10,000.
_LIST_BREAK = re.compile(rf"(?:[;,](?!\d)| [|•·] ){_OUTSIDE_BRACKETS}(?: and | or )?")
# Where a second demand may begin: at a semicolon, a comma, or "and" before such words as "have" or "experience".
_CLAUSE_BREAK = re.compile(
    r"(?:;\s*(?:and )?|,\s+(?:and |plus |as well as )?"
    rf"| (?:and|plus|along with|as is) (?=(?:an?|your?|to|have|be|experience) )){_OUTSIDE_BRACKETS}"
)
# A first word which shows that no new demand begins.
_CONTINUES_A_CLAUSE = re.compile(
    r"(?i)(?:ideally|preferably|including|such as|like|e\.g|especially|or|but|which|so|with|at|in|as|not)\b"
)


class AdvertLine(Struct, frozen=True):
    text: str
    form: Form
    group: int  # the list or paragraph that it is in


def units_of(advert: str) -> list[AdvertLine]:
    """Return an advert's headings, items and sentences in order, each with the number of its list or paragraph."""
    lines = _unwrapped([_row_as_item(line) for line in _FORWARDED.sub("", advert).splitlines()])
    units: list[AdvertLine] = []
    group = 0
    was_bulleted = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        bullet = _BULLET.match(line)
        text = re.sub(r"\*\*|__", "", line[bullet.end() if bullet else 0 :]).lstrip("# ").strip(" \t*_=-")
        if not any(map(str.isalnum, text)):
            if not was_bulleted:
                group += 1
            continue
        if _is_heading(line, text, following, bulleted=bool(bullet)):
            group += 1
            units.append(AdvertLine(text, "heading", group))
        else:
            if bool(bullet) != was_bulleted:
                group += 1
            parts = [text] if bullet else [part.strip() for part in sentences(text)]
            is_item = bool(bullet) or (len(parts) == 1 and not text.endswith((".", "!", "?")))
            form: Form = "item" if is_item else "sentence"
            units += [AdvertLine(part, form, group) for part in parts if part]
        was_bulleted = bool(bullet)
    return units


def _row_as_item(line: str) -> str:
    """Return a table's row as an item. A table of criteria has them in its widest column."""
    if line.lstrip().startswith("|"):
        return f"- {max(line.split('|'), key=len).strip()}"
    return line


def _unwrapped(lines: Sequence[str]) -> list[str]:
    """Return the lines, with each that only continues the one above joined to it."""
    width = max(map(len, lines), default=0)
    # The text was wrapped at a fixed width if, more than once, a long line is followed by a small letter.
    is_wrapped = (
        sum(len(upper) >= WRAPPED_FROM and lower.lstrip()[:1].islower() for upper, lower in pairwise(lines)) > 1
    )
    joined: list[str] = []
    for previous_as_pasted, line in pairwise(["", *lines]):
        previous = joined[-1].rstrip() if joined else ""
        was_cut = len(previous) >= WRAPPED_FROM and not previous.endswith((".", "!", "?", ":"))
        hangs = line[:1].isspace() and bool(_BULLET.match(previous))
        last_word = previous.rpartition(" ")[2]
        goes_on = line.lstrip()[:1].islower() or last_word.endswith(",") or is_stop_word(last_word, "en")
        first_word = line.strip().partition(" ")[0]
        would_not_have_fitted = len(f"{previous_as_pasted} {first_word}") > width
        goes_on = goes_on or (is_wrapped and would_not_have_fitted)
        if line.strip() and not _BULLET.match(line) and (hangs or (was_cut and goes_on)):
            joined[-1] = f"{previous} {line.strip()}"
        else:
            joined.append(line)
    return joined


def _is_heading(line: str, text: str, following: str, *, bulleted: bool) -> bool:
    """Return whether a line is a heading by its form alone. A plain one is found later, by its meaning."""
    if text.endswith(":") and len(text.split()) <= 2 * MAX_HEADING_WORDS:
        return len(sentences(text)) == 1
    if len(text.split()) > MAX_HEADING_WORDS or text.endswith(".") or (bulleted and line.lstrip()[0] in "-*•"):
        return False
    is_marked = line.lstrip().startswith(("#", "**")) and ":" not in text
    return is_marked or (not bulleted and bool(_BULLET.match(following)) and not following.startswith("**"))


def listed_after_label(text: str) -> tuple[str, list[str]]:
    """Split "Requirements: Python, SQL" into its label and its items."""
    label, colon, rest = text.partition(": ")
    if not colon or len(label.split()) > MAX_HEADING_WORDS:
        return "", []
    return label, [part.strip(" .") for part in _LIST_BREAK.split(rest) if part.strip(" .")]


def clauses_of(sentence: str) -> Iterator[str]:
    """Yield the several things that a sentence of running prose asks for. "Python, SQL and Go" stays one."""
    start = 0
    breaks = list(_CLAUSE_BREAK.finditer(sentence))
    for found, following in zip(breaks, [*breaks[1:], None], strict=False):
        before = sentence[start : found.start()]
        after = sentence[found.end() : following.start() if following else None]
        is_long = min(len(before.split()), len(after.split())) >= MIN_CLAUSE_WORDS
        # A bare comma parts two demands only within a longer series, and never among alternatives, as in "A, B or C".
        is_in_a_phrase = found[0].strip() == "," and (not following or "or" in after.split()[:2])
        if found[0].startswith(";") or (is_long and not is_in_a_phrase and not _CONTINUES_A_CLAUSE.match(after)):
            yield before.removesuffix(" and")
            start = found.end()
    yield sentence[start:]
