"""The notes, the roles and the index as they are now."""

import logging
import sqlite3
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import msgspec
from tqdm import tqdm

from corpus_server.access.holding.keeper import Keeper
from corpus_server.access.holding.store import Store
from corpus_server.access.roles import RoleFiles, Roles, read_roles
from corpus_server.access.scope import Audience, Identity, Scope, Wall
from corpus_server.corpus.collection import Collection, Earlier
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.whose import Ownership
from corpus_server.corpus.urls import Sections
from corpus_server.corpus.vault import Progress, Vault, VaultReader
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.index.fts import TermIndex
from corpus_server.index.index_file import open_index
from corpus_server.index.lexicon import Lexicon
from corpus_server.repository.clone import Clone
from corpus_server.repository.git import own_notes_folder
from corpus_server.repository.layout import arranged
from corpus_server.repository.upgrade import forget_holds_from_upgrade, holds_from_upgrade
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
CLOCK_SLACK_SECONDS = 1  # a file's time is coarser than the clock


def progress_bar(files: list[str]) -> Iterable[str]:
    return tqdm(
        files, "Reading notes", unit=" notes", delay=0.5, leave=False, mininterval=0.5 if sys.stderr.isatty() else 5
    )


def _identity(settings: Settings) -> Identity:
    sections = Sections(settings.writings, settings.output)
    return Identity(settings.name, settings.home, sections, settings.answers.strip("/"), settings.tagline)


class Library:
    def __init__(self, settings: Settings, index_path: Path, state: Database, clone: Clone | None = None) -> None:
        self.clone = clone  # of the repository that the notes come from, if they do
        self._given = settings
        self._index_path = index_path
        self._arranged = arranged(settings)
        self.hold_store = Store(state)
        if settings.notes_git:
            self.hold_store.add(holds_from_upgrade(settings))
            forget_holds_from_upgrade(settings)
        self._keeper = Keeper(state)
        is_in_repository = self.settings.roles != settings.roles
        self._role_files = RoleFiles(self.roles_folder, existed=is_in_repository or self._keeper.public_had_denials)
        self._held_roles: Roles | None = None
        self._changing_since = 0.0
        self._refuse_broken_roles(is_in_repository=is_in_repository)
        self._earlier: dict[str, Earlier] = {}
        self._wall = Wall(Vault(), self.roles, _identity(self.settings))
        self._writing = threading.RLock()
        self._swapping = threading.Lock()
        self._refreshing = threading.RLock()
        self._lexicons = threading.Lock()
        self.damaged = False  # the index must be written anew
        try:
            self._open_index(fresh=False)
        except (sqlite3.Error, msgspec.MsgspecError, TypeError) as error:
            log.warning("%s cannot be read (%s), so it is built again", index_path, error)
            self._open_index(fresh=True)

    def _refuse_broken_roles(self, *, is_in_repository: bool) -> None:
        """Stop the start, unless nobody is at the server to mend them, or the public role's file has merely gone."""
        as_found = read_roles(self.roles_folder).errors if self.roles_folder.exists() else ()
        if as_found and not is_in_repository:
            raise AskmeError(as_found[0])
        for error in self.roles.errors:
            log.error("%s. That role sees nothing until this is mended.", error.rstrip("."))

    def _open_index(self, *, fresh: bool) -> None:
        self.database = open_index(self._index_path, fresh=fresh)
        self._reader = VaultReader(self.notes_folder, self.database, self.own_notes_folder)
        self.index = TermIndex(self.database)

    @property
    def settings(self) -> Settings:
        """With the repository's folders and look."""
        return self._arranged.settings

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._arranged.warnings

    @property
    def is_settled(self) -> bool:
        """False while it is unclear which of a repository's folders holds the notes."""
        return self._arranged.is_settled

    @property
    def own_notes_folder(self) -> Path:
        return own_notes_folder(self._given)

    @property
    def notes_folder(self) -> Path:
        return Path(self.settings.notes).absolute()

    @property
    def roles_folder(self) -> Path:
        return Path(self.settings.roles).absolute()

    @property
    def roles(self) -> Roles:
        return self._held_roles or self._role_files.current()

    @property
    def vault(self) -> Vault:
        """For the owner's tools and the indexes. Nothing that a visitor reaches may use it."""
        return self._wall.vault

    @property
    def wall(self) -> Wall:
        with self._swapping:
            if (roles := self.roles) != self._wall.roles:
                self._wall = Wall(self._wall.vault, roles, self._wall.site, self._wall.past, self._earlier)
            return self._wall

    def scope(self, audience: Audience) -> Scope:
        return self.wall.scope(audience)

    def place_of(self, file: str) -> Path:
        return Path(self._reader.places.get(file) or self.notes_folder.resolve() / file)

    def is_being_replaced(self, place: str) -> bool:
        """A file whose new bytes have come before the roles that decide on them."""
        return bool(self._held_roles) and Path(place).stat().st_ctime >= self._changing_since - CLOCK_SLACK_SECONDS

    def parse(self, file: str, content: bytes) -> Note:
        return self._reader.parse(file, content)

    def wall_with(self, saved: Note | None, deleted: Note | None = None) -> Wall:
        """Return the notes as they would be read if one were saved and another deleted."""
        wall = self.wall
        return Wall(self._reader.vault_with(saved, deleted), wall.roles, wall.site, wall.past)

    def writing(self) -> AbstractContextManager[object]:
        """Held by whoever writes the owner's files, from reading one to replacing it."""
        return self._writing

    @contextmanager
    def changing(self, **settings: object) -> Iterator[None]:
        """Notes, roles and settings that change meanwhile show together: old notes never meet new denials."""
        with self._refreshing:
            with self._swapping:
                self._changing_since, self._held_roles = time.time(), self.roles
            try:
                yield
                self._given = msgspec.structs.replace(self._given, **settings)
            finally:
                self._rearrange()
                self.refresh()

    def _rearrange(self) -> None:
        before = self.warnings
        try:
            now = arranged(self._given)
        except AskmeError as error:
            now = msgspec.structs.replace(self._arranged, warnings=(str(error),))
        if now.settings.roles != self.settings.roles:
            self._role_files = RoleFiles(Path(now.settings.roles).absolute(), existed=True)
        self._arranged = now
        self._reader.root = self.notes_folder
        for warning in set(self.warnings) - set(before):
            log.warning(warning)

    def close(self) -> None:
        with self._refreshing:
            self.database.close()

    def lexicon(self, scope: Scope) -> Lexicon:
        with self._lexicons:
            return scope.collection.derive_anew(self._build_lexicon)

    def _build_lexicon(self, collection: Collection, earlier: Lexicon | None) -> Lexicon:
        return Lexicon(collection, self.index.terms_of, earlier)

    def is_due(self) -> bool:
        return time.time() >= self._reader.next_change or self._keeper.has_news()

    def refresh(self, progress: Progress = iter) -> bool:
        """Catches up with the folder. True if anything changed."""
        with self._refreshing:
            before = self.vault
            if self.damaged or not self._index_path.exists():
                self._rewrite_index()
            self._reader.ownership = Ownership(self.settings.name, self.settings.cv_files)
            vault = self._reader.read(progress, interim=self._show_meanwhile if before.notes else None)
            self._keeper.note_decisions(self._role_files.current())
            if vault is before:
                if self._held_roles or self._keeper.past != self._wall.past:
                    self._show(vault)
                self._keeper.save()
                return False
            self._keeper.note_notes(vault)
            # New notes are indexed before they show and old ones dropped after, so search is never empty.
            self.index.analyse(vault.every_view)
            self._save()
            self._show(vault)
            self._keeper.save()
            self.index.keep_only(vault.every_view)
            self._save()
            for problem in sorted(set(vault.problems) - set(before.problems)) if before.notes else ():
                log.warning("Skipped %s: %s", problem.file, problem.cause)
            return True

    def _show(self, vault: Vault) -> None:
        with self._swapping:
            self._held_roles = None
            self._wall = Wall(vault, self.roles, _identity(self.settings), self._keeper.past, self._earlier)

    def _show_meanwhile(self, vault: Vault) -> None:
        with self._swapping:
            self._wall = Wall(vault, self.roles, self._wall.site, self._wall.past, self._earlier)

    def _save(self) -> None:
        """A full disk must not keep a note in view that its owner has just hidden."""
        try:
            self.index.save()
            self._reader.save()
        except sqlite3.Error as error:
            log.error("The index cannot be written (%s). Search goes on from memory.", error)
            self.damaged = True

    def _rewrite_index(self) -> None:
        self.damaged = True
        try:
            database = open_index(self._index_path, fresh=True)
            self.index.move_to(database)
            self._reader.move_to(database)
        except (sqlite3.Error, OSError):
            return
        self.database, self.damaged = database, False
        log.info("Wrote %s anew", self._index_path)
