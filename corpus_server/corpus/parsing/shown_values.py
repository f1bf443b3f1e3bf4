"""Front matter's values in the form that may be shown: without comments, and with links as their words."""

import re

from corpus_server.corpus.parsing.fields import Fields, Leaf, fields_of
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.syntax.wikilinks import link_words
from corpus_server.corpus.text import fold

_COMMENT = re.compile(r"%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", re.S)  # %% … %% or <!-- … -->


class ShownValues:
    """Each method takes several keys, since other tools spell one thing in several ways. Earlier keys come first."""

    def __init__(self, leaves: list[Leaf]) -> None:
        self.as_written = fields_of(leaves)  # privacy is decided on these, since a comment must not open a note
        self.without_comments: Fields = {}
        for key, values in self.as_written.items():
            self.without_comments[key] = [_COMMENT.sub("", value).strip() for value in values]
        self._keys_of_lists = {path[0] for path, _ in leaves if path[1:] == ("0",)}

    def all(self, *keys: str) -> list[str]:
        """Return every value of these keys that is not empty."""
        found: list[str] = []
        for key in keys:
            found += filter(None, self.without_comments.get(key, ()))
        return found

    def text(self, *keys: str) -> str:
        """Return the first value as one line, or an empty string."""
        values = self.all(*keys)
        return one_line(values[0]) if values else ""

    def names(self, *keys: str, separator: str | None) -> tuple[str, ...]:
        """Return distinct names, such as tags. A single value is split at the `separator`, which is a pattern."""
        values = self.all(*keys)
        if separator and len(values) == 1:
            values = re.split(separator, values[0])
        names = [link_words(value).strip(" #") for value in values]
        return tuple(dict.fromkeys(filter(None, names)))

    def is_list(self, *keys: str) -> bool:
        """Return whether one of these keys was written as a list."""
        return not self._keys_of_lists.isdisjoint(keys)

    def is_set(self, key: str) -> bool:
        """Return whether a key has any value but false."""
        return any(value and fold(value) not in marks.FALSE for value in self.as_written.get(key, ()))


def one_line(value: str) -> str:
    return " ".join(link_words(value).split())
