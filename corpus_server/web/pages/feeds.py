"""What is written for machines. It tells of public notes only, whoever asks."""

import re
from typing import Any

from litestar import Response

from corpus_server.library.library import Library
from corpus_server.web.dependencies import Given, page_route
from corpus_server.web.navigation import by_section
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import Request, Visit

FEED_ENTRIES = 30
MAX_SITEMAP_NOTES = 49_000  # the protocol allows 50,000 addresses
_TYPES = {
    "sitemap.xml": "application/xml",
    "feed.xml": "application/atom+xml",
    "llms.txt": "text/plain",
    "robots.txt": "text/plain",
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@page_route(*(f"/{name}" for name in _TYPES))
def feed(request: Request, library: Given[Library], renderer: Given[Renderer]) -> Response[Any]:
    """Serve the feed, the sitemap or the like, whichever the address names."""
    name = request.scope["path"].strip("/")
    public = Visit(library)
    notes = [note for note in public.scope.collection.notes.values() if not note.meta.noindex]
    writings = public.scope.collection.derive(by_section)["writings"]
    dated = sorted(
        (note for note in writings or notes if note.meta.date and not note.meta.noindex),
        key=lambda note: note.meta.date,
        reverse=True,
    )
    text = renderer.render(f"feeds/{name}", public, listed=notes[:MAX_SITEMAP_NOTES], entries=dated[:FEED_ENTRIES])
    return Response(_NOT_IN_XML.sub("", text), media_type=_TYPES[name])


ROUTES = [feed]
