"""The data folder, and the tables of `state.db` in the order that they are made."""

from pathlib import Path

from corpus_server.access import invites
from corpus_server.actions import inbox, outbox, proposals
from corpus_server.agent.llm import budget
from corpus_server.conversations import activity, memory, store
from corpus_server.database import Database, open_state
from corpus_server.errors import AskmeError
from corpus_server.owner import sign_ins
from corpus_server.settings import Settings

_OWNERS = (invites, store, activity, memory, budget, sign_ins, proposals, inbox, outbox)
SCHEMA = tuple(owner.migrations for owner in _OWNERS)


def data_folder(settings: Settings) -> Path:
    """Readable by its owner alone: the index holds hidden notes too."""
    folder = Path(settings.data).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise AskmeError(f"Cannot make the data folder {settings.data}: {error.strerror}.") from error
    return folder


def connect(settings: Settings) -> Database:
    return open_state(data_folder(settings) / "state.db", SCHEMA)
