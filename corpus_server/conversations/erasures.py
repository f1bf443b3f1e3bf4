"""What visitors have deleted, by its id alone, so that no restore of an older backup brings it back."""

import time
from typing import Literal

import sqlite_utils

from corpus_server.conversations.memory import MEMORY_DAYS
from corpus_server.conversations.store import Conversations
from corpus_server.database import Database

Kind = Literal["conversation", "turn", "memory"]
TABLE = "erasures"
_TABLE_AND_KEY = {"conversation": ("conversations", "id"), "turn": ("turns", "id"), "memory": ("memories", "visitor")}

migrations = sqlite_utils.Migrations("erasures")


@migrations()
def m001_erasures(db: sqlite_utils.Database) -> None:
    db.execute("CREATE TABLE erasures (kind TEXT, id TEXT, erased REAL NOT NULL, PRIMARY KEY (kind, id)) WITHOUT ROWID")


def record_erasure(state: Database, kind: Kind, erased_id: str) -> None:
    """Note that something is about to be deleted. Nothing is noted of what is not there."""
    table, key = _TABLE_AND_KEY[kind]
    sql = f"INSERT OR REPLACE INTO erasures SELECT ?, {key}, ? FROM {table} WHERE {key} = ?"
    state.write(sql, kind, time.time(), erased_id)


def erase_again(state: Database) -> None:
    """Delete from a restored backup all that is noted as erased. A memory that was given after its erasure stays."""
    conversations = Conversations(state)
    with state.transaction():
        sql = "SELECT conversation, turns.id FROM turns JOIN erasures ON kind = 'turn' AND erasures.id = turns.id"
        for conversation_id, turn_id in state.rows(sql):
            conversations.delete_turn(conversation_id, turn_id)
        state.write("DELETE FROM conversations WHERE id IN (SELECT id FROM erasures WHERE kind = 'conversation')")
        # A memory was given MEMORY_DAYS before it expires.
        sql = """DELETE FROM memories WHERE EXISTS (
                     SELECT 1 FROM erasures WHERE kind = 'memory' AND id = visitor AND erased >= expires - ?)"""
        state.write(sql, MEMORY_DAYS * 86_400)
