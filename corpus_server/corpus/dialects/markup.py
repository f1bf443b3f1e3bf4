"""What several tools' tags have in common, in our Markdown."""

import re
import textwrap
from collections.abc import Mapping
from urllib.parse import quote

from corpus_server.corpus.syntax.blocks import HEADING_ID
from corpus_server.corpus.syntax.shield import GONE

# One argument of a tag: perhaps name=, and then a value in any kind of quotes or none.
_ARGUMENT = re.compile(r"""(?:([\w:-]+)\s*=\s*)?(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|([^\s"'=]+))""")
# A heading that ends in {#id} or {.class}.
_HEADING_ATTRIBUTES = re.compile(r"(?m)^([ \t>]*#{1,6} .*?) *\\?\{:? ?(?:#([\w:.-]+)|\.)[^{}\n]*\} *$")
_PLAYERS = {"youtube": "https://www.youtube.com/watch?v=", "vimeo": "https://vimeo.com/"}
_IMAGE_FILE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif)(?:[#?]\S*)?$")
QUOTING = r"[\w-]*(?:[Qq]uote|[Tt]estimonial|[Ee]pigraph)[\w-]*"  # a tag whose text is someone else's


def arguments(text: str) -> dict[str, str]:
    """Return a tag's arguments by name, or else by position: `a.png alt=Me` gives {"0": "a.png", "alt": "Me"}."""
    found = enumerate(_ARGUMENT.findall(text))
    return {name.lower() or str(place): "".join(value).replace('\\"', '"') for place, (name, *value) in found}


def blank(text: str) -> str:
    """Return as many empty lines as a text has, so that the lines after it keep their numbers."""
    return "\n" * text.count("\n")


def gone(text: str) -> str:
    """Return the mark `GONE` for each line of a text, to stand in its place.

    A line with only that mark is later taken out. Unlike an empty line from `blank`, it splits no list or paragraph.
    """
    return GONE + f"\n{GONE}" * text.count("\n")


def unknown(tag: re.Match[str]) -> str:
    """Return what stands for a value that only the tool's own build could give.

    After a word that is "…", so that "I have {{ n }} patents" is not read as a whole sentence. Elsewhere it is nothing.
    """
    before = tag.string[max(tag.start() - 2, 0) : tag.start()]
    after = tag.string[tag.end() : tag.end() + 1]
    if re.fullmatch(r"\w ", before) and after != "/":
        return "…"
    return ""


def address(text: str) -> str:
    return quote(text.strip(), safe="/:#?&=%@~+,;")


def stand_in(name: str, given: Mapping[str, str]) -> str:
    """Return Markdown for a tag that shows an image, a player or a link, and nothing for any other."""
    words = re.sub(r"[\[\]\n]", " ", given.get("alt") or given.get("title") or given.get("text", ""))
    if name.lower() in _PLAYERS:
        video = given.get("id") or given.get("0")
        if video:
            url = video if "//" in video else _PLAYERS[name.lower()] + video
            return f"<{address(url)}>"
    image = next(filter(_IMAGE_FILE.search, given.values()), "")
    source = given.get("src") or image
    if source:
        return f"![{words}]({address(source)}) {given.get('caption') or given.get('title', '')}".strip()
    link = given.get("href") or given.get("url") or given.get("link", "")
    return f"[{words or link}]({address(link)})" if link else ""


def callout(kind: str, inner: str, title: str = "") -> str:
    """Return a callout to stand in place of two tags and the text between them."""
    first, *rest = inner.split("\n")
    if first.strip() or not rest:
        return f"\n\n> [!{kind}] {title}\n" + "".join(f"> {line.strip()}\n" for line in (first, *rest)) + "\n"
    margin = ""
    if not rest[-1].strip():  # the closing tag has a line of its own, and the callout takes its indent
        margin = rest.pop()
    lines = textwrap.dedent("\n".join(rest)).split("\n")
    return f"> [!{kind}] {title}\n" + "".join(f"{margin}> {line}\n" for line in lines)


def fenced(language: str, code: str) -> str:
    """Return code as a fenced block, or as inline code if it is one line."""
    longest_run = max(map(len, re.findall("`+", code)), default=2)
    bar = "`" * (longest_run + 1)
    if "\n" not in code:
        return f"{bar} {code} {bar}"
    last_line = code.rpartition("\n")[2]
    opening = "" if code.lstrip(" ").startswith("\n") else "\n"
    closing = "\n" if last_line.strip() else ""
    return f"{bar.ljust(3, '`')}{language}{opening}{code}{closing}{bar.ljust(3, '`')}"


def with_heading_ids(body: str) -> str:
    """Return a body with `{#id}` after a heading turned into our mark for it, and other attributes dropped."""

    def heading(line: re.Match[str]) -> str:
        if line[2]:
            return line[1] + HEADING_ID + line[2]
        return line[1]

    return _HEADING_ATTRIBUTES.sub(heading, body)
