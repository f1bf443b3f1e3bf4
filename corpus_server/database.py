"""SQLite connections, one for each thread, and the migration of `state.db`."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import sqlite_utils

from corpus_server.errors import AskmeError

T = TypeVar("T")
LOCK_SECONDS = 15
BATCH_ROWS = 200


class Database:
    def __init__(self, path: Path, *, durable: bool = True) -> None:
        self.path = path
        self._durable = durable
        self._local = threading.local()
        self._connections: list[sqlite3.Connection] = []
        # Threads queue here, because SQLite's own wait for a lock sleeps in long steps.
        self._writing = threading.RLock()

    @property
    def db(self) -> sqlite_utils.Database:
        """This thread's connection, which is opened at its first use."""
        if not hasattr(self._local, "db"):
            connection = sqlite3.connect(self.path, timeout=LOCK_SECONDS, check_same_thread=False)
            self._connections.append(connection)
            connection.execute("PRAGMA foreign_keys = ON")
            if self._durable:
                connection.execute("PRAGMA synchronous = FULL")
                connection.execute("PRAGMA secure_delete = ON")
            else:
                connection.execute("PRAGMA synchronous = NORMAL")
                connection.execute("PRAGMA secure_delete = OFF")
            self._local.db = sqlite_utils.Database(connection, execute_plugins=False)
        db: sqlite_utils.Database = self._local.db
        return db

    @contextmanager
    def transaction(self) -> Iterator[sqlite_utils.Database]:
        """Run a block as one transaction, or as part of the one that this thread has open.

        The write lock is taken first, so that what was read still holds when it is written.
        """
        db = self.db
        if not self._writing.acquire(timeout=LOCK_SECONDS):
            raise sqlite3.OperationalError("database is locked")
        try:
            if db.conn.in_transaction:
                yield db
                return
            db.conn.execute("BEGIN IMMEDIATE")
            with db.conn:
                yield db
        finally:
            self._writing.release()

    def write(self, sql: str, *parameters: Any) -> int:
        """Run one statement, and return how many rows it changed."""
        with self.transaction() as db:
            return int(db.conn.execute(sql, parameters).rowcount)

    def insert(self, table: str, row: msgspec.Struct, *, replace: bool = False, **more: object) -> None:
        """Insert a Struct as a row. A field `x` that has no column goes as JSON into the column `x_json`."""
        with self.transaction() as db:
            columns = db.table(table).columns_dict
            fields = msgspec.structs.asdict(row) | more
            values = {name: value for name, value in fields.items() if name in columns}
            values |= {f"{name}_json": to_json(value) for name, value in fields.items() if name not in columns}
            db.table(table).insert(values, replace=replace)

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        return list(self.db.conn.execute(sql, parameters).fetchall())

    def structs(self, kind: type[T], sql: str, *parameters: Any) -> list[T]:
        """Return rows as Structs. A column named `x_json` is decoded into the field `x`."""
        cursor = self.db.conn.execute(sql, parameters)
        names = [column[0] for column in cursor.description]
        rows = (dict(map(_field, names, row)) for row in cursor.fetchall())
        return [msgspec.convert(row, kind, strict=False) for row in rows]

    def every(self, kind: type[T], table: str) -> Iterator[T]:
        """Yield a whole table, oldest first.

        It holds little memory and no cursor, so any thread may take the next row.
        """
        after = 0
        end_of_batch = f"SELECT max(rowid) FROM (SELECT rowid FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?)"
        while True:
            last = self.rows(end_of_batch, after, BATCH_ROWS)[0][0]
            if not last:
                return
            yield from self.structs(kind, f"SELECT * FROM {table} WHERE rowid > ? AND rowid <= ?", after, last)
            after = last

    def close(self) -> None:
        while self._connections:
            self._connections.pop().close()
        self._local = threading.local()


def _field(name: str, value: Any) -> tuple[str, Any]:
    if name.endswith("_json"):
        return (name.removesuffix("_json"), msgspec.json.decode(value))
    return (name, value)


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def open_state(path: Path, schema: Sequence[sqlite_utils.Migrations]) -> Database:
    """Open `state.db`, and migrate it in one transaction. A file from a newer askme is refused untouched."""
    database = Database(path)
    try:
        _refuse_newer(database, schema)
        database.db.enable_wal()
        if any(migrations.pending(database.db) for migrations in schema):
            with database.transaction() as db:
                for migrations in schema:
                    migrations.apply(db)
    except (sqlite3.Error, AskmeError) as error:
        database.close()
        raise AskmeError(f"Cannot open {path}: {error}") from error
    return database


def _refuse_newer(database: Database, schema: Sequence[sqlite_utils.Migrations]) -> None:
    """Raise an error if the database has had a migration that this version does not know."""
    table = sqlite_utils.Migrations.migrations_table
    if table not in database.db.table_names():
        return
    with sqlite_utils.Database(memory=True) as empty:  # for which every known migration is pending
        known = set()
        for group in schema:
            for step in group.pending(empty):
                known.add((group.name, step.name))
    if set(database.rows(f"SELECT migration_set, name FROM {table}")) - known:
        raise AskmeError("a newer version of askme wrote it. Upgrade askme, or restore a backup.")
