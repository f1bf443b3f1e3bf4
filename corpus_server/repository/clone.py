"""A copy of the repository's files, with what was written here lying over them.

Nothing is committed until it is pushed, so there is never a history of our own for a forced push to quarrel with.
"""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress

from filelock import FileLock, Timeout

from corpus_server.errors import AskmeError
from corpus_server.repository.git import LONGEST_SECONDS, Git, GitError
from corpus_server.repository.layout import arranged, forget_folders
from corpus_server.repository.merging import wanted_files
from corpus_server.repository.trees import Changes, Tree
from corpus_server.settings import Settings

log = logging.getLogger(__name__)
LOOK_SECONDS, PUSH_SECONDS = 15, 60
LOCK_SECONDS = 120
_FETCHED, _SERVED, _BRANCHES = "refs/askme/fetched", "refs/askme/served", "refs/heads/"
_HALF_WRITTEN = ":(exclude,glob)**/.askme-*/**"
_REFUSALS = ("could not read Username", "not found", "error: 403")


class Clone:
    def __init__(self, settings: Settings) -> None:
        self.git = Git(settings)
        self.branch = ""  # known once the origin has answered
        self.unapplied = ""  # why what was fetched is not served
        self._settings = settings
        self._under_way = self.git.folder / "checkout"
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
        """Only with no copy at all is an origin that is away, slow or wrong an error."""
        has_copy = bool(self.last_reached)
        try:
            self.fetch(LOOK_SECONDS if has_copy else LONGEST_SECONDS)
        except GitError as error:
            problem = f"{self.git.origin.address} cannot be fetched: {error}."
            if not has_copy:
                raise AskmeError(f"{problem} Check notes_git, and its git_token or git_key.") from error
            log.warning("%s The last copy is used.", problem)
        self.merge()
        if self.unapplied and not self._commit(_SERVED):
            raise AskmeError(self.unapplied)
        if self.unapplied:
            log.warning("%s The last copy is used.", self.unapplied)

    def look(self) -> str:
        """Chooses the branch, and gives its commit. A new repository has none."""
        listing = self.git.run("ls-remote", "--symref", "origin", "HEAD", f"{_BRANCHES}*", seconds=LOOK_SECONDS)
        pairs = [line.split("\t") for line in os.fsdecode(listing).splitlines()]
        tips = {name.removeprefix(_BRANCHES): tip for tip, name in pairs if name.startswith(_BRANCHES)}
        default = next((tip.partition(_BRANCHES)[2] for tip, name in pairs if name == "HEAD"), "")
        only = next(iter(tips)) if len(tips) == 1 else "main"
        self.branch = self._settings.git_branch or default or only
        if self.branch not in tips and (tips or self._commit(_FETCHED)):
            raise GitError(f"it has no branch {self.branch}; git_branch chooses one")
        return tips.get(self.branch, "")

    def fetch(self, seconds: float = LONGEST_SECONDS) -> None:
        if self.look() != self._commit(_FETCHED):
            refs = f"+{_BRANCHES}{self.branch}:{_FETCHED}"
            self.git.run("fetch", "--quiet", "--no-tags", "origin", refs, seconds=seconds)
        if self._is_another_repository():
            forget_folders(self._settings)
        self._reached.write_text(self.git.origin.address, encoding="utf-8")

    def _is_another_repository(self) -> bool:
        """At a new address, such as over SSH, it is the same one if it shares history with what is served."""
        if not self.last_reached or self._reached.read_text(encoding="utf-8") == self.git.origin.address:
            return False
        return bool(self._commit(_SERVED)) and not self.git.run("merge-base", _SERVED, _FETCHED, may_fail=True)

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
        if self._under_way.exists():
            with changing():
                self._roll_back()
        self.git.run("add", "--all", "--force", "--", ".", _HALF_WRITTEN)
        here, base = Tree(self.git, self.git.text("write-tree")), self.served()
        theirs = base if (fetched := self._commit(_FETCHED)) == base.name else Tree(self.git, fetched)
        wanted, self.unapplied = wanted_files(self.git, here, base, theirs), ""
        if changes := here.changes_to(wanted):
            with changing():
                try:
                    self._check_out(here, here.changed(changes), base, theirs)
                except AskmeError as error:
                    self._roll_back()
                    self.unapplied = f"The repository's last commit cannot be used: {str(error).rstrip('.')}."
                    return base.changes_to(here.files)
        elif theirs is not base:
            self._point(_SERVED, theirs.name)
        return theirs.changes_to(wanted)

    def push(self, changes: Changes) -> None:
        base, names = self.served(), sorted(changes)
        title = f"Write {names[0]}" if len(names) == 1 else f"Write {len(names)} files"
        parent = ("-p", base.name) if base.name else ()
        commit = self.git.text("commit-tree", base.changed(changes), *parent, "-m", f"{title} in the askme console")
        # The lease refuses an origin that was wound back since the fetch, to which this would restore what was purged.
        branch = f"{_BRANCHES}{self.branch}"
        self.git.run(
            "push",
            "--quiet",
            f"--force-with-lease={branch}:{base.name}",
            "origin",
            f"{commit}:{branch}",
            seconds=PUSH_SECONDS,
        )
        for name in (_FETCHED, _SERVED):
            self._point(name, commit)

    def ignored(self, paths: list[str]) -> set[str]:
        given = os.fsencode("".join(f"./{path}\0" for path in paths))
        found = self.git.run("check-ignore", "--no-index", "-z", "--stdin", given=given, may_fail=True)
        return {path.removeprefix("./") for path in os.fsdecode(found).split("\0")}

    def _check_out(self, here: Tree, wanted: str, base: Tree, theirs: Tree) -> None:
        """Whole or not at all, also through a crash. Half of it would be taken for what was written here."""
        (new := self._under_way.with_suffix(".new")).write_text(f"{here.name} {wanted} {base.name}", encoding="utf-8")
        new.replace(self._under_way)
        self.git.run("read-tree", "--reset", "-u", wanted)
        arranged(self._settings)  # which refuses a commit whose askme.toml cannot be used
        self._point(_SERVED, theirs.name)
        self._under_way.unlink()

    def _roll_back(self) -> None:
        if self._under_way.exists():
            before, wanted, served = self._under_way.read_text(encoding="utf-8").split(" ")
            self.git.run("read-tree", "--reset", wanted)
            self.git.run("read-tree", "--reset", "-u", before)
            self._point(_SERVED, served)
            self._under_way.unlink()

    def _commit(self, name: str) -> str:
        return self.git.text("for-each-ref", "--format=%(objectname)", name)

    def _point(self, name: str, commit: str) -> None:
        self.git.run("update-ref", *((name, commit) if commit else ("-d", name)))


def catch_up(settings: Settings) -> None:
    """For a command. While a server follows the repository, its copy is used as it is."""
    if settings.notes_git:
        clone = Clone(settings)
        with suppress(Timeout), clone.claimed(0 if clone.last_reached else LOCK_SECONDS):
            clone.bring_up_to_date()
