"""Whether a CV that is kept as data is the owner's. One that may be another's is hidden until the owner says."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from msgspec import Struct

from corpus_server.corpus.cv_data.keys import DEMO_NAMES
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold

DISOWNED = "you said that it is not yours"
NOT_SURELY_YOURS = "it may not be yours"
_A_NAME = re.compile(r"[A-ZÀ-Þ][\w'’.-]*(?: [A-ZÀ-Þ][\w'’.-]*){1,3}")  # two to four capitalised words


class Ownership(Struct, frozen=True):
    """What the owner has said in the settings."""

    name: str = ""
    cv_files: Mapping[str, bool] = {}  # by a note's path, whether the CV is the owner's


def is_same_person(name: str, other_name: str) -> bool:
    """Return whether two names fit, where one may have initials, titles or middle names that the other lacks."""
    shorter, longer = sorted((_words(name), _words(other_name)), key=len)
    in_both = [word for word in shorter if len(word) > 1 and word in longer]
    initials = {word for word in longer if len(word) == 1}
    fitting = [word for word in shorter if word[0] in initials or any(full.startswith(word) for full in longer)]
    return "".join(shorter) == "".join(longer) or (bool(in_both) and len(fitting) >= min(len(shorter), 2))


def _words(name: str) -> list[str]:
    letters = (letter for letter in unicodedata.normalize("NFKD", fold(name)) if not unicodedata.combining(letter))
    return [word for word in re.findall(r"[^\W\d_]+", "".join(letters)) if word not in ("dr", "prof", "phd")]


def strangers(notes: Iterable[Note], said: Ownership, site_owner: str) -> dict[str, str]:
    """Return for each data note that is not surely the owner's why it is hidden."""
    notes = list(notes)
    data = [note for note in notes if note.tells_whose_it_is]
    owner = said.name or site_owner or _likely_owner(notes)
    reasons = {}
    for note in data:
        is_own = said.cv_files.get(note.path)
        doubt = "" if is_own else note.meta.doubt or _doubt(note.meta.person, owner)
        if is_own is False:
            reasons[note.path] = DISOWNED
        elif doubt:
            reasons[note.path] = f"{NOT_SURELY_YOURS}: {doubt}"
    return reasons


def _doubt(persons: str, owner: str) -> str:
    if not persons or (owner and any(is_same_person(person, owner) for person in persons.split("; "))):
        return ""
    return f"it is about {persons.partition('; ')[0]}"


def _likely_owner(notes: list[Note]) -> str:
    """Return the home note's title if it looks like a name, or else the one person whom all the CVs are about."""
    cvs = (note for note in notes if note.tells_whose_it_is and note.suffix.lower() != ".bib")
    persons = [note.meta.person for note in cvs if note.meta.person and note.meta.person not in DEMO_NAMES]
    homes = (note.title for note in notes if note.meta.home or note.path in ("index", "_index", "home"))
    titled = next(filter(_A_NAME.fullmatch, homes), "")
    if titled or not persons:
        return titled
    if not all(is_same_person(persons[0], person) for person in persons):
        return ""
    return persons[0]
