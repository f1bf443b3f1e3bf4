"""How names are compared and sentences are cut."""

import re
import unicodedata

import sentencex


def fold(text: str) -> str:
    """Return the form in which names compare: without regard to case or Unicode form."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def slug(text: str) -> str:
    return "-".join(re.sub(r"[^\w\s-]", "", fold(text)).split())


def sentences(text: str, language: str = "en") -> list[str]:
    """Split a text into sentences that, joined, give it back."""
    pieces: list[str] = []
    for piece in map(str, sentencex.segment(language, text)):
        if pieces and pieces[-1].endswith(".") and piece[:1].isalnum():  # within a name, as in ASP.NET
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


def shorten(text: str, limit: int) -> str:
    """Return a text within a limit, ending in … if it is cut. The cut is at a space if the last quarter has one."""
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    space = cut.rfind(" ", limit * 3 // 4)
    kept = cut[:space] if space > 0 else cut
    return kept.rstrip(" ,;:") + "…"


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as "1 note" or "2 notes"."""
    ending = "" if count == 1 else "s"
    return f"{count} {noun}{ending}"
