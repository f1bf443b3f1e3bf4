"""The data folder, its one server, and the tables of `state.db` in the order that they are made."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from corpus_server.access import invites
from corpus_server.access.holding import store as holding
from corpus_server.actions import inbox, proposals, registry
from corpus_server.actions.delivery import outbox
from corpus_server.agent.llm import budget
from corpus_server.console import applications, sign_ins
from corpus_server.conversations import activity, erasures, memory, store
from corpus_server.corrections import store as corrections
from corpus_server.database import Database, open_state
from corpus_server.errors import AskmeError
from corpus_server.prepared import store as prepared
from corpus_server.settings import Settings

_MODULES_WITH_TABLES = (
    store,
    invites,
    activity,
    memory,
    budget,
    sign_ins,
    proposals,
    inbox,
    outbox,
    registry,
    applications,
    holding,
    erasures,
    prepared,
    corrections,
)
SCHEMA = tuple(module.migrations for module in _MODULES_WITH_TABLES)
_LOCK = "serve.lock"
_ADDRESS = "serve.url"
_VARIABLES = "serve.variables"
LOCK_WAIT_SECONDS = 0.2  # a command may hold the lock for a moment, to see whether it is free


def data_folder(settings: Settings) -> Path:
    """Make the data folder, readable by its owner alone, since the index holds hidden notes too."""
    folder = Path(settings.data).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise AskmeError(f"Cannot make the data folder {settings.data}: {error.strerror}.") from error
    return folder


@contextmanager
def only_server(settings: Settings) -> Iterator[None]:
    """Lock the data folder against a second server.

    Also write down the site's address and the names of its environment variables, for `served_url` and `server_lacks`.
    """
    try:
        lock = FileLock(data_folder(settings) / _LOCK).acquire(timeout=LOCK_WAIT_SECONDS)
    except Timeout:
        raise AskmeError(f"Another askme server is already using the data folder {settings.data}.") from None
    with lock:
        with suppress(OSError):  # a full disk must not stop it serving
            (data_folder(settings) / _ADDRESS).write_text(settings.site_url, encoding="utf-8")
            names = "\n".join(name for name, value in os.environ.items() if value)
            (data_folder(settings) / _VARIABLES).write_text(names, encoding="utf-8", errors="replace")
        yield


def server_lacks(settings: Settings, variable: str) -> bool:
    """Return whether a server is running that was started without this variable."""
    try:
        with FileLock(data_folder(settings) / _LOCK).acquire(blocking=False):
            return False
    except Timeout:
        with suppress(OSError):
            return variable not in (data_folder(settings) / _VARIABLES).read_text(encoding="utf-8").split("\n")
    return False


def served_url(settings: Settings) -> str:
    """Return the site's address.

    A running server may have been given another port or `public_url` than this command.
    """
    try:
        with FileLock(data_folder(settings) / _LOCK).acquire(blocking=False):
            return settings.site_url
    except Timeout:
        with suppress(OSError):
            served = (data_folder(settings) / _ADDRESS).read_text(encoding="utf-8")
            if settings.public_url or not served:
                return settings.site_url
            return served
    return settings.site_url


def connect(settings: Settings) -> Database:
    return open_state(data_folder(settings) / "state.db", SCHEMA)
