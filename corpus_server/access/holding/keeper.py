"""Compares each state of the notes with the remembered one, and holds back what has slipped from under a rule."""

import logging
import sqlite3
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from corpus_server.access.holding.escapes import Escapes, Move
from corpus_server.access.holding.holds import Hold, Past
from corpus_server.access.holding.known import AT_ONCE_SECONDS, Known, Origins, fingerprint
from corpus_server.access.holding.store import Store
from corpus_server.access.invites import Invites
from corpus_server.access.roles import PUBLIC, Roles
from corpus_server.corpus.privacy.withholding import UNMARKED
from corpus_server.corpus.vault import Vault
from corpus_server.database import Database

log = logging.getLogger(__name__)
GONE_SECONDS = 30 * 86_400  # a note that has gone is remembered for this long, in case it comes back elsewhere


class Keeper:
    """Works out the holds, in memory first and saving afterwards, so that a full disk opens nothing.

    One thread uses it at a time.
    """

    def __init__(self, state: Database) -> None:
        self._store = Store(state)
        self._invites = Invites(state)
        self._saved = self._store.load()
        self._now = self._saved
        self._invites_denials: set[str] = set()
        self._fingerprints: dict[str, tuple[str, tuple[int, ...]]] = {}  # by a note's digest

    @property
    def past(self) -> Past:
        return Past(tuple(self._now.holds.values()), self._now.moves)

    @property
    def public_had_denials(self) -> bool:
        return bool(self._now.denials.get(PUBLIC))

    def has_news(self) -> bool:
        """Return whether another process, or the console, has changed the stored holds."""
        try:
            return self._store.holds() != self._saved.holds
        except sqlite3.Error:
            return False

    def take_in_decisions(self, roles: Roles) -> None:
        """Take in the holds as the owner has decided on them, and the denials of the roles and invites."""
        now = self._now
        try:
            stored = self._store.holds()
            unsaved = {key: hold for key, hold in now.holds.items() if key not in self._saved.holds}
            self._saved = replace(self._saved, holds=stored)
            now = replace(now, holds=unsaved | stored)
            active = [invite for invite in self._invites.all() if invite.state == "active"]
            self._invites_denials = set()
            for invite in active:
                self._invites_denials.update(invite.denied, invite.snapshot.deny)
        except sqlite3.Error as error:
            log.warning("The holds and invites cannot be read (%s), so those last read still count", error)
        denials = {name: role.deny for name, role in roles.by_name.items()}
        # A role that is broken or gone may come back, and its denials with it.
        kept = {name: deny for name, deny in now.denials.items() if roles.errors or name not in denials}
        self._now = replace(now, denials=denials | kept)

    def take_in_notes(self, vault: Vault) -> None:
        """Take in a new state of the notes: find what has moved, and hold back what has slipped from under a rule."""
        moment = time.time()
        before = self._now
        # At the very first look nothing has just arrived, so nothing can have moved.
        first_seen = moment if before.present or before.gone else 0.0
        present = dict(self._present_in(vault, first_seen))
        gone = {path: known for path, known in before.gone.items() if known.left > moment - GONE_SECONDS}
        # A note has gone too if quite different words now lie at its path.
        for path, known in before.present.items():
            if path not in present or (known.is_note and not known.is_akin_to(present[path])):
                gone[path] = replace(known, left=moment)
        moves, renamed = _moves(present, list(gone.values()), moment)
        holds = {hold.key: hold for hold in before.holds.values() if self._is_still_needed(hold, vault, moment)}
        found = [
            *self._without_their_source(vault, present),
            *Escapes(vault, present, list(gone.values())).holds_for(moves, self._denials, list(holds.values())),
        ]
        # The shortest place comes first, so that a folder's hold makes those within it needless.
        for hold in sorted(found, key=lambda hold: len(hold.place)):
            if not any(other.rule == hold.rule and other.covers(hold.place) for other in holds.values()):
                holds[hold.key] = replace(hold, since=moment)
        # A note that went from A to B, and now to C, is found from both. A path that is in use again leads nowhere.
        followed = {former: renamed.get(path, path) for former, path in before.moves.items()} | renamed
        followed = {former: path for former, path in followed.items() if former not in present}
        self._now = replace(before, present=present, gone=gone, holds=holds, moves=followed)

    def save(self) -> None:
        if self._now == self._saved:
            return
        try:
            self._store.save(self._saved, self._now)
        except sqlite3.Error as error:
            log.error("Where the notes are cannot be saved (%s). It is remembered until the site stops.", error)
            return
        self._saved = self._now

    @property
    def _denials(self) -> set[str]:
        return self._invites_denials.union(*self._now.denials.values())

    def _present_in(self, vault: Vault, moment: float) -> Iterator[tuple[str, Known]]:
        """Yield each path of the vault with what is to be remembered of it. A new one is dated `moment`."""
        earlier = self._fingerprints
        self._fingerprints = {}
        found = []
        for note in vault.notes.values():
            self._fingerprints[note.digest] = earlier.get(note.digest) or fingerprint(note)
            found.append((note.path, note.file, *self._fingerprints[note.digest]))
        found += [(file, file, f"{size} bytes", ()) for file, size in vault.sizes.items() if file not in vault.notes]
        for path, file, content, sketch in found:
            known = self._now.present.get(path)
            since = known.since if known else moment
            yield path, Known(path, file, content, sketch, vault.guards.get(path), since)

    def _without_their_source(self, vault: Vault, present: dict[str, Known]) -> Iterator[Hold]:
        """Yield a hold for each place that was hidden by a page or a config that is no longer there."""
        for path, known in present.items():
            earlier = self._now.present.get(path) or self._now.gone.get(path)
            guard = earlier.guard if earlier else None
            if not guard or known.guard:  # it was not hidden, or it still is
                continue
            if guard.source in vault.sources:  # the page or config is still there, so the owner changed it on purpose
                continue
            # It was hidden for want of `published: true`, and the owner has now written that.
            if guard.source == UNMARKED and vault.notes[path].meta.says_it_is_published:
                continue
            yield Hold(guard.rule, guard.place or path, guard.source)

    def _is_still_needed(self, hold: Hold, vault: Vault, moment: float) -> bool:
        """Return whether a hold is still needed.

        A released hold stays for as long as its note counts as newly arrived, or the same move would be held again.
        """
        if hold.state == "kept":
            return True
        if hold.state == "released":
            return hold.since > moment - AT_ONCE_SECONDS
        if not hold.source:
            return hold.rule in self._denials
        # A hold after a move waits for the owner. One for a lost page or config ends when that is back.
        return bool(hold.former) or hold.source not in vault.sources


def _moves(present: dict[str, Known], gone: Sequence[Known], moment: float) -> tuple[list[Move], dict[str, str]]:
    """Return the moves that may explain the newcomers, and the new path of each note that was surely renamed.

    A newcomer is a note or file first seen within `AT_ONCE_SECONDS`. A copy counts as a move, but not as a renaming.
    """
    newcomers = [known for known in present.values() if known.since > moment - AT_ONCE_SECONDS]
    if not newcomers:
        return [], {}
    origins = Origins(gone, present.values())
    moves: list[Move] = []
    renamed: dict[str, str] = {}
    unexplained = []
    for newcomer in newcomers:
        same = origins.same_as(newcomer)
        moves += [Move(origin, newcomer) for origin in same[:1]]
        if not same:
            unexplained.append(newcomer)
        elif same[0].left and newcomer.is_note:
            renamed[same[0].path] = newcomer.path
    explained = {move.origin for move in moves}
    for newcomer in unexplained:
        moves += [Move(origin, newcomer) for origin in origins.may_be(newcomer) if origin not in explained]
    return moves, renamed
