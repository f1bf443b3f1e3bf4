"""Struck-out words. A page shows them, but the owner has taken them back, so nothing else reads them."""

import re

from markdown_it.token import Token

# These two enclose struck words. Unicode keeps them for a program's own use.
_OPEN = "\ufdd3"
_CLOSE = "\ufdd4"
_STRUCK = re.compile(rf"(?s)(?:{_OPEN}.*?{_CLOSE}[ \t]*)+")
_STRIKE_TAG = re.compile(r"(?i)<(/?)(?:del|s|strike)(?:\s[^<>]*)?>")
_ANY_TAG = re.compile(r"(<[^<>]*>)")
_SPACE_BEFORE_STOP = re.compile(rf" {_OPEN}(?=[.,;:!?]|$)")


class Strikes:
    """Follows `~~` and the HTML tags through a note. A tag may stay open over several blocks."""

    def __init__(self) -> None:
        self._depth = 0

    def follow(self, token: Token) -> None:
        if token.type in ("s_open", "s_close"):
            self._depth = max(self._depth + token.nesting, 0)
        elif token.type == "html_inline":
            self._follow_tag(token.content)

    def _follow_tag(self, text: str) -> None:
        tag = _STRIKE_TAG.match(text)
        if tag:
            step = -1 if tag[1] else 1
            self._depth = max(self._depth + step, 0)

    def mark(self, words: str) -> str:
        """Return words, enclosed in _OPEN and _CLOSE if they are struck out at this point."""
        if self._depth and words.strip():
            return f"{_OPEN}{words}{_CLOSE}"
        return words

    def html(self, source: str) -> str:
        """Return a block of HTML with its struck words marked."""
        parts = []
        for part in _ANY_TAG.split(source):
            self._follow_tag(part)
            if _ANY_TAG.fullmatch(part):
                parts.append(part)
            else:
                parts.append(self.mark(part))
        return "".join(parts)


def as_shown(marked: str) -> str:
    """Return a marked text with all its words, as the page shows it."""
    return marked.replace(_OPEN, "").replace(_CLOSE, "")


def as_standing(marked: str) -> str:
    """Return a marked text without its struck words: "I use Go." for "I use ~~Perl~~ Go."."""
    if _OPEN not in marked:
        return marked
    gaps = _STRUCK.sub(_OPEN, marked)  # a lone _OPEN now stands where words were, until the spaces are put right
    return as_shown(re.sub(rf"(?<=\w){_OPEN}(?=\w)", " ", _SPACE_BEFORE_STOP.sub("", gaps)))
