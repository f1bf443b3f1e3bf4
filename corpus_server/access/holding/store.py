"""The tables of `state.db` that say where each note was, and what is held back."""

import time
from collections.abc import Mapping, Sequence
from typing import TypeVar

import msgspec
import sqlite_utils
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.holding.holds import Hold, State
from corpus_server.access.holding.known import Known
from corpus_server.database import Database, to_json

V = TypeVar("V")
TABLES = ("known_notes", "gone_notes", "moves", "denials", "holds")

migrations = sqlite_utils.Migrations("holding")


@migrations()
def m001_holding(db: sqlite_utils.Database) -> None:
    for table in ("known_notes", "gone_notes", "moves", "denials"):
        db.execute(f"CREATE TABLE {table} (key TEXT PRIMARY KEY, value_json TEXT NOT NULL) WITHOUT ROWID")
    db.execute("""
        CREATE TABLE holds (
            rule TEXT NOT NULL, place TEXT NOT NULL, source TEXT NOT NULL, former TEXT NOT NULL, state TEXT NOT NULL,
            kept_from_json TEXT NOT NULL, since REAL NOT NULL, PRIMARY KEY (rule, place)
        )""")


class Remembered(Struct, frozen=True):
    present: dict[str, Known]  # by path
    gone: dict[str, Known]
    moves: dict[str, str]
    denials: dict[str, tuple[str, ...]]  # by role
    holds: dict[tuple[str, str], Hold]


class Store:
    def __init__(self, state: Database) -> None:
        self._state = state

    def load(self) -> Remembered:
        return Remembered(
            self._table("known_notes", Known),
            self._table("gone_notes", Known),
            self._table("moves", str),
            self._table("denials", tuple[str, ...]),
            self.holds(),
        )

    def holds(self) -> dict[tuple[str, str], Hold]:
        return {hold.key: hold for hold in self._state.structs(Hold, "SELECT * FROM holds ORDER BY since, place")}

    def save(self, before: Remembered, now: Remembered) -> None:
        """Write what differs. A hold that the owner has decided on meanwhile is left as it is."""
        with self._state.transaction():
            self._update("known_notes", before.present, now.present)
            self._update("gone_notes", before.gone, now.gone)
            self._update("moves", before.moves, now.moves)
            self._update("denials", before.denials, now.denials)
            for key in before.holds.keys() - now.holds.keys():
                sql = "DELETE FROM holds WHERE rule = ? AND place = ? AND state = ?"
                self._state.write(sql, *key, before.holds[key].state)
            self.add([hold for key, hold in now.holds.items() if key not in before.holds])

    def add(self, holds: Sequence[Hold]) -> None:
        with self._state.transaction():
            stored = self.holds()
            for hold in holds:
                if hold.key not in stored:
                    self._state.insert("holds", hold)

    def decide(self, hold: Hold, state: State, kept_from: tuple[str, ...] = ()) -> None:
        self._state.insert("holds", replace(hold, state=state, kept_from=kept_from, since=time.time()), replace=True)

    def _table(self, table: str, kind: type[V]) -> dict[str, V]:
        decoder = msgspec.json.Decoder(kind)
        return {key: decoder.decode(value) for key, value in self._state.rows(f"SELECT * FROM {table}")}

    def _update(self, table: str, before: Mapping[str, V], now: Mapping[str, V]) -> None:
        connection = self._state.db.conn
        connection.executemany(f"DELETE FROM {table} WHERE key = ?", [(key,) for key in before.keys() - now.keys()])
        changed = [(key, to_json(value)) for key, value in now.items() if before.get(key) != value]
        connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", changed)
