"""A copy of the repository's files, with what was written here lying over them.

Nothing is committed until it is pushed, so there is never a history of our own for a forced push to quarrel with.
"""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from filelock import FileLock, Timeout

from corpus_server.corpus.conflict_copies import copy_name
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing import front_matter
from corpus_server.corpus.parsing.parse import decode
from corpus_server.errors import AskmeError
from corpus_server.repository.git import AUTHOR, Git, GitError
from corpus_server.repository.trees import Changes, Files, Tree, content_of, merged
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
LOOK_SECONDS = 15
LOCK_SECONDS = 120
_FETCHED, _SERVED, _BRANCHES = "refs/askme/fetched", "refs/askme/served", "refs/heads/"
_HALF_WRITTEN = ":(exclude,glob)**/.askme-*/**"
_REFUSALS = ("could not read Username", "not found", "error: 403")


class Clone:
    def __init__(self, settings: Settings) -> None:
        self.git = Git(settings)
        self.branch = ""  # known once the origin has answered
        self._chosen_branch = settings.git_branch
        self._reached = self.git.folder / "reached"
        self._lock = FileLock(self.git.folder / "follow.lock", thread_local=False)

    @property
    def last_reached(self) -> float | None:
        return self._reached.stat().st_mtime if self._reached.exists() else None

    @contextmanager
    def claimed(self, seconds: float = LOCK_SECONDS) -> Iterator[None]:
        with self._lock.acquire(timeout=seconds):
            self.git.prepare()
            yield

    def bring_up_to_date(self) -> None:
        """Only with no copy at all is an origin that is away an error."""
        try:
            self.fetch()
        except GitError as error:
            problem = f"{self.git.origin.address} cannot be fetched: {error}."
            if not self.last_reached:
                raise AskmeError(f"{problem} Check notes_git, and its git_token or git_key.") from error
            log.warning("%s The last copy is used.", problem)
        try:
            self.merge()
        except GitError as error:
            if not self._commit(_SERVED):
                raise AskmeError(f"The repository's files cannot be written: {error}.") from error
            log.warning("The repository's files cannot be written: %s. The last copy is used.", error)

    def look(self) -> str:
        """Chooses the branch, and gives its commit. A new repository has none."""
        listing = self.git.run("ls-remote", "--symref", "origin", "HEAD", f"{_BRANCHES}*", seconds=LOOK_SECONDS)
        pairs = [line.split("\t") for line in os.fsdecode(listing).splitlines()]
        tips = {name.removeprefix(_BRANCHES): tip for tip, name in pairs if name.startswith(_BRANCHES)}
        default = next((tip.partition(_BRANCHES)[2] for tip, name in pairs if name == "HEAD"), "")
        only = next(iter(tips)) if len(tips) == 1 else "main"
        self.branch = self._chosen_branch or default or only
        if self.branch not in tips and (tips or self._commit(_FETCHED)):
            raise GitError(f"it has no branch {self.branch}; git_branch chooses one")
        return tips.get(self.branch, "")

    def fetch(self) -> None:
        if self.look() != self._commit(_FETCHED):
            self.git.run("fetch", "--quiet", "--no-tags", "origin", f"+{_BRANCHES}{self.branch}:{_FETCHED}")
        self._reached.touch()

    def is_public(self) -> bool:
        """Whether it can be read without the token. Of one that has none, that cannot be told."""
        if not self.git.origin.token:
            return False
        try:
            self.git.run("ls-remote", "origin", "HEAD", seconds=LOOK_SECONDS, anonymous=True)
        except GitError as error:
            if any(words in str(error) for words in _REFUSALS):
                return False
            raise
        return True

    def served(self) -> Tree:
        return Tree(self.git, self._commit(_SERVED))

    def merge(self, changing: Callable[[], AbstractContextManager[None]] = nullcontext) -> Changes:
        """Lays what was written here over what was fetched, and gives it. No file changes outside `changing`."""
        here, base = Tree(self.git, self._snapshot()), self.served()
        theirs = base if (fetched := self._commit(_FETCHED)) == base.name else Tree(self.git, fetched)
        wanted = theirs.files | self._dropped(base, theirs)
        for path, blob in here.files.items() - base.files.items():
            self._lay_over(wanted, path, blob, base.files.get(path))
        # The console deletes nothing but imported drafts. If more is missing, it was lost, and is put back.
        missing = {path: blob for path, blob in base.files.items() if path not in here.files}
        if all(map(self._is_imported_draft, missing.values())):
            wanted = {path: blob for path, blob in wanted.items() if missing.get(path) != blob}
        if changes := here.changes_to(wanted):
            tree = here.changed(changes)
            with changing():
                self._check_out(tree, here.name)
        if theirs is not base:
            self.git.run("update-ref", _SERVED, fetched)
        return theirs.changes_to(wanted)

    def push(self, changes: Changes) -> None:
        base, names = self.served(), sorted(changes)
        title = f"Write {names[0]}" if len(names) == 1 else f"Write {len(names)} files"
        parent = ("-p", base.name) if base.name else ()
        commit = self.git.text("commit-tree", base.changed(changes), *parent, "-m", f"{title} in the askme console")
        # The lease refuses an origin that was wound back since the fetch, to which this would restore what was purged.
        branch = f"{_BRANCHES}{self.branch}"
        self.git.run("push", "--quiet", f"--force-with-lease={branch}:{base.name}", "origin", f"{commit}:{branch}")
        for name in (_FETCHED, _SERVED):
            self.git.run("update-ref", name, commit)

    def ignored(self, paths: list[str]) -> set[str]:
        given = os.fsencode("".join(f"./{path}\0" for path in paths))
        found = self.git.run("check-ignore", "--no-index", "-z", "--stdin", given=given, may_fail=True)
        return {path.removeprefix("./") for path in os.fsdecode(found).split("\0")}

    def _snapshot(self) -> str:
        self.git.run("add", "--all", "--force", "--", ".", _HALF_WRITTEN)
        return self.git.text("write-tree")

    def _check_out(self, tree: str, before: str) -> None:
        """Whole or not at all: a new note must not come without the denial that was committed with it."""
        try:
            self.git.run("read-tree", "--reset", "-u", tree)
        except GitError:
            self._snapshot()
            self.git.run("read-tree", "--reset", "-u", before)
            raise

    def _commit(self, name: str) -> str:
        return self.git.text("for-each-ref", "--format=%(objectname)", name)

    def _lay_over(self, wanted: Files, path: str, ours: str, base: str | None) -> None:
        theirs = wanted.get(path)
        if any(other.startswith(f"{path}/") or path.startswith(f"{other}/") for other in wanted):
            wanted[copy_name(path.replace("/", " "), ours)] = ours  # a file and a folder have the same name
        elif theirs in (base, ours):
            wanted[path] = ours
        elif base and theirs and (both := merged(self.git, ours, base, theirs)):
            wanted[path] = both
        else:
            wanted[copy_name(path, ours)] = ours

    def _is_imported_draft(self, blob: str) -> bool:
        with suppress(UnreadableError):
            meta = front_matter.split(decode(content_of(self.git, blob)))[0]
            return bool(meta.imported) and meta.hidden_by == "draft"
        return False

    def _dropped(self, base: Tree, theirs: Tree) -> Files:
        """Copies of what the console had pushed, and a forced push has taken away."""
        if not base.name or theirs is base:
            return {}
        commits = (f"--author={AUTHOR}", f"{theirs.name}..{base.name}")
        paths = os.fsdecode(self.git.run("log", "-z", "--format=", "--name-only", *commits)).split("\0")
        lost = ((path, base.files[path]) for path in paths if path in base.files)
        return {copy_name(path, blob): blob for path, blob in lost if theirs.files.get(path) != blob}


def catch_up(settings: Settings) -> None:
    """For a command. While a server follows the repository, its copy is used as it is."""
    if settings.notes_git:
        clone = Clone(settings)
        with suppress(Timeout), clone.claimed(0 if clone.last_reached else LOCK_SECONDS):
            clone.bring_up_to_date()
