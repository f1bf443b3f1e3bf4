"""What an opening "Yes" or "No" says, which lies in the visitor's question."""

import re

from corpus_server.corpus.text import sentences

_TO_THE_OWNER = re.compile(r"(?i)\W*(do|did|have|are|were|can|could|would|will) you (?:ever )?(.+?)\W*$")
_AS_I = {"do": "I", "are": "I am", "were": "I was"}
_MINE = {"your": "my", "yourself": "myself", "you": "I", "any": "some"}


def last_question(message: str) -> str:
    """Without a greeting or the visitor's own story before it."""
    parts = sentences(message)
    return next((part for part in reversed(parts) if "?" in part), "".join(parts[-1:]))


def affirmed(question: str) -> str:
    """As the owner's statement, or nothing if it is not put to the owner or offers a choice."""
    match = _TO_THE_OWNER.match(question)
    if not match or " or " in question:
        return ""
    verb = match[1].lower()
    rest = re.sub(r"\w+", lambda word: _MINE.get(word[0].lower(), word[0]), match[2])
    return f"{_AS_I.get(verb, f'I {verb}')} {rest}."
