"""When each note and file became visible to each role. It is kept in `openings.db`, which may be deleted."""

import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import Wall
from corpus_server.console.auditing.exposure import Exposure
from corpus_server.corpus.link_graph import differing
from corpus_server.corpus.note import Note
from corpus_server.database import Database
from corpus_server.library.library import Library

RECENT_DAYS = 30
MAX_LISTED = 200


class VisibleSince(Struct, frozen=True):
    role: str
    path: str
    why: str
    closed_parts: int  # how many of the note's private parts this role cannot read
    since: float = 0.0


class NewlyVisible:
    def __init__(self, library: Library, file: Path) -> None:
        self._library = library
        self._database = Database(file, durable=False)
        self._noted: Wall | None = None

    def record_changes(self) -> None:
        """Record what has become visible since the last call, and forget what no longer is."""
        wall = self._library.wall
        # A role sees nothing while its file is half saved. If that were recorded, all its notes would then seem new.
        if wall is self._noted or wall.roles.errors:
            return
        if self._noted and _differ_only_in_words(self._noted, wall):
            self._noted = wall
            return
        with self._database.transaction() as db:
            db.execute(
                "CREATE TABLE IF NOT EXISTS openings (role, path, why, closed_parts, since, PRIMARY KEY (role, path))"
            )
            stored = self._database.structs(VisibleSince, "SELECT * FROM openings")
            known = {(before.role, before.path): before for before in stored}
            changed = []
            for now in self._open_now():
                row = _changed(known.pop((now.role, now.path), None), now)
                if row:
                    changed.append(row)
            # What is left in `known` is no longer visible.
            db.conn.executemany("DELETE FROM openings WHERE role = ? AND path = ?", known)
            db.table("openings").insert_all(map(asdict, changed), replace=True)
        self._noted = wall

    def recent(self, role: str) -> list[VisibleSince]:
        """Return what a role has lately come to see, newest first.

        For a role other than `public`, what the public sees in the same form is left out.
        """
        self.record_changes()
        sql = "SELECT * FROM openings WHERE role = ? AND since > ? ORDER BY since DESC, path LIMIT ?"
        if not self._noted:
            return []
        return self._database.structs(VisibleSince, sql, role, time.time() - RECENT_DAYS * 86_400, MAX_LISTED)

    def close(self) -> None:
        self._database.close()

    def _open_now(self) -> Iterator[VisibleSince]:
        """Yield each note and file that the public sees now, and what each other role sees beyond that."""
        now = time.time()
        public = Exposure(self._library, self._library.roles.current(PUBLIC)).seen
        for name, role in self._library.roles.by_name.items():
            exposure = Exposure(self._library, role)
            for path, view in exposure.seen.pages.items():
                if name == PUBLIC or public.pages.get(path) is not view:
                    parts = exposure.everything.notes[path].parts
                    closed = sum({name, PUBLIC}.isdisjoint(part.readers) for part in parts)
                    yield VisibleSince(name, path, exposure.why(path), closed, now)
            files = (file for file in exposure.seen.files if name == PUBLIC or file not in public.files)
            yield from (
                VisibleSince(name, file, "a visible note links to it", 0, now)
                for file in files
                if file not in exposure.seen.pages
            )


def _differ_only_in_words(before: Wall, now: Wall) -> bool:
    """Return whether nothing has changed that decides who reads a note or a file."""
    old = before.vault
    new = now.vault
    if before.roles != now.roles or before.past != now.past:
        return False
    if old.files != new.files or old.withheld_files != new.withheld_files:
        return False
    changed = differing(old.notes, new.notes)
    if any(_outline(old.notes.get(path)) != _outline(new.notes.get(path)) for path in changed):
        return False
    # A copy is read only while it and its source have the same words.
    copies = [note for note in new.notes.values() if note.meta.copied_from]
    origins = {now.past.moves.get(copy.meta.copied_from, copy.meta.copied_from) for copy in copies}
    return changed.isdisjoint(origins | {copy.path for copy in copies})


def _outline(note: Note | None) -> object:
    """Return all of a note that bears on who reads what: its front matter, its parts' readers and its links."""
    if not note:
        return None
    links = [[link.target for link in view.links] for view in (note, *dict(note.views).values())]
    return note.meta, [part.readers for part in note.parts], links


def _changed(before: VisibleSince | None, now: VisibleSince) -> VisibleSince | None:
    """Return the row to store, or None if the stored one stands. A note counts as new again if a part has opened."""
    if not before:
        return now
    if now.closed_parts < before.closed_parts:
        return replace(now, why="it has fewer private parts than it had")
    if now.closed_parts > before.closed_parts:
        return replace(before, closed_parts=now.closed_parts)
    return None
