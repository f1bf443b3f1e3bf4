"""What a Markdown or HTML address points at."""

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from corpus_server.corpus.note import Link

# An HTML attribute that holds an address, and its value.
HTML_ADDRESS = re.compile(r"""(?<=\s)(src|href|poster)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.I)
_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")


def is_external(address: str) -> bool:
    return bool(_EXTERNAL.match(address))


def read_address(address: str, *, embed: bool = False) -> Link:
    target, _, fragment = address.partition("#")
    return Link(unquote(target), unquote(fragment), wiki=False, embed=embed)


def attribute_address(match: re.Match[str]) -> str:
    return html.unescape(match[2].strip("\"'")).strip()


def html_links(source: str) -> Iterator[Link]:
    for match in HTML_ADDRESS.finditer(source):
        address = attribute_address(match)
        if not is_external(address):
            yield read_address(address, embed=match[1].lower() != "href")
