"""A model's text as it streams, cut into the sentences that are judged one by one."""

import re
from itertools import pairwise

from corpus_server.agent import markers
from corpus_server.corpus.text import sentences

MAX_DRAFT_CHARACTERS = 20_000
END_OF_THOUGHT = "</think>"
# A fenced code block, even an unfinished one, or else one line.
_LINES = re.compile(r"[ \t]*(```+|~~~+)[^\n`]*\n(?:[\s\S]*?^[ \t]*\1[ \t]*$|[\s\S]*)\n*|[^\n]+\n*|\n+", re.M)
_TRAILING_MARKERS = re.compile(rf"(?:\s*{markers.MARKER}[.,;]?)+\s*")  # citations, such as " [1][2]."
# A sentence's end, with its citation after or before the full stop.
_MARKED_END = re.compile(r"""[.!?]["”’'“»]?(?: ?\[\d+\])+ |\d\][.!?] """)
# A list's number, a bare "Yes." or a bold label is judged with what follows it.
_INCOMPLETE = re.compile(
    r"(?i)[\s>*_#+-]*(?:\d{1,3}[.)]"
    r"|(?:yes|no|yeah|nope|absolutely|indeed|correct|of course|sure|certainly|exactly|definitely)[.!*]*)?\s*"
    r"|(?:\s*(?:[-*+]|\d{1,3}[.)]) +)?\*\*[^*\n]{1,40}(?:\*\*)?\.? *"
)
_CODE = re.compile(markers.CODE, re.M)
# A quotation mark that opens, as opposed to an apostrophe.
_OPENING_MARK = re.compile(r"""[“„«「]|(?<![\w.,!?])["‘'](?=[^\W\d]|[*_])|(?<![\w.,!?])"(?=\S)""")
# Words between quotation marks of any language.
_QUOTATION = re.compile(
    r"""„[^“”]*[“”]|“[^”]*”|«[^»]*»|「[^」]*」|(?<![\w.,!?])"[^"]*"|(?<![\w.,!?])[‘'].*?(?<=\S)[’'](?!\w)""", re.S
)
_MAY_BE_AN_ITEM = re.compile(r"\s*[-*+\d]")
_MAY_END = re.compile(r"[.!?。！？\n]")
_MAY_BE_A_MARKER = re.compile(r"[\[【][\d\s,;^–-]*")


def split_sentences(text: str) -> list[str]:
    """Split Markdown into sentences that, joined, give it back. A marker after a full stop stays with its sentence."""
    units: list[str] = []
    for line in _LINES.finditer(text):
        is_code = bool(line[1])
        pieces = [line[0]] if is_code else _pieces_of(line[0])
        for piece in pieces:
            lead = _TRAILING_MARKERS.match(piece)
            if units and lead and not units[-1].endswith("\n"):
                units[-1] += lead[0]
                piece = piece[lead.end() :]
            if units and not is_code and (not piece.strip() or _goes_on(units[-1], piece)):
                units[-1] += piece
            elif piece:
                units.append(piece)
    return units


def _pieces_of(line: str) -> list[str]:
    """Return a line's sentences, or the whole line if the splitter would lose any of it."""
    pieces = []
    for sentence in sentences(line):
        pieces += _cut_after_markers(sentence)
    return pieces if "".join(pieces) == line else [line]


def _cut_after_markers(text: str) -> list[str]:
    """Cut where a marker hides a sentence's end from the splitter."""
    cuts = [0, *(end.end() for end in _MARKED_END.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts) if start < end]


def _goes_on(sentence: str, following: str) -> bool:
    """Return whether a sentence cannot end here. A quotation that is never closed ends with its paragraph or item."""
    if _INCOMPLETE.fullmatch(sentence):
        return True
    if sentence.endswith("\n\n") or (sentence.endswith("\n") and _MAY_BE_AN_ITEM.match(following)):
        return False
    outside = _QUOTATION.sub("", _CODE.sub("", sentence))
    return bool(_OPENING_MARK.search(outside))


class SentenceStream:
    def __init__(self) -> None:
        self.text = ""
        self._pending = ""

    def feed(self, text: str) -> list[str]:
        """Take in more text, and return the sentences that are now whole."""
        self.text += text
        if len(self.text) > MAX_DRAFT_CHARACTERS:
            raise OverflowError(f"the reply passed the limit of {MAX_DRAFT_CHARACTERS} characters")
        self._pending += text
        if not _MAY_END.search(self._pending):
            return []
        *whole, self._pending = split_sentences(self._pending)
        # An unfinished marker such as "[1" belongs to the sentence before it, which must then wait too.
        if whole and _MAY_BE_A_MARKER.fullmatch(self._pending):
            self._pending = whole.pop() + self._pending
        return whole

    def finish(self, *, cut: bool) -> list[str]:
        """Return the sentences that are left.

        If the reply was `cut`, its last sentence is kept only if it has a marker and an end, such as a full stop. Half
        a sentence can say the opposite of the whole.
        """
        rest = split_sentences(self._pending)
        is_whole = bool(rest) and markers.cited(rest[-1]) and markers.without_markers(rest[-1]).strip()[-1:] in ".!?。"
        return rest[:-1] if cut and not is_whole else rest
