"""A web page's own text, without its navigation and without what its styles hide."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any
from urllib.parse import urlsplit

import tinycss2
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from soupsieve import SelectorSyntaxError

from corpus_server.importing.document import (
    ISO_DATE_CHARACTERS,
    Contents,
    Document,
    RefusedFileError,
    escaped,
    hidden_words,
    is_too_faint,
    linked,
    raised,
)

UNREAD_STYLES = "askme could not tell what the page's linked stylesheet hides, so look for text that was hidden."
_NOT_TEXT = (
    "head, script, style, template, noscript, nav, form, button, svg, dialog, iframe, body > footer, [role=navigation]"
)
_BYLINE = "footer:has(.dt-published)"
_COMMENTS = "#comments, .comments, .comments-area, .subscription-widget-wrap, .subscription-widget-wrap-editor"
_UNSEEN = "[hidden], .hidden, .d-none, del, s, strike, img[width='1']"
# A CSS declaration that hides text, makes it tiny, moves it off the page or strikes it out.
_HIDING = re.compile(
    r"display:none|visibility:(?:hidden|collapse)|(?:opacity|font-size):(?:0|0?\.0\d*)[a-z%]*|font-size:[012](?:\.\d+)?p[xt]"
    r"|(?:left|top|text-indent):-\d{3,}\w*|text-decoration(?:-line)?:.*line-through.*|color:transparent|mso-hide:all"
)
_NOT_FOR_A_WIDE_SCREEN = re.compile(r"(?<!not )print|max-width|dark")
# Set by hand, not fitted. `benchmarks/cvs.py` shows what a change does.
SECTION_EMS = 1.12  # a short line in larger type than this is a section's heading
TITLE_EMS = 1.6  # and in larger type than this, the title
MAX_HEADING_WORDS = 5
_IN_AN_EM = {"px": 16, "pt": 12, "em": 1, "rem": 1, "%": 100}
_BOLD = re.compile(r"bold(?:er)?|[6-9]00")
Styles = dict[int, dict[str, str]]  # by the id of an element


def read(content: bytes) -> Contents:
    """Return a saved page as one document, and say what was left out."""
    page = BeautifulSoup(content, "lxml")
    if b"\0" in content and not (page.original_encoding or "").startswith("utf-16"):
        raise RefusedFileError("it is not HTML, whatever its name says")
    title = page.title.get_text(" ", strip=True) if page.title else ""
    date = page.select_one("meta[property='article:published_time'], time.dt-published")
    published = str(date.get("content") or date.get("datetime") or "")[:ISO_DATE_CHARACTERS] if date else ""
    sheets = [str(link["href"]) for link in page.select("link[rel~=stylesheet][href]:not([media=print])")]
    is_styled_elsewhere = any(not urlsplit(sheet).netloc for sheet in sheets)
    markdown, hidden = markdown_of(page)
    if not markdown:
        raise RefusedFileError("it has no text. A page that a script fills must be saved from the browser, complete")
    left_out = hidden_words(hidden)
    if is_styled_elsewhere:
        markdown = f"%% {UNREAD_STYLES} %%\n\n{markdown}"
        left_out = f"{left_out or 'nothing'}. {UNREAD_STYLES.rstrip('.')}"
    return Contents([Document(markdown=markdown, title=title, date=published)], left_out)


def markdown_of(page: BeautifulSoup) -> tuple[str, int]:
    """Return a page's Markdown, and the number of hidden words that were left out."""
    styles = _styles(page)
    unseen = [*page.select(_UNSEEN), *(tag for tag in page.find_all(True) if _is_hidden(tag, styles))]
    for tag in page.select(f"{_NOT_TEXT}, {_BYLINE}, {_COMMENTS}"):
        tag.extract()
    hidden = 0
    for tag in unseen:
        is_still_in_page = any(parent is page for parent in tag.parents)
        if is_still_in_page:
            tag.extract()
            hidden += len(tag.get_text(" ").split())
    _name_headings(page, styles)
    for tag in page.find_all(True):
        _keep_apart(tag, styles)
    articles = page.select("article")
    is_one_post = len(articles) == 1 and articles[0].h1
    main = articles[0] if is_one_post else page
    markdown = _Converter(heading_style="ATX", bullets="-", table_infer_header=True).convert_soup(main)
    markdown = re.sub(r"(?m)^[•◦▪●‣]\s+", "- ", markdown)
    return re.sub(r"\n{3,}", "\n\n", markdown).strip(), hidden


def _styles(page: BeautifulSoup) -> Styles:
    """Return each element's styles. A later rule wins, except that a value which hides text is never replaced."""
    styles: Styles = defaultdict(dict)

    def apply(tag: Tag, source: Any) -> None:
        own = styles[id(tag)]
        for node in tinycss2.parse_blocks_contents(source):
            if node.type == "declaration" and not _HIDING.fullmatch(f"{node.lower_name}:{own.get(node.lower_name)}"):
                own[node.lower_name] = tinycss2.serialize(node.value).replace(" ", "").lower()

    for sheet in page.select("style:not([media=print])"):
        for selector, source in _rules(tinycss2.parse_stylesheet(sheet.string or "")):
            with suppress(SelectorSyntaxError, NotImplementedError):
                for tag in page.select(selector):
                    apply(tag, source)
    for tag in page.select("[style]"):
        apply(tag, str(tag["style"]))
    return styles


def _rules(nodes: list[Any], within: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the style rules that hold on a wide screen, each with its selector."""
    for node in (node for node in nodes if node.type in ("qualified-rule", "at-rule") and node.content):
        prelude = tinycss2.serialize(node.prelude)
        selector = within
        if node.type == "qualified-rule":
            selector = _nested(prelude, within) if within else prelude
        elif all(map(_NOT_FOR_A_WIDE_SCREEN.search, prelude.split(","))):
            continue
        if selector:
            yield selector, node.content
        yield from _rules(tinycss2.parse_blocks_contents(node.content), selector)


def _nested(selector: str, outer: str) -> str:
    """Return a nested rule's selector in full: ":is(.job) p" for "p" or "& p" within ".job"."""
    parts = (part if "&" in part else f"& {part}" for part in selector.split(","))
    return ",".join(parts).replace("&", f":is({outer})")


def _is_hidden(tag: Tag, styles: Styles) -> bool:
    """Return whether an element's styles hide it, or give its own text nearly the colour of its background."""
    own = styles[id(tag)]
    is_shut = own.get("overflow") == "hidden" and any(
        re.fullmatch(r"0[a-z]*", own.get(name, "")) for name in ("height", "max-height", "width")
    )
    if is_shut or any(_HIDING.fullmatch(f"{name}:{value}") for name, value in own.items()):
        return tag.name not in ("html", "body")  # those are hidden only until a script has run
    if not tag.find(string=re.compile(r"\S"), recursive=False):
        return False
    outward = [styles[id(element)] for element in (tag, *tag.parents)]
    colours = (style.get("color") for style in outward)
    behind = (style.get(name) for style, name in product(outward, ("background", "background-color")))
    return is_too_faint(next(filter(None, colours), "black"), next(filter(None, behind), "white"))


def _name_headings(page: BeautifulSoup, styles: Styles) -> None:
    """Make headings of short lines that are large or set in capitals, where a page has no tags for them."""
    lacking = {name for name in ("h1", "h2") if not page.find(name)}
    for tag in page.select("p, div"):
        own = styles[id(tag)]
        size = re.match(r"(\d+(?:\.\d+)?)(px|pt|r?em|%)", own.get("font-size", ""))
        ems = float(size[1]) / _IN_AN_EM[size[2]] if size else 1
        is_section = ems > SECTION_EMS or own.get("text-transform") == "uppercase"
        name = "h1" if ems > TITLE_EMS else "h2"
        if is_section and name in lacking and tag.string and len(tag.string.split()) <= MAX_HEADING_WORDS:
            tag.name = name


def _keep_apart(tag: Tag, styles: Styles) -> None:
    """Change an element so that Markdown keeps what its styles and layout show.

    Parts that stand apart on a line, such as dates set to the right, get a " · " between them. Text that a style makes
    bold gets `<strong>`. A table that only lays out the page becomes plain blocks.
    """
    own = styles[id(tag)]
    inline = ("span", "time", "b", "strong", "em", "i", "small", "a")
    is_set_apart = own.get("float") == "right" or styles[id(tag.parent)].get("display") in ("flex", "grid")
    if is_set_apart and tag.name in inline:
        if own.get("float") == "right" and tag.parent:  # it comes first in the file, and last on its line
            line_end = tag.find_next_sibling(("br", "p", "div", "ul", "ol", "table"))
            if line_end:
                line_end.insert_before(tag)
            else:
                tag.parent.append(tag)
        if any(previous_sibling.get_text(strip=True) for previous_sibling in tag.previous_siblings):
            tag.insert_before(" · ")
    if _BOLD.fullmatch(own.get("font-weight", "")) and tag.name in ("span", "p", "div") and not tag.find(True):
        for words in list(tag.children):
            words.wrap(Tag(name="strong"))
    if tag.name == "table" and tag.select_one("ul, ol, table, h1, h2, h3"):
        for part in (tag, *tag.select("tbody, tr, td, th")):
            part.name = "div"


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: Any) -> str:
        if {"td", "th"} & parent_tags:
            return escaped(text).replace("|", r"\|")
        return escaped(text)

    def convert_a(self, el: Tag, text: str, parent_tags: Any) -> str:
        if "_noformat" not in parent_tags and el.img is None:
            return linked(text, str(el.get("href", "")))
        return text

    def convert_sup(self, el: Tag, text: str, parent_tags: Any) -> str:
        return raised(escaped(el.get_text()))

    def convert_img(self, el: Tag, text: str, parent_tags: Any) -> str:
        """Return a picture as a link to where it is, since nothing is fetched."""
        link = linked(escaped(" ".join(str(el.get("alt") or "Picture").split())), str(el.get("src", "")))
        return f"!{link}" if link.startswith("[") else ""

    def convert_pre(self, el: Tag, text: str, parent_tags: Any) -> str:
        longest_run = max(map(len, re.findall("`+", text)), default=0)
        bar = "`" * max(longest_run + 1, 3)
        if not text.strip():
            return ""
        return "\n\n{0}\n{1}\n{0}\n\n".format(bar, text.strip("\n"))
