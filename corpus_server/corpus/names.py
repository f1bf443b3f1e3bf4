"""Which path a link means."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from corpus_server.corpus.text import fold

REMEMBERED_NAMES = 50_000  # the size of the caches that are keyed by a name; more than most sites have
NOTE_SUFFIX = re.compile(r"(?i)\.(?:md|markdown|mdx|mdown|mkd|mkdn)$")
DATA_SUFFIX = re.compile(r"(?i)\.(?:ya?ml|json|toml|bib)$")
FOLDER_PAGE = re.compile(r"(?i)(_?)index(?:\.[a-z]{2}(?:-[a-z]{2,4})?)?")  # perhaps with a language
NOTION_ID = re.compile(r" [0-9a-f]{32}$")


def stem(file: str) -> str:
    return NOTE_SUFFIX.sub("", file)


def last_name(path: str) -> str:
    """Return the last part of a path as it is shown, without Notion's id."""
    return NOTION_ID.sub("", path.rpartition("/")[2])


def ancestors(path: str) -> Iterator[str]:
    """Return `a`, `a/b` and `a/b/c` for the path `a/b/c`."""
    parts = path.split("/") if path else []
    return ("/".join(parts[: depth + 1]) for depth in range(len(parts)))


def with_ancestors(paths: Iterable[str]) -> set[str]:
    """Return these paths and every folder above them."""
    found: set[str] = set()
    for path in set(paths):
        found.update(ancestors(path))
    return found


@lru_cache(REMEMBERED_NAMES)
def _loose(path: str) -> str:
    """Return a path in a form that is the same for `My Note` and for `my-note`, which publishers make of it."""
    return re.sub(r"[\s-]+", "-", fold(path))


class Names:
    """A set of paths, looked up as a link names them: by the whole path or by its last parts."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[_loose(path.rpartition("/")[2])].append(path)

    def has_the_name_of(self, target: str) -> bool:
        """Return whether any path ends in the name that a target ends in. It is much quicker than `find`."""
        return _loose(target.replace("\\", "/").rpartition("/")[2]) in self._by_name

    def find(self, target: str, folder: str = "", *, relative_first: bool = False) -> list[str]:
        """Return the paths that a link may mean: first the exact one, then one in its folder, then the shortest."""
        target = unicodedata.normalize("NFC", target).replace("\\", "/")
        named = self._by_name.get(_loose(target.rpartition("/")[2]), [])
        if not named:
            return []
        absolute = posixpath.normpath("/" + target.lstrip("/"))[1:]
        relative = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
        is_relative = target.startswith(("./", "../"))
        places = [relative, absolute] if relative_first or is_relative else [absolute, relative]
        loose_places = [_loose(place) for place in places]

        def rank(path: str) -> tuple[bool, bool, int, int, int, str]:
            place = loose_places.index(_loose(path)) if _loose(path) in loose_places else len(places)
            exact = ("/" + path).endswith("/" + absolute)
            same_words = ("/" + fold(path)).endswith("/" + fold(absolute))
            return (not exact, not same_words, place, path.count("/"), len(path), path)

        suffix = "/" + _loose(absolute)
        fitting = [path for path in named if _loose(path) in loose_places or ("/" + _loose(path)).endswith(suffix)]
        return sorted(fitting, key=rank) if len(fitting) > 1 else fitting
