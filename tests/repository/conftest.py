"""A real git server on loopback, and a site that follows it."""

from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from git_server import TOKEN, Origin
from harness import ALL, write
from repository_files import LINES

from corpus_server import state
from corpus_server.access.scope import Audience
from corpus_server.backups.own_files import own_files
from corpus_server.console.writing import note_editing
from corpus_server.library.following import Follower, followed_clone
from corpus_server.library.library import Library
from corpus_server.settings import Settings


@pytest.fixture
def origin(tmp_path):
    with Origin(tmp_path / "origin", {"a.md": LINES, "journal/b.md": "Secret."}).over_http() as served:
        yield served


@pytest.fixture
def settings(tmp_path, origin):
    write(tmp_path, {"roles/public.toml": ALL + '\ndeny = ["journal"]'})
    return Settings(roles=str(tmp_path / "roles"), data=str(tmp_path / "data"), notes_git=origin.url, git_token=TOKEN)


class Followed:
    """A site's notes in this process, which follow a repository when a test says so."""

    def __init__(self, library, follower):
        self.library = library
        self.follower = follower

    def look(self):
        self.follower.look()
        self.library.refresh()

    def own(self):
        """Return the files that exist only in the data folder."""
        return {own.name: own.text for own in own_files(Path(self.library.settings.data))}

    def edit(self, file, old, new, agreed=""):
        source = note_editing.open_source(self.library, file)
        assert note_editing.save(self.library, file, source.stamp, source.text.replace(old, new, 1), agreed=agreed)

    def public(self):
        """Return the text of each public note, by its path."""
        notes = self.library.scope(Audience()).collection.notes
        return {path: " ".join(block.text for block in note.blocks) for path, note in notes.items()}


@pytest.fixture
def follow(tmp_path):
    """A function that starts a `Followed` with the given settings, after stopping the last one."""
    with ExitStack() as stack:

        def start(settings):
            stack.close()
            database = stack.enter_context(closing(state.connect(settings)))
            clone = stack.enter_context(followed_clone(settings))
            library = stack.enter_context(closing(Library(settings, tmp_path / "index.db", database, clone)))
            library.refresh()
            return Followed(library, Follower(library, clone))

        yield start
