"""Attachments, diagrams, the site's own files, and its health."""

import logging
import os
import re
from pathlib import Path
from typing import Any, cast

from litestar import Response, get
from litestar.datastructures import CacheControlHeader
from litestar.params import FromPath
from litestar.types import ASGIApp
from msgspec import Struct
from starlette.responses import FileResponse

from corpus_server.bundled import ROOT
from corpus_server.corpus.rendering.media import is_shown_inline, media_type
from corpus_server.corpus.rendering.render import diagram_key, tikz_sources
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.index.meaning import MeaningIndex
from corpus_server.library.library import Library
from corpus_server.profile.introduction import portrait_of
from corpus_server.search.finder import Finder
from corpus_server.settings import Settings
from corpus_server.tools.sandbox import Sandbox
from corpus_server.web.dependencies import Given, reading
from corpus_server.web.diagrams import Diagrams
from corpus_server.web.pictures import Pictures
from corpus_server.web.problems import Problem, not_found
from corpus_server.web.visit import Request, Visit

log = logging.getLogger(__name__)
# Opened by itself, an SVG is a document. This lets it draw and nothing else.
_INERT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; media-src 'self'; sandbox"
)
_MERMAID_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; sandbox allow-scripts; frame-ancestors 'self'"
)
_STATIC = {
    file.relative_to(ROOT / "static").as_posix(): file for file in (ROOT / "static").rglob("*") if file.is_file()
}


class Health(Struct, frozen=True):
    search: str
    sandbox: str
    models: str


def _file(file: str | Path, headers: dict[str, str] | None = None, **options: Any) -> ASGIApp:
    """Return Starlette's response for a file, which serves the byte ranges that audio and PDF viewers ask for."""
    return cast(ASGIApp, FileResponse(file, headers=headers, **options))


def _picture(pictures: Pictures, file: Path) -> ASGIApp:
    try:
        picture = pictures.clean(file)
    except AskmeError as error:
        log.warning("A picture is not served, since its metadata cannot be taken out: %s", error)
        raise Problem(422, "This picture cannot be shown.") from error
    return _file(picture.file, {"Content-Security-Policy": _INERT_POLICY}, media_type=picture.media_type)


@get("/healthz")
async def health(meaning: Given[MeaningIndex], finder: Given[Finder], sandbox: Given[Sandbox]) -> Health:
    """Say which parts are in use, once every note is searchable. The status is 503 while the tool process is down."""
    if sandbox.is_down:
        raise Problem(503, "The tool process is down, so no question can be answered.", code="unavailable")
    return Health(finder.engine, sandbox.confinement, meaning.state)


@get("/files/{path:path}", include_in_schema=False)
@reading
def attachment(request: Request, library: Given[Library], pictures: Given[Pictures], visit: Given[Visit]) -> ASGIApp:
    """Serve a file that this reader may see. It must lie in the notes folder, and not be reached by a symbolic link."""
    path = request.scope["path"].removeprefix("/files/")
    files = visit.scope.collection.files
    root = library.notes_folder
    file = files.get(path) or next((files[name] for name in files if fold(name) == fold(path)), None)
    # The file may have been swapped for a symbolic link since the folder was read.
    if (
        not file
        or not Path(file).is_relative_to(root.resolve())
        or Path(file).resolve() != Path(file)
        or not os.access(file, os.R_OK)
    ):
        raise not_found()
    if library.is_being_replaced(file):
        raise Problem(503, "This file is being updated. Try again in a moment.", retry_after=1)
    kind = media_type(file)
    if kind == "application/pdf":  # a browser's viewer does not run under `sandbox`
        return _file(file, {"Content-Security-Policy": "frame-ancestors 'self'"}, media_type=kind)
    if kind.startswith("image/"):
        return _picture(pictures, Path(file))
    filename = None if is_shown_inline(file) else Path(file).name
    return _file(file, {"Content-Security-Policy": _INERT_POLICY}, media_type=kind, filename=filename)


@get("/static/{version:str}/{path:path}", include_in_schema=False)
async def static(path: FromPath[str]) -> ASGIApp:
    if path.lstrip("/") not in _STATIC:
        raise not_found()
    return _file(_STATIC[path.lstrip("/")], {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept"})


@get("/site.css", include_in_schema=False, cache_control=CacheControlHeader(max_age=60))
@reading
def owner_styles(settings: Given[Settings]) -> Response[bytes]:
    styles = ""
    if settings.accent:
        styles += f":root {{ --brand: {settings.accent}; }}\n"
    stylesheet = Path(settings.stylesheet)
    if stylesheet.is_file():
        styles += stylesheet.read_text(encoding="utf-8-sig", errors="replace")
    return Response(styles.encode(), media_type="text/css")


@get("/accent/{colour:str}", include_in_schema=False)
async def accent(colour: FromPath[str]) -> Response[str]:
    """Serve a page's own colour as a stylesheet, since the pages' policy allows no style within them."""
    if not re.fullmatch("[0-9a-f]{6}", colour):
        raise not_found()
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept"}
    return Response(f":root {{ --brand: #{colour}; }}", media_type="text/css", headers=headers)


@get("/photo", include_in_schema=False)
@reading
def photo(settings: Given[Settings], pictures: Given[Pictures], visit: Given[Visit]) -> ASGIApp:
    file = Path(settings.photo or portrait_of(visit.scope))
    if not file.is_file() or (not settings.photo and file.is_symlink()):
        raise not_found()
    return _picture(pictures, file)


@get(["/diagrams/mermaid.html", "/diagrams/mermaid.js"], include_in_schema=False)
async def mermaid(request: Request, diagrams: Given[Diagrams]) -> ASGIApp:
    """Serve the frame that Mermaid draws in.

    It needs inline styles, so the frame has no origin and can reach nothing.
    """
    if "mermaid" not in diagrams.languages:
        raise not_found()
    if request.scope["path"].endswith(".js"):
        return _file(diagrams.mermaid_script, {"Cache-Control": "public, max-age=86400"})
    return _file(_STATIC["mermaid-frame.html"], {"Content-Security-Policy": _MERMAID_POLICY})


@get("/diagrams/tikz/{key:str}/{path:path}", include_in_schema=False)
async def tikz(
    diagrams: Given[Diagrams], visit: Given[Visit], key: FromPath[str], path: FromPath[str]
) -> Response[bytes]:
    note = visit.scope.collection.page(path)
    if not note:
        raise not_found()
    source = next((source for source in tikz_sources(note) if diagram_key(source) == key), None)
    if source is None or "tikz" not in diagrams.languages:
        raise not_found()
    drawn = await diagrams.tikz(key, source)
    if not drawn:
        raise Problem(422, "This diagram cannot be drawn.")
    return Response(drawn, media_type="image/svg+xml", headers={"Content-Security-Policy": _INERT_POLICY})


ROUTES = [health, attachment, static, owner_styles, accent, photo, mermaid, tikz]
