"""Globs over note paths."""

import re
from collections.abc import Iterable
from functools import lru_cache

from wcmatch import glob

from corpus_server.corpus.names import ancestors
from corpus_server.corpus.text import fold

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX


def normalised(pattern: str) -> str:
    """Return a glob in the form in which it is matched: `./Career/` gives `career/**`, and `CV.md` gives `cv`."""
    clean = re.sub(r"^(\.?/)+", "", fold(pattern.strip()).replace("\\", "/")).removesuffix(".md")
    if clean.endswith("/") or (pattern.strip() and not clean):
        return clean + "**"
    return clean


def glob_for(path: str) -> str:
    """Return a glob that covers a file or folder, whatever its name.

    Most paths serve as their own glob. One that `normalised` would change, such as "ideas " or "old.md", gets a `?` for
    each character that is in the way.
    """
    folded = fold(path)
    if normalised(path) == folded:
        return path
    return re.sub(r"^\s|\s$|\.(?=md$)|[\\\[\]{}]", "?", folded)


class Glob:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        clean = normalised(pattern)
        # A folder may really be named `[Private]`, so brackets match themselves as well.
        literal = re.sub(r"[\[\]{}]", r"\\\g<0>", clean)
        # `(?!)` matches nothing, whereas an empty expression would match every path.
        self._regex = re.compile("|".join(glob.translate([clean, literal], flags=_FLAGS)[0]) or "(?!)")
        self._clean = clean
        self._is_folder_covered: dict[str, bool] = {}

    def covers(self, path: str) -> bool:
        """Return whether it matches the path or a folder above it."""
        path = fold(path)
        folder = path.rpartition("/")[0]
        if folder not in self._is_folder_covered:
            self._is_folder_covered[folder] = any(map(self._regex.match, ancestors(folder)))
        return self._is_folder_covered[folder] or bool(self._regex.match(path))

    def includes(self, other: "Glob") -> bool:
        """Return whether it is certain to match all that another glob does."""
        plain = other._clean.removesuffix("/**")
        return self._clean in ("**", other._clean) or (not glob.is_magic(plain, flags=_FLAGS) and self.covers(plain))


compiled = lru_cache(maxsize=2048)(Glob)


def first_match(patterns: Iterable[str], path: str, file: str = ".md") -> str | None:
    """Return the first glob that covers a path. A note's `file` counts too if it has an ending other than `.md`."""
    for pattern in patterns:
        covers = compiled(pattern).covers
        if covers(path) or (not file.lower().endswith(".md") and covers(file)):
            return pattern
    return None
