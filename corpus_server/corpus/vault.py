"""The notes folder at one moment, and how it is read."""

import math
import os
import re
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.corpus import conflict_copies
from corpus_server.corpus.dialects import Layout, Reading
from corpus_server.corpus.names import NOTE_SUFFIX, Names, ancestors, stem
from corpus_server.corpus.note import MAX_NOTE_BYTES, Link, Note, UnreadableError
from corpus_server.corpus.parsing.views import parse_note
from corpus_server.corpus.privacy.generators import generators_of
from corpus_server.corpus.privacy.withholding import Withholding
from corpus_server.corpus.versions import beside_its_copy, content_at, is_surely_as_private
from corpus_server.corpus.walk import Problem, Walk
from corpus_server.database import Database

LONG_PARSE_FILES = 50
_COMPARED = ("notes", "files", "problems", "withheld_files", "layout")
_SKIPPED = {
    conflict_copies.FOLDER: "written in the console, and kept because the repository changed it too",
    re.compile(r"\.sync-conflict-|\(.*conflicted copy.*\)", re.I): "a sync tool's conflict copy",
    re.compile(r"\.excalidraw$", re.I): "an Excalidraw drawing, not a note",
}


class Vault:
    """Every note, hidden ones too. Visitors' requests reach it only through a Scope."""

    def __init__(
        self,
        notes: dict[str, Note],
        files: dict[str, str],
        problems: list[Problem],
        withheld_files: dict[str, str] | None = None,
        layout: Layout | None = None,
    ) -> None:
        self.layout = layout or Layout()
        self.notes = notes
        self.files = files  # an attachment's path, and where it lies on disk
        self.problems = problems
        self.withheld_files = withheld_files or {}  # those that no visitor gets, with the reason

    @cached_property
    def every_view(self) -> list[Note]:
        """What the indexes hold. Two views of the same words are one."""
        return list(
            {view.digest: view for note in self.notes.values() for view in (note, *dict(note.views).values())}.values()
        )

    @cached_property
    def note_folders(self) -> set[str]:
        """Those with a note at any depth, read or not."""
        unread = (one.file for one in self.problems if NOTE_SUFFIX.search(one.file) and "xcalidraw" not in one.cause)
        return {folder for path in (*self.notes, *unread) for folder in ancestors(path.rpartition("/")[0])}

    @cached_property
    def _file_names(self) -> Names:
        return Names(self.files)

    def files_named(self, link: Link, note: Note) -> list[str]:
        if link.block < 0 and not link.embed:
            return []  # named by a front matter key that is not for display
        return self._file_names.find(link.target, note.folder, relative_first=not link.wiki)


class _Entry(Struct, array_like=True, gc=False):
    stamp: str
    note: Note | None = None
    problem: str = ""


Progress = Callable[[list[str]], Iterable[str]]


class VaultReader:
    """Parses only the files that changed since it, or an earlier process, last looked."""

    def __init__(self, root: Path, cache: Database) -> None:
        self.root = root
        self.doubtful: frozenset[str] = frozenset()  # files to withhold while the root is only a guess
        self.next_change = math.inf  # when the clock alone will next show or hide a note
        self._vault = Vault({}, {}, [])
        self._use(cache)
        decoder = msgspec.msgpack.Decoder(_Entry)
        self._entries = {file: decoder.decode(entry) for file, entry in cache.rows("SELECT * FROM notes")}
        self._unsaved: set[str] = set()
        self._readings: dict[str, Reading] = {}
        self.places: dict[str, str] = {}  # where each file lies on disk, perhaps in another Unicode form

    def parse(self, file: str, content: bytes) -> Note:
        """As that file would be read, if it held this."""
        return _parse(file, content, self._readings.get(file) or Reading())

    def _use(self, cache: Database) -> None:
        cache.write("CREATE TABLE IF NOT EXISTS notes (file TEXT PRIMARY KEY, entry BLOB NOT NULL)")
        self._cache = cache

    def move_to(self, empty: Database) -> None:
        self._use(empty)
        self._unsaved = set(self._entries)
        self.save()

    def read(self, progress: Progress = iter, interim: Callable[[Vault], None] | None = None) -> Vault:
        """The same Vault while nothing has changed.

        Before a long parse, `interim` is given the old notes less those that may have been taken back.
        """
        walk = Walk(self.root)
        found, problems = dict(sorted(walk.files.items())), walk.problems
        readings = {file: Reading.of(file, walk.sites) for file in found if NOTE_SUFFIX.search(file)}
        self._readings, self.places = readings, found
        files = {file: place for file, place in found.items() if file not in readings}
        stamps = {file: f"{_stamp(found[file])} {reading.key}" for file, reading in readings.items()}
        stale = {file for file, entry in self._entries.items() if stamps.get(file) != entry.stamp}
        waiting = [file for file in stamps if file in stale or file not in self._entries]
        if interim and len(waiting) > LONG_PARSE_FILES:
            changed = ((self._entries[file].note, found.get(file)) for file in stale)
            withdrawn = {note.path for note, place in changed if note and not is_surely_as_private(note, place)}
            kept = {path: note for path, note in self._vault.notes.items() if path not in withdrawn}
            self._vault = self._withholding(kept, files, self._vault.problems, walk)
            interim(self._vault)
        for file in stale:
            del self._entries[file]
        self._unsaved |= stale
        for file in progress(waiting):
            self._entries[file] = _read(file, found[file], stamps[file], readings[file])
            self._unsaved.add(file)
        notes: dict[str, Note] = {}
        for file, entry in sorted(
            self._entries.items(), key=lambda pair: (f"{stem(pair[0])}.md", len(pair[0]), pair[0])
        ):
            if entry.note and entry.note.path not in notes:
                notes[entry.note.path] = entry.note
            else:
                problems.append(Problem(file, entry.problem or "another file has the same path"))
        problems.sort()
        self._settle_clashes(notes)
        new, old = self._withholding(notes, files, problems, walk), self._vault
        if any(getattr(new, part) != getattr(old, part) for part in _COMPARED):
            self._vault = new
        return self._vault

    def _settle_clashes(self, notes: dict[str, Note]) -> None:
        for copy in (file for file, entry in self._entries.items() if not entry.note):
            if (file := conflict_copies.original_of(copy)) and (note := notes.get(stem(file))) and note.file == file:
                notes[note.path] = beside_its_copy(note, self.places[file], self.places[copy], self._readings[file])

    def _withholding(self, notes: dict[str, Note], files: dict[str, str], problems: list[Problem], walk: Walk) -> Vault:
        skipped = (conflict_copies.original_of(problem.file) or problem.file for problem in problems)
        unread = {stem(file) for file in skipped if NOTE_SUFFIX.search(file)}
        withholding = Withholding(notes, unread, self.doubtful, generators_of(walk.configs), time.time())
        self.next_change = withholding.next_change
        for path, note in notes.items():
            if not note.meta.hidden_by and (reason := withholding.of_note(note)):
                notes[path] = replace(note, meta=replace(note.meta, hidden_by="private", hidden_because=reason))
        withheld = {file: why for file in files if (why := withholding.of_file(file))}
        return Vault(notes, files, problems, withheld, Layout.of(walk.sites, (note.file for note in notes.values())))

    def save(self) -> None:
        with self._cache.transaction() as db:
            db.conn.executemany("DELETE FROM notes WHERE file = ?", [(file,) for file in self._unsaved])
            kept = self._unsaved & self._entries.keys()
            rows = ((file, msgspec.msgpack.encode(self._entries[file])) for file in kept)
            db.conn.executemany("INSERT INTO notes (file, entry) VALUES (?, ?)", rows)
        self._unsaved.clear()


def _stamp(place: str) -> str:
    try:
        status = os.lstat(place)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def _parse(file: str, content: bytes, reading: Reading) -> Note:
    path = stem(file)
    for pattern, cause in _SKIPPED.items():
        if pattern.search(path):
            raise UnreadableError(cause)
    if len(content) > MAX_NOTE_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_NOTE_BYTES // 1_000_000} MB for a note")
    try:
        return parse_note(path, content, file.removeprefix(path), reading)
    except UnreadableError:
        raise
    except Exception as error:  # one note that trips the parser must not take the site down
        raise UnreadableError(f"cannot be parsed: {error!r}") from error


def _read(file: str, place: str, stamp: str, reading: Reading) -> _Entry:
    try:
        return _Entry(stamp, _parse(file, content_at(place), reading))
    except UnreadableError as error:
        return _Entry(stamp, problem=str(error))
    except OSError as error:
        return _Entry("unread", problem=f"cannot be read: {error.strerror}")
