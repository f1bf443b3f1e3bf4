"""What a model is told before any question: the pages about the owner, and an outline of the site."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.names import FOLDER_PAGE
from corpus_server.corpus.note import Note
from corpus_server.profile.introduction import about_pages
from corpus_server.profile.profile import profile_of
from corpus_server.tools.excerpts import excerpt_of
from corpus_server.tools.results import Excerpt

MAX_PAGES = 6
MAX_PAGE_CHARACTERS = 14_000  # for all of them together
TAG_CHARACTERS = 100  # about what a passage's attributes take
MAX_OUTLINE_NOTES = 30
MAX_OUTLINE_FOLDERS = 12

LanguageOf = Callable[[Note], str]


class Background(Struct, frozen=True):
    pages: Sequence[Excerpt] = ()
    outline: Sequence[Excerpt] = ()  # each is its note's opening passage
    folders: str = ""  # the largest, with their counts
    total: int = 0  # how many notes there are


def background_of(scope: Scope, language_of: LanguageOf) -> Background:
    """Return the background for a scope. It is the same for every question, so that a provider can cache it."""
    pages = _pages_about_the_owner(scope)
    sections = scope.collection.derive(_sections)
    outline: list[Excerpt] = []
    for note in _spread_over(list(sections.values())):
        if len(outline) == MAX_OUTLINE_NOTES:
            break
        if note not in pages and not scope.speaker_of(note) and not note.meta.verbatim:
            outline += _opening(scope, note, language_of(note))
    folders = ", ".join(f"{name} ({len(notes)})" for name, notes in sections.items() if name)
    return Background(_from_their_starts(scope, pages, language_of), outline, folders, len(scope.collection.notes))


def _pages_about_the_owner(scope: Scope) -> list[Note]:
    collection = scope.collection
    now = [note for note in collection.named("now")[:1] if not scope.speaker_of(note)]
    pages: dict[str, Note] = {}
    for note in [
        scope.home,
        scope.landing,
        *collection.named("about")[:1],
        *now,
        *profile_of(scope).cvs[:2],
        *about_pages(scope),
    ]:
        if note and note.path in collection.notes and not scope.speaker_of(note):
            pages.setdefault(note.path, note)
    return list(pages.values())[:MAX_PAGES]


def _from_their_starts(scope: Scope, pages: Sequence[Note], language_of: LanguageOf) -> list[Excerpt]:
    """Return as much of each page as its share of the room holds. What a short page leaves goes to the longer ones."""
    room = MAX_PAGE_CHARACTERS
    taken: dict[str, list[Excerpt]] = defaultdict(list)
    shortest_first = sorted(pages, key=lambda note: sum(len(block.text) for block in note.blocks))
    for done, note in enumerate(shortest_first):
        share = room // (len(pages) - done)
        for index, passage in enumerate(note.passages):
            size = len(note.text_of(passage)) + TAG_CHARACTERS
            if size > share:
                break
            share -= size
            room -= size
            taken[note.path].append(excerpt_of(scope, note, index, language_of(note)))
    return list(chain.from_iterable(taken[note.path] for note in pages))


def _sections(collection: Collection) -> dict[str, list[Note]]:
    """Return the largest folders, each with its most linked and then its newest notes first."""
    sections: dict[str, list[Note]] = defaultdict(list)
    for note in collection.notes.values():
        # A folder's own page, such as posts/lantern/index.md, counts as a note of the folder above.
        is_bundle = FOLDER_PAGE.fullmatch(note.name)
        folder = note.folder.rpartition("/")[0] if is_bundle else note.folder
        sections[folder].append(note)
    for notes in sections.values():
        notes.sort(key=lambda note: (collection.count_linking_to(note), note.meta.date), reverse=True)
    largest = sorted(sections, key=lambda name: (-len(sections[name]), name))
    return {name: sections[name] for name in largest[:MAX_OUTLINE_FOLDERS]}


def _spread_over(sections: Sequence[Sequence[Note]]) -> list[Note]:
    """Return the first note of each section, then the second of each, and so on."""
    rows = zip_longest(*(notes[: MAX_OUTLINE_NOTES * 2] for notes in sections))
    return [note for note in chain.from_iterable(rows) if note]


def _opening(scope: Scope, note: Note, language: str) -> list[Excerpt]:
    """Return the first passage in the owner's own words, if there is one."""
    for index, passage in enumerate(note.passages):
        if not note.blocks[passage.start].quoted:
            return [excerpt_of(scope, note, index, language)]
    return []
