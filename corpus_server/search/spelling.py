"""Mends a visitor's typing, toward the words that their notes have."""

import string
from collections.abc import Iterator

from corpus_server.index import languages
from corpus_server.index.lexicon import Lexicon

# The lengths of words that are corrected, in letters. Set by hand.
MIN_CORRECTED = 4
MIN_FREELY_CORRECTED = 6  # in a shorter word, only two swapped letters are put right
MAX_CORRECTED = 30


def corrected_terms(word: str, language: str, lexicon: Lexicon) -> list[str]:
    """Return the notes' terms that a mistyped word may stand for. Two swapped letters are tried before other slips."""
    if not MIN_CORRECTED <= len(word) <= MAX_CORRECTED:
        return []
    terms = (languages.term(swap, language) for swap in _swaps(word))
    swapped = [term for term in terms if term in lexicon.note_counts]
    if swapped or len(word) < MIN_FREELY_CORRECTED:
        return swapped
    return lexicon.spelled_like(languages.term(word, language))


def respelled(word: str, lexicon: Lexicon) -> str:
    """Return the English word of the notes that a typo stands for, such as "search" for "serach", or else the word.

    This mends the text that the models read, since they make little of a typo.
    """
    if not (MIN_FREELY_CORRECTED <= len(word) <= MAX_CORRECTED and word.isalpha() and word.islower()):
        return word
    if languages.in_dictionary(word, "en") or languages.term(word, "en") in lexicon.note_counts:
        return word
    real = (slip for slip in _slips(word) if languages.in_dictionary(slip, "en"))
    return next((slip for slip in real if languages.term(slip, "en") in lexicon.note_counts), word)


def _swaps(word: str) -> Iterator[str]:
    return (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))


def _slips(word: str) -> Iterator[str]:
    """Yield what a mistyped word may have been, the commonest slips first.

    Those are two letters swapped, one left out, one too many, and one wrong. The first letter is seldom at fault.
    """
    yield from _swaps(word)
    positions = range(1, len(word) + 1)
    for at in positions:
        for letter in string.ascii_lowercase:
            yield word[:at] + letter + word[at:]
    for at in positions:
        yield word[:at] + word[at + 1 :]
    for at in positions:
        for letter in string.ascii_lowercase:
            yield word[:at] + letter + word[at + 1 :]
