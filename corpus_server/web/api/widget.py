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
from corpus_server.web.context import ChatSetup, excerpt
from corpus_server.web.dependencies import TheVisit, TheWeb, reading
from corpus_server.web.visit import Request

REM_PIXELS = 16
_REM = re.compile(r"(\d*\.?\d+)rem\b")
_MODULES = ("dom.js", "client.js", "turn.js", "belongings.js", "proposal.js", "chat.js", "widget.js")


class Listed(Struct, frozen=True):
    title: str
    url: str
    date: str
    excerpt: str


@cache
def _script(accent: str) -> bytes:
    """The site's own modules as one classic script, which another origin can load with a plain tag."""

    def read(*names: str) -> str:
        return "\n".join((ROOT / "static" / name).read_text(encoding="utf-8") for name in names)

    code = re.sub(r"(?m)^import .*\n|^export ", "", read(*_MODULES))
    code = re.sub(r"(?m)^ *(?://|/\*\*).*\n|^ +", "", code)  # lines of comment, and indents
    # A rem is the host page's to set, and many make it 10 pixels.
    styles = _REM.sub(lambda rem: f"{float(rem[1]) * REM_PIXELS:g}px", read("theme.css", "chat.css", "widget.css"))
    if accent:
        styles += f":host {{ --brand: {accent}; }}"
    return f"(() => {{\nconst STYLES = {to_json(styles)};\n{code}}})();\n".encode()


@get("/widget.js", include_in_schema=False)
@reading
def script(request: Request, web: TheWeb, visit: TheVisit) -> Response[Any]:
    zipped = "gzip" in request.headers.get("accept-encoding", "")
    headers = {"Cache-Control": "public, max-age=3600", "Vary": "Accept-Encoding"}
    headers |= {"Content-Encoding": "gzip"} if zipped else {}
    content = _script(web.site.settings.accent)
    return Response(gzip.compress(content) if zipped else content, media_type="text/javascript", headers=headers)


@get("/api/chat")
@reading
def setup(web: TheWeb, visit: TheVisit) -> ChatSetup:
    """What a chat box shows before its first question."""
    return web.chat_setup(visit)


@get("/api/notes")
@reading
def notes(
    web: TheWeb,
    visit: TheVisit,
    subtree: FromQuery[str] = "",
    sort: FromQuery[Literal["date", "title"]] = "date",
    limit: Annotated[int, QueryParameter(ge=1, le=100)] = 10,
) -> list[Listed]:
    """Public notes under a folder, newest first or by title."""
    collection = web.site.library.scope(Audience()).collection
    prefix = fold(subtree.strip("/") + "/").lstrip("/")
    found = [
        n
        for n in collection.notes.values()
        if fold(n.path).startswith(prefix) and collection.page_of(n.folder) is not n
    ]
    found.sort(key=lambda note: note.meta.date if sort == "date" else fold(note.title), reverse=sort == "date")
    return [Listed(note.title, collection.url(note), note.meta.date, excerpt(note)) for note in found[:limit]]


ROUTES = [script, setup, notes]
