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
from corpus_server.profile.introduction import portrait_of
from corpus_server.web.context import Web
from corpus_server.web.dependencies import TheVisit, TheWeb, reading
from corpus_server.web.problems import Problem, not_found
from corpus_server.web.visit import Request

log = logging.getLogger(__name__)
# Opened by itself, an SVG is a document. This lets it draw and nothing else.
_INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; media-src 'self'; sandbox"
_MERMAID = (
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
    """Starlette's, because it serves the byte ranges that audio and PDF viewers ask for."""
    return cast(ASGIApp, FileResponse(file, headers=headers, **options))


def _picture(web: Web, file: Path) -> ASGIApp:
    try:
        picture = web.pictures.clean(file)
    except AskmeError as error:
        log.warning("A picture is not served, since its metadata cannot be taken out: %s", error)
        raise Problem(422, "This picture cannot be shown.") from error
    return _file(picture.file, {"Content-Security-Policy": _INERT}, media_type=picture.media_type)


@get("/healthz")
async def health(web: TheWeb) -> Health:
    """Answers once every note is searchable, and with 503 while the tool process is down."""
    site = web.site
    if site.sandbox.is_down:
        raise Problem(503, "The tool process is down, so no question can be answered.", code="unavailable")
    return Health(site.finder.engine, site.sandbox.confinement, site.meaning.state)


@get("/files/{path:path}", include_in_schema=False)
@reading
def attachment(request: Request, web: TheWeb, visit: TheVisit) -> ASGIApp:
    path = request.scope["path"].removeprefix("/files/")
    files, root = visit.scope.collection.files, web.site.library.notes_folder
    place = files.get(path) or next((files[name] for name in files if fold(name) == fold(path)), None)
    # It may have been swapped for a symbolic link since the folder was read.
    if (
        not place
        or not Path(place).is_relative_to(root.resolve())
        or Path(place).resolve() != Path(place)
        or not os.access(place, os.R_OK)
    ):
        raise not_found()
    if web.site.library.is_being_replaced(place):
        raise Problem(503, "This file is being updated. Try again in a moment.", retry_after=1)
    kind = media_type(place)
    if kind == "application/pdf":  # a browser's viewer does not run under `sandbox`
        return _file(place, {"Content-Security-Policy": "frame-ancestors 'self'"}, media_type=kind)
    if kind.startswith("image/"):
        return _picture(web, Path(place))
    filename = None if is_shown_inline(place) else Path(place).name
    return _file(place, {"Content-Security-Policy": _INERT}, media_type=kind, filename=filename)


@get("/static/{version:str}/{path:path}", include_in_schema=False)
async def static(path: FromPath[str]) -> ASGIApp:
    if path.lstrip("/") not in _STATIC:
        raise not_found()
    return _file(_STATIC[path.lstrip("/")], {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept"})


@get("/site.css", include_in_schema=False, cache_control=CacheControlHeader(max_age=60))
@reading
def owner_styles(web: TheWeb, visit: TheVisit) -> Response[bytes]:
    settings = web.site.library.settings
    accent = f":root {{ --brand: {settings.accent}; }}\n" if settings.accent else ""
    own = (
        Path(settings.stylesheet).read_text(encoding="utf-8-sig", errors="replace")
        if Path(settings.stylesheet).is_file()
        else ""
    )
    return Response((accent + own).encode(), media_type="text/css")


@get("/accent/{colour:str}", include_in_schema=False)
async def accent(colour: FromPath[str]) -> Response[str]:
    """A page's own colour. The pages' policy allows no style within them."""
    if not re.fullmatch("[0-9a-f]{6}", colour):
        raise not_found()
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept"}
    return Response(f":root {{ --brand: #{colour}; }}", media_type="text/css", headers=headers)


@get("/photo", include_in_schema=False)
@reading
def photo(web: TheWeb, visit: TheVisit) -> ASGIApp:
    file = Path(web.site.library.settings.photo or portrait_of(visit.scope))
    if not file.is_file() or (not web.site.library.settings.photo and file.is_symlink()):
        raise not_found()
    return _picture(web, file)


@get(["/diagrams/mermaid.html", "/diagrams/mermaid.js"], include_in_schema=False)
async def mermaid(request: Request, web: TheWeb) -> ASGIApp:
    """Mermaid needs inline styles, so it draws in a frame that has no origin and can reach nothing."""
    diagrams = web.diagrams
    if "mermaid" not in diagrams.languages:
        raise not_found()
    if request.scope["path"].endswith(".js"):
        return _file(diagrams.mermaid_script, {"Cache-Control": "public, max-age=86400"})
    return _file(_STATIC["mermaid-frame.html"], {"Content-Security-Policy": _MERMAID})


@get("/diagrams/tikz/{key:str}/{path:path}", include_in_schema=False)
async def tikz(web: TheWeb, visit: TheVisit, key: FromPath[str], path: FromPath[str]) -> Response[bytes]:
    note = visit.scope.collection.page(path)
    source = next((source for source in tikz_sources(note) if diagram_key(source) == key), None) if note else None
    if source is None or "tikz" not in web.diagrams.languages:
        raise not_found()
    if not (drawn := await web.diagrams.tikz(key, source)):
        raise Problem(422, "This diagram cannot be drawn.")
    return Response(drawn, media_type="image/svg+xml", headers={"Content-Security-Policy": _INERT})


ROUTES = [health, attachment, static, owner_styles, accent, photo, mermaid, tikz]
