"""Where some words stand in a note, whatever their case, spacing and punctuation."""

import hashlib
import re

from msgspec import Struct

from corpus_server.corpus.note import Note
from corpus_server.corpus.pieces import Piece, pieces_of
from corpus_server.corpus.text import fold

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # each of these characters is taken for a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")  # a word, or one character of an unspaced script


class _Span(Struct, frozen=True, gc=False):
    piece: Piece
    start: int  # in characters, within all the note's words in the form of `words_of`
    end: int


def words_of(text: str) -> str:
    """Return the form in which quotations are compared: folded words, each with a space before it."""
    return "".join(f" {word}" for word in _WORD.findall(fold(text)))


def all_words(note: Note) -> str:
    return words_of(" ".join(block.text for block in note.blocks))


def vocabulary_of(note: Note) -> set[str]:
    return {*words_of(note.title).split(), *all_words(note).split()}


def has_words(text: str, words: str) -> bool:
    """Return whether `text` has `words` in it as whole words. Both must be in the form of `words_of`."""
    return bool(words) and f"{words} " in f"{text} "


def fingerprint(view: Note) -> str:
    """Return what stays the same for as long as a reader sees the same text, wherever the note lies."""
    return hashlib.sha256("\n".join(block.text for block in view.blocks).encode()).hexdigest()[:16]


class Locator:
    """Finds the pieces of one note that hold some words."""

    def __init__(self, note: Note, language: str) -> None:
        self._words = ""
        starts = []
        for block in note.blocks:
            starts.append(len(self._words))
            self._words += words_of(block.text)
        self._spans = []
        for index, passage in enumerate(note.passages):
            for piece in pieces_of(note, index, language):
                at = passage.start + piece.line
                before = note.blocks[at].prose[: piece.start]
                own = note.blocks[at].prose[piece.start : piece.end]
                start = starts[at] + len(words_of(before))
                self._spans.append(_Span(piece, start, start + len(words_of(own))))

    def pieces_with(self, words: str) -> list[Piece]:
        """Return the pieces that these words first occur in, or none if the note lacks them.

        The words of a heading stand for the first piece under it.
        """
        start = f"{self._words} ".find(f"{words} ")
        if start < 0 or not words:
            return []
        onward = [span for span in self._spans if span.end > start]
        within = [span for span in onward if span.start < start + len(words)]
        return [span.piece for span in within or onward[:1]]

    def runs_that_are(self, words: str) -> list[list[Piece]]:
        """Return each run of whole pieces that has these words and no others."""
        runs = []
        for first in self._spans:
            if words and self._words.startswith(words, first.start):
                end = first.start + len(words)
                run = [span for span in self._spans if first.start <= span.start and span.end <= end]
                if run and run[-1].end == end:
                    runs.append([span.piece for span in run])
        return runs
