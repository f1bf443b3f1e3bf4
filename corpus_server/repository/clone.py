"""A copy of the files of the repository's last commit. Nothing is merged: a change is pushed, or it is refused."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from filelock import FileLock, Timeout

from corpus_server.corpus.names import ancestors
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError, ConflictError
from corpus_server.repository.git import LONGEST_SECONDS, Git, GitError
from corpus_server.repository.layout import Folders, arranged, remember_folders
from corpus_server.repository.trees import Tree, store_blob
from corpus_server.repository.upgrade import set_unpushed_aside
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
LOOK_SECONDS = 15
PUSH_SECONDS = 60
LOCK_SECONDS = 120
PUSH_TRIES = 3
_FETCHED = "refs/askme/fetched"  # the origin's newest commit, as far as is known
_SERVED = "refs/askme/served"  # the commit whose files the site reads
_BRANCHES = "refs/heads/"
# What git says when a server turns away a reader who has no token.
_REFUSALS = ("could not read Username", "not found", "error: 401", "error: 403")
_NOT_THE_TOKENS_FAULT = re.compile(r"error: (?:429|5\d\d)|no answer within")
# An SSH address such as git@host:path, with no port of its own.
_SSH_AT_A_SERVICE = re.compile(r"(?:ssh://)?[\w.-]+@(?P<host>[\w.-]+)[:/](?!\d+/)(?P<path>.+)")
# As git tells a folder from an address: it begins with file://, or has no colon before its first slash.
_ON_THIS_MACHINE = re.compile(r"file://|[^:/]*(?:/|$)")

Changing = Callable[[], AbstractContextManager[None]]  # as `Library.changing`: the files are changed within it


class Clone:
    def __init__(self, settings: Settings) -> None:
        self.git = Git(settings)
        self.branch = ""  # known once the origin has answered
        self.unapplied = ""  # why what was fetched is not served
        self._refused_commit: str | None = None  # a fetched commit that cannot be served, and is not tried again
        self._settings = settings
        self._reached_file = self.git.folder / "reached"  # written at each fetch, with the origin's address
        self._lock = FileLock(self.git.folder / "follow.lock", thread_local=False)

    @property
    def last_reached(self) -> float | None:
        if not self._reached_file.exists():
            return None
        return self._reached_file.stat().st_mtime

    @contextmanager
    def claimed(self, seconds: float = LOCK_SECONDS) -> Iterator[None]:
        """Keep every other process from writing the clone. A server claims it for as long as it runs."""
        was_claimed = self._lock.is_locked
        with self._lock.acquire(timeout=seconds):
            if not was_claimed:
                self.git.prepare()
                set_unpushed_aside(self.git, self._settings, self._commit_at(_SERVED))
            yield

    def bring_up_to_date(self) -> None:
        """Fetch and apply the newest commit.

        If that fails, the last copy is used, with a warning. It is an error only if there is no copy at all.
        """
        has_copy = bool(self.last_reached)
        try:
            seconds = LOOK_SECONDS if has_copy else LONGEST_SECONDS
            self.fetch(seconds)
        except GitError as error:
            problem = f"{self.git.origin.address} cannot be fetched: {error}."
            if has_copy:
                log.warning("%s The last copy is used.", problem)
            elif _NOT_THE_TOKENS_FAULT.search(problem):
                raise AskmeError(f"{problem} Try again later.") from error
            else:
                raise AskmeError(f"{problem} Check notes_git, and its git_token or git_key.") from error
        self.apply()
        if self.unapplied and not self._commit_at(_SERVED):
            raise AskmeError(self.unapplied)
        if self.unapplied:
            log.warning("%s The last copy is used.", self.unapplied)

    def look(self) -> str:
        """Ask the origin for its branches, set `branch`, and return that branch's commit. An empty one has none."""
        listing = self.git.run("ls-remote", "--symref", "origin", "HEAD", f"{_BRANCHES}*", seconds=LOOK_SECONDS)
        # Its lines are "COMMIT\trefs/heads/NAME", and "ref: refs/heads/NAME\tHEAD" for the default branch.
        pairs = [line.split("\t") for line in os.fsdecode(listing).splitlines()]
        tips = {name.removeprefix(_BRANCHES): tip for tip, name in pairs if name.startswith(_BRANCHES)}
        default = next((tip.partition(_BRANCHES)[2] for tip, name in pairs if name == "HEAD"), "")
        fallback = next(iter(tips)) if len(tips) == 1 else "main"
        self.branch = self._settings.git_branch or default or fallback
        if self.branch not in tips and (tips or self._commit_at(_FETCHED)):
            raise GitError(f"it has no branch {self.branch}; git_branch chooses one")
        return tips.get(self.branch, "")

    def fetch(self, seconds: float = LONGEST_SECONDS) -> None:
        if self.look() != self._commit_at(_FETCHED):
            refs = f"+{_BRANCHES}{self.branch}:{_FETCHED}"
            self.git.run("fetch", "--quiet", "--no-tags", "origin", refs, seconds=seconds)
        if self._is_another_repository():
            remember_folders(self._settings, Folders())
        self._reached_file.write_text(self.git.origin.address, encoding="utf-8")

    def apply(self, changing: Changing = nullcontext) -> None:
        """Check out the fetched commit. If it cannot be used, go back to the served one and say why in `unapplied`.

        This also mends the files after a checkout that was killed half way.
        """
        fetched = self._commit_at(_FETCHED)
        served = self._commit_at(_SERVED)
        if fetched == served:
            self.unapplied = ""
        if fetched in (served, self._refused_commit) and self._has_the_files_of(served):
            return
        with changing():
            try:
                self._check_out(fetched)
                arranged(self._settings)  # which refuses a commit whose layout cannot be used
            except AskmeError as error:
                self._check_out(served)
                # A failure of git itself may pass, but a commit's layout will be as wrong next time.
                self._refused_commit = None if isinstance(error, GitError) else fetched
                self.unapplied = f"The repository's last commit is not served: {str(error).rstrip('.')}."
                return
            self._set_ref(_SERVED, fetched)
            self.unapplied = ""

    def commit(self, contents: Mapping[str, bytes | None], changing: Changing) -> None:
        """Fetch, commit and push in one step, and then serve that commit. None deletes a file.

        It is refused if one of the files has changed in the repository since it was served.
        """
        seen = Tree(self.git, self._commit_at(_SERVED)).files
        for tries_left in reversed(range(PUSH_TRIES)):
            self.fetch(LOOK_SECONDS)
            self.apply(changing)
            if self.unapplied:
                raise GitError(self.unapplied.rstrip("."))
            base = Tree(self.git, self._commit_at(_SERVED))
            for file in contents:
                if base.files.get(file) != seen.get(file):
                    raise ConflictError(f"{file} has changed in the repository. Nothing was saved.")
                self._refuse_if_in_the_way(file, base)
            try:
                self._push(base, contents)
                break
            except GitError as error:
                # Git says "stale info" if the origin's branch has moved since the fetch.
                if not tries_left or "stale info" not in str(error):
                    raise
        self.apply(changing)

    def may_be_public(self) -> bool:
        """Return whether strangers may be able to read the repository, by trying to read it with no token or key.

        If that shows nothing either way, as on a server that speaks only SSH, it counts as public unless the owner has
        set `git_is_private`.
        """
        origin = self.git.origin
        if _ON_THIS_MACHINE.match(origin.address):
            return False
        when_in_doubt = not self._settings.git_is_private
        over_ssh = _SSH_AT_A_SERVICE.fullmatch(origin.address)
        if not (origin.server or over_ssh):
            return when_in_doubt
        address = f"https://{over_ssh['host']}/{over_ssh['path']}" if over_ssh else origin.address
        try:
            self.git.run("ls-remote", "--", address, "HEAD", seconds=LOOK_SECONDS, anonymous=True)
        except GitError as error:
            was_refused = any(words in str(error) for words in _REFUSALS)
            return False if was_refused else when_in_doubt
        return True

    def _is_another_repository(self) -> bool:
        """Return whether the origin has a new address, and shares no history with what is served."""
        if not self.last_reached or self._reached_file.read_text(encoding="utf-8") == self.git.origin.address:
            return False
        return bool(self._commit_at(_SERVED)) and not self.git.run("merge-base", _SERVED, _FETCHED, may_fail=True)

    def _refuse_if_in_the_way(self, file: str, base: Tree) -> None:
        """Raise if a new file cannot be added to the repository at this path."""
        if file in base.files:
            return
        taken = {fold(path) for path in base.modes}
        if any(fold(above) in taken for above in ancestors(file)):
            raise GitError("it has a link, a submodule or a name in another case in that place")
        if self.git.run("check-ignore", "--no-index", "--", f"./{file}", may_fail=True):
            raise GitError(f"its .gitignore leaves {file} out")

    def _push(self, base: Tree, contents: Mapping[str, bytes | None]) -> None:
        changes = {
            file: None if content is None else store_blob(self.git, content) for file, content in contents.items()
        }
        title = f"Write {min(changes)}" if len(changes) == 1 else f"Write {len(changes)} files"
        parent = ("-p", base.name) if base.name else ()
        commit = self.git.text("commit-tree", base.store_with(changes), *parent, "-m", f"{title} in the askme console")
        # With the lease, git pushes only if the branch is still at `base`. If the owner has wound it back since the
        # fetch, to purge something, a plain push would put the purged commits back.
        branch = f"{_BRANCHES}{self.branch}"
        lease = f"--force-with-lease={branch}:{base.name}"
        self.git.run("push", "--quiet", lease, "origin", f"{commit}:{branch}", seconds=PUSH_SECONDS)
        self._set_ref(_FETCHED, commit)

    def _has_the_files_of(self, commit: str) -> bool:
        differences = self.git.run("diff", "--name-only", commit, "--") if commit else b""
        return not differences and not self.git.run("ls-files", "--others")

    def _check_out(self, commit: str) -> None:
        """Make the files exactly those of a commit. With no commit, none is left."""
        self.git.run("read-tree", "--reset", "-u", commit or Tree(self.git, "").store_with({}))
        self.git.run("clean", "--quiet", "-ffdx")

    def _commit_at(self, name: str) -> str:
        """Return the commit that a ref points at, or an empty string if there is no such ref."""
        return self.git.text("for-each-ref", "--format=%(objectname)", name)

    def _set_ref(self, name: str, commit: str) -> None:
        if commit:
            self.git.run("update-ref", name, commit)
        else:
            self.git.run("update-ref", "-d", name)


def catch_up(settings: Settings) -> Clone | None:
    """Bring the clone up to date for a command. While a server follows it, its copy is used as it is."""
    if not settings.notes_git:
        return None
    clone = Clone(settings)
    patience = 0 if clone.last_reached else LOCK_SECONDS
    with suppress(Timeout), clone.claimed(patience):
        clone.bring_up_to_date()
    return clone
