"""Spells out a visitor's acronym, where the notes have only the words that it stands for."""

import re

from corpus_server.corpus.collection import Collection
from corpus_server.index import languages
from corpus_server.index.lexicon import Lexicon

_ACRONYM = re.compile(r"[A-Z]{3,6}")
# Capitalised words in a row, perhaps with a small one between two of them.
_TITLE = re.compile(r"\b[A-Z][a-z]+(?: (?:[a-z]{2,4} )?[A-Z][a-z]+){1,7}")
MAX_NAME_WORDS = 6  # as many as `_ACRONYM` has letters


def spelled_out(word: str, lexicon: Lexicon) -> str:
    """Return the one name in the notes that has these initials, or else the word.

    So "NPS" becomes "Net Promoter Score".
    """
    if not _ACRONYM.fullmatch(word) or languages.term(word, "en") in lexicon.note_counts:
        return word
    meanings = lexicon.collection.derive(_names_by_initials).get(word, set())
    return next(iter(meanings)) if len(meanings) == 1 else word


def _names_by_initials(collection: Collection) -> dict[str, set[str]]:
    titles: set[tuple[str, ...]] = set()
    for note in collection.notes.values():
        for block in note.blocks:
            titles.update(tuple(title.split()) for title in _TITLE.findall(block.prose))
    names: dict[str, set[str]] = {}
    for words in titles:
        for name in (words, words[1:]):  # the first word may have its capital only because it opens a sentence
            if len(name) <= MAX_NAME_WORDS and name[0].istitle():
                initials = "".join(word[0] for word in name).upper()
                names.setdefault(initials, set()).add(" ".join(name))
    return names
