"""A note's stored parse to HTML, with its links and embeds resolved within one Collection."""

import hashlib
import re
import secrets
from collections.abc import Callable, Iterator
from html import escape
from urllib.parse import quote

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from msgspec.structs import replace

from corpus_server.corpus.collection import Collection, anchor_of
from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.page_blocks import is_page_block
from corpus_server.corpus.parsing import tokens as packed
from corpus_server.corpus.parsing.addresses import HTML_ADDRESS, attribute_address, is_external, read_address
from corpus_server.corpus.parsing.outline import link_of
from corpus_server.corpus.rendering.media import media_type
from corpus_server.corpus.rendering.sanitise import sanitise
from corpus_server.corpus.rendering.typeset import highlight, mathematics
from corpus_server.corpus.syntax import markdown
from corpus_server.corpus.syntax.wikilinks import SIZE, own_words
from corpus_server.corpus.text import fold
from corpus_server.corpus.urls import OWN_PAGES, file_url, folder_url, tag_url, with_fragment

MAX_EMBED_DEPTH = 5
MAX_EMBEDS = 200
MAX_EMBEDDED_BYTES = 4_000_000
LONG_FORMULA_ELEMENTS = 16  # it may be wider than a phone, and cannot wrap
_HEADING_TOKENS = 3  # its opening, its text and its closing
_IFRAME = re.compile(r"<iframe\b[^>]*>|</iframe\s*>", re.I)

# The page's own note, then each embed down to the one being rendered: a path, and a section's id or nothing.
_Trail = tuple[tuple[str, str], ...]


def render_note(
    note: Note,
    collection: Collection,
    diagrams: frozenset[str] = frozenset(),
    fill: Callable[[str], str] = lambda source: "",
) -> str:
    """Return a note's HTML. `diagrams` are the languages that can be drawn.

    `fill` makes an `askme` block's HTML, which is trusted.
    """
    page = _Page(collection, diagrams)
    html = sanitise(page.render(note, packed.unpack(note.tokens), ((note.path, ""),)))
    # Each `askme` block has left a placeholder, which is filled only now so that its HTML is not sanitised.
    empty = f"<{page.mark}>"
    html = re.sub(
        rf'<div class="{page.mark}-(\d+)"></div>', lambda place: fill(page.blocks[int(place[1])]) or empty, html
    )
    # A heading is dropped if all under it are `askme` blocks that have nothing for this reader.
    lone_heading = rf"<h([2-6])\b(?:(?!</h\1>).)*</h\1>(?:\s*{empty})+\s*(?=<h\1\b|<h2\b|\Z)"
    if page.blocks:
        return re.sub(lone_heading, "", html).replace(empty, "")
    return html


def address_of(link: Link, note: Note, collection: Collection) -> str:
    """Return where a link leads on the site, or nothing if that is nowhere."""
    file = collection.attachment(link, note)
    if file:
        page_of_a_pdf = f"#{link.fragment}" if re.fullmatch(r"page=\d+", link.fragment) else ""
        return file_url(file) + page_of_a_pdf
    tag = fold(link.target.strip("/")).removeprefix("tags/")
    if link.target.startswith("/tags/") and tag in collection.tags:
        return tag_url(tag)
    target = collection.resolve(link, note) or collection.resolve_unlisted(link, note)
    if target:
        return with_fragment(collection.url(target), anchor_of(target, link.fragment) or "")
    place = link.target.strip("/")
    if place in collection.folders:
        return folder_url(place) if place else "/"
    return link.target if link.target in OWN_PAGES else ""


def diagram_key(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:24]


def _language(token: Token) -> str:
    return next(iter(token.info.lower().split()), "")


def tikz_sources(note: Note) -> Iterator[str]:
    return (
        token.content for token in packed.unpack(note.tokens) if token.type == "fence" and _language(token) == "tikz"
    )


class _Page:
    """What a note and all that it embeds share while one page is rendered."""

    def __init__(self, collection: Collection, diagrams: frozenset[str]) -> None:
        self.collection = collection
        self.diagrams = diagrams
        self.embeds_left = MAX_EMBEDS
        self.bytes_left = MAX_EMBEDDED_BYTES
        self.blocks: list[str] = []  # the source of each `askme` block
        self.mark = secrets.token_hex(8)  # in each block's placeholder; random, so that a note cannot forge one

    def render(self, note: Note, tokens: list[Token], trail: _Trail) -> str:
        rewriter = _Rewriter(self, note, trail)
        renderer = markdown.renderer
        assert isinstance(renderer, RendererHTML)
        # `docId` keeps the ids of an embed's footnotes apart from the page's own.
        env = {"docId": f"e{self.embeds_left}"} if len(trail) > 1 else {}
        return renderer.render(rewriter.blocks(tokens), markdown.options, env)


def _html(markup: str) -> Token:
    return Token("html_inline", "", 0, content=markup)


class _Rewriter:
    """Replaces this syntax's own tokens with HTML, and leaves the rest to markdown-it."""

    def __init__(self, page: _Page, note: Note, trail: _Trail) -> None:
        self.page = page
        self.collection = page.collection
        self.note = note
        self.trail = trail
        self.embedded = len(trail) > 1
        _, section = trail[-1]
        self.is_one_section = bool(section)

    def blocks(self, tokens: list[Token]) -> list[Token]:
        """Return a note's tokens ready to render, with links and embeds resolved. The title is left to the page."""
        if tokens and tokens[0].info == "title":
            anchor = "" if self.embedded else f"<span{_id_attribute(tokens[0])}></span>"
            tokens = [_html(anchor), *tokens[_HEADING_TOKENS:]]
        self._level_headings(tokens)
        for index, token in enumerate(tokens):
            if self.embedded:
                token.attrs.pop("id", None)
            align = str(token.attrs.pop("style", ""))
            if align:
                token.attrs["class"] = align.replace("text-align:", "align-")
            if token.type == "inline":
                embeds_before = self.page.embeds_left
                token.children = list(self._inline(token))
                if self.page.embeds_left < embeds_before and tokens[index - 1].tag == "p":
                    # An embedded note is a <div>, which a <p> cannot hold.
                    closing = next(token for token in tokens[index:] if token.nesting < 0)
                    tokens[index - 1].tag = "div"
                    closing.tag = "div"
            else:
                markup = self._block(token)
                if markup:
                    tokens[index] = _html(markup)
        return tokens

    def _level_headings(self, tokens: list[Token]) -> None:
        """Give the headings new levels, so that the page's title is its one h1 and no level is skipped below it."""
        above: list[str] = []
        for token in tokens:
            if token.type == "heading_open":
                above = [*(tag for tag in above if tag < token.tag), token.tag]
            if token.type in ("heading_open", "heading_close"):
                token.tag = f"h{min(len(above) + 1, 6)}"

    def _block(self, token: Token) -> str:
        """Return the HTML that replaces a block-level token, or nothing if markdown-it is to render it."""
        match token.type:
            case "fence" | "code_block":
                return self._code(token)
            case "math_block":
                formula = mathematics(token.content, display=True)
                return f'<div class="formula" tabindex="0"{_id_attribute(token)}>{formula}</div>\n'
            case "html_block":
                anchor = f"<span{_id_attribute(token)}></span>" if _id_attribute(token) else ""
                return anchor + self._raw(token.content)
            case "table_open":
                return f'<div class="table" tabindex="0"{_id_attribute(token)}><table>\n'
            case "table_close":
                return "</table></div>\n"
        return ""

    def _code(self, token: Token) -> str:
        if is_page_block(token):
            self.page.blocks.append(token.content)
            return f'<div class="{self.page.mark}-{len(self.page.blocks) - 1}"></div>'
        language = _language(token)
        kind = f"language-{escape(language)}" if language else ""
        source = f'<code class="{kind}">{highlight(token.content, language)}</code>'
        if language not in self.page.diagrams:
            return f'<pre tabindex="0"{_id_attribute(token)}>{source}</pre>\n'
        if language == "mermaid":
            return f'<pre class="mermaid" tabindex="0"{_id_attribute(token)}>{source}</pre>\n'
        url = f"/diagrams/tikz/{diagram_key(token.content)}/{quote(self.note.path)}"
        return (
            f'<figure class="diagram"{_id_attribute(token)}><img src="{url}" alt="A diagram" loading="lazy">'
            f'<details><summary>Source</summary><pre tabindex="0">{source}</pre></details></figure>\n'
        )

    def _inline(self, inline: Token) -> Iterator[Token]:
        """Yield the tokens of one run of text, with askme's own kinds turned into HTML."""
        if inline.info:  # a task: "done" or "to do"
            checked = " checked" if inline.info == "done" else ""
            yield _html(f'<input type="checkbox" aria-label="{inline.info}"{checked}> ')
        closings: list[str] = []
        for token in inline.children or []:
            link = link_of(token)
            if token.type == "link_open":
                opening = self._link_opening(token, link)
                closing = "</a>" if opening else ""
                closings.append(closing)
                yield _html(opening)
            elif token.type == "link_close":
                yield _html(closings.pop())
            elif token.type == "image":
                yield _html(self._image(token, link, inside_link=bool(closings)))
            elif link and link.embed:
                yield _html(self._embed(link))
            elif link:
                yield _html(self._link(link))
            elif token.type == "tag":
                yield _html(self._tag(token.content))
            elif token.type == "math_inline":
                yield _html(_inline_formula(token.content))
            elif token.type == "math_inline_double":
                yield _html(f'<span class="formula" tabindex="0">{mathematics(token.content, display=True)}</span>')
            elif token.type == "html_inline":
                yield _html(self._raw(token.content))
            elif token.type != "footnote_ref" or not self.is_one_section:  # a section comes without footnotes
                yield token

    def _link_opening(self, token: Token, link: Link | None) -> str:
        """Return a Markdown link's opening tag, or nothing if it leads nowhere for this reader."""
        url = self._url(link) if link else str(token.attrs["href"])
        if not url:
            return ""
        kind = "internal" if link else "external"
        title = f' title="{escape(str(token.attrs["title"]))}"' if "title" in token.attrs else ""
        return f'<a class="{kind}" href="{escape(url)}"{title}>'

    def _image(self, token: Token, link: Link | None, *, inside_link: bool) -> str:
        alt = "".join(child.content for child in token.children or [])
        if link:
            return self._embed(replace(link, label=alt))
        return _remote(token, alt, inside_link)

    def _tag(self, name: str) -> str:
        """Return a tag as a link, or as text if only an unlisted note has it."""
        listed = fold(name) in self.collection.tags
        return f'<a class="tag" href="{tag_url(name)}">#{escape(name)}</a>' if listed else f"#{escape(name)}"

    def _url(self, link: Link) -> str:
        return address_of(link, self.note, self.collection)

    def _link(self, link: Link) -> str:
        words = escape(own_words(link) or self._referred_to(link))
        url = self._url(link)
        if url:
            return f'<a class="internal" href="{escape(url)}">{words}</a>'
        return words

    def _referred_to(self, link: Link) -> str:
        """Return the words for a link that has none of its own: the block that it names, or else the note's title."""
        target = self.collection.resolve(link, self.note)
        anchor = anchor_of(target, link.fragment) if target else None
        if not target:
            return ""
        return next((block.prose for block in target.blocks if block.anchor == anchor), target.title)

    def _embed(self, link: Link) -> str:
        """Return the HTML of an embedded file or note. One that embeds itself, or passes a limit, becomes a link."""
        file = self.collection.attachment(link, self.note)
        if file:
            return _media(file, self._url(link), link)
        target = self.collection.resolve(link, self.note)
        if not target:
            if self.collection.resolve_unlisted(link, self.note):
                return self._link(link)
            return "" if link.wiki else escape(link.label)  # the name of what is embedded may be a hidden note's title
        anchor = anchor_of(target, link.fragment) if link.fragment else ""
        if anchor is None or (target.path, anchor) in self.trail:
            return self._link(link)
        page = self.page
        if len(self.trail) > MAX_EMBED_DEPTH or page.embeds_left <= 0 or page.bytes_left < len(target.tokens):
            limits = f"{MAX_EMBEDS} embeds, {MAX_EMBED_DEPTH} deep, {MAX_EMBEDDED_BYTES // 1_000_000} MB"
            return f"{self._link(link)} <small>(not shown: past a page's limit of {limits})</small>"
        page.embeds_left -= 1
        page.bytes_left -= len(target.tokens)
        tokens = packed.unpack(target.tokens)
        shown = _section(tokens, anchor) if anchor else tokens
        body = page.render(target, shown, (*self.trail, (target.path, anchor)))
        source = f'<a class="internal" href="{escape(self._url(link))}">{escape(target.title)}</a>'
        return f'<div class="embed">{body}<p class="embed-source">From {source}</p></div>'

    def _raw(self, markup: str) -> str:
        """Return a note's own HTML with its addresses resolved.

        A frame becomes a link, and an image that is not among the site's files is dropped.
        """

        def resolved(match: re.Match[str]) -> str:
            address = attribute_address(match)
            url = address if is_external(address) else self._url(read_address(address))
            return f'{match[1]}="{escape(url)}"' if url else ""

        def frame_as_link(match: re.Match[str]) -> str:
            address = HTML_ADDRESS.search(match[0])
            url = escape(attribute_address(address)) if address else ""
            if not url:
                return ""
            return f'<a class="external" href="{url}">{url}</a>'

        markup = _IFRAME.sub(frame_as_link, HTML_ADDRESS.sub(resolved, markup))
        markup = re.sub(r'(?i)<img\b(?![^>]*\bsrc="/files/)[^>]*>', "", markup)
        return re.sub(r"(?i)<img\b(?![^>]*\balt\s*=)", '<img alt=""', markup)


def _id_attribute(token: Token) -> str:
    if "id" in token.attrs:
        return f' id="{escape(str(token.attrs["id"]))}"'
    return ""


def _inline_formula(tex: str) -> str:
    formula = mathematics(tex, display=False)
    if formula.count("<m") > LONG_FORMULA_ELEMENTS or "<mtext" in formula:
        return f'<span class="long-formula" tabindex="0">{formula}</span>'
    return formula


def _remote(image: Token, alt: str, inside_link: bool) -> str:
    """Return a link in place of an image on another site, since loading it would tell that site who is reading."""
    label = f"Image: {SIZE.sub('', alt)}" if SIZE.sub("", alt) else "Image"
    words = escape(label)
    if inside_link:
        return words
    return f'<a class="external" href="{escape(str(image.attrs["src"]))}">{words}</a>'


def _media(file: str, url: str, link: Link) -> str:
    kind = media_type(file)
    words = escape(own_words(link))
    size = SIZE.search(link.label)
    given = size.groups() if size else ()
    sides = zip(("width", "height"), given, strict=False)
    attributes = f'src="{url}"' + "".join(f' {side}="{pixels}"' for side, pixels in sides if pixels)
    if kind.startswith("image/"):
        return f'<img {attributes} alt="{words}" loading="lazy">'
    if kind.startswith(("audio/", "video/")):
        player = kind.partition("/")[0]
        return f'<{player} {attributes} controls preload="metadata" aria-label="{words}"></{player}>'
    download = f'<a class="download" href="{url}">{words}</a>'
    if kind.endswith("/pdf"):
        return f'<iframe {attributes} title="{words}" loading="lazy"></iframe>{download}'
    return download


def _section(tokens: list[Token], anchor: str) -> list[Token]:
    """Return the tokens of a heading with all below it, or of one named block."""
    start = next((index for index, token in enumerate(tokens) if token.attrs.get("id") == anchor), len(tokens))
    depth = 0
    for end in range(start, len(tokens)):
        first = tokens[start]
        token = tokens[end]
        depth += token.nesting
        if first.type == "heading_open":
            next_section = end > start and token.type == "heading_open" and depth == 1 and token.tag <= first.tag
            if next_section or depth < 0 or token.type == "footnote_block_open":
                return tokens[start:end]
        elif depth == 0:
            block = tokens[start : end + 1]
            if first.type == "list_item_open":
                return [_html("<ul>"), *block, _html("</ul>")]
            return block
    return tokens[start:]
