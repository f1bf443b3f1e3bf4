"""The daily token budget: reserved before each model call and settled after it."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime

import sqlite_utils
from msgspec import Struct

from corpus_server.access.shares import Caller
from corpus_server.database import Database

UNLISTED_ROLE_SHARE = 0.8  # so that a crowd in one role leaves something for the others
# The shares of a role's tokens that one party (an invite or an address) and one uninvited visitor may use.
PARTY_SHARE = 1 / 3
VISITOR_SHARE = 1 / 10

migrations = sqlite_utils.Migrations("budget")


@migrations()
def m001_spending(db: sqlite_utils.Database) -> None:
    db.execute("CREATE TABLE spending (day TEXT, role TEXT, tokens INTEGER NOT NULL, PRIMARY KEY (day, role))")


class BudgetSpentError(Exception):
    pass


class Reservation(Struct, frozen=True):
    day: str
    role: str
    caller: Caller
    tokens: int


class Budget:
    """Keeps count of tokens. A reservation is written down, so a crash counts it as spent rather than forgetting it."""

    def __init__(self, state: Database, daily: int, by_role: Mapping[str, int]) -> None:
        self._state = state
        self._daily = daily
        self._by_role = {role.casefold(): tokens for role, tokens in by_role.items()}
        # Today's tokens by visitor and by party, under the date. They are in memory alone, so no address is stored.
        self._used: dict[str, Counter[Caller | str]] = {}

    def reserve(self, role: str, caller: Caller, least: int, most: int) -> Reservation:
        """Reserve as much of `most` as is left, and raise if that is less than `least`."""
        day = datetime.now(UTC).date().isoformat()
        with self._state.transaction():
            spent = dict(self._state.rows("SELECT role, tokens FROM spending WHERE day = ?", day))
            left = self._daily - sum(spent.values())
            if left < least:
                raise BudgetSpentError(f"today's budget of {self._daily} tokens is spent")
            for_role = self._by_role.get(role, int(self._daily * UNLISTED_ROLE_SHARE))
            left_for_role = for_role - spent.get(role, 0)
            if left_for_role < least:
                raise BudgetSpentError(f"today's tokens for the role {role} are spent")
            used = self._used.get(day, Counter())
            self._used = {day: used}  # forgets earlier days
            has_had_enough = used[caller] >= VISITOR_SHARE * for_role and not caller.invited
            if caller.party and (has_had_enough or used[caller.party] >= PARTY_SHARE * for_role):
                raise BudgetSpentError("one visitor's, address's or invite's share of today's tokens is spent")
            reservation = Reservation(day, role, caller, min(most, left, left_for_role))
            self._add(reservation, reservation.tokens)
        return reservation

    def settle(self, reservation: Reservation, used: int) -> None:
        """Replace a reservation with the tokens that were really used."""
        with self._state.transaction():
            self._add(reservation, used - reservation.tokens)
            caller = reservation.caller
            if caller.party and reservation.day in self._used:
                self._used[reservation.day].update({caller: used, caller.party: used})

    def _add(self, reservation: Reservation, tokens: int) -> None:
        sql = """INSERT INTO spending (day, role, tokens) VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens"""
        self._state.write(sql, reservation.day, reservation.role, tokens)
