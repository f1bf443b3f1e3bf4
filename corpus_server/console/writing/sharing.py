"""Lets the owner choose who reads each folder without writing globs: everyone, recruiters, or nobody else."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from corpus_server.access.globs import compiled, first_match
from corpus_server.access.roles import PUBLIC, Role
from corpus_server.access.scope import OWNER, Audience
from corpus_server.console.writing.editing import with_keys
from corpus_server.console.writing.front_matter import with_readers
from corpus_server.console.writing.saving import change_files
from corpus_server.corpus.names import ancestors, last_name, with_ancestors
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.withholding import ANY_NOTE
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.profile.profile import profile_of

RECRUITER = "recruiter"
NOBODY = "nobody"
# A folder such as Hugo's content/ is listed by what is in it, unless it directly holds more notes than this.
MAX_LOOSE_NOTES = 40
MAX_SINGLE_NOTES = 40  # on the page; the editor sets the readers of any other


class Place(Struct, frozen=True):
    """One line of the choice: a folder, or a note outside any."""

    path: str
    notes: list[Note]  # those that the roles decide on
    readers: str  # PUBLIC, RECRUITER or NOBODY; empty if its notes differ
    public: int  # how many of them are public now
    is_own_choice: bool = False  # it is one note, whose readers are set in its front matter

    @property
    def name(self) -> str:
        is_folder = any(note.path != self.path for note in self.notes)
        if is_folder:
            return f"{last_name(self.path)}/"
        return self.notes[0].title


def places(library: Library) -> list[Place]:
    """Return the top folders and loose notes, folders first. A note that names its own readers is in none."""
    opened_up = _folders_to_look_inside(library)
    grouped: dict[str, list[Note]] = defaultdict(list)
    for note in library.vault.notes.values():
        if not note.meta.hidden_by and note.meta.roles is None and note.meta.publish is None:
            folders = (folder for folder in ancestors(note.path) if folder not in opened_up)
            grouped[next(folders, note.path)].append(note)
    public_pages = library.scope(Audience()).collection.pages
    found = []
    for path, notes in grouped.items():
        public_count = sum(note.path in public_pages for note in notes)
        found.append(Place(path, notes, _readers(library, notes), public_count))
    return sorted(found, key=lambda place: (not place.name.endswith("/"), fold(place.path)))


def _folders_to_look_inside(library: Library) -> set[str]:
    """Return the folders that only wrap another tool's content, such as `content` and `src/content`."""
    notes = library.vault.notes.values()
    wrappers = with_ancestors(folder.strip("/") for folder in library.vault.layout.contents)
    return {folder for folder in wrappers if sum(note.folder == folder for note in notes) <= MAX_LOOSE_NOTES}


def single_notes(library: Library) -> list[Place]:
    """Return the notes to choose for one by one: the CVs, and those that name everyone, recruiters or no one."""
    everything = library.scope(OWNER)
    listed = {place.path for place in places(library)}
    with_own_readers = [
        note for note in library.vault.notes.values() if note.meta.publish is not None or note.meta.roles
    ]
    found: dict[str, Place] = {}
    for note in [*profile_of(everything).cvs, *with_own_readers]:
        is_simple = note.meta.roles in (None, (RECRUITER,), (NOBODY,)) and not note.meta.hidden_by and not note.is_data
        if is_simple and note.path not in listed and note.folder != everything.site.answers:
            roles_that_read = (role for role in (PUBLIC, RECRUITER) if library.wall.view(note.path, Audience(role)))
            readers = next(roles_that_read, NOBODY)
            found[note.path] = Place(note.path, [note], readers, int(readers == PUBLIC), is_own_choice=True)
    return list(found.values())[:MAX_SINGLE_NOTES]


def share_singly(library: Library, chosen: Mapping[str, str]) -> None:
    """Set who reads some notes, in their front matter. `chosen` gives the readers by path."""
    contents = {}
    for path, readers in chosen.items():
        note = library.vault.notes.get(path)
        if not note or note.meta.hidden_by:
            raise AskmeError(f"{path} has been moved or hidden since this page was opened.")
        roles = [] if readers == NOBODY else [readers]
        contents[library.place_of(note.file)] = with_readers(library, note, roles)
    change_files(library, contents)
    library.refresh()


def _readers(library: Library, notes: Sequence[Note]) -> str:
    """Return who reads some notes by the role files, or an empty text if they differ."""

    def first_reader(note: Note) -> str:
        roles = map(library.roles.current, (PUBLIC, RECRUITER))
        return next((role.name for role in roles if first_match(role.allow, note.path, note.file)), NOBODY)

    found = set(map(first_reader, notes))
    return found.pop() if len(found) == 1 else ""


def share(library: Library, chosen: Mapping[str, str]) -> None:
    """Set who reads some places, in the role files. `chosen` gives the readers by path. A `deny` is never touched."""
    if library.roles.errors:
        raise AskmeError(library.roles.errors[0])
    everywhere = places(library)
    after = {place.path: chosen.get(place.path, place.readers) for place in everywhere}
    allowed = {name: _allowed(library.roles.current(name), everywhere, after) for name in (PUBLIC, RECRUITER)}
    contents = {}
    for name, patterns in allowed.items():
        if patterns != list(library.roles.current(name).allow):
            file = role_file(library.roles_folder, name)
            contents[file] = with_keys(file, {"allow": patterns})
    change_files(library, contents)


def role_file(folder: Path, name: str) -> Path:
    usual = folder / f"{name}.toml"
    return next((file for file in folder.glob("*") if fold(file.name) == usual.name), usual)


def _allowed(role: Role, everywhere: Sequence[Place], after: Mapping[str, str]) -> list[str]:
    """Return a role's new `allow`. `after` gives the wanted readers of each place, by its path.

    A glob that opens more than is now wanted gives way to narrower ones, which open nothing that it did not. If `diary`
    is closed, `**` becomes one glob for each of the other places.
    """
    # The choices of readers that shut this role out.
    closing = {PUBLIC: (RECRUITER, NOBODY), RECRUITER: (NOBODY,)}[role.name]
    closed = []
    for place in everywhere:
        if after[place.path] in closing:
            closed += place.notes
    kept = [glob for glob in role.allow if not any(first_match([glob], note.path, note.file) for note in closed)]

    # Add a glob for each note that is newly opened to the role, or that has lost its glob above.
    for place in everywhere:
        if after[place.path] in closing:
            continue
        is_opened = after[place.path] == role.name and place.readers != role.name
        for note in place.notes:
            earlier = first_match(role.allow, note.path, note.file)
            if (is_opened or earlier) and not first_match(kept, note.path, note.file):
                path = place.path if is_opened else _widest(str(earlier), note, place)
                kept.append(_glob(path, place, everywhere))
    return kept


def _widest(pattern: str, note: Note, place: Place) -> str:
    """Return the highest folder above a note, within its place, in which a glob allows every possible note.

    If there is none, return the note's own path.
    """
    within = (folder for folder in ancestors(note.folder) if len(folder) >= len(place.path))
    return next((folder for folder in within if compiled(pattern).covers(f"{folder}/{ANY_NOTE}")), note.path)


def _glob(path: str, place: Place, everywhere: Sequence[Place]) -> str:
    """Return a path as a glob, with its special characters escaped. Refuse one that would cover another place too."""
    pattern = re.sub(r"[*?\[]", r"[\g<0>]", path)
    covered = {other.path for other in everywhere if any(compiled(pattern).covers(note.path) for note in other.notes)}
    if covered != {place.path}:
        raise AskmeError(f"{path} has a name that no role can tell from others. Rename it.")
    return pattern
