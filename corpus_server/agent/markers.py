"""Finds and rewrites citation markers such as [1], and escapes text that must not pass for markers or Markdown."""

import re
from collections.abc import Callable

# A fenced block of code, even an unfinished one, or code between backticks.
CODE = (
    r"(?P<fence>^[ \t>]*(?P<bar>```+|~~~+)[^\n`]*\n[\s\S]*?(?:^[ \t>]*(?P=bar)[ \t]*$|\Z))"
    r"|(?<![`\\])(?P<ticks>`+)(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)"
)
# [1], [1, 2], [3-5], [^1] or 【1】, but not the link [1](address).
MARKER = r"[\[【]\^?(?P<numbers>\d{1,6}(?:\s*[,;，–-]\s*\d{1,6})*)[\]】](?!\()"
# A citation such as [1]. Code and escapes are matched too, so that they are passed over.
_SCAN = re.compile(rf"{CODE}|\\.|(?P<space>(?<![ \t])[ \t]*){MARKER}", re.M)
# What must be escaped for text to stay text in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]【】<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]|(?<=\d)(?=[.)](?: |$))")
MAX_RANGE = 20  # of a marker such as [3-5]


def _numbers(match: re.Match[str]) -> list[int]:
    """Return the numbers in one marker: 1, 3, 4 and 5 for [1, 3-5]."""
    found: list[int] = []
    for part in re.split("[,;，]", match["numbers"]):
        ends = [int(end) for end in re.split("[–-]", part)]
        if len(ends) == 2 and 0 < ends[1] - ends[0] < MAX_RANGE:
            found += range(ends[0], ends[1] + 1)
        else:
            found += ends
    return list(dict.fromkeys(found))


def cited(markdown: str) -> list[int]:
    """Return the numbers that a text's markers cite, each once, in order of first use."""
    matches = (match for match in _SCAN.finditer(markdown) if match["numbers"])
    numbers: list[int] = []
    for match in matches:
        numbers += _numbers(match)
    return list(dict.fromkeys(numbers))


def rewrite(markdown: str, marker: Callable[[int], str]) -> str:
    """Replace each cited number with what `marker` gives for it. A marker left empty goes with the space before it."""

    def replace(match: re.Match[str]) -> str:
        if not match["numbers"]:
            return match[0]
        markers = "".join(dict.fromkeys(map(marker, _numbers(match))))
        return match["space"] + markers if markers else ""

    return _SCAN.sub(replace, markdown)


def without_markers(markdown: str) -> str:
    return rewrite(markdown, lambda _: "")


def as_text(line: str) -> str:
    """Return text as one line, escaped so that Markdown shows it as it is."""
    line = " ".join(line.split())

    def escape(match: re.Match[str]) -> str:
        # An empty match lies between a digit and "." or ")". That needs escaping only where "1." would open a list.
        opens_list = line[: match.start()].isdigit()
        return "\\" + match[0] if match[0] or opens_list else ""

    return _MARKUP.sub(escape, line)
