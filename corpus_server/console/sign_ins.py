"""The owner's one-time links, sign-ins and tokens, and the log of what each changed."""

import time
from typing import Literal

import sqlite_utils
from msgspec import Struct

from corpus_server.access.tokens import hashed, new_token
from corpus_server.database import Database

Kind = Literal["link", "sign-in", "token"]
LIFETIMES: dict[Kind, int] = {"link": 15 * 60, "sign-in": 14 * 86_400, "token": 365 * 86_400}
MAX_LABEL_CHARACTERS = 100
LINK_TERMS = f"It works once, within {LIFETIMES['link'] // 60} minutes"
COMMAND_LINE = "the command line"
SIGNED_IN = "signed in"

migrations = sqlite_utils.Migrations("owner")


@migrations()
def m001_sign_ins(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE credentials (
            id TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, label TEXT NOT NULL,
            created REAL NOT NULL, expires REAL NOT NULL, viewing_as TEXT NOT NULL DEFAULT ''
        )""")
    db.execute("CREATE TABLE changes (made REAL NOT NULL, author TEXT NOT NULL, what TEXT NOT NULL)")


class Credential(Struct, frozen=True):
    id: str
    kind: Kind
    label: str
    created: float
    expires: float
    viewing_as: str = ""  # "role:NAME", "invite:ID", or empty for the owner's own view

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"


class Change(Struct, frozen=True):
    made: float
    author: str
    what: str


def id_of(token: str) -> str:
    return hashed(f"id {token}")[:8]


class SignIns:
    def __init__(self, state: Database) -> None:
        self._state = state

    def issue(self, kind: Kind, label: str = "", token: str = "") -> tuple[str, str]:
        """Store a new credential, and return its id and its secret."""
        token = token or new_token()
        now = time.time()
        credential_id = id_of(token)
        with self._state.transaction():
            self._state.write("DELETE FROM credentials WHERE expires <= ?", now)
            made = Credential(credential_id, kind, label[:MAX_LABEL_CHARACTERS], now, now + LIFETIMES[kind])
            self._state.insert("credentials", made, token_hash=hashed(token))
        return credential_id, token

    def link(self, site_url: str) -> str:
        """Issue a one-time link, and return its address."""
        _, token = self.issue("link")
        return f"{site_url}/admin/login?token={token}"

    def exchange(self, link_token: str, label: str) -> str | None:
        """Use up a one-time link, and return the secret of a new sign-in."""
        with self._state.transaction():
            link = self.find("link", link_token)
            if not link:
                return None
            self.revoke(link.id)
            credential_id, token = self.issue("sign-in", label)
            self.record(f"sign-in {credential_id}", SIGNED_IN)
        return token

    def has_been_used(self) -> bool:
        """Return whether the owner has ever signed in."""
        return self.has_recorded(SIGNED_IN)

    def has_recorded(self, what: str) -> bool:
        return bool(self._state.rows("SELECT 1 FROM changes WHERE what = ? LIMIT 1", what))

    def find(self, kind: Kind, token: str) -> Credential | None:
        sql = "SELECT * FROM credentials WHERE token_hash = ? AND kind = ? AND expires > ?"
        return next(iter(self._state.structs(Credential, sql, hashed(token), kind, time.time())), None)

    def active(self) -> list[Credential]:
        sql = "SELECT * FROM credentials WHERE kind != 'link' AND expires > ? ORDER BY created DESC"
        return self._state.structs(Credential, sql, time.time())

    def revoke(self, credential_id: str) -> bool:
        return self._state.write("DELETE FROM credentials WHERE id = ?", credential_id) == 1

    def view_as(self, credential: Credential, whom: str) -> None:
        self._state.write("UPDATE credentials SET viewing_as = ? WHERE id = ?", whom, credential.id)

    def record(self, author: Credential | str, what: str) -> None:
        self._state.insert("changes", Change(time.time(), str(author), what))

    def changes(self, limit: int = 100) -> list[Change]:
        return self._state.structs(Change, "SELECT * FROM changes ORDER BY rowid DESC LIMIT ?", limit)
