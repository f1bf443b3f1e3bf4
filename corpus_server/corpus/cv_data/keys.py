"""The keys of `keys.toml`, and the words of a key or a heading."""

import re
import tomllib
from pathlib import Path
from typing import Literal, get_args

from corpus_server.corpus.cv_data.record import SectionKind
from corpus_server.corpus.text import fold

_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _lists(table: str) -> dict[str, list[str]]:
    return {name: words.split() for name, words in _TABLES[table].items()}


PERSON = _lists("person")
ITEM = _lists("item")
FILES = _lists("files")
PRIVATE_LABELS = frozenset(_lists("private")["labels"])
NETWORKS: dict[str, str] = _TABLES["networks"]
DEMO_NAMES: list[str] = _TABLES["demos"]["names"]
_SECTIONS = _lists("sections")


def words_in(name: str) -> list[str]:
    """Return the words of `workExperience`, `work_experience` or "Work experience"."""
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def plain_key(key: str) -> str:
    return "".join(words_in(key))


def kind_named(name: str) -> SectionKind | Literal["never"] | None:
    """Return the kind of section that a key, a heading or a file's name stands for.

    That is "never" for a section that must not be shown, such as "References", and None for a name that is not known.
    """
    words = set(words_in(name))
    kinds: tuple[SectionKind, ...] = get_args(SectionKind)
    named: list[SectionKind] = []
    for table, table_words in _SECTIONS.items():
        if not words.isdisjoint(table_words):
            named += [kind for kind in kinds if kind == table]
    if words & set(_SECTIONS["never"]) and named != ["projects"]:  # "Personal projects" is shown
        return "never"
    # "Teaching and work experience" is of jobs, but "Teaching experience" and "Volunteer work" are not.
    if named == ["other", "job"] and words & {"work", "professional"} and not words & {"volunteer", "voluntary"}:
        return "job"
    return named[0] if named else None
