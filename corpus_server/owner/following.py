"""Keeps a served site in step with its repository, and knows what the owner should be told."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import Timeout
from msgspec import Struct

from corpus_server.access.scope import Audience
from corpus_server.corpus.conflict_copies import original_of
from corpus_server.corpus.names import NOTE_SUFFIX, ancestors
from corpus_server.corpus.text import fold
from corpus_server.corpus.versions import adds_unseen_text
from corpus_server.errors import AskmeError, ConflictError
from corpus_server.index.library import Library
from corpus_server.owner.writing.editing import replace_file
from corpus_server.repository.clone import Clone
from corpus_server.repository.git import GitError
from corpus_server.repository.trees import Changes, content_of
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
CLASHED = (
    "The repository has another version of it, or has dropped it. That one counts, but what yours hides stays hidden."
)
AWAY = "It will be pushed once the repository is followed again."
PUSHING = "It is being pushed."
IGNORED = "The repository's .gitignore leaves it out."
IN_THE_WAY = "The repository has a link, a submodule or a name in another case in its place."
OUTSIDE = "The notes have moved to another folder, so it is not served. Write it again there, and discard this."
NOT_PUBLIC = "Anyone can read the repository, and not all of this note is public."


class Unpushed(Struct, frozen=True):
    file: str  # in the repository
    blob: str | None  # None if it was deleted
    reason: str


@contextmanager
def followed_clone(settings: Settings) -> Iterator[Clone]:
    """Up to date, and written by no other process while it is open."""
    clone = Clone(settings)
    with ExitStack() as stack:
        try:
            stack.enter_context(clone.claimed())
        except Timeout:
            raise AskmeError(f"Another askme is following the repository in {clone.git.folder}.") from None
        clone.bring_up_to_date()
        yield clone


class Follower:
    def __init__(self, library: Library, clone: Clone) -> None:
        self.clone = clone
        self.trouble = ""  # why the site is not following
        self.followed = clone.last_reached  # when it last did
        self.unpushed: list[Unpushed] = []
        self._library = library
        self._looking = threading.Lock()

    def look(self) -> None:
        """Fetches, merges and pushes."""
        with self._looking:
            trouble = ""
            try:
                self.clone.fetch()
            except GitError as error:
                trouble = f"It cannot be fetched: {error}."
            try:
                with self._library.writing(quietly=True):
                    changes = self.clone.merge(self._library.changing)
                trouble = trouble or self.clone.unapplied
                self._send(changes, is_away=bool(trouble))
            except (GitError, OSError) as error:
                trouble = f"The copy of it cannot be written: {error}."
            if bool(trouble) != bool(self.trouble) and not self.clone.git.has_hung_up:
                log.warning("The repository: %s", trouble or "it is followed again.")
            self.trouble, self.followed = trouble, self.followed if trouble else self.clone.last_reached

    @property
    def kept_back(self) -> list[str]:
        return [one.file for one in self.unpushed if one.reason != PUSHING]

    def close(self) -> None:
        self.clone.git.hang_up()
        with self._looking:
            self._library.on_written = lambda: None

    def text_of(self, one: Unpushed) -> str:
        return content_of(self.clone.git, one.blob).decode(errors="replace") if one.blob else ""

    def discard(self, file: str, blob: str) -> bool:
        """Goes back to the repository's version. False if that has been done."""
        git = self.clone.git
        with self._looking, self._library.writing():
            changes = self.clone.merge(self._library.changing)
            if file not in changes:
                return False
            if (changes[file] or "") != blob:
                raise ConflictError(f"{file} has changed since this page was opened. Look at it again.")
            with self._library.changing():
                if theirs := self.clone.served().files.get(file):
                    replace_file(git.files / file, content_of(git, theirs))
                else:
                    (git.files / file).unlink()
                    with suppress(OSError):  # unless more is in it
                        (git.files / file).parent.rmdir()
            self.unpushed = [one for one in self.unpushed if one.file != file]
        return True

    def _send(self, changes: Changes, *, is_away: bool) -> None:
        reasons, waiting = self._obstacles(changes) if changes else {}, AWAY
        if reasons.keys() != changes.keys() and not is_away:
            tried = {one.file: one.reason for one in self.unpushed if one.reason != AWAY}
            self._list(changes, tried | reasons, PUSHING)
            try:
                if self.clone.is_public():
                    reasons = dict.fromkeys(self._not_public(changes), NOT_PUBLIC) | reasons
                if ready := {file: blob for file, blob in changes.items() if file not in reasons}:
                    self.clone.push(ready)
                changes = {file: changes[file] for file in reasons}
            except GitError as error:
                waiting = f"It could not be pushed: {error}."
        self._list(changes, reasons, waiting)

    def _list(self, changes: Changes, reasons: dict[str, str], otherwise: str) -> None:
        self.unpushed = [Unpushed(file, changes[file], reasons.get(file, otherwise)) for file in sorted(changes)]

    def _obstacles(self, changes: Changes) -> dict[str, str]:
        served = self.clone.served()
        ignored = self.clone.ignored([file for file in changes if file not in served.modes])
        folded = {fold(path) for path in served.modes}

        def obstacle(file: str) -> str:
            if original_of(file):
                return CLASHED
            if file in ignored:
                return IGNORED
            is_new_note = NOTE_SUFFIX.search(file) and file not in served.files
            if is_new_note and not (self.clone.git.files / file).is_relative_to(self._library.notes_folder):
                return OUTSIDE
            is_taken = file not in served.files and any(fold(above) in folded for above in ancestors(file))
            return IN_THE_WAY if is_taken else ""

        return {file: reason for file in changes if (reason := obstacle(file))}

    def _not_public(self, changes: Changes) -> list[str]:
        library = self._library
        library.refresh()
        public = library.scope(Audience()).collection.notes
        whole = {
            library.place_of(one.file) for one in library.vault.notes.values() if one.path in public and not one.parts
        }
        git, pushed = self.clone.git, self.clone.served().files

        def reveals(file: str, blob: str) -> bool:
            before = content_of(git, pushed[file]) if file in pushed else b""
            return git.files / file not in whole or adds_unseen_text(content_of(git, blob), before)

        return [file for file, blob in changes.items() if blob and NOTE_SUFFIX.search(file) and reveals(file, blob)]
