"""The profile, as one reader may see it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.whose import DISOWNED, NOT_SURELY_YOURS
from corpus_server.corpus.text import fold
from corpus_server.profile import prose, structured
from corpus_server.profile.confirmed import Cv, Row, rows_in
from corpus_server.profile.entry import Entry
from corpus_server.profile.listed import Listed, ListKind, listed_in
from corpus_server.profile.pages import is_about_the_owner, is_cv, is_named
from corpus_server.profile.vocabulary import words_of

MAX_ENTRIES = 200
MAX_PAGES = 30


class Profile(Struct, frozen=True):
    owner: str
    entries: tuple[Entry, ...]  # oldest first
    cvs: tuple[Note, ...]  # the main one first
    pages: tuple[Note, ...]  # the CVs, and all other pages about the owner
    lists: tuple[Listed, ...]

    @property
    def jobs(self) -> list[Entry]:
        """The jobs, oldest first. An entry with no title is left out if others give the titles at that employer."""
        every = [entry for entry in self.entries if entry.kind == "job"]
        titled = {entry.employer for entry in every if entry.title}
        return [entry for entry in every if entry.title or entry.employer not in titled]

    @property
    def studies(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == "education"]

    @property
    def is_known(self) -> bool:
        """Whether no job is a mere proposal, so that their order and their sum can be told."""
        return all(job.is_known for job in self.jobs)

    @property
    def current(self) -> list[Entry]:
        """The jobs that run to today, in the CV's own order, which is taken to have the main one first."""
        held = [job for job in self.jobs if job.period.is_current and job.period.ranged]
        return sorted(held, key=lambda job: job.blocks[-1])

    @property
    def place(self) -> str:
        return next((note.meta.place for note in self.cvs if note.meta.place), "")

    def at(self, employer: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == "job" and entry.employer == employer]

    def listed(self, kind: ListKind) -> list[Listed]:
        return [line for line in self.lists if line.kind == kind]


def profile_of(scope: Scope) -> Profile:
    rows = tuple(rows_in(scope.confirmations))
    home = scope.home.path if scope.home else ""
    return scope.collection.derive(_profiles)(scope.owner_name, home, rows)


def entries_in(note: Note, rows: Iterable[Row], *, is_a_cv: bool = True) -> list[Entry]:
    """Return a note's entries: from its data, or else guessed from its prose and corrected by the owner's rows."""
    if note.meta.structured or note.meta.laid_out:
        return list(structured.read_entries(note))
    return list(Cv(note).entries(rows, prose.read_entries(note, is_cv=is_a_cv)))


def _profiles(collection: Collection) -> Callable[[str, str, tuple[Row, ...]], Profile]:
    """Return a function that builds the profile from these notes, and remembers its results."""

    @cache
    def profile(owner: str, home: str, rows: tuple[Row, ...]) -> Profile:
        written = [note for note in collection.notes.values() if note.blocks and not note.meta.confirms]
        written = [note for note in written if not note.meta.hidden_because.startswith((NOT_SURELY_YOURS, DISOWNED))]
        pages = [note for note in written if note.path == home or is_about_the_owner(note, owner)]
        pages = sorted(pages, key=lambda note: _precedence(note, owner))[:MAX_PAGES]
        entries: list[Entry] = []
        cvs = []
        for note in pages:
            is_a_cv = is_cv(note, owner)
            if note.meta.laid_out:
                if is_a_cv:
                    cvs.append(note)
            elif is_a_cv or note.path == home or is_named(note, "personal_pages", owner):
                own = entries_in(note, rows, is_a_cv=is_a_cv)
                entries += own if note.meta.hidden_by else _not_yet_told(own, entries)
                if is_a_cv and (own or not note.meta.structured or note.title == "CV"):
                    cvs.append(note)
        entries = _with_laid_out(entries, [note for note in pages if note.meta.laid_out])
        entries.sort(key=lambda entry: (entry.period.start.count, entry.period.last.count))
        lists = tuple(chain.from_iterable(listed_in(note) for note in pages))
        return Profile(owner, tuple(entries[:MAX_ENTRIES]), tuple(cvs), tuple(pages), lists)

    return profile


def _with_laid_out(told: list[Entry], pages: Sequence[Note]) -> list[Entry]:
    """Return the entries so far, with those from pages whose front matter holds an entry.

    Such pages are ignored for a kind of entry that a data file gives. Where a CV in prose has the same entry, theirs
    wins.
    """
    kinds_from_data = {entry.kind for entry in told if entry.standing == "structured"}
    laid_out = []
    for page in pages:
        for entry in structured.read_entries(page):
            if entry.kind not in kinds_from_data:
                laid_out.append(entry)
    return [*laid_out, *_not_yet_told(told, laid_out)]


def _precedence(note: Note, owner: str) -> tuple[bool, bool, bool, bool, str]:
    """Return a key that sorts CVs before other pages.

    Then a page with no hiding mark comes first, then one that is kept as data, and then a file that is named as a CV.
    """
    is_named_so = not {"cv", "resume"}.isdisjoint(words_of(note.name))
    return not is_cv(note, owner), bool(note.meta.hidden_by), not note.meta.structured, not is_named_so, note.path


def _not_yet_told(entries: Sequence[Entry], told: Sequence[Entry]) -> list[Entry]:
    """Return the entries that are new. Two notes may tell of one job in other words, and the first telling is kept."""
    # Once a data file has given the jobs, say, a second data file adds none: the owner chose what the first leaves out.
    kinds_from_data = {entry.kind for entry in told if entry.standing == "structured"}
    fresh = [entry for entry in entries if entry.kind not in kinds_from_data or entry.standing != "structured"]
    return [entry for entry in fresh if not any(_is_the_same(entry, other) for other in told)]


def _is_the_same(entry: Entry, other: Entry) -> bool:
    """Return whether two entries tell of one job.

    The same title is enough only if they began in one year, or one of them names no employer.
    """
    overlap = entry.period.start.year <= other.period.last.year and other.period.start.year <= entry.period.last.year
    if entry.kind != other.kind or not overlap:
        return False
    if words_of(entry.employer)[:2] == words_of(other.employer)[:2]:
        return True
    may_be_one_place = entry.period.start.year == other.period.start.year or not (entry.employer and other.employer)
    return may_be_one_place and fold(entry.title) == fold(other.title)
