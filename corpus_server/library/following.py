"""Keeps a served site in step with its repository, and knows what the owner should be told."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import Timeout

from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.repository.clone import Clone
from corpus_server.repository.git import GitError
from corpus_server.settings import Settings

log = logging.getLogger(__name__)


@contextmanager
def followed_clone(settings: Settings) -> Iterator[Clone]:
    """Yield the clone, up to date. No other process writes to it while it is open."""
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
        self.followed = clone.last_reached  # when the site was last in step with the repository
        self._library = library
        self._looking = threading.Lock()

    def look(self) -> None:
        """Fetch, and serve what came."""
        with self._looking, self._library.writing():
            trouble = self._catch_up()
            if bool(trouble) != bool(self.trouble) and not self.clone.git.has_hung_up:
                log.warning("The repository: %s", trouble or "it is followed again.")
            self.trouble = trouble
            if not trouble:
                self.followed = self.clone.last_reached

    def close(self) -> None:
        self.clone.git.hang_up()
        with self._looking:
            pass  # this only waits for a `look` that is under way

    def _catch_up(self) -> str:
        """Fetch and apply. Return what went wrong, or an empty string."""
        trouble = ""
        try:
            self.clone.fetch()
        except GitError as error:
            trouble = f"It cannot be fetched: {error}."
        try:
            self.clone.apply(self._library.changing)
        except (GitError, OSError) as error:
            return f"The copy of it cannot be written: {error}."
        return trouble or self.clone.unapplied
