"""Coarse keys of names, which tell the links that must be resolved again when a note comes, goes or is renamed.

The link `[[My Note]]` and the note `ideas/my-note` both have the key `mynote`. Whether a link means a note by its path,
title, alias, address or former path, the two have a key in common. So a link with none of a note's keys is unaffected.
"""

import re
from collections.abc import Iterable

from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.syntax.wikilinks import is_block_reference
from corpus_server.corpus.text import fold

_BLOCKS = "^"  # the key of a link to a block by its id alone, and of every note with a named block
_NO_LETTERS = "."  # the key of a name such as `..`
_ENDING_AND_SIGNS = re.compile(r"[.#?].*|[\W_]+", re.S)


def key_of_name(name: str) -> str:
    """Return the letters and digits of one part of a path, up to any ending."""
    return _ENDING_AND_SIGNS.sub("", fold(name)) or _NO_LETTERS


def keys_of_links(links: Iterable[Link]) -> str:
    """Return the keys of these links in one string, with spaces between."""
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
    """Return the key of a path's last part, and for a folder's page the folder's too. A `?` may begin a query."""
    keys = set()
    for spelling in {path, fold(path).partition("?")[0]}:
        *above, last = fold(spelling).replace("\\", "/").rstrip("/").split("/")
        keys.add(key_of_name(last))
        if above and key_of_name(last) == "index":
            keys.add(key_of_name(above[-1]))
    return keys
