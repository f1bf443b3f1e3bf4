"""The jobs that the owner is applying for: each an advert, and in time a page and an invite."""

import time

import sqlite_utils
from msgspec import Struct

from corpus_server.access.scope import Audience
from corpus_server.database import Database

migrations = sqlite_utils.Migrations("applications")


@migrations()
def m001_applications(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE applications (
            id TEXT PRIMARY KEY, company TEXT NOT NULL, role TEXT NOT NULL, advert TEXT NOT NULL,
            created REAL NOT NULL, page TEXT NOT NULL DEFAULT '', invite TEXT REFERENCES invites
        )""")


class Application(Struct, frozen=True):
    id: str
    company: str
    role: str
    advert: str
    created: float
    page: str = ""  # its note's path, which is reserved before the note is written
    invite: str | None = None

    @property
    def audience(self) -> Audience:
        return Audience(self.role, home=self.page)


class Applications:
    def __init__(self, state: Database) -> None:
        self._state = state

    def add(self, application_id: str, company: str, role: str, advert: str) -> bool:
        """Store an application. Return False if it is there already."""
        with self._state.transaction():
            is_new = not self.get(application_id)
            if is_new:
                self._state.insert("applications", Application(application_id, company, role, advert, time.time()))
        return is_new

    def all(self) -> list[Application]:
        return self._state.structs(Application, "SELECT * FROM applications ORDER BY created DESC")

    def get(self, application_id: str) -> Application | None:
        found = self._state.structs(Application, "SELECT * FROM applications WHERE id = ?", application_id)
        return next(iter(found), None)

    def set_page(self, application_id: str, path: str) -> None:
        self._state.write("UPDATE applications SET page = ? WHERE id = ?", path, application_id)

    def set_invite(self, application_id: str, invite_id: str) -> None:
        self._state.write("UPDATE applications SET invite = ? WHERE id = ?", invite_id, application_id)

    def delete(self, application_id: str) -> bool:
        return self._state.write("DELETE FROM applications WHERE id = ?", application_id) == 1
