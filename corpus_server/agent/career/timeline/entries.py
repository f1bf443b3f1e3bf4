"""The jobs and education that a reader may see."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.agent.career.timeline.reading import Entry, read_entries
from corpus_server.agent.career.timeline.vocabulary import WORDS, words_of
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold

MAX_ENTRIES = 200


class Timeline(Struct, frozen=True):
    entries: tuple[Entry, ...]  # oldest first
    notes: tuple[Note, ...]  # those that were read for them
    owner: str

    @property
    def jobs(self) -> list[Entry]:
        """Time at an employer is left out where the positions held there are given."""
        every = [entry for entry in self.entries if entry.kind == "job"]
        titled = {entry.employer for entry in every if entry.title}
        return [entry for entry in every if entry.title or entry.employer not in titled]

    @property
    def studies(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == "education"]

    def at(self, employer: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == "job" and entry.employer == employer]


def timeline_of(scope: Scope) -> Timeline:
    return scope.collection.derive(_timelines)(scope.owner_name, scope.home.path if scope.home else "")


def _timelines(collection: Collection) -> Callable[[str, str], Timeline]:
    @cache
    def timeline(owner: str, home: str) -> Timeline:
        own = [note for note in collection.notes.values() if note.meta.is_by(owner)]
        cvs = [note for note in own if _is_named(note, "cv_names", owner)]
        pages = [
            note for note in own if note not in cvs and (note.path == home or _is_named(note, "personal_pages", owner))
        ]
        found = [entry for note in cvs for entry in read_entries(note, is_cv=True)]
        found += [entry for note in pages for entry in read_entries(note, is_cv=False)]
        ordered = sorted(
            _once_each(found[:MAX_ENTRIES]), key=lambda one: (one.period.start.count, one.period.last.count)
        )
        return Timeline(tuple(ordered), (*cvs, *pages), owner)

    return timeline


def _is_named(note: Note, kind: str, owner: str) -> bool:
    """ "Alice's CV", "CV template" and "people/alice/cv" are not the owner's."""
    allowed = WORDS[kind] | WORDS["cv_name_fillers"] | {*words_of(owner), "s"}

    def says_so(name: str) -> bool:
        return allowed.issuperset(words_of(name)) and not WORDS[kind].isdisjoint(words_of(name))

    if any(map(says_so, note.meta.aliases)):
        return True
    is_nested = (
        "/" in note.folder
        and not note.meta.addresses
        and not allowed.issuperset(words_of(note.folder.rpartition("/")[2]))
    )
    # A CV is often titled with a name, so the file's name counts unless that name is known to be another's.
    is_anothers = bool(owner) and not allowed.issuperset(words_of(note.title)[:1])
    return not is_nested and (says_so(note.title) or (says_so(note.name) and not is_anothers))


def _once_each(entries: Sequence[Entry]) -> list[Entry]:
    """Two notes may tell of one job. The CV's telling is kept."""
    first: dict[tuple[str, str, int], Entry] = {}
    for entry in entries:
        first.setdefault((fold(entry.employer), fold(entry.title), entry.period.start.year), entry)
    return list(first.values())
