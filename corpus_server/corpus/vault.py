"""The notes folder at one moment, and how it is read."""

import math
import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.corpus.cv_data import files as cv_files
from corpus_server.corpus.cv_data.pages import with_its_entries
from corpus_server.corpus.dialects import Layout, Reading
from corpus_server.corpus.dialects.base import SiteDialect
from corpus_server.corpus.dialects.tools import generators_of
from corpus_server.corpus.name_keys import key_of_name
from corpus_server.corpus.names import DATA_SUFFIX, NOTE_SUFFIX, Names, stem, with_ancestors
from corpus_server.corpus.note import MAX_NOTE_BYTES, Link, Note, UnreadableError
from corpus_server.corpus.parsing.parse import decode
from corpus_server.corpus.parsing.views import parse_note
from corpus_server.corpus.privacy.generators import Generator
from corpus_server.corpus.privacy.whose import Ownership, strangers
from corpus_server.corpus.privacy.withholding import Guard, Verdicts, Withholding, hidden
from corpus_server.corpus.versions import content_at, is_surely_as_private
from corpus_server.corpus.walk import SkippedFile, Walk
from corpus_server.database import Database

LONG_PARSE_FILES = 50  # with more files to parse, `read` first gives an interim vault; set by hand
LFS_POINTER = b"version https://git-lfs.github.com/spec/"
MAX_POINTER_BYTES = 1024
IN_LFS = "a Git LFS pointer, and not the file itself. askme does not fetch from LFS"
_SKIPPED = {
    re.compile(r"\.sync-conflict-|\(.*conflicted copy.*\)", re.I): "a sync tool's conflict copy",
    re.compile(r"\.excalidraw$", re.I): "an Excalidraw drawing, not a note",
}


class Vault(Struct, dict=True):
    """Every note, hidden ones too. Visitors' requests reach it only through a Scope."""

    notes: dict[str, Note] = {}
    files: dict[str, str] = {}  # an attachment's path, and where it lies on disk
    problems: list[SkippedFile] = []
    withheld_files: dict[str, str] = {}  # those that no visitor gets, with the reason
    layout: Layout = Layout()
    sizes: dict[str, int] = {}  # of the attachments
    folders: set[str] = set()  # empty ones too
    guards: dict[str, Guard] = {}  # by the path of the note or file that the guard hides
    sources: set[str] = set()  # every page and config that exists, named as in `Guard.source`

    @cached_property
    def every_view(self) -> list[Note]:
        """Every note and every view of one, which is what the indexes hold. Views with the same words count once."""
        views = {}
        for note in self.notes.values():
            views[note.digest] = note
            for _, view in note.views:
                views[view.digest] = view
        return list(views.values())

    @cached_property
    def confirmations(self) -> tuple[Note, ...]:
        """The tables in which the owner has confirmed the entries of a CV."""
        return tuple(note for note in self.notes.values() if note.meta.confirms)

    @cached_property
    def note_folders(self) -> set[str]:
        """The folders with a note at any depth, read or not."""
        unread = (
            problem.file
            for problem in self.problems
            if NOTE_SUFFIX.search(problem.file) and "xcalidraw" not in problem.cause
        )
        written = (path for path, note in self.notes.items() if not note.is_data)
        folders = {path.rpartition("/")[0] for path in (*written, *unread)}
        return with_ancestors(folders)

    @cached_property
    def _file_names(self) -> Names:
        return Names(self.files)

    @cached_property
    def linking_to_files(self) -> list[str]:
        """The paths of the notes that may have a link to a file, in any of their views."""
        keys = {key_of_name(file.rpartition("/")[2]) for file in self.files}
        return [
            path
            for path, note in self.notes.items()
            if note.views or (note.link_keys and not keys.isdisjoint(note.link_keys.split()))
        ]

    def may_name_a_file(self, link: Link) -> bool:
        return self._file_names.has_the_name_of(link.target)

    def files_named(self, link: Link, note: Note) -> list[str]:
        if link.block < 0 and not link.embed:
            return []  # named by a front matter key that is not for display
        return self._file_names.find(link.target, note.folder, relative_first=not link.wiki)


class _Entry(Struct, array_like=True, gc=False):
    """What came of reading one file, as the cache keeps it."""

    stamp: str  # changes when the file does, or the way in which it is read
    note: Note | None = None
    problem: str = ""  # with no note and no problem, it is a data file that holds no CV


Progress = Callable[[list[str]], Iterable[str]]


class VaultReader:
    """Parses only the files that changed since it, or an earlier process, last looked."""

    def __init__(self, root: Path, cache: Database, beside: Path | None = None) -> None:
        """Take up what an earlier process stored.

        The notes in the folder `beside` are read as if they lay in `root`.
        """
        self.root = root
        self.ownership = Ownership()
        self._beside = beside
        self.next_change = math.inf  # when the clock alone will next show or hide a note
        self._vault = Vault()
        self._use_cache(cache)
        decoder = msgspec.msgpack.Decoder(_Entry)
        self._entries = {file: decoder.decode(entry) for file, entry in cache.rows("SELECT * FROM notes")}
        self._unsaved: set[str] = set()
        self._readings: dict[str, Reading] = {}
        self._parsed: dict[str, Note] = {}  # as their files have them, before anything is withheld by its place
        self._generators: list[Generator] = []
        self._sites: Sequence[SiteDialect] = ()
        # These two are only compared with the next walk's, to tell whether anything has changed.
        self._configs: object = None
        self._site_keys: object = None
        self._reading_keys: dict[str, str] = {}
        self._verdicts: Verdicts | None = None
        self.places: dict[str, str] = {}  # where each file lies on disk, perhaps in another Unicode form

    def parse(self, file: str, content: bytes) -> Note:
        """Return the note that a file would be if it held this content."""
        return _parse(file, content, self._readings.get(file) or Reading.of(file, self._sites))

    def vault_with(self, saved: Note | None, deleted: Note | None = None) -> Vault:
        """Return the notes as they would be if one were saved and another deleted."""
        entries = dict(self._entries)
        if deleted:
            entries.pop(deleted.file, None)
        if saved:
            entries[saved.file] = _Entry("", saved)
        vault, _ = _apply_withholding(_notes_of(entries, []), self._vault, self._generators, self.ownership)
        return vault

    def _use_cache(self, cache: Database) -> None:
        cache.write("CREATE TABLE IF NOT EXISTS notes (file TEXT PRIMARY KEY, entry BLOB NOT NULL)")
        self._cache = cache

    def move_to(self, empty: Database) -> None:
        """Keep the cache in another, empty database from now on."""
        self._use_cache(empty)
        self._unsaved = set(self._entries)
        self.save()

    def read(self, progress: Progress = iter, interim: Callable[[Vault], None] | None = None) -> Vault:
        """Return the notes as they are now, which is the same Vault while nothing has changed.

        Before a long parse, `interim` is given the old notes, less those that the owner may since have hidden or
        deleted.
        """
        walk = self._walk()
        found = dict(sorted(walk.files.items()))
        self._update_readings(walk, found)
        readings = self._readings
        stamps = {file: f"{_stamp(found[file])} {key}" for file, key in self._reading_keys.items()}
        stale = {file for file, entry in self._entries.items() if stamps.get(file) != entry.stamp}
        waiting = [file for file in stamps if file in stale or file not in self._entries]
        if interim and len(waiting) > LONG_PARSE_FILES:
            changed = ((self._entries[file].note, found.get(file)) for file in stale)
            withdrawn = {note.path for note, place in changed if note and not is_surely_as_private(note, place)}
            kept = {path: note for path, note in self._vault.notes.items() if path not in withdrawn}
            # No new file shows meanwhile, since it may have moved from where it was hidden.
            files = {file: place for file, place in found.items() if file in self._vault.files}
            base = replace(self._vault, files=files)
            self._vault, _ = _apply_withholding(kept, base, self._generators, self.ownership)
            interim(self._vault)
        for file in stale:
            del self._entries[file]
        self._unsaved |= stale
        for file in progress(waiting):
            self._entries[file] = _read(file, found[file], stamps[file], readings[file])
            self._unsaved.add(file)
        note_files = {file for file, entry in self._entries.items() if entry.note or entry.problem}
        attachments = {file: place for file, place in found.items() if file not in note_files}
        base = _vault_of_attachments(attachments, walk)
        self._parsed = _notes_of(self._entries, base.problems)
        base.problems.sort()
        base.layout = Layout.of(walk.sites, (note.file for note in self._parsed.values()))
        vault, self._verdicts = _apply_withholding(self._parsed, base, self._generators, self.ownership, self._verdicts)
        self.next_change = self._verdicts.until
        if vault != self._vault:
            self._vault = vault
        return self._vault

    def _update_readings(self, walk: Walk, found: dict[str, str]) -> None:
        """Work out how each file is read and which generators hide it, unless the files and configs are as before."""
        generators = generators_of(walk.configs)
        rules = []
        for generator in generators:
            rules += [rule.what for rule in generator.rules.hiding]
        configs = ([(config, _stamp(str(config.file))) for config in walk.configs], rules)
        sites = [(site.key, site.is_whole_site, site.reads_mdx) for site in walk.sites]
        if configs != self._configs:
            self._generators = generators
        is_as_before = (configs, sites, found) == (self._configs, self._site_keys, self.places)
        self._configs = configs
        self._site_keys = sites
        self._sites = walk.sites
        self.places = found
        if is_as_before:
            return
        readings = {file: Reading.of(file, walk.sites) for file in found if NOTE_SUFFIX.search(file)}
        for file in found:
            if cv_files.may_hold_a_cv(file, is_on_a_site=any(site.config.holds(file) for site in walk.sites)):
                readings[file] = Reading()
        self._readings = readings
        self._reading_keys = {file: reading.key for file, reading in readings.items()}

    def _walk(self) -> Walk:
        walk = Walk(self.root)
        if self._beside and self._beside.is_dir():
            for file, place in Walk(self._beside).files.items():
                if walk.files.setdefault(file, place) != place:
                    walk.problems.append(
                        SkippedFile(place, "the repository has a file at the same path, which is served")
                    )
        return walk

    def save(self) -> None:
        with self._cache.transaction() as db:
            db.conn.executemany("DELETE FROM notes WHERE file = ?", [(file,) for file in self._unsaved])
            kept = self._unsaved & self._entries.keys()
            rows = ((file, msgspec.msgpack.encode(self._entries[file])) for file in kept)
            db.conn.executemany("INSERT INTO notes (file, entry) VALUES (?, ?)", rows)
        self._unsaved.clear()


def _notes_of(entries: dict[str, _Entry], problems: list[SkippedFile]) -> dict[str, Note]:
    """Return the notes by their paths, and add to `problems` each file that gave none."""
    notes: dict[str, Note] = {}
    for file in sorted(entries, key=_markdown_first):
        entry = entries[file]
        if entry.note and entry.note.path not in notes:
            notes[entry.note.path] = entry.note
        elif entry.note or entry.problem:
            problems.append(SkippedFile(file, entry.problem or "another file has the same path"))
    return notes


def _markdown_first(file: str) -> tuple[bool, str, int, str]:
    """Return a file's sort key. Of files with one path, such as `cv.md` and `cv.yaml`, the first becomes the note."""
    return bool(DATA_SUFFIX.search(file)), f"{stem(file)}.md", len(file), file


def _vault_of_attachments(files: dict[str, str], walk: Walk) -> Vault:
    """Return a vault that has no notes yet."""
    vault = Vault(problems=walk.problems, folders=walk.folders)
    for file, place in files.items():
        with suppress(OSError):  # it has gone since the walk
            size = Path(place).stat().st_size
            if size <= MAX_POINTER_BYTES and content_at(place).startswith(LFS_POINTER):
                vault.problems.append(SkippedFile(file, IN_LFS))
            else:
                vault.files[file] = place
                vault.sizes[file] = size
    return vault


def _apply_withholding(
    parsed: dict[str, Note],
    base: Vault,
    generators: Sequence[Generator],
    ownership: Ownership,
    earlier: Verdicts | None = None,
) -> tuple[Vault, Verdicts]:
    """Return the `base` vault with the `parsed` notes in it, and the verdicts on them.

    Whatever its place or the clock hides is marked as hidden, and so is a CV that may not be the owner's.
    """
    unread = {stem(problem.file) for problem in base.problems if NOTE_SUFFIX.search(problem.file)}
    withholding = Withholding(parsed, unread, generators, time.time())
    verdicts = withholding.of_notes(parsed, earlier)
    vault = replace(base, notes=verdicts.notes.copy(), withheld_files={}, guards={}, sources=withholding.sources)
    vault.guards.update(verdicts.guards)
    for path, reason in strangers(parsed.values(), ownership, base.layout.owner).items():
        if not vault.notes[path].meta.hidden_by:
            vault.notes[path] = hidden(vault.notes[path], reason)
    for file in vault.files:
        reason = withholding.of_file(file)
        if reason:
            vault.withheld_files[file] = reason
        guard = withholding.guard_of_file(file, file) if reason else None
        if guard:
            vault.guards[file] = guard
    return vault, verdicts


def _stamp(place: str) -> str:
    try:
        status = os.lstat(place)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def _parse(file: str, content: bytes, reading: Reading) -> Note:
    path = DATA_SUFFIX.sub("", file) if DATA_SUFFIX.search(file) else stem(file)
    for pattern, cause in _SKIPPED.items():
        if pattern.search(path):
            raise UnreadableError(cause)
    if content.startswith(LFS_POINTER):
        raise UnreadableError(IN_LFS)
    if len(content) > MAX_NOTE_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_NOTE_BYTES // 1_000_000} MB for a note")
    try:
        return parse_note(path, _as_markdown(file, content, reading), file.removeprefix(path), reading)
    except UnreadableError:
        raise
    except Exception as error:  # one note that trips the parser must not take the site down
        raise UnreadableError(f"cannot be parsed: {error!r}") from error


def _as_markdown(file: str, content: bytes, reading: Reading) -> bytes:
    """Return a file's Markdown. A CV that is kept as data, or in a page's front matter, is written out first."""
    if DATA_SUFFIX.search(file):
        return cv_files.as_note(file, decode(content)).encode()
    page = None
    if "authors/" in file:
        page = cv_files.author_page_as_note(file, decode(content))
    if not page and reading.is_published:
        page = with_its_entries(file, decode(content))
    return page.encode() if page else content


def _read(file: str, place: str, stamp: str, reading: Reading) -> _Entry:
    try:
        return _Entry(stamp, _parse(file, content_at(place), reading))
    except UnreadableError as error:
        is_other_data = DATA_SUFFIX.search(file) and not cv_files.is_named_cv(file)
        problem = "" if is_other_data else str(error)
        return _Entry(stamp, problem=problem)
    except OSError as error:
        return _Entry("unread", problem=f"cannot be read: {error.strerror}")
