"""Coarse keys of names, by which it is known which links a note's coming or going cannot affect.

However a link comes to mean a note, by its path, title, alias, address or former path, the two have a key in common.
"""

import re
from collections.abc import Iterable

from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.syntax.wikilinks import is_block_reference
from corpus_server.corpus.text import fold

_BLOCKS = "^"
_NO_LETTERS = "."
_ENDING_AND_SIGNS = re.compile(r"[.#?].*|[\W_]+", re.S)


def key_of_name(name: str) -> str:
    """Return the letters and digits of one part of a path, up to any ending."""
    return _ENDING_AND_SIGNS.sub("", fold(name)) or _NO_LETTERS


def keys_of_links(links: Iterable[Link]) -> str:
    """Return them in one string, with spaces between."""
    keys: set[str] = set()
    for link in links:
        if is_block_reference(link):
            keys.add(_BLOCKS)
        keys |= _keys_of_path(link.target)
        if link.fragment:
            keys |= _keys_of_path(f"{link.target}#{link.fragment}")
    return " ".join(sorted(keys))


def keys_of_note(note: Note, former_paths: Iterable[str]) -> set[str]:
    keys = {_BLOCKS} if note.anchors else set()
    for name in (note.path, *former_paths, note.title, *note.meta.aliases, *note.meta.addresses):
        keys |= _keys_of_path(name)
    if "index" in keys:  # `..` can mean a folder's page
        keys.add(_NO_LETTERS)
    return keys


def _keys_of_path(path: str) -> set[str]:
    """Return the key of its last part, and for a folder's page that of the folder too. A `?` may begin a query."""
    keys = set()
    for spelling in {path, fold(path).partition("?")[0]}:
        *above, last = fold(spelling).replace("\\", "/").rstrip("/").split("/")
        keys.add(key_of_name(last))
        if above and key_of_name(last) == "index":
            keys.add(key_of_name(above[-1]))
    return keys
