"""The chat and a list of notes, for other sites."""

import gzip
import re
from functools import cache
from typing import Annotated, Any, Literal

from litestar import Response, get
from litestar.params import FromQuery, QueryParameter
from msgspec import Struct

from corpus_server.access.scope import Audience
from corpus_server.bundled import ROOT
from corpus_server.corpus.text import fold
from corpus_server.database import to_json
from corpus_server.library.library import Library
from corpus_server.settings import Settings
from corpus_server.web.dependencies import Given, reading
from corpus_server.web.filters import excerpt
from corpus_server.web.renderer import ChatSetup, Renderer
from corpus_server.web.visit import Request, Visit

REM_PIXELS = 16
_REM = re.compile(r"(\d*\.?\d+)rem\b")
_MODULES = ("dom.js", "client.js", "turn.js", "belongings.js", "proposal.js", "chat.js", "widget.js")


class ListedNote(Struct, frozen=True):
    title: str
    url: str
    date: str
    excerpt: str


@cache
def _script(accent: str) -> bytes:
    """Return the site's own modules as one classic script, which another origin can load with a plain tag."""

    def read(*names: str) -> str:
        return "\n".join((ROOT / "static" / name).read_text(encoding="utf-8") for name in names)

    code = re.sub(r"(?m)^import .*\n|^export ", "", read(*_MODULES))
    code = re.sub(r"(?m)^ *(?://|/\*\*).*\n|^ +", "", code)  # lines of comment, and indents
    # Sizes in rem become pixels, since the host page sets the size of a rem, and many make it 10 pixels.
    styles = _REM.sub(lambda rem: f"{float(rem[1]) * REM_PIXELS:g}px", read("theme.css", "chat.css", "widget.css"))
    if accent:
        styles += f":host {{ --brand: {accent}; }}"
    return f"(() => {{\nconst STYLES = {to_json(styles)};\n{code}}})();\n".encode()


@get("/widget.js", include_in_schema=False)
@reading
def script(request: Request, settings: Given[Settings]) -> Response[Any]:
    headers = {"Cache-Control": "public, max-age=3600", "Vary": "Accept-Encoding"}
    content = _script(settings.accent)
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
        content = gzip.compress(content)
    return Response(content, media_type="text/javascript", headers=headers)


@get("/api/chat")
@reading
def setup(renderer: Given[Renderer], visit: Given[Visit]) -> ChatSetup:
    """Give what a chat box shows before its first question."""
    return renderer.chat_setup(visit)


@get("/api/notes")
@reading
def notes(
    library: Given[Library],
    subtree: FromQuery[str] = "",
    sort: FromQuery[Literal["date", "title"]] = "date",
    limit: Annotated[int, QueryParameter(ge=1, le=100)] = 10,
) -> list[ListedNote]:
    """List the public notes under a folder, newest first or by title."""
    collection = library.scope(Audience()).collection
    prefix = fold(subtree.strip("/") + "/").lstrip("/")
    found = [
        note
        for note in collection.notes.values()
        if fold(note.path).startswith(prefix) and collection.page_of(note.folder) is not note
    ]
    if sort == "date":
        found.sort(key=lambda note: note.meta.date, reverse=True)
    else:
        found.sort(key=lambda note: fold(note.title))
    return [ListedNote(note.title, collection.url(note), note.meta.date, excerpt(note)) for note in found[:limit]]


ROUTES = [script, setup, notes]
