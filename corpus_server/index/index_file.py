"""`index.db`, which is derived from the notes and may be deleted at any time."""

import hashlib
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from filelock import FileLock, Timeout

from corpus_server.database import Database

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = ("markdown-it-py", "mdit-py-plugins", "pystemmer", "simplemma", "sentencex")


@cache
def code_version() -> int:
    """Return a number that changes with any code that decides what is stored, so that an upgrade rebuilds the index."""
    sources = [*sorted((_PACKAGE / "corpus").rglob("*.py")), _PACKAGE / "corpus/cv_data/keys.toml"]
    sources += [_PACKAGE / "index" / name for name in ("languages.py", "stop_words.toml", "terms.py", "fts.py")]
    parts = [file.read_bytes() for file in sources] + [metadata.version(name).encode() for name in _LIBRARIES]
    # Three bytes fit in SQLite's `user_version`. It is never 0, which is what a new database has.
    return int.from_bytes(hashlib.sha256(b"".join(parts)).digest()[:3], "big") + 1


@contextmanager
def claim(data: Path, *, copy_only: bool = False) -> Iterator[tuple[Path, bool]]:
    """Yield the index's path, and whether it is the site's own. A second process gets a private copy."""
    path = data / "index.db"
    try:
        if copy_only:
            raise Timeout(str(path))  # go on as if another process had the lock
        lock = FileLock(data / "index.lock", thread_local=False).acquire(blocking=False)
    except Timeout:
        with tempfile.TemporaryDirectory(prefix="askme-", dir=data) as folder:
            copy = Path(folder) / "index.db"
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(path)) as original,
                closing(sqlite3.connect(copy)) as target,
            ):
                original.backup(target)
            yield copy, False
    else:
        with lock:
            yield path, True


def open_index(path: Path, *, fresh: bool = False) -> Database:
    """Open the index. If it has another `code_version`, or `fresh` is set, it is deleted and begun anew."""
    if not fresh:
        database = Database(path, durable=False)
        if database.rows("PRAGMA user_version") == [(code_version(),)]:
            return database
        database.close()
    for suffix in ("", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    database = Database(path, durable=False)
    database.db.enable_wal()
    database.db.conn.execute(f"PRAGMA user_version = {code_version()}")
    return database
