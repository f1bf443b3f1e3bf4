"""The files under the notes folder, and the tools that they belong to."""

import os
import re
import unicodedata
from pathlib import Path

from msgspec import Struct

from corpus_server.corpus.configs import FOLDERS_ABOVE, GeneratorConfig
from corpus_server.corpus.dialects import Layout
from corpus_server.corpus.dialects.tools import TELLING_NAMES, configs_in, sites_by_sign, sites_of

_NEVER_READ = {
    re.compile(r"(?i)/logseq/(?:bak|version-files)$"): "old versions that a note tool keeps, which are never read",
    re.compile(
        r"/(?:node_modules|bower_components|site-packages|vendor/bundle)$"
    ): "other people's programs, not notes",
}


class SkippedFile(Struct, frozen=True, order=True):
    file: str  # or a folder
    cause: str


class Walk:
    def __init__(self, root: Path) -> None:
        self._root = root = root.resolve()
        self.files: dict[str, str] = {}  # by path, where each lies on disk
        self.folders: set[str] = set()
        self.problems: list[SkippedFile] = []
        self.configs: list[GeneratorConfig] = list(configs_in(root, [root, *root.parents[:FOLDERS_ABOVE]]))
        self.sites = sites_of(self.configs) or sites_by_sign(root)
        self._enter(str(root), "")

    def _enter(self, folder: str, prefix: str) -> None:
        """Record a folder's files and any tool's config in it, and go on into its subfolders.

        Dot files are passed over.
        """
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            self.problems.append(SkippedFile(prefix or folder, f"the folder cannot be read: {error.strerror}"))
            return
        if prefix and any(entry.name in TELLING_NAMES for entry in entries):
            found = list(configs_in(self._root, [Path(folder)]))
            self.configs += found
            self.sites += sites_of(found)
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            name = prefix + unicodedata.normalize("NFC", entry.name)
            problem = self._refusal(entry, name)
            if problem:
                self.problems.append(problem)
            elif entry.is_dir():
                self.folders.add(name)
                self._enter(entry.path, name + "/")
            elif entry.is_file():
                self.files[name] = entry.path

    def _refusal(self, entry: os.DirEntry[str], name: str) -> SkippedFile | None:
        if not name.isprintable() and re.search(r"[\x00-\x1f\ud800-\udfff]", name):
            return SkippedFile(ascii(name), "the name is not UTF-8 text")
        if entry.is_symlink():  # even a link within the notes could give a denied note a path that is allowed
            return SkippedFile(name, "a symbolic link, which is not followed")
        if not entry.is_dir():
            return None
        causes = [cause for pattern, cause in _NEVER_READ.items() if pattern.search(entry.path)]
        causes += (f"{site.name}'s own folder, not notes" for site in self.sites if site.is_tool_folder(name))
        return SkippedFile(name, causes[0]) if causes else None


def tools_in(root: Path) -> tuple[str, ...]:
    walk = Walk(root)
    return Layout.of(walk.sites, walk.files).tools
