"""Keeps code and mathematics out of the way while the text around them is rewritten."""

import re

FENCE = (
    r"(?m:^(?P<margin>[ \t>]*(?:[-*+] +)?))(?P<bar>`{3,}(?=[^`\n]*$)|~{3,})(?s:.*?)(?:\n[ \t>]*(?P=bar)[`~]*[ \t]*$|\Z)"
)
CODE = rf"{FENCE}|(?<![`\\])(?P<ticks>`{{1,9}})(?!`).{{1,2000}}?(?<!`)(?P=ticks)(?!`)"
MATHS = r"\$\$(?s:.{1,10000}?)\$\$|\$(?=[^\s{])[^$\n]{1,1000}(?<=\S)\$(?![\d{])"
RESERVED = re.compile("[\ufdd0-\ufdef]")  # Unicode keeps these for a program's own use, so no note needs them
GONE = "\ufdd7"  # stands where a dialect cut something; a line with nothing else on it is not parsed
_MASK = re.compile("\ufdd5(\\d+)\ufdd6")  # a stand-in, with the index of the text that it stands for


class Shield:
    def __init__(self) -> None:
        self._masked: list[str] = []

    def mask(self, text: str) -> str:
        """Return a stand-in for each line, with the line's margin, so the block can still be indented or quoted."""
        return re.sub(r"[^\s>].*", self._stand_in, text)

    def mask_all(self, pattern: str, source: str) -> str:
        return re.sub(pattern, lambda found: self.mask(found[0]), source, flags=re.M)

    def unmask(self, text: str) -> str:
        return _MASK.sub(lambda found: self.unmask(self._masked[int(found[1])]), text)

    @staticmethod
    def is_code(line: str) -> bool:
        """Return whether a whole line is a stand-in."""
        return bool(_MASK.fullmatch(line.strip()))

    def _stand_in(self, line: re.Match[str]) -> str:
        self._masked.append(line[0])
        return f"\ufdd5{len(self._masked) - 1}\ufdd6"
