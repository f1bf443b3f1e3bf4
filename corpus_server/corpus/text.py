"""How names are compared and sentences are cut."""

import re
import unicodedata

import sentencex


def fold(text: str) -> str:
    """The form in which names compare: without regard to case or Unicode form."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def slug(text: str) -> str:
    return "-".join(re.sub(r"[^\w\s-]", "", fold(text)).split())


def sentences(text: str, language: str = "en") -> list[str]:
    """Pieces that, joined, give the text back."""
    pieces: list[str] = []
    for piece in map(str, sentencex.segment(language, text)):
        if pieces and pieces[-1].endswith(".") and piece[:1].isalnum():  # within a name, as in ASP.NET
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    space = cut.rfind(" ", limit * 3 // 4)
    return (cut[:space] if space > 0 else cut).rstrip(" ,;:") + "…"


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as "1 note" or "2 notes"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
