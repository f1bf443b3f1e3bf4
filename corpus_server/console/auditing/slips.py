"""Finds slips in text that visitors can read: keys, passwords, phone numbers and pay. It warns, and never hides."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise

from msgspec import Struct

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.parsing import tokens

SHOWN_CHARACTERS = 4
PHONE_DIGITS = range(9, 16)
# `detect_secrets` knows most keys by their form. It misses model providers' newer keys, and passwords in prose.
_MODEL_KEY = re.compile(r"\bsk-[\w-]{24,}")
# "The password for the wifi is hunter2", or "PIN: 4711". The group holds the secret.
_SAID_PASSWORD = re.compile(
    r"(?i)(?<![a-z])(?:pass(?:word|code|phrase)|pwd|pin|(?:door|gate|alarm|entry|access) code"
    r"|api[ _-]?key|secret key)\b"
    r"(?:(?: (?:for|to|of|on)(?: [\w'-]+){1,3})? is:?|\s*[:=|])\s*[\"'“]?"
    r"((?=[^\s\"'”]*[\d!@#$%^&*_])[^\s\"'”]{4,}|(?!\w+ed\b)\w{6,}(?=[\"'”.]*$))"
)
# A number that begins as a phone number does, or that follows a word such as "tel".
_PHONE = re.compile(
    r"(?i)(?:(?<![\w./=-])(?=\+\d|\(\d{2,5}\)|0\d{1,4}[ ./-]|07\d{9}|\d{3}[-. ]\d{3}[-. ]\d{4})"
    r"|\b(?:tel|phone|mobile|cell|call me (?:on|at))\W{1,3})([+(\d][\d ()./\xa0-]{6,19}\d)(?!\w)"
)
# Dates and decimals, which could be taken for phone numbers.
_DATE = re.compile(r"\b\d\d?[./-]\d\d?[./-](?:19|20)\d\d\b|\b\d\d[./](?:19|20)\d\d\b|\d\.\d+ ")
# Words that speak of pay: "salary", "day rate", "I earn".
_PAY = re.compile(
    r"(?i)\b(?:salary|salaries|compensation|wages?|(?:day|hourly) rate|I (?:earn\w*|make|charge)|(?:my|base) pay"
    r"|I(?:'m| am| was) paid|per annum|gehalt)\b|\b(?:pay|rate|comp):|^(?:pay|money|rates?) "
)
# A sum of money: £70k, 70,000, 500 EUR.
_AMOUNT = re.compile(
    r"(?i)[$€£¥]\s?\d[\d,.]*k?|\b\d{2,3}k\b|\b\d{1,3}(?:[,. ]\d{3})+\b"
    r"|\b\d{3,7} ?(?:[$€£]|eur|usd|gbp|sek|chf|kr|dollars|pounds)|\b\d{5,7}\b"
)


class Slip(Struct, frozen=True):
    path: str
    line: int  # in the visitor's view, or 0 for an address or struck words
    kind: str
    start: str  # its first few characters, which are enough to find it by


def slips_in(collection: Collection) -> list[Slip]:
    found = []
    for note in collection.pages.values():
        for line, above, text in _texts(note):
            for kind, words in slips_in_line(text, above):
                found.append(Slip(note.path, line, kind, f"{words[:SHOWN_CHARACTERS]}…"))
    return list(dict.fromkeys(found))


def _texts(note: Note) -> Iterator[tuple[int, str, str]]:
    """Yield each line's number, the heading and columns that it is under, and its text."""
    yield 1, "", f"{note.title} {note.meta.description} {note.meta.source}"
    heading = note.title
    for block in note.blocks:
        if block.kind == "heading":
            heading = block.text
        for offset, text in enumerate(block.text.split("\n")):
            yield block.line + offset, f"{heading} {block.columns}", text
    # A block's text has neither a link's address nor struck-out words, so those are taken from the tokens.
    if b"link_open" in note.tokens or b"s_open" in note.tokens:
        for inline in tokens.unpack(note.tokens):
            for token, following in pairwise(inline.children or []):
                if token.type in ("link_open", "s_open"):
                    yield 0, "", str(token.attrs.get("href", following.content))


def slips_in_line(text: str, above: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the words of each slip in a line. `above` is the heading that the line is under."""
    yield from _key_finder()(text)
    yield from (("a key", found) for found in _MODEL_KEY.findall(text))
    yield from (("a password", found) for found in _SAID_PASSWORD.findall(text))
    for found in _PHONE.findall(text):
        if sum(map(str.isdigit, found)) in PHONE_DIGITS and not _DATE.search(found):
            yield "a phone number", found
    amount = _AMOUNT.search(text)
    if amount and _PAY.search(f"{above} {text}"):
        yield "pay", amount[0]


@cache
def _key_finder() -> Callable[[str], Iterator[tuple[str, str]]]:
    """Return a function that yields the kind and the text of each secret key in a line.

    Only the detectors' patterns are used: their `verify` would send a key to its service.
    """
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    kinds: Iterable[type] = get_mapping_from_secret_type_to_class().values()
    detectors = [kind() for kind in kinds if issubclass(kind, RegexBasedDetector) and "IP" not in kind.__name__]

    def keys(text: str) -> Iterator[tuple[str, str]]:
        if not re.search(r"\S{16}|PRIVATE KEY", text):
            return
        for detector in detectors:
            yield from ((f"a key ({detector.secret_type})", found) for found in detector.analyze_string(text))

    return keys
