"""What a visitor has agreed to have remembered for their next conversation."""

import time
from typing import Annotated

import sqlite_utils
from msgspec import Meta, Struct

from corpus_server.database import Database

MEMORY_DAYS = 90

migrations = sqlite_utils.Migrations("memory")


@migrations()
def m001_memories(db: sqlite_utils.Database) -> None:
    db.execute("CREATE TABLE memories (visitor TEXT PRIMARY KEY, name TEXT, looking_for TEXT, expires REAL NOT NULL)")


class Memory(Struct, frozen=True):
    name: Annotated[str, Meta(max_length=100)] = ""
    looking_for: Annotated[str, Meta(max_length=300)] = ""


class Memories:
    def __init__(self, state: Database) -> None:
        self._state = state

    def get(self, visitor: str) -> Memory | None:
        sql = "SELECT * FROM memories WHERE visitor = ? AND expires > ?"
        return next(iter(self._state.structs(Memory, sql, visitor, time.time())), None)

    def keep(self, visitor: str, memory: Memory) -> None:
        self._state.insert(
            "memories", memory, replace=True, visitor=visitor, expires=time.time() + MEMORY_DAYS * 86_400
        )

    def erase(self, visitor: str) -> None:
        self._state.write("DELETE FROM memories WHERE visitor = ?", visitor)

    def erase_expired(self) -> None:
        self._state.write("DELETE FROM memories WHERE expires <= ?", time.time())
