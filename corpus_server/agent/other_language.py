"""What a visitor is told who asks in a language that the notes are not in."""

from collections.abc import Sequence

from corpus_server.corpus.collection import Collection
from corpus_server.index.languages import STOP_WORDS, UNSPACED, WORD, detect

_NAMES = {
    "en": "English", "de": "German", "es": "Spanish", "ru": "Russian", "fr": "French", "it": "Italian",
    "pt": "Portuguese", "nl": "Dutch", "sv": "Swedish", "da": "Danish", "no": "Norwegian", "tr": "Turkish",
}  # fmt: skip
LEAST_WORDS = 3  # fewer do not tell a language


def language_notice(question: str, languages: Sequence[str], *, has_unspaced_notes: bool) -> str:
    """Return a sentence that names the notes' languages, or nothing if the question may be in one of them."""
    words = WORD.findall(question)
    if any(UNSPACED.match(word) for word in words):
        is_other = not has_unspaced_notes
    else:
        is_other = len(words) >= LEAST_WORDS and detect(words, [*languages, *STOP_WORDS]) not in languages
    names = [_NAMES[language] for language in languages if language in _NAMES]
    if not is_other or not names or has_unspaced_notes:
        return ""
    return f"The notes are in {' and '.join(names)}, so a question in {names[0]} does best."


def has_unspaced_notes(collection: Collection) -> bool:
    """Return whether any note's first line is mostly in Chinese or Japanese, which have no language code here."""
    openings = (note.first_line for note in collection.notes.values())
    return any(len("".join(filter(UNSPACED.match, text))) * 2 > len(text) for text in openings)
