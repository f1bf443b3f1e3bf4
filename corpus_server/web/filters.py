"""Small functions that the templates use as filters."""

from datetime import datetime
from zoneinfo import ZoneInfo

from markupsafe import Markup, escape

from corpus_server.corpus.note import Note
from corpus_server.corpus.rendering.sanitise import sanitise
from corpus_server.corpus.rendering.typeset import with_formulas
from corpus_server.corpus.text import shorten

WORDS_A_MINUTE = 220
CHARACTERS_A_WORD = 2  # in scripts that put no spaces between words


def moment(timestamp: float | None, otherwise: str = "never", *, zone: ZoneInfo) -> str:
    if not timestamp:
        return otherwise
    return f"{datetime.fromtimestamp(timestamp, zone):%d %b %Y, %H:%M %Z}".lstrip("0")


def typeset(text: str) -> Markup:
    """Return plain text as HTML, with its formulas set."""
    if "$" in text:
        return Markup(sanitise(with_formulas(text)))
    return escape(text)


def excerpt(note: Note, limit: int = 220) -> str:
    return shorten(note.meta.description or note.first_line, limit)


def reading_minutes(note: Note) -> int:
    words = sum(_count_words(block.text) for block in note.blocks)
    return max(round(words / WORDS_A_MINUTE), 1)


def _count_words(text: str) -> int:
    if " " in text:
        return text.count(" ") + 1
    return max(len(text) // CHARACTERS_A_WORD, 1)
