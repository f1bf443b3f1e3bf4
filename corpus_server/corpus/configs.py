"""Another tool's config file, in the notes folder, below it or a little above."""

import os
from itertools import product
from pathlib import Path

from msgspec import Struct

from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing.fields import Leaf, json_leaves, toml_leaves, yaml_leaves

FOLDERS_ABOVE = 3  # a site's notes may be as deep as src/content/blog
MAX_CONFIG_BYTES = 1_000_000


def file_names(stems: str, suffixes: str) -> tuple[str, ...]:
    """Return each file name that these stems make with these endings: "a.js" and "a.ts" for "a" and "js ts"."""
    return tuple(f"{stem}.{suffix}" for stem, suffix in product(stems.split(), suffixes.split()))


class GeneratorConfig(Struct, frozen=True):
    """Where a tool's config lies.

    With a Hugo site in `blog/` and the notes in `blog/content/`, `way_to_notes` is "content/". With that site inside
    the notes folder, `way_to_site` is "blog/". If the two folders are one, both are empty.
    """

    site: Path  # the folder of the tool's site
    name: str  # the file's path from the site's folder
    shown: str  # the file's path from the notes folder, as the owner is shown it
    way_to_notes: str  # from the site's folder down to the notes folder, if that lies within it
    way_to_site: str  # from the notes folder down to the site's, if that lies within it

    @classmethod
    def at(cls, root: Path, site: Path, name: str) -> "GeneratorConfig":
        return cls(site, name, os.path.relpath(site / name, root), _way(site, root), _way(root, site))

    @property
    def file(self) -> Path:
        return self.site / self.name

    def holds(self, file: str) -> bool:
        """Return whether a file, given by its path from the notes folder, lies within the site."""
        return file.startswith(self.way_to_site)

    def from_site(self, file: str) -> str:
        """Return a path from the notes folder as one from the site's folder."""
        return self.way_to_notes + file.removeprefix(self.way_to_site)

    def from_notes(self, path: str) -> str:
        """Return a path from the site's folder as one from the notes folder. It undoes `from_site`."""
        return self.way_to_site + path.removeprefix(self.way_to_notes)


def _way(outer: Path, inner: Path) -> str:
    if outer in inner.parents:
        return f"{inner.relative_to(outer).as_posix()}/"
    return ""


def text_of(file: Path) -> str:
    if file.stat().st_size > MAX_CONFIG_BYTES:
        raise UnreadableError(f"it passes the limit of {MAX_CONFIG_BYTES // 1_000_000} MB")
    return file.read_text(encoding="utf-8-sig")


def leaves_of(file: Path) -> list[Leaf]:
    if file.suffix == ".json":
        return json_leaves(text_of(file))[0]
    if file.suffix == ".toml":
        return toml_leaves(text_of(file))
    return yaml_leaves(text_of(file))
