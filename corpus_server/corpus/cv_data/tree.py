"""YAML, JSON and TOML as one bounded tree of text."""

import json
import re
from collections.abc import Iterable, Iterator
from html import unescape

import nh3
import yaml

from corpus_server.corpus.cv_data.keys import plain_key
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.syntax import without_comments
from corpus_server.toml_files import load_toml

MAX_VALUES = 50_000
MAX_DEPTH = 20
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("~", "null", "Null", "NULL", "None")
_MARKDOWN_LINK = re.compile(r"!?\[([^\]]*)\]\([^)]*\)")

Tree = str | list["Tree"] | dict[str, "Tree"]
Table = dict[str, Tree]


def load_tree(text: str, suffix: str) -> Tree:
    """Parse a file by its suffix. Of several YAML documents, the first that is not empty counts."""
    try:
        if suffix == ".json":
            return _Copy().of(json.loads(text))
        if suffix == ".toml":
            return _Copy().of(load_toml(text))
        _refuse_deep_nesting(text)
        documents = (document for document in yaml.load_all(text, _LOADER) if document)
        return _Copy().of(next(documents, ""))
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise UnreadableError(f"it is not valid {suffix[1:].upper()}: {' '.join(str(error).split())}") from error


def _refuse_deep_nesting(text: str) -> None:
    depth = 0
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise UnreadableError(f"it nests past the limit of {MAX_DEPTH} levels")


class _Copy:
    """Copies parsed data into a Tree. It counts the values, since a few YAML aliases can stand for millions."""

    def __init__(self) -> None:
        self._values = 0

    def of(self, value: object, depth: int = 0) -> Tree:
        self._values += 1
        if self._values > MAX_VALUES or depth > MAX_DEPTH:
            raise UnreadableError(f"it passes the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels")
        if isinstance(value, dict):
            return {str(key): self.of(child, depth + 1) for key, child in value.items()}
        if isinstance(value, list):
            return [self.of(child, depth + 1) for child in value]
        return "" if str(value) in _NULLS else str(value).strip()


def values_at(table: Table, keys: Iterable[str]) -> Iterator[Tree]:
    """Yield what a table has under each of some keys, however it spells them."""
    spelled = {plain_key(key): value for key, value in table.items() if value}
    return (spelled[key] for key in keys if key in spelled)


def text_at(table: Table, keys: Iterable[str]) -> str:
    return next((value for value in values_at(table, keys) if isinstance(value, str)), "")


def as_list(value: Tree) -> list[Tree]:
    return value if isinstance(value, list) else [value]


def bare(text: str) -> str:
    """Return a name or a title on one line, without links, emphasis, HTML or comments."""
    words = unescape(nh3.clean(re.sub(r"(?i)<br\s*/?>", ", ", without_comments(text)), tags=set()))
    return " ".join(_MARKDOWN_LINK.sub(r"\1", words).replace("**", "").split()).strip(" ,")
