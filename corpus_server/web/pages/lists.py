"""The home page, the lists, and search."""

from typing import Any

from litestar import Response, get
from litestar.params import FromQuery
from markupsafe import Markup
from msgspec import Struct

from corpus_server.corpus.note import Note
from corpus_server.corpus.rendering.sanitise import sanitise
from corpus_server.corpus.rendering.typeset import with_formulas
from corpus_server.corpus.text import fold
from corpus_server.corpus.urls import with_fragment
from corpus_server.profile.introduction import bio_of, portrait_of
from corpus_server.profile.json_resume import Resume, resume_of
from corpus_server.profile.profile import profile_of
from corpus_server.search.finder import Finder
from corpus_server.search.query import Query
from corpus_server.search.snippets import matched_spans, snippet
from corpus_server.settings import Settings
from corpus_server.web.blocks import Body
from corpus_server.web.dependencies import Given, page_route, reading
from corpus_server.web.navigation import by_section
from corpus_server.web.pages.notes import downloads, listing, note_view, page_number, paged
from corpus_server.web.problems import Problem, not_found
from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import Request, Visit
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS

RECENT = 5
SEARCH_HITS = 30
SUGGESTIONS = 7


class SearchRow(Struct, frozen=True):
    """A search hit. `title` and `snippet` are HTML, with the matches marked."""

    url: str
    title: str
    snippet: str
    via: str  # the title of the note through whose link this one was found, if any
    related: bool  # it has none of the words, and was found by meaning or by a link


@page_route("/")
def home(renderer: Given[Renderer], visit: Given[Visit]) -> Response[Any]:
    """Show this reader's own home page, or else the owner's introduction and the newest notes."""
    collection = visit.scope.collection
    note = visit.scope.home
    page = visit.scope.landing
    if not page and note and note.meta.wide:
        page = note
    if page:
        return renderer.page("page.html", visit, is_home=True, **note_view(renderer, visit, page))
    writings = collection.derive(by_section)["writings"]
    others = (other for other in collection.notes.values() if other is not note)
    recent = writings or sorted(others, key=lambda other: other.meta.date, reverse=True)
    body = Body(renderer, visit, note) if note else None
    profile = profile_of(visit.scope)
    return renderer.page(
        "home.html",
        visit,
        note=note,
        body=body,
        recent=recent[:RECENT],
        has_writings=bool(writings),
        job=next((job for job in profile.current if job.is_known), None),
        place=profile.place,
        bio="" if note and note.passages else bio_of(visit.scope),
    )


@get("/resume.json")
@reading
def resume(settings: Given[Settings], visit: Given[Visit]) -> Resume:
    """Give the profile as the caller may see it, in the JSON Resume format."""
    image = f"{settings.site_url}/photo" if settings.photo or portrait_of(visit.scope) else ""
    return resume_of(visit.scope, settings.site_url, image, list(settings.links.values()))


@page_route("/wiki")
def wiki(request: Request, renderer: Given[Renderer], visit: Given[Visit]) -> Response[Any]:
    return renderer.page(
        "folder.html",
        visit,
        crumbs=[],
        **listing(visit.scope.collection, visit.scope.collection.folders[""], page_number(request)),
    )


@page_route("/writings", "/output")
def section(request: Request, renderer: Given[Renderer], visit: Given[Visit]) -> Response[Any]:
    name = request.scope["path"].strip("/")
    collection = visit.scope.collection
    shown = paged(collection.derive(by_section)[name], page_number(request))
    files = {}
    if name == "output":
        files = {note.path: downloads(collection, note) for note in shown["listed"]}
    return renderer.page("section.html", visit, section=name, files=files, **shown)


@page_route("/tags", "/tags/{tag:path}")
def tags(request: Request, renderer: Given[Renderer], visit: Given[Visit]) -> Response[Any]:
    tag = fold(request.scope["path"].removeprefix("/tags").strip("/"))
    tagged = visit.scope.collection.tags
    if tag and tag not in tagged:
        raise not_found()
    newest = sorted(tagged.get(tag, []), key=lambda note: note.meta.date, reverse=True)
    below = {name: len(notes) for name, notes in tagged.items() if not tag or name.startswith(tag + "/")}
    return renderer.page("tags.html", visit, tag=tag, below=below, **paged(newest, page_number(request)))


@page_route("/search")
def search(
    finder: Given[Finder],
    renderer: Given[Renderer],
    limits: Given[RateLimits],
    visit: Given[Visit],
    q: FromQuery[str] = "",
) -> Response[Any]:
    query, hits = _find(finder, limits, visit, q, SEARCH_HITS, typing=False)
    if not hits:  # try again, taking the last word as unfinished
        _, hits = _find(finder, limits, visit, q.strip(), SEARCH_HITS, typing=True)
    symbols_only = bool(q.strip()) and not query.concepts
    return renderer.page("search.html", visit, q=q, hits=hits, symbols_only=symbols_only)


@get("/api/search")
@reading
def suggest(
    finder: Given[Finder], limits: Given[RateLimits], visit: Given[Visit], q: FromQuery[str] = ""
) -> list[SearchRow]:
    """Search as you type: the last word may be unfinished."""
    _, hits = _find(finder, limits, visit, q, SUGGESTIONS, typing=True)
    return hits


def _find(
    finder: Finder, limits: RateLimits, visit: Visit, text: str, limit: int, *, typing: bool
) -> tuple[Query, list[SearchRow]]:
    """Search for a visitor, and return the hits with the matching words marked."""
    limits.spend("searches", visit.caller)
    if len(text) > MAX_QUERY_CHARACTERS:
        raise Problem(400, f"A search can have at most {MAX_QUERY_CHARACTERS} characters.")
    collection = visit.scope.collection
    found = finder.find(visit.scope, text, limit, typing=typing)
    query = found.query

    def as_html(words: str, note: Note) -> str:
        html = with_formulas(words, lambda text: _marked(text, query, finder.language(note)))
        return sanitise(html) if "$" in words else html

    hits = []
    # Notes that have the words come before those that are only related.
    for match in sorted(found.hits[:limit], key=lambda match: not match.by_words):
        note = match.note
        best_passage = next(iter(match.best_passages), 0)
        anchor = ""  # the top of the page, for its first passage or a note that the search names
        if best_passage > 0 and not match.named:
            anchor = note.blocks[note.passages[best_passage].start].anchor
        words = snippet(match, query)
        via = collection.notes[match.via].title if match.via else ""
        hits.append(
            SearchRow(
                with_fragment(collection.url(note), anchor),
                as_html(note.title, note),
                as_html(words, note),
                via,
                not match.by_words,
            )
        )
    return query, hits


def _marked(text: str, query: Query, language: str) -> str:
    """Return a text as HTML, with `<mark>` around what matches the query. Matches that touch share one mark."""
    result = Markup()
    position = 0
    for start, end in matched_spans(text, query, language):
        if end > position:
            result += Markup("{}<mark>{}</mark>").format(text[position:start], text[max(start, position) : end])
            position = end
    return str(result + text[position:]).replace("</mark><mark>", "")


ROUTES = [home, resume, wiki, section, tags, search, suggest]
