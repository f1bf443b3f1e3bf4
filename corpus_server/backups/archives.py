"""Copies of `state.db`, and its export. All are safe while the site is serving."""

import sqlite3
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import astuple
from sqlite_utils import Migrations

from corpus_server.access.holding import store as holding
from corpus_server.access.invites import Invites
from corpus_server.actions.delivery.outbox import Outbox
from corpus_server.actions.inbox import Item
from corpus_server.backups.own_files import OwnFile, own_files, put_back
from corpus_server.console.applications import Application
from corpus_server.console.sign_ins import SignIns
from corpus_server.conversations import erasures
from corpus_server.conversations.review import Review
from corpus_server.corrections.store import Correction
from corpus_server.database import Database, open_state
from corpus_server.errors import AskmeError
from corpus_server.prepared.store import Prepared


class _Exported(Struct, frozen=True):
    name: str
    text: str


def export(state: Database) -> Iterator[bytes]:
    """Yield all that is stored as one JSON object, in pieces."""
    lists: dict[str, Iterable[Struct]] = {
        "conversations": Review(state).export(),
        "invites": Invites(state).all(),
        "inbox": state.every(Item, "inbox"),
        "applications": state.every(Application, "applications"),
        "prepared": state.every(Prepared, "prepared"),
        "corrections": state.every(Correction, "corrections"),
        "own_files": (_Exported(own.name, own.text) for own in own_files(state.path.parent)),
    }
    opening = "{"
    for name, entries in lists.items():
        yield f'{opening}"{name}":['.encode()
        separator = b""
        for entry in entries:
            yield separator + msgspec.json.encode(entry)
            separator = b","
        yield b"]"
        opening = ","
    yield b"}\n"


def back_up(state: Database, file: Path) -> None:
    """Write `state.db` and the site's own files into one new file, which only its owner can read."""
    try:
        file.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        raise AskmeError(f"{file} already exists, and nothing is overwritten.") from None
    with closing(sqlite3.connect(file)) as copy:
        state.db.conn.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")  # one file, with nothing beside it
        with copy:
            copy.execute("CREATE TABLE own_files (name TEXT PRIMARY KEY, content BLOB NOT NULL)")
            copy.executemany("INSERT INTO own_files VALUES (?, ?)", map(astuple, own_files(state.path.parent)))


def restore(state: Database, file: Path, schema: Sequence[Migrations]) -> Path:
    """Replace the stored data with a backup, and return where the data that it replaced was put.

    Some changes made since the backup are kept: an invite or sign-in that was revoked stays so, an invite keeps its
    present role and use, nothing that a visitor has deleted comes back, and no note that is held back is opened.
    """
    with (
        tempfile.TemporaryDirectory(dir=state.path.parent) as folder,
        closing(_checked_copy(file, Path(folder) / "state.db", schema)) as restored,
    ):
        invites = Invites(restored)
        sign_ins = SignIns(restored)
        for invite in Invites(state).all():
            invites.update_from(invite)
        still_active = {credential.id for credential in SignIns(state).active()}
        for credential in sign_ins.active():
            if credential.id not in still_active:
                sign_ins.revoke(credential.id)
        Outbox(restored).doubt_unsent()
        _carry_over(state, restored, [*holding.TABLES, erasures.TABLE])
        erasures.erase_again(restored)
        if "own_files" in restored.db.table_names():
            for name, content in restored.rows("SELECT name, content FROM own_files"):
                put_back(state.path.parent, OwnFile(name, content))
            restored.write("DROP TABLE own_files")
        milliseconds = time.time_ns() // 10**6
        replaced = state.path.with_name(f"state-before-restore-{milliseconds}.db")
        back_up(state, replaced)
        restored.db.conn.backup(state.db.conn)  # copies `restored` over `state`
    return replaced


def _carry_over(state: Database, restored: Database, tables: Sequence[str]) -> None:
    """Put the present rows of some tables over those of the backup."""
    with restored.transaction() as db:
        for table in tables:
            db.table(table).insert_all(state.db.table(table).rows, replace=True)


def _checked_copy(file: Path, place: Path, schema: Sequence[Migrations]) -> Database:
    """Check that a file is an undamaged backup, copy it to `place`, and return the copy, open and migrated."""
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as backup:
            backup.execute("SELECT count(*) FROM invites, _sqlite_migrations")  # fails on another program's database
            if backup.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError("it is damaged")
            with closing(sqlite3.connect(place)) as copy:
                backup.backup(copy)
    except sqlite3.Error as error:
        raise AskmeError(f"{file} is not a usable askme backup ({error}). Nothing was changed.") from error
    return open_state(place, schema)
