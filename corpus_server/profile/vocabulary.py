"""What the words of `vocabulary.toml` say of a phrase."""

import re
import tomllib
from pathlib import Path
from typing import Literal

from corpus_server.corpus.text import fold
from corpus_server.index.languages import in_dictionary

Section = Literal["job", "education", "other"]
A_DEGREE = 2  # the level of a bachelor's degree, which is the second line of `degrees`
MAX_TITLE_WORDS = 4
_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _levels(lines: list[str]) -> dict[str, int]:
    """Return each word with the number of its line, from 1."""
    levels: dict[str, int] = {}
    for level, line in enumerate(lines, 1):
        levels.update(dict.fromkeys(line.split(), level))
    return levels


_DEGREES = _levels(_LISTS.pop("degrees"))
WORDS: dict[str, frozenset[str]] = {name: frozenset(text.split()) for name, text in _LISTS.items()}
_SECTIONS: dict[Section, str] = {"job": "job_headings", "education": "education_headings", "other": "other_headings"}
_PROFESSION = re.compile(r"\w{4,}(?:ist|ician)")
# What follows the noun of a title: the " of Design" in "Head of Design", or a grade such as " II".
_AFTER_THE_NOUN = re.compile(r"(?i)(?: |-(?=in-))(?:of|for|in|to|de|on|[IV]+\b|\d|L\d)\b.*|(?<=\w) ?[&/] ?$")


def words_of(phrase: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(phrase))


def section_of(heading: str, *, is_heading: bool = False) -> Section | None:
    """Return the section of a CV that a heading opens.

    "Education and training" is education, but "Volunteer experience" is no job.
    """
    if words_of(heading) == ["research"]:
        return "job"
    # For each word but the fillers, the sections that it may name. The set is empty for an unknown word.
    named = [
        {section for section, name in _SECTIONS.items() if word in WORDS[name]}
        for word in words_of(heading)
        if word not in WORDS["heading_fillers"]
    ]
    is_of_any_trade = len(named) <= 3 and words_of(heading)[-1:] == ["experience"]
    if words_of(heading)[:1] == ["teaching"] and {"job"} in named:
        return "job"
    # A real heading may have unknown words, as in "Nursing experience" or "Employment and consulting".
    if is_heading and (is_of_any_trade or (named[:1] == [{"job"}] and re.search(" (?:&|and) ", heading))):
        named = [sections for sections in named if sections]
    if not named or not all(named):
        return None
    if {"education"} in named and "job" not in named[0]:
        return "education"
    return next(iter(named[0]))


def is_occupation(word: str) -> bool:
    return word in WORDS["occupations"] or bool(_PROFESSION.fullmatch(word))


def is_job_title(phrase: str) -> bool:
    words = words_of(_AFTER_THE_NOUN.sub("", phrase.partition(",")[0]))
    return bool(words) and is_occupation(words[-1])


def split_after_title(phrase: str) -> tuple[str, str]:
    """Split a phrase after a job title among its first words: "CEO Acme" gives "CEO" and "Acme".

    A phrase that is all title, or has none, is returned whole with "".
    """
    words = phrase.split()
    ends = [at + 1 for at, word in enumerate(words[:MAX_TITLE_WORDS]) if any(map(is_occupation, words_of(word)[-1:]))]
    if not ends or is_job_title(phrase):
        return phrase, ""
    return " ".join(words[: ends[-1]]), " ".join(words[ends[-1] :])


def is_break(phrase: str) -> bool:
    """Return whether a phrase names a break from work, such as "Parental leave" or "Year out"."""
    words = words_of(phrase)
    return (has("breaks", phrase) and len(words) <= 3 and not is_job_title(phrase)) or words[1:] in (["out"], ["off"])


def degree_level(phrase: str) -> int:
    """Return the level of the first degree that a phrase names, or 0."""
    for word in re.findall(r"[\w']+", phrase.replace(".", "").replace("’", "'")):
        # "BEd" and "MA" are degrees, where "bed" and "ma" are not.
        is_plain_word = len(word) <= 3 and word[1:].islower() and in_dictionary(word, "en")
        if fold(word) in _DEGREES and not is_plain_word:
            return _DEGREES[fold(word)]
    return 0


def has(name: str, phrase: str) -> bool:
    """Return whether a phrase has a word from the list of this name in `vocabulary.toml`."""
    return not WORDS[name].isdisjoint(words_of(phrase))
