"""A note's or a folder's page, and its preview."""

import math
import re
from itertools import dropwhile, takewhile
from typing import Any
from urllib.parse import quote, unquote

from cachetools import LRUCache
from litestar import MediaType, Response, get
from litestar.params import FromQuery
from litestar.response import Redirect
from msgspec import Struct

from corpus_server.corpus.collection import Collection, Edge, Folder
from corpus_server.corpus.names import ancestors
from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.rendering.media import is_shown_inline
from corpus_server.corpus.syntax.wikilinks import own_words
from corpus_server.corpus.text import sentences, shorten
from corpus_server.corpus.urls import file_url, folder_url
from corpus_server.prepared.index import PreparedIndex
from corpus_server.profile.profile import profile_of
from corpus_server.web.blocks import Body
from corpus_server.web.dependencies import Given, page_route, reading
from corpus_server.web.filters import excerpt, typeset
from corpus_server.web.navigation import data_behind
from corpus_server.web.problems import not_found
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import Request, Visit
from corpus_server.web.workers import Workers

CACHED_BYTES = 16_000_000
MAX_BACKLINKS = 100
BACKLINK_CHARACTERS = 280
CONTENTS_LEVELS = 2  # of headings, in a note's table of contents
PAGE_NOTES = 300  # on one page of a list
PREVIEW_CHARACTERS = 320
PREVIEW_BLOCKS = 5
_SECTION_LABELS = {"wiki": "Notes", "writings": "Writings", "output": "Work"}


class Backlink(Struct, frozen=True):
    note: Note
    sentence: str
    anchor: str


class Preview(Struct, frozen=True):
    title: str
    text: str
    html: str


def _page_cache(collection: Collection) -> LRUCache[object, bytes]:
    """Make the cache of pages as anonymous visitors get them. It is dropped with its Collection at any change."""
    return LRUCache(CACHED_BYTES, getsizeof=len)


@get(["/wiki/{path:path}", "/writings/{path:path}", "/output/{path:path}"], include_in_schema=False)
async def note_page(request: Request, visit: Given[Visit]) -> Response[Any]:
    """Serve a note or a folder, from the cache if the visitor is a stranger."""
    # These are not parameters, since Litestar would start a task to inject each, and this is the commonest request.
    renderer: Renderer = request.app.state.renderer
    workers: Workers = request.app.state.workers
    prepared: PreparedIndex = request.app.state.prepared
    address = request.scope["path"]
    collection = visit.scope.collection
    # `?page=` is all of the query that goes into the cache's key. It is capped at the pages that all the notes fill.
    page = min(page_number(request), len(collection.notes) // PAGE_NOTES + 1)
    cache = collection.derive(_page_cache) if visit.anonymous else None
    key = (address, page, prepared.stamp, *renderer.offered(visit).items())
    cached = None if cache is None else cache.get(key)
    if cached:
        return Response(cached, media_type=MediaType.HTML)
    response, is_cacheable = await workers.read(visit, lambda: _respond(renderer, visit, address, page))
    # At four bytes a character at most, a page within this length is sure to fit in the cache.
    if cache is not None and is_cacheable and len(response.content) < CACHED_BYTES // 4:
        cache[key] = response.content.encode()
    return response


def _respond(renderer: Renderer, visit: Visit, address: str, page: int) -> tuple[Response[Any], bool]:
    """Return the page at an address, and whether it depends on nothing but the notes."""
    collection = visit.scope.collection
    section, _, path = address.strip("/").partition("/")
    note = collection.page_at(f"/{section}/{quote(path)}")
    data_file = data_behind(note, visit.scope)
    if data_file:
        return Redirect(collection.url(data_file), status_code=307), False

    # A folder and its own page, such as `projects/index`, are shown together, whichever of them the address names.
    folder = None
    if note and note.folder and collection.page_of(note.folder) is note:
        folder = collection.folders[note.folder]
    elif not note and section == "wiki" and path in collection.folders:
        folder = collection.folders[path]
        note = collection.page_of(path)

    if note:
        view = note_view(renderer, visit, note)
        template = "page.html" if note.meta.wide else "note.html"
        response = renderer.page(template, visit, is_home=False, **view, **listing(collection, folder, page))
        return response, not view["body"].block_count
    if folder:
        crumbs = _crumbs(collection, path)[:-1]  # without the folder itself
        return renderer.page("folder.html", visit, crumbs=crumbs, **listing(collection, folder, page)), True

    meant = _meant(collection, section, path)
    if not meant:
        raise not_found()
    return Redirect(collection.url(meant), status_code=307), False


def _meant(collection: Collection, section: str, path: str) -> Note | None:
    """Return the note to redirect to from an address that no page has, or None.

    It tries, in order: the note's path in any case, a permalink under any section, the note's address on the site that
    another tool made, and the path that it had before a rename.
    """
    folders = {"writings": collection.sections.writings, "output": collection.sections.output}.get(section, ())
    paths = (path, *(f"{folder}/{path}" for folder in folders))
    by_path = map(collection.page, paths)
    by_permalink = (collection.page_at(f"/{other}/{quote(path)}") for other in ("wiki", "writings", "output"))
    by_permalink = (note for note in by_permalink if note and note.meta.permalink)
    by_former_path = map(collection.now_at, paths)
    candidates = [*by_path, *by_permalink, *collection.addressed(path), *by_former_path]
    return next((note for note in candidates if note), None)


@page_route("/{path:path}")
def permalink(request: Request, visit: Given[Visit]) -> Response[Any]:
    """Redirect a link that was made for another publisher, which served notes and permalinks at the root."""
    collection = visit.scope.collection
    path = request.scope["path"].strip("/")
    cvs = profile_of(visit.scope).cvs if path in ("cv", "resume") else ()
    note = _meant(collection, "wiki", path) or next(iter(cvs), None)
    if note:
        return Redirect(collection.url(data_behind(note, visit.scope) or note), status_code=307)
    raise not_found()


@get("/api/preview")
@reading
def preview(visit: Given[Visit], url: FromQuery[str]) -> Preview:
    """Give the title and opening of the note at a page's address, or of the part of it that the address names."""
    address, _, anchor = url.partition("#")
    note = visit.scope.collection.page_at(address)
    if not note:
        raise not_found()
    title = note.title
    text = excerpt(note, PREVIEW_CHARACTERS)
    # The blocks from the anchor on. For a heading, they are cut to what stands under it.
    onward = list(dropwhile(lambda block: block.anchor != unquote(anchor), note.blocks)) if anchor else []
    if onward and onward[0].kind == "heading":
        heading, *rest = onward
        title = f"{note.title} › {heading.text}"
        onward = list(takewhile(lambda block: block.kind != "heading" or block.level > heading.level, rest))
        text = ""
    if onward:
        opening = " ".join(block.prose for block in onward[:PREVIEW_BLOCKS] if block.kind != "heading")
        text = shorten(opening, PREVIEW_CHARACTERS)
    return Preview(title, text, str(typeset(text)))


def page_number(request: Request) -> int:
    given = request.query_params.get("page", "1")
    if not re.fullmatch("[0-9]{1,6}", given):
        return 1
    return max(int(given), 1)


def paged(notes: list[Note], page: int) -> dict[str, Any]:
    return {
        "listed": notes[(page - 1) * PAGE_NOTES : page * PAGE_NOTES],
        "page": page,
        "pages": math.ceil(len(notes) / PAGE_NOTES),
    }


def listing(collection: Collection, folder: Folder | None, page: int) -> dict[str, Any]:
    """Return what a template needs to list one page of a folder's notes."""
    shown = collection.as_shown(folder) if folder else None
    notes = shown.notes if shown else []
    by_title = sorted(notes, key=lambda note: note.title.casefold())
    return {"folder": shown, **paged(by_title, page)}


def downloads(collection: Collection, note: Note) -> list[str]:
    """Return the files that a note offers: those that it names as downloads, and those that no page can show."""
    files = []
    for link in note.links:
        file = collection.attachment(link, note)
        if file and (link.target in note.meta.downloads or not is_shown_inline(file)):
            files.append(file)
    return list(dict.fromkeys(files))


def note_view(renderer: Renderer, visit: Visit, note: Note) -> dict[str, Any]:
    """Return what a note's template shows: its body, contents, backlinks, downloads and picture."""
    collection = visit.scope.collection
    body = Body(renderer, visit, note)
    headings = [heading for heading in note.headings if heading.text != note.title]
    if body.block_count:  # an `askme` block that came out empty has taken its heading with it
        headings = [heading for heading in headings if f'id="{heading.anchor}"' in body.html]
    levels = sorted({heading.level for heading in headings})[:CONTENTS_LEVELS]
    first_links: dict[str, Edge] = {}  # from each note that links here, by its path
    for edge in collection.incoming(note):
        first_links.setdefault(edge.source.path, edge)
    image = collection.attachment(Link(note.meta.image), note)
    return {
        "note": note,
        "section": collection.sections.place(note.path)[0],
        "body": body,
        "is_cv": note in profile_of(visit.scope).cvs,
        "crumbs": _crumbs(collection, note.folder),
        "contents": [(heading, levels.index(heading.level)) for heading in headings if heading.level in levels],
        "backlinks": [_backlink(edge.source, edge.link) for edge in list(first_links.values())[:MAX_BACKLINKS]],
        "more_backlinks": max(len(first_links) - MAX_BACKLINKS, 0),
        "downloads": downloads(collection, note),
        "image": file_url(image) if image else "",
    }


def _crumbs(collection: Collection, folder: str) -> list[tuple[str, str]]:
    """Return the breadcrumbs down to a folder, as labels and URLs. For `posts/2024`, they are Writings and 2024."""
    section, rest = collection.sections.place(f"{folder}/_")  # "_" stands for a note in the folder
    top = (_SECTION_LABELS[section], f"/{section}")
    chain = list(ancestors(folder))
    depth_in_section = rest.count("/")
    below = chain[len(chain) - depth_in_section :]
    shown = [path for path in below if path in collection.folders and path not in collection.sections.wrappers]
    return [top, *((collection.folders[path].name, folder_url(path)) for path in shown)]


def _backlink(source: Note, link: Link) -> Backlink:
    """Return a backlink with the sentence around the link. An embed, or a link that is in no block, has no sentence."""
    if not 0 <= link.block < len(source.blocks) or link.embed:
        return Backlink(source, "", "")
    block = source.blocks[link.block]
    words = own_words(link)
    sentence = next((piece for piece in sentences(block.prose) if words in piece), block.prose)
    return Backlink(source, shorten(sentence.strip(), BACKLINK_CHARACTERS), block.anchor)


ROUTES = [note_page, permalink, preview]
