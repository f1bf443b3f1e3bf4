"""The notes folder at one moment, and how it is read."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from corpus_server.corpus import front_matter
from corpus_server.corpus.names import Names
from corpus_server.corpus.note import Link, Note, UnreadableError
from corpus_server.corpus.parse import decode, parse_note
from corpus_server.database import Database

MAX_NOTE_BYTES = 2_000_000
LONG_PARSE_FILES = 50
_SKIPPED = {
    re.compile(r"\.sync-conflict-|\(.*conflicted copy.*\)", re.I): "a sync tool's conflict copy",
    re.compile(r"\.excalidraw$", re.I): "an Excalidraw drawing, not a note",
}


class Problem(Struct, frozen=True, order=True):
    file: str
    cause: str


class Vault:
    """Every note, hidden ones too. Visitors' requests reach it only through a Scope."""

    def __init__(self, notes: dict[str, Note], files: dict[str, str], problems: list[Problem]) -> None:
        self.notes = notes
        self.files = files  # an attachment's path, and where it lies on disk
        self.problems = problems

    @cached_property
    def _file_names(self) -> Names:
        return Names(self.files)

    def attachment(self, link: Link, note: Note) -> str | None:
        """Chosen among all files, so that denying one never lets a namesake out in its place."""
        if link.block < 0 and not link.embed:
            return None  # named by a front matter key that is not for display
        found = self._file_names.find(link.target, note.folder, relative_first=not link.wiki)
        return found[0] if found else None


class _Entry(Struct, array_like=True, gc=False):
    stamp: str
    note: Note | None = None
    problem: str = ""


Progress = Callable[[list[str]], Iterable[str]]


class VaultReader:
    """Parses only the files that changed since it, or an earlier process, last looked."""

    def __init__(self, root: Path, cache: Database) -> None:
        self.root = root
        self._vault = Vault({}, {}, [])
        self._use(cache)
        decoder = msgspec.msgpack.Decoder(_Entry)
        self._entries = {file: decoder.decode(entry) for file, entry in cache.rows("SELECT * FROM notes")}
        self._unsaved: set[str] = set()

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
        problems: list[Problem] = []
        found = dict(sorted(_walk(str(self.root), "", problems)))
        files = {file: place for file, place in found.items() if not file.lower().endswith(".md")}
        stamps = {file: _stamp(place) for file, place in found.items() if file not in files}
        stale = {file for file, entry in self._entries.items() if stamps.get(file) != entry.stamp}
        waiting = [file for file in stamps if file in stale or file not in self._entries]
        if interim and len(waiting) > LONG_PARSE_FILES:
            old = ((self._entries[file].note, found.get(file)) for file in stale)
            withdrawn = {note.path for note, place in old if note and not _same_privacy(note, place)}
            kept = {path: note for path, note in self._vault.notes.items() if path not in withdrawn}
            self._vault = Vault(kept, files, self._vault.problems)
            interim(self._vault)
        for file in stale:
            del self._entries[file]
        self._unsaved |= stale
        for file in progress(waiting):
            self._entries[file] = _read(file, found[file], stamps[file])
            self._unsaved.add(file)
        notes: dict[str, Note] = {}
        for file, entry in sorted(self._entries.items()):
            if entry.note and entry.note.path not in notes:
                notes[entry.note.path] = entry.note
            else:
                problems.append(Problem(file, entry.problem or "another file has the same path"))
        problems.sort()
        if (notes, files, problems) != (self._vault.notes, self._vault.files, self._vault.problems):
            self._vault = Vault(notes, files, problems)
        return self._vault

    def save(self) -> None:
        with self._cache.transaction() as db:
            db.conn.executemany("DELETE FROM notes WHERE file = ?", [(file,) for file in self._unsaved])
            kept = self._unsaved & self._entries.keys()
            rows = ((file, msgspec.msgpack.encode(self._entries[file])) for file in kept)
            db.conn.executemany("INSERT INTO notes VALUES (?, ?)", rows)
        self._unsaved.clear()


def _walk(folder: str, prefix: str, problems: list[Problem]) -> Iterator[tuple[str, str]]:
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except OSError as error:
        problems.append(Problem(prefix or folder, f"the folder cannot be read: {error.strerror}"))
        return
    for entry in entries:
        name = prefix + unicodedata.normalize("NFC", entry.name)
        if not name.isprintable() and re.search(r"[\x00-\x1f\ud800-\udfff]", name):
            problems.append(Problem(ascii(name), "the name is not UTF-8 text"))
        elif entry.is_symlink():
            # Even one that stays inside could give a denied note a path that is allowed.
            problems.append(Problem(name, "a symbolic link, which is not followed"))
        elif entry.is_dir():
            yield from _walk(entry.path, name + "/", problems)
        elif entry.is_file():
            yield name, entry.path


def _stamp(place: str) -> str:
    try:
        status = os.lstat(place)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size} {status.st_ino}"


def _same_privacy(note: Note, place: str | None) -> bool:
    try:
        with Path(place or "").open("rb") as stream:
            new, old = front_matter.split(decode(stream.read(MAX_NOTE_BYTES)))[0], note.meta
    except (OSError, UnreadableError):
        return False
    return (new.hidden_by, new.roles, new.publish) == (old.hidden_by, old.roles, old.publish)


def _read(file: str, place: str, stamp: str) -> _Entry:
    path = file[: -len(".md")]
    try:
        for pattern, cause in _SKIPPED.items():
            if pattern.search(path):
                raise UnreadableError(cause)
        with Path(place).open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > MAX_NOTE_BYTES:
                raise UnreadableError(f"larger than the limit of {MAX_NOTE_BYTES // 1_000_000} MB for a note")
            return _Entry(stamp, parse_note(path, stream.read()))
    except UnreadableError as error:
        return _Entry(stamp, problem=str(error))
    except OSError as error:
        return _Entry("unread", problem=f"cannot be read: {error.strerror}")
    except Exception as error:  # one note that trips the parser must not take the site down
        return _Entry(stamp, problem=f"cannot be parsed: {error!r}")
