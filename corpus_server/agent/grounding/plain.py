"""A model's Markdown as a visitor would read it."""

import html
import re

from corpus_server.agent import markers

CODE = re.compile(markers.CODE, re.M)
CODE_LIKE = re.compile(r"[\[\]{}=_<>|\\]|\w\(|[;:]$|--\w")  # signs that prose seldom has
SPACES_OF_PROSE = 4  # code with this many spaces or more is read as words, whatever signs it has
LINK = re.compile(r"\[([^\]]*)\]\(\s*<?([^)\s>]*)[^)]*\)")  # [words](address)
# An image, an HTML tag or a link's definition.
_MARKUP = re.compile(r"!\[|<[a-zA-Z/!?][^>]*>|<[a-zA-Z/!]\w*\s|^\s*\[[^\]]+\]:\s")
_AUTOLINK = re.compile(r"<((?:https?://|mailto:)[^\s<>]+)>")  # <https://example.com>
# The marks of a quotation, heading or list at a line's start.
_LEAD = re.compile(r"^(?:[\s>#]|[-*+]\s|\d{1,3}[.)]\s)+")
_BULLET = re.compile(r"\s*(?:(?:[-*+]|\d{1,3}[.)]) +)?")
# Emphasis, backticks, backslashes and invisible characters.
_DECORATION = re.compile(r"[*`\\\u200b-\u200f\u2060\xad]|(?<!\w)_+|_+(?!\w)")


def has_markup(sentence: str) -> bool:
    """Return whether a sentence holds an image, or raw HTML."""
    return bool(_MARKUP.search(_AUTOLINK.sub("", CODE.sub("", sentence))))


def bullet_of(sentence: str) -> str:
    """Return the indent and the bullet or number that a sentence begins with."""
    return str(_BULLET.findall(sentence)[0])


def without_bullet(sentence: str) -> str:
    return sentence.removeprefix(bullet_of(sentence))


def space_after(sentence: str) -> str:
    return sentence[len(sentence.rstrip()) :]


def is_label(sentence: str) -> bool:
    """Return whether a sentence is a heading, a bold line, a table's row or the line above a list."""
    text = _LEAD.sub("", markers.without_markers(sentence)).strip()
    return sentence.lstrip().startswith(("#", "|")) or bool(re.fullmatch(r"\*\*[^*]+\*\*|.*:\**", text, re.S))


def plain(sentence: str) -> str:
    """Return a sentence's words without markers or Markdown. Code that is plainly code is left out."""

    def code(match: re.Match[str]) -> str:
        if CODE_LIKE.search(match[0]) and match[0].count(" ") < SPACES_OF_PROSE:
            return " "
        return match[0]

    text = _LEAD.sub("", CODE.sub(code, markers.without_markers(sentence)))
    text = html.unescape(_AUTOLINK.sub(r"\1", LINK.sub(r"\1", text)))
    return " ".join(_DECORATION.sub("", text).replace("’", "'").split())
