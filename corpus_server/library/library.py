"""The notes and roles as they are now, and the wall that says who may read which."""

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
from corpus_server.corpus.collection import Earlier
from corpus_server.corpus.note import Note
from corpus_server.corpus.privacy.whose import Ownership
from corpus_server.corpus.urls import Sections
from corpus_server.corpus.vault import Progress, Vault, VaultReader
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.index.words import WordIndex
from corpus_server.library.live_settings import LiveSettings
from corpus_server.repository.clone import Clone
from corpus_server.repository.git import own_notes_folder
from corpus_server.repository.upgrade import forget_holds_from_upgrade, holds_from_upgrade
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
CLOCK_SLACK_SECONDS = 1  # a file's time is coarser than the clock


class Library:
    """Keeps the current `Wall`, and replaces it whenever the notes or the roles change."""

    def __init__(self, settings: Settings, index_path: Path, state: Database, clone: Clone | None = None) -> None:
        self.clone = clone  # of the repository that the notes come from, if they do
        self.live_settings = LiveSettings(settings)
        self.hold_store = Store(state)
        if settings.notes_git:
            self.hold_store.add(holds_from_upgrade(settings))
            forget_holds_from_upgrade(settings)
        self._keeper = Keeper(state)

        self._roles_before_change: Roles | None = None  # in force while `changing` is under way
        self._changing_since = 0.0
        self._open_roles()
        self._earlier: dict[str, Earlier] = {}
        self._wall = Wall(Vault(), self.roles, _identity(self.settings))

        self._writing = threading.RLock()  # the owner's files
        self._refreshing = threading.RLock()  # the reader and the index
        self._swapping = threading.Lock()  # the wall; held only for a moment, since every request takes it
        try:
            self._open_index(index_path, fresh=False)
        except (sqlite3.Error, msgspec.MsgspecError, TypeError) as error:
            log.warning("%s cannot be read (%s), so it is built again", index_path, error)
            self._open_index(index_path, fresh=True)

    def _open_roles(self) -> None:
        """Read the roles, and raise if a role file is broken.

        Roles in a repository are the exception, since nobody may be at the server. A broken one is closed and logged.
        """
        are_in_repository = self.settings.roles != self.live_settings.given.roles
        self._role_files = RoleFiles(self.roles_folder, existed=are_in_repository or self._keeper.public_had_denials)
        if self.roles_folder.exists() and not are_in_repository:
            errors = read_roles(self.roles_folder).errors
            if errors:
                raise AskmeError(errors[0])
        for error in self.roles.errors:
            log.error("%s. That role sees nothing until this is mended.", error.rstrip("."))

    def _open_index(self, path: Path, *, fresh: bool) -> None:
        self.words = WordIndex(path, fresh=fresh)
        self._reader = VaultReader(self.notes_folder, self.words.database, self.own_notes_folder)

    @property
    def settings(self) -> Settings:
        """The settings in force. Read them here at each use, since the console and a repository can change them."""
        return self.live_settings.current

    @property
    def notes_folder(self) -> Path:
        return Path(self.settings.notes).absolute()

    @property
    def own_notes_folder(self) -> Path:
        """Where the notes are kept that were not pushed to the repository."""
        return own_notes_folder(self.live_settings.given)

    @property
    def roles_folder(self) -> Path:
        return Path(self.settings.roles).absolute()

    @property
    def roles(self) -> Roles:
        return self._roles_before_change or self._role_files.current()

    @property
    def vault(self) -> Vault:
        """Every note, hidden or not. It is for the owner's tools and the indexes, and never for a visitor."""
        return self._wall.vault

    @property
    def wall(self) -> Wall:
        with self._swapping:
            roles = self.roles
            if roles != self._wall.roles:
                self._wall = Wall(self._wall.vault, roles, self._wall.site, self._wall.past, self._earlier)
            return self._wall

    def scope(self, audience: Audience) -> Scope:
        """Return what this audience may read at this moment."""
        return self.wall.scope(audience)

    @property
    def public_name(self) -> str:
        """The owner's name, as far as anyone may know it."""
        return self.scope(Audience()).owner_name

    def place_of(self, file: str) -> Path:
        """Return where a file of the vault is on the disk, or would be."""
        return Path(self._reader.places.get(file) or self.notes_folder.resolve() / file)

    def is_being_replaced(self, place: str) -> bool:
        """Return whether a file was written during a `changing` that is still under way.

        Its new bytes must not be served yet, since the roles that decide on them are not in force.
        """
        if not self._roles_before_change:
            return False
        return Path(place).stat().st_ctime >= self._changing_since - CLOCK_SLACK_SECONDS

    def parse(self, file: str, content: bytes) -> Note:
        """Return the note that this content would be, without saving it."""
        return self._reader.parse(file, content)

    def wall_with(self, saved: Note | None, deleted: Note | None = None) -> Wall:
        """Return the notes as they would be read if one were saved and another deleted."""
        wall = self.wall
        return Wall(self._reader.vault_with(saved, deleted), wall.roles, wall.site, wall.past)

    def writing(self) -> AbstractContextManager[object]:
        """Return the lock to hold from reading one of the owner's files until replacing it."""
        return self._writing

    @contextmanager
    def changing(self, **settings: object) -> Iterator[None]:
        """Put into force at one moment all that the block changes in notes and roles, and these `settings`.

        Until then the old roles hold. Otherwise a commit that renames a folder and its denial together would, for a
        moment, leave the old notes under the new denial, which does not hide them.
        """
        with self._refreshing:
            with self._swapping:
                self._changing_since = time.time()
                self._roles_before_change = self.roles
            try:
                yield
                self.live_settings.change(**settings)
            finally:
                self._follow_settings()
                self.refresh()

    def _follow_settings(self) -> None:
        roles_before = self.settings.roles
        self.live_settings.read_again()
        if self.settings.roles != roles_before:
            self._role_files = RoleFiles(self.roles_folder, existed=True)
        self._reader.root = self.notes_folder

    def is_due(self) -> bool:
        """Return whether a refresh is needed though no file has changed, as when a note's date has come."""
        return time.time() >= self._reader.next_change or self._keeper.has_news()

    def refresh(self, progress: Progress = iter) -> bool:
        """Catch up with the folder, and return whether any note changed."""
        with self._refreshing:
            before = self.vault
            self.words.repair(self._reader.move_to)
            self._reader.ownership = Ownership(self.settings.name, self.settings.cv_files)
            interim = self._show_meanwhile if before.notes else None
            vault = self._reader.read(progress, interim=interim)
            self._keeper.take_in_decisions(self._role_files.current())
            if vault is before:
                if self._roles_before_change or self._keeper.past != self._wall.past:
                    self._show(vault)
                self._keeper.save()
                return False
            self._take_in(vault)
            if before.notes:
                for skipped in sorted(set(vault.problems) - set(before.problems)):
                    log.warning("Skipped %s: %s", skipped.file, skipped.cause)
            return True

    def _take_in(self, vault: Vault) -> None:
        """Index new notes before they show, and drop old ones after, so that search is never empty."""
        self._keeper.take_in_notes(vault)
        self.words.add(vault.every_view)
        self.words.save(self._reader.save)
        self._show(vault)
        self._keeper.save()
        self.words.keep_only(vault.every_view)
        self.words.save(self._reader.save)

    def _show(self, vault: Vault) -> None:
        """Replace the wall with one for these notes, and for the roles, settings and holds as they now are."""
        with self._swapping:
            self._roles_before_change = None
            self._wall = Wall(vault, self.roles, _identity(self.settings), self._keeper.past, self._earlier)

    def _show_meanwhile(self, vault: Vault) -> None:
        """Serve fewer notes during a long parse: the old ones, less any that may have been hidden since."""
        with self._swapping:
            self._wall = Wall(vault, self.roles, self._wall.site, self._wall.past, self._earlier)

    def close(self) -> None:
        with self._refreshing:
            self.words.close()


def progress_bar(files: list[str]) -> Iterable[str]:
    """Return the files, showing on the terminal how many have been taken."""
    interval = 0.5 if sys.stderr.isatty() else 5
    return tqdm(files, "Reading notes", unit=" notes", delay=0.5, leave=False, mininterval=interval)


def _identity(settings: Settings) -> Identity:
    sections = Sections(settings.writings, settings.output)
    return Identity(settings.name, settings.home, sections, settings.answers.strip("/"), settings.tagline)
