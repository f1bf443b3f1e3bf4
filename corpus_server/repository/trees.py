"""Reading a git tree as each file's path and blob id, and storing changed copies of it."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from corpus_server.repository.git import Git

Files = dict[str, str]  # each path's blob
Changes = Mapping[str, str | None]  # None takes the file away
FILE_MODE = "100644"
_FILE_MODES = (FILE_MODE, "100755")


class Tree:
    def __init__(self, git: Git, name: str) -> None:
        """List the files of the commit or tree of this name. An empty name gives a tree with none."""
        self._git = git
        self.name = name
        self.modes: dict[str, str] = {}  # of links and submodules too
        self.files: Files = {}
        listing = git.run("ls-tree", "-r", "-z", name) if name else b""
        for entry in os.fsdecode(listing).split("\0")[:-1]:
            facts, _, path = entry.partition("\t")
            self.modes[path], _, blob = facts.split()
            if self.modes[path] in _FILE_MODES:
                self.files[path] = blob

    def store_with(self, changes: Changes) -> str:
        """Store a tree with these changes, and return its name."""
        # To `update-index`, the mode 0 takes a file away. Its line must name a blob all the same.
        modes = {path: self.modes.get(path, FILE_MODE) if blob else "0" for path, blob in changes.items()}
        lines = "".join(f"{modes[path]} {blob or self.files[path]}\t{path}\0" for path, blob in changes.items())
        with tempfile.TemporaryDirectory() as folder:
            index = Path(folder, "index")
            self._git.run("read-tree", self.name or "--empty", index=index)
            self._git.run("update-index", "-z", "--index-info", given=os.fsencode(lines), index=index)
            return self._git.run("write-tree", index=index).decode().strip()


def content_of(git: Git, blob: str) -> bytes:
    return git.run("cat-file", "blob", blob)


def store_blob(git: Git, content: bytes) -> str:
    return git.run("hash-object", "-w", "--stdin", given=content).decode().strip()
