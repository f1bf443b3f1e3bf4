"""Rules that hide what another tool's config keeps from being published. Each tool's module makes its own of these."""

import fnmatch
import posixpath
import re
from collections.abc import Callable, Iterable

from msgspec import Struct
from pathspec import GitIgnoreSpec
from wcmatch import glob

from corpus_server.corpus.configs import GeneratorConfig
from corpus_server.corpus.parsing.fields import Fields
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.text import fold

_DATA_FOLDER = re.compile(r"(?<![^/])_(?=data/|bibliography/)")  # the underscore of _data/ or _bibliography/


class Rule(Struct, frozen=True):
    what: str  # the rule in words, for the owner
    covers: Callable[[str], object]  # whether it hides a file, given its folded path from the site's own folder
    is_by_name: bool = False  # a note is published by giving it another name


class Rules(Struct, frozen=True):
    hiding: list[Rule]
    hides_future: bool = False
    is_hugo: bool = False
    needs_publish: bool = False


class Generator(Struct, frozen=True):
    config: GeneratorConfig
    rules: Rules

    def holds(self, file: str) -> bool:
        return self.config.holds(file)

    def rule_hiding(self, file: str, *, is_data: bool = False) -> Rule | None:
        """Return the first rule that hides a file, or None.

        For a data file, the underscore of `_data/` or `_bibliography/` does not count as a hiding name.
        """
        if not self.holds(file):
            return None
        own = fold(self.config.from_site(file))
        by_name = _DATA_FOLDER.sub("", own) if is_data else own
        for rule in self.rules.hiding:
            path = by_name if rule.is_by_name else own
            if rule.covers(path):
                return rule
        return None


def clean_path(pattern: str) -> str:
    return posixpath.normpath("/" + fold(pattern).replace("\\", "/").lstrip("/")).lstrip("/")


def hiding_under(what: str, pattern: str) -> Rule:
    """Return a rule that hides a path or glob from the site's folder, with all below it."""
    clean = clean_path(pattern) or "*"
    return Rule(
        f"{what} `{pattern}`", lambda path: any(fnmatch.fnmatchcase(path, place) for place in (clean, f"{clean}/*"))
    )


def hiding_glob(what: str, pattern: str, folder: str = "") -> Rule:
    """Return a rule that hides what a glob with `**` and braces matches."""
    clean = folder + clean_path(pattern)
    compiled = glob.compile([clean, f"{clean}/**"], flags=glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB)
    return Rule(f"{what} `{pattern}`", compiled.match)


def hiding_ignored(what: str, patterns: str, folder: str = "") -> Rule:
    """Return a rule that hides what these lines of an ignore file match."""
    spec = GitIgnoreSpec.from_lines(line.strip() for line in fold(patterns).splitlines())
    return Rule(what, lambda path: path.startswith(folder) and spec.match_file(path.removeprefix(folder)))


def hiding_underscored(but: Iterable[str] = (), signs: str = "_") -> Rule:
    """Return a rule that hides every path with a part that starts with one of the signs, but for the named parts."""
    kept = set(but)
    return Rule(
        f"a name that starts with `{'` or `'.join(signs)}`, for the site",
        lambda path: any(part[0] in signs and part not in kept for part in path.split("/")),
        is_by_name=True,
    )


def is_on(fields: Fields, key: str) -> bool:
    return any(fold(value) in marks.TRUE for value in fields.get(key, ()))
