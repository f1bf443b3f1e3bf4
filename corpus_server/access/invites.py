"""Invites: a link that opens a frozen role for a time and a number of turns."""

import re
import secrets
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress

import sqlite_utils
from msgspec import Struct

from corpus_server.access.roles import Role, Roles
from corpus_server.access.scope import Audience
from corpus_server.access.tokens import hashed, new_token
from corpus_server.database import Database, to_json
from corpus_server.errors import AskmeError

DEFAULT_LIFETIME = "30d"
DEFAULT_TURNS = 100
USE_RECORDED_EVERY_SECONDS = 600
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}

migrations = sqlite_utils.Migrations("invites")


@migrations()
def m001_invites(db: sqlite_utils.Database) -> None:
    db.execute("""
        CREATE TABLE invites (
            id TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, label TEXT NOT NULL, greeting TEXT NOT NULL,
            snapshot_json TEXT NOT NULL, denied_json TEXT NOT NULL, created REAL NOT NULL, expires REAL,
            max_turns INTEGER NOT NULL, turns_used INTEGER NOT NULL DEFAULT 0, last_used REAL, revoked REAL
        )""")


@migrations()
def m002_pages(db: sqlite_utils.Database) -> None:
    db.execute("ALTER TABLE invites ADD COLUMN home TEXT NOT NULL DEFAULT ''")
    db.execute("ALTER TABLE invites ADD COLUMN notify INTEGER NOT NULL DEFAULT 0")
    db.execute("ALTER TABLE invites ADD COLUMN opened REAL")
    first_use = "SELECT min(created) FROM conversations WHERE invite = invites.id AND NOT by_owner"
    db.execute(f"UPDATE invites SET opened = ({first_use})")


class Invite(Struct, frozen=True):
    id: str
    label: str
    greeting: str
    snapshot: Role  # the frozen role: a copy from when the invite was made or last refreshed
    denied: tuple[str, ...]  # globs that are denied to this invite alone
    created: float
    expires: float | None
    max_turns: int
    turns_used: int = 0
    last_used: float | None = None
    revoked: float | None = None
    home: str = ""  # the path of its own page
    notify: bool = False  # whether the owner is told when it is opened
    opened: float | None = None  # when a person first opened it

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        if self.expires is not None and self.expires <= time.time():
            return "expired"
        return "active"

    @property
    def turns_left(self) -> int:
        return max(self.max_turns - self.turns_used, 0)

    def differences(self, current: Role) -> list[str]:
        """Return, in lines for the owner, how its role's file has changed since it was frozen."""
        found = []
        for key in Role.__struct_fields__:
            if key == "fit":  # it is always taken from the role's file, so it cannot differ
                continue
            old = getattr(self.snapshot, key)
            new = getattr(current, key)
            if isinstance(old, tuple):
                found += [f'{key}: + "{value}"' for value in new if value not in old]
                found += [f'{key}: - "{value}"' for value in old if value not in new]
            elif old != new:
                found.append(f'{key}: "{old}" → "{new}"')
        return found

    @property
    def audience(self) -> Audience:
        return Audience(self.snapshot.name, self.snapshot, self.denied, self.id, home=self.home)


def lifetime_seconds(text: str) -> int | None:
    if text.strip().lower() == "never":
        return None
    match = re.fullmatch(r"(\d{1,5})\s*([smhdw])", text.strip().lower())
    if not match:
        raise AskmeError(f"Cannot read the expiry {text!r}. Write it as 30d, 12h, 2w or never.")
    return int(match[1]) * _SECONDS[match[2]]


class Invites:
    def __init__(self, state: Database) -> None:
        self._state = state
        # Times by invite id, which wait here for `store_uses`.
        self._used: dict[str, float] = {}
        self._opened: dict[str, float] = {}

    def create(
        self,
        role: Role,
        *,
        label: str = "",
        greeting: str = "",
        lifetime: str = DEFAULT_LIFETIME,
        max_turns: int = DEFAULT_TURNS,
        denied: tuple[str, ...] = (),
        token: str = "",
        home: str = "",
        notify: bool = False,
    ) -> tuple[Invite, str]:
        """Store a new invite, and return it with its token, which cannot be had again."""
        seconds = lifetime_seconds(lifetime)
        now = time.time()
        invite = Invite(
            id=secrets.token_hex(4),
            label=label,
            greeting=greeting,
            snapshot=role,
            denied=denied,
            created=now,
            expires=None if seconds is None else now + seconds,
            max_turns=max_turns,
            home=home,
            notify=notify,
        )
        token = token or new_token()
        self._state.insert("invites", invite, token_hash=hashed(token))
        return invite, token

    def all(self) -> list[Invite]:
        return self._state.structs(Invite, "SELECT * FROM invites ORDER BY created DESC")

    def get(self, invite_id: str) -> Invite | None:
        return next(iter(self._state.structs(Invite, "SELECT * FROM invites WHERE id = ?", invite_id)), None)

    def require(self, invite_id: str) -> Invite:
        invite = self.get(invite_id)
        if not invite:
            raise AskmeError(f"There is no invite with the id {invite_id!r}. `askme invite list` shows them.")
        return invite

    def is_open(self, audience: Audience) -> bool:
        """Return whether an audience's invite is still active. An audience with no invite always passes."""
        if audience.invite is None:
            return True
        invite = self.get(audience.invite)
        return invite is not None and invite.state == "active"

    def any_by_token(self, token: str) -> Invite | None:
        """Return the invite that has this token, even if it has expired or been revoked."""
        return next(
            iter(self._state.structs(Invite, "SELECT * FROM invites WHERE token_hash = ?", hashed(token))), None
        )

    def active_by_token(self, token: str) -> Invite | None:
        """Return the invite that a token opens, if it is still active."""
        invite = self.any_by_token(token)
        return invite if invite and invite.state == "active" else None

    def revoke(self, invite_id: str) -> None:
        self.require(invite_id)
        self._state.write("UPDATE invites SET revoked = coalesce(revoked, ?) WHERE id = ?", time.time(), invite_id)

    def refresh(self, invite_id: str, roles: Roles) -> None:
        """Freeze an invite's role anew, under the same link."""
        if roles.errors:
            raise AskmeError(roles.errors[0])
        role = roles.require(self.require(invite_id).snapshot.name)
        self._state.write("UPDATE invites SET snapshot_json = ? WHERE id = ?", to_json(role), invite_id)

    def update_from(self, later: Invite) -> None:
        """Bring a stored invite into line with a later copy: its role, use and revocation. A restore needs this."""
        sql = (
            "UPDATE invites SET snapshot_json = ?, turns_used = ?, last_used = ?, opened = ?, revoked = ? WHERE id = ?"
        )
        use = (later.turns_used, later.last_used, later.opened)
        self._state.write(sql, to_json(later.snapshot), *use, later.revoked, later.id)

    def record_use(self, invite: Invite, *, by_a_person: bool) -> None:
        """Keep a use in memory, for `store_uses`: reading must go on with a full disk or a locked database."""
        if time.time() - (invite.last_used or 0) > USE_RECORDED_EVERY_SECONDS:
            self._used[invite.id] = time.time()
        if by_a_person and not invite.opened:
            self._opened.setdefault(invite.id, time.time())

    def store_uses(self, tell_opened: Callable[[Invite], None]) -> None:
        """Store when invites were used and first opened. `tell_opened` gets each that asked for a notice.

        What cannot be written now stays in memory for the next call.
        """
        with suppress(sqlite3.Error):
            for invite_id, moment in self._used.copy().items():
                self._state.write("UPDATE invites SET last_used = ? WHERE id = ?", moment, invite_id)
                del self._used[invite_id]
            for invite_id, moment in self._opened.copy().items():
                self._store_opening(invite_id, moment, tell_opened)
                del self._opened[invite_id]

    def _store_opening(self, invite_id: str, moment: float, tell_opened: Callable[[Invite], None]) -> None:
        with self._state.transaction():
            sql = "UPDATE invites SET opened = ? WHERE id = ? AND opened IS NULL"
            is_the_first = self._state.write(sql, moment, invite_id)
            if is_the_first:
                invite = self.require(invite_id)
                if invite.notify:
                    tell_opened(invite)

    def charge(self, invite_id: str, turns: int) -> None:
        """Count questions against an invite, but no more than it has left. The count is never lowered."""
        sql = """UPDATE invites SET turns_used = max(turns_used, min(turns_used + ?, max_turns)), last_used = ?
                 WHERE id = ?"""
        self._state.write(sql, turns, time.time(), invite_id)
