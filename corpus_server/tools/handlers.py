"""The host's side of the eight tools. Each takes a Scope, and each result is bounded."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec import Struct

from corpus_server.access.scope import Scope
from corpus_server.corpus.collection import Folder, anchor_of
from corpus_server.corpus.note import Note
from corpus_server.corpus.syntax.wikilinks import WIKILINK, read_wikilink
from corpus_server.corpus.text import fold, shorten
from corpus_server.search.finder import Finder
from corpus_server.tools import results
from corpus_server.tools.excerpts import excerpt_of
from corpus_server.tools.grep import grep
from corpus_server.tools.results import Excerpt, FolderEntry, NoteEntry, Ref
from corpus_server.tools.search import search
from retrieval_mcp import tools
from retrieval_mcp.server import ToolError

T = TypeVar("T")
# Set by hand.
MAX_MAP_ENTRIES = 300
MAX_MAP_TAGS = 20
PAGE_ENTRIES = 100
PAGE_CHARACTERS = 8000
PASSAGE_OVERHEAD_CHARACTERS = 50  # what each passage counts for on a page, beyond its text and heading
PEEK_ENTRIES = 30
PEEK_HEADING_CHARACTERS = 200
PEEK_LINE_CHARACTERS = 300
DEEPEST_HEADING = 6  # in Markdown


class Tools:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder

    def run(self, scope: Scope, arguments: tools.Arguments, effort: float = 1.0) -> Struct:
        """Run the tool that these arguments are for. `effort` is the share of the usual work that there is time for."""
        match arguments:
            case tools.Search():
                return search(self._finder, scope, arguments, effort)
            case tools.Read():
                return self._read(scope, arguments)
            case tools.Links():
                return _links(scope, arguments)
            case tools.Grep():
                return grep(scope, arguments)
            case tools.List():
                return _list(scope, arguments)
            case tools.Map():
                return _map(scope, arguments)
            case tools.Resolve():
                return _resolve(scope, arguments)
            case tools.Peek():
                return _peek(scope, arguments)
        raise ToolError("not_found", "There is no such tool.")

    def _read(self, scope: Scope, arguments: tools.Read) -> results.ReadResult:
        """Return one page of a note, or of one of its sections."""
        note = _note(scope, arguments.path)
        blocks = _section(note, arguments.heading) if arguments.heading else range(len(note.blocks))
        pages: list[list[int]] = [[]]
        size = 0
        for index, passage in enumerate(note.passages):
            if passage.start in blocks:
                length = len(note.text_of(passage)) + len(passage.heading) + PASSAGE_OVERHEAD_CHARACTERS
                if size + length > PAGE_CHARACTERS and pages[-1]:
                    pages.append([])
                    size = 0
                pages[-1].append(index)
                size += length
        chosen = pages[arguments.page - 1] if arguments.page <= len(pages) else []
        excerpts = [excerpt_of(scope, note, index, self._finder.language(note)) for index in chosen]
        above = ["", *(excerpt.heading for excerpt in excerpts)]
        text = "\n\n".join(map(_with_heading, excerpts, above))
        url = scope.collection.url(note)
        return results.ReadResult(
            note.path, note.title, url, text, note.meta.date, arguments.page, len(pages), excerpts
        )


def _with_heading(excerpt: Excerpt, heading_above: str) -> str:
    heading = f"## {excerpt.heading}\n" if excerpt.heading not in ("", heading_above) else ""
    credit = f"(The words of {excerpt.speaker}:) " if excerpt.speaker else ""
    return heading + credit + excerpt.text


def _note(scope: Scope, path: str) -> Note:
    note = scope.collection.get(path) or next(iter(scope.collection.named(path)), None)
    if not note:
        raise ToolError("not_found", "There is no note at that path. corpus_search and corpus_list give paths.")
    return note


def _section(note: Note, heading: str) -> range:
    """Return the indexes of the blocks from a heading up to the next heading of the same or a higher level."""
    anchor = anchor_of(note, heading.replace(" › ", "#"))
    start = next((index for index, block in enumerate(note.blocks) if block.anchor == anchor), None)
    if start is None:
        raise ToolError("not_found", "The note has no such heading. corpus_peek lists its headings.")
    level = note.blocks[start].level or DEEPEST_HEADING
    ends = (index for index in range(start + 1, len(note.blocks)) if 0 < note.blocks[index].level <= level)
    return range(start, next(ends, len(note.blocks)))


def _folder(scope: Scope, path: str) -> Folder:
    folders = scope.collection.folders
    wanted = path.strip("/").removeprefix(".")
    folder = folders.get(wanted) or next((f for name, f in folders.items() if fold(name) == fold(wanted)), None)
    if not folder:
        raise ToolError("not_found", "There is no folder at that path. corpus_map shows the folders.")
    return folder


def _page(entries: Sequence[T], page: int) -> list[T]:
    return list(entries[(page - 1) * PAGE_ENTRIES : page * PAGE_ENTRIES])


def _page_count(entries: int) -> int:
    return max(math.ceil(entries / PAGE_ENTRIES), 1)


def _refs(notes: Iterable[Note]) -> list[Ref]:
    return list(dict.fromkeys(Ref(note.path, note.title) for note in notes))


def _entries(scope: Scope, notes: Iterable[Note]) -> list[NoteEntry]:
    return [NoteEntry(note.path, note.title, scope.collection.url(note), note.meta.date) for note in notes]


def _links(scope: Scope, arguments: tools.Links) -> results.LinksResult:
    note = _note(scope, arguments.path)
    page = arguments.page
    outgoing = _refs(edge.target for edge in scope.collection.outgoing(note))
    incoming = _refs(edge.source for edge in scope.collection.incoming(note))
    pages = _page_count(max(len(outgoing), len(incoming)))
    return results.LinksResult(_page(outgoing, page), _page(incoming, page), page, pages)


def _list(scope: Scope, arguments: tools.List) -> results.ListResult:
    folder = _folder(scope, arguments.path)
    entries: list[Folder | Note] = [*folder.folders, *folder.notes]
    shown = _page(entries, arguments.page)
    folders = [FolderEntry(entry.path, entry.count) for entry in shown if isinstance(entry, Folder)]
    notes = _entries(scope, (entry for entry in shown if isinstance(entry, Note)))
    return results.ListResult(folder.path, folders, notes, arguments.page, _page_count(len(entries)))


def _map(scope: Scope, arguments: tools.Map) -> results.MapResult:
    """Outline a folder within a budget: its upper subfolders, its most linked notes, and the commonest tags."""
    top = _folder(scope, arguments.under)
    budget = min(arguments.budget, MAX_MAP_ENTRIES)
    below = [top]
    for folder in below:  # breadth first, so that a small budget shows the upper levels
        below += folder.folders
    subfolders = below[1:]
    folder_budget = max(budget * 2 // 3, 1)  # notes get the rest
    folders = sorted(subfolders[:folder_budget], key=lambda folder: folder.path)
    notes: list[Note] = []
    tags: Counter[str] = Counter()
    for folder in below:
        notes += folder.notes
    for note in notes:
        tags.update(note.tags)
    linked = sorted(notes, key=lambda note: -scope.collection.count_linking_to(note))[: budget - len(folders)]
    return results.MapResult(
        under=top.path,
        total=top.count,
        folders=[FolderEntry(folder.path, folder.count) for folder in folders],
        notes=_entries(scope, linked),
        tags=dict(tags.most_common(min(budget, MAX_MAP_TAGS))),
        truncated=len(folders) + len(linked) < len(subfolders) + len(notes),
    )


def _resolve(scope: Scope, arguments: tools.Resolve) -> results.ResolveResult:
    name = arguments.name.strip()
    link = WIKILINK.fullmatch(name) or WIKILINK.fullmatch(f"[[{name}]]")
    notes = scope.collection.named(name)
    if link and not notes:
        notes = scope.collection.named(read_wikilink(link).target)
    return results.ResolveResult(_entries(scope, notes[:PEEK_ENTRIES]))


def _peek(scope: Scope, arguments: tools.Peek) -> results.PeekResult:
    found = {path: scope.collection.get(path) for path in arguments.paths}
    peeked = [_peek_at(scope, note) for note in found.values() if note]
    missing = [path for path, note in found.items() if not note]
    return results.PeekResult(peeked, missing)


def _peek_at(scope: Scope, note: Note) -> results.Peeked:
    """Return a note's first tags, headings and links, and its opening line."""
    tags = list(note.tags[:PEEK_ENTRIES])
    headings = [shorten(heading.text, PEEK_HEADING_CHARACTERS) for heading in note.headings[:PEEK_ENTRIES]]
    links = _refs(edge.target for edge in scope.collection.outgoing(note))[:PEEK_ENTRIES]
    return results.Peeked(note.path, note.title, tags, headings, links, shorten(note.first_line, PEEK_LINE_CHARACTERS))
