"""Notion's export. It has no config, but each page has an id in its name."""

import re

from msgspec.structs import replace

from corpus_server.corpus.dialects import markup
from corpus_server.corpus.dialects.base import Dialect
from corpus_server.corpus.names import last_name, stem
from corpus_server.corpus.note import FrontMatter
from corpus_server.corpus.parsing.fields import Leaf
from corpus_server.corpus.privacy.marks import is_privacy_key
from corpus_server.corpus.syntax.shield import CODE, Shield

ID_LENGTH = 32
_PROPERTIES = re.compile(r"\s*# .*\n\n((?:[^\n:]+:.*\n?)+)")  # the "Key: value" lines under the title
_ASIDE = re.compile(r"(?s)<aside>((?:(?!<aside>).){0,50000}?)</aside>")
# A link to another page at notion.so. The group holds its id.
_PAGE_ADDRESS = re.compile(r"(?<=\]\()https://(?:www\.)?notion\.so/[^\s)]*?([0-9a-f]{32})[^\s)]*")


class Notion(Dialect):
    name = "Notion"

    def properties(self, body: str) -> list[Leaf]:
        """Return the privacy marks among a database row's properties.

        They stand under its title, and stay in the text.
        """
        opening = _PROPERTIES.match(body)
        lines = opening[1] if opening else ""
        pairs = (line.partition(":") for line in lines.splitlines())
        return [((key.lower(),), value.strip()) for key, _, value in pairs if is_privacy_key(key)]

    def with_page_details(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        return replace(meta, aliases=(*meta.aliases, last_name(stem(file))), addresses=(stem(file)[-ID_LENGTH:],))

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        body = _PAGE_ADDRESS.sub(r"/\1", shield.mask_all(CODE, body))
        return _ASIDE.sub(lambda aside: markup.callout("note", aside[1]), body)
