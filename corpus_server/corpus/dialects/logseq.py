"""Logseq: outlines, with properties, block references and macros."""

import re
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from corpus_server.corpus.configs import text_of
from corpus_server.corpus.dialects import markup
from corpus_server.corpus.dialects.base import SiteDialect, is_repository_file
from corpus_server.corpus.names import stem
from corpus_server.corpus.note import FrontMatter, UnreadableError
from corpus_server.corpus.parsing.fields import Leaf
from corpus_server.corpus.privacy.generators import (
    Rules,
    hiding_under,
)
from corpus_server.corpus.privacy.marks import is_privacy_key
from corpus_server.corpus.syntax.shield import CODE, GONE, MATHS, Shield
from corpus_server.corpus.syntax.wikilinks import UUID
from corpus_server.corpus.text import fold

CONFIGS = ("logseq/config.edn",)
_PROPERTY = re.compile(r"(?m)^([ \t]*(?:- )?)([\w.?-]+)::(?:[^\S\n](.*))?$")  # key:: value
# A run of such lines at the top of a page.
_PAGE_PROPERTIES = re.compile(r"\s*(?:- )?(?:[ \t]*[\w.?-]+::(?:[^\S\n].*)?(?:\n|\Z))+")
# The properties that Logseq keeps for itself, and does not show.
_BOOKKEEPING = re.compile(
    r"id|collapsed|heading|icon|filters|public|exclude.from.graph.view|background.color|(?:created|updated|last.modified).at|todo|doing|done|now|later"
    r"|template(?:-.*)?|(?:logseq\.|card-|query-|hl-|ls-).*"
)
# A task's logbook, schedule or deadline.
_TIMES = re.compile(r"(?m)^[ \t]*(?::LOGBOOK:(?s:.{0,50000}?):END:|(?:SCHEDULED|DEADLINE): <.*)$")
_BOX = re.compile(r"(?is)#\+BEGIN_(\w+)([^\n]*)(.{0,50000}?)#\+END_\1")  # #+BEGIN_QUOTE … #+END_QUOTE
# "- TODO [#A] words": the bullet, the state and the words.
_TASK = re.compile(r"(?m)^([ \t]*- )(TODO|DOING|NOW|LATER|WAIT(?:ING)?|IN-PROGRESS|DONE) +(?:\[#[ABC]\] +)?(.*)")
_CANCELLED = re.compile(r"(?m)^([ \t]*)(?:- (?:#+ )?|#+ )CANCELL?ED .*(?:\n\1[ \t].*)*")  # with all that is under it
_MACRO = re.compile(r"\{\{\{?([\w-]+) ?(.{0,2000}?)\}\}\}?")  # {{name arguments}}
_REFERENCE = re.compile(rf"(?:\[([^\]\n]+)\]\()?\(\(({UUID})\)\)(?(1)\))")  # ((id)) or [words](((id)))
_LABELLED_LINK = re.compile(r"\[([^\[\]\n]+)\]\(\[\[([^\]\n]+)\]\]\)")  # [words]([[page]])
# An image's {:size}, Hiccup markup such as [:div …], or an empty bullet.
_DECORATION = re.compile(
    r"(?m)(?<=\))\{:[^{}\n]*\}|(?<![^\s-])\[:(?:div|span|img|iframe|a|p|h\d)\b.*\]|^[ \t]*-[ \t]*$"
)


class Logseq(SiteDialect):
    name = "Logseq"
    configs = CONFIGS
    tool_folders = ("logseq",)
    publishes = False

    @cached_property
    def _home(self) -> str:
        """The folded name of the page that the config gives as `:default-home`, or nothing."""
        with suppress(OSError, ValueError, UnreadableError):
            found = re.search(r'(?m)^[^;\n]*:default-home\s*\{[^}]*:page\s+"([^"]+)', text_of(self.config.file))
            if found:
                return fold(found[1])
        return ""

    @cached_property
    def key(self) -> str:
        return f"{super().key} {self._home}"

    def properties(self, body: str) -> list[Leaf]:
        opening = _PAGE_PROPERTIES.match(body)
        if not opening:
            return []
        leaves: list[Leaf] = []
        for _, name, value in _PROPERTY.findall(opening[0]):
            key = fold(name)
            items = re.split(r",(?![^\[]*\]\])", value) if key in ("alias", "tags") else [value]
            leaves += [((key, str(place)), item.strip()) for place, item in enumerate(items)]
        return leaves

    def with_page_details(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        if self.is_whole_site and "/" not in self.config.from_site(file) and is_repository_file(file):
            raise UnreadableError("the repository's own file, not a page of Logseq's")
        name = unquote(stem(file).rpartition("/")[2].replace("___", "/"))
        with suppress(ValueError):  # a journal's file 2024_03_01 is the page "Mar 1st, 2024"
            day = datetime.strptime(name, "%Y_%m_%d")
            ending = "th" if day.day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
            name = f"{day:%b} {day.day}{ending}, {day.year}"
        title = meta.title or name
        return replace(meta, title=title, home=fold(title) == self._home)

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        """Turn an outline, with its properties, tasks and macros, into plain Markdown."""
        opening = _PAGE_PROPERTIES.match(body)
        if opening:
            body = _PROPERTY.sub(_page_property, opening[0]) + body[opening.end() :]
        body = shield.mask_all(f"{CODE}|{MATHS}", body)
        body = _BOX.sub(lambda box: _box(box, shield), body)
        body = _TIMES.sub(lambda found: markup.gone(found[0]), body)
        body = _CANCELLED.sub(_struck_out, body)
        body = _TASK.sub(_task, body)
        body = _MACRO.sub(_macro, body)
        body = _REFERENCE.sub(lambda found: f"[[#^{found[2]}|{found[1] or ''}]]", body)
        body = _LABELLED_LINK.sub(r"[[\2|\1]]", body).replace("#[[", "[[")
        body = re.sub(r"\^\^(.+?)\^\^", r"==\1==", body)  # a highlight
        body = _DECORATION.sub("", body)
        return "\n".join(_outline(body.split("\n")))


def hiding_rules(config: Path) -> Rules:
    """Return what the config lists under `:hidden`."""
    without_comments = re.sub(r'("(?:\\.|[^"\\])*")|;.*', lambda match: match[1] or "", text_of(config))
    lists = re.findall(r':hidden\s*\[((?:"(?:\\.|[^"\\])*"|[^\]"])*)', without_comments)
    hiding = []
    for name in re.findall(r'"([^"]+)"', " ".join(lists)):
        hiding.append(hiding_under(":hidden", name.lstrip("/")))
        hiding.append(hiding_under(":hidden", f"pages/{name.lstrip('/')}"))
    return Rules(hiding)


def _box(box: re.Match[str], shield: Shield) -> str:
    kind = box[1].lower()
    if kind in ("src", "example", "export"):
        return shield.mask(markup.fenced(box[2].strip(), box[3]))
    if kind == "query":
        return markup.gone(box[0])
    return markup.callout(kind, box[3])


def _page_property(found: re.Match[str]) -> str:
    """Drop a page's property that was read as front matter, such as `title::`. Keep the facts that Logseq shows."""
    key = fold(found[2])
    is_read = key in ("title", "alias", "tags", "description", "date") or (is_privacy_key(key) and key != "role")
    return f"{found[1]}id::" if is_read else found[0]  # `_outline` takes an empty `id::` out, as bookkeeping


def _struck_out(block: re.Match[str]) -> str:
    """Return a cancelled task and all under it with each line struck out, except for Logseq's bookkeeping."""

    def line(found: re.Match[str]) -> str:
        as_property = _PROPERTY.match(found[0])
        if as_property and _BOOKKEEPING.fullmatch(as_property[2]):
            return found[0]
        return f"{found[1]}~~{found[2].strip()}~~"

    return re.sub(r"(?m)^([ \t]*+(?:- )?+(?:#+ )?+)(?:CANCELL?ED +(?:\[#[ABC]\] +)?)?(\S.*)", line, block[0])


def _task(task: re.Match[str]) -> str:
    tick = "x" if task[2] == "DONE" else " "
    return f"{task[1]}[{tick}] {task[3]}"


def _macro(macro: re.Match[str]) -> str:
    name = macro[1]
    given = macro[2].strip()
    if name == "embed":
        return f"!{given}"
    if name == "cloze" or given.startswith("https://"):
        return given
    return ""


def _outline(lines: list[str]) -> list[str]:
    """Return the lines with each block's id at the end of its text, and without its other bookkeeping."""
    last_text = 0  # the index of the latest line with text on it
    under_a_heading = False
    for at, line in enumerate(lines):
        if line[:1].strip():
            under_a_heading = line.startswith("#")
        elif under_a_heading:  # Logseq gives a heading no dash, so what is under it would be code
            line = lines[at] = line.removeprefix("\t")
        found = _PROPERTY.match(line)
        if not found:
            if line.strip(f" \t{GONE}"):
                last_text = at
            continue
        margin, key, value = found.groups(default="")
        if not _BOOKKEEPING.fullmatch(key):
            lines[at] = f"{margin}{key}: {value}"
            continue
        lines[at] = margin if "-" in margin else markup.gone("")
        if key == "id" and re.fullmatch(UUID, value.strip()) and not Shield.is_code(lines[last_text]):
            lines[last_text] += f" ^{value.strip()}"
    return lines
