"""A set of notes with the links among them. A link to a note outside the set leads nowhere."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, MutableMapping
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import Any, TypeVar
from urllib.parse import quote

from msgspec import Struct

from corpus_server.corpus.link_graph import LinkGraph, linked
from corpus_server.corpus.names import (
    DATA_SUFFIX,
    FOLDER_PAGE,
    REMEMBERED_NAMES,
    Names,
    ancestors,
    last_name,
    stem,
    with_ancestors,
)
from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.syntax.blocks import BLOCK_ID_PREFIX
from corpus_server.corpus.syntax.wikilinks import WIKILINK, is_block_reference, read_wikilink
from corpus_server.corpus.text import fold, slug
from corpus_server.corpus.urls import Sections

T = TypeVar("T")
Earlier = MutableMapping[Callable[..., Any], Any]  # by its function, the last result of each `derive_anew`


class Edge(Struct, frozen=True, gc=False):
    source: Note
    target: Note
    link: Link


class Folder(Struct):
    path: str
    folders: list["Folder"] = []
    notes: list[Note] = []
    count: int = 0  # of notes at any depth

    @property
    def name(self) -> str:
        name = last_name(self.path).lstrip("_")
        return "Work" if name == "output" else name


class Collection:
    def __init__(
        self,
        notes: dict[str, Note],
        files: dict[str, str],
        attachments: dict[tuple[str, str], str],
        sections: Sections,
        unlisted: dict[str, Note] | None = None,
        moves: dict[str, str] | None = None,
        earlier: Earlier | None = None,
    ) -> None:
        self._earlier: Earlier = {} if earlier is None else earlier
        self.notes = notes
        # Unlisted notes are in `pages` but not in `notes`, so that whatever lists, searches or answers misses them.
        self.pages = notes | unlisted if unlisted else notes
        self._unlisted = Collection(unlisted, {}, attachments, sections) if unlisted else None
        self._moves = moves or {}  # a note's former path, and its path now
        self.files = files
        self.sections = sections
        self._attachments = attachments  # by the linking note's path and the link's target
        self._derived: dict[Callable[..., Any], Any] = {}

    def derive(self, build: Callable[["Collection"], T]) -> T:
        """Return what `build` makes of these notes. It is built once and kept with them, so it cannot outlive them."""
        if build not in self._derived:
            self._derived[build] = build(self)
        result: T = self._derived[build]
        return result

    def derive_anew(self, update: Callable[["Collection", T | None], T]) -> T:
        """Do as `derive`, for what is costly to build, such as the link graph.

        `update` is also given its last result, perhaps for another collection, to start from. It must leave that result
        unchanged, and return just what it would have returned if given None.
        """
        if update not in self._derived:
            self._derived[update] = self._earlier[update] = update(self, self._earlier.get(update))
        result: T = self._derived[update]
        return result

    @property
    def links(self) -> LinkGraph:
        return self.derive_anew(Collection._link_graph)

    def _link_graph(self, earlier: LinkGraph | None) -> LinkGraph:
        return linked(earlier or LinkGraph(), LinkGraph(self.notes, self._moves, self._attachments), self.resolve)

    def get(self, path: str) -> Note | None:
        """Return a note by its whole path, in any case or Unicode form."""
        path = path.strip("/")
        return self.notes.get(path) or self._folded.get(fold(path)) or self._folded.get(fold(stem(path)))

    def now_at(self, path: str) -> Note | None:
        """Return the note that has this path, or had it before a rename."""
        return self.notes.get(path) or self.notes.get(self._moves.get(path, ""))

    def named(self, name: str, folder: str = "", *, relative_first: bool = False) -> list[Note]:
        """Return the notes that a name, path, alias or title can mean, best first."""
        name = name.rstrip("/")
        for spelling in dict.fromkeys([stem(name), name, f"{name}/index", f"{name}/_index", DATA_SUFFIX.sub("", name)]):
            paths = self._names.find(spelling, folder, relative_first=relative_first)
            if paths:
                return [self.notes[path] for path in paths]
        return self._aliases.get(fold(name)) or self.addressed(name) or self.formerly(name, folder)

    def formerly(self, name: str, folder: str = "") -> list[Note]:
        """Return the notes that a name or path meant before they were renamed, best first."""
        return [self.notes[self._moves[path]] for path in self._former_names.find(stem(name), folder)]

    def for_a_block(self, name: str, page: Note) -> Note | None:
        """Return the note that an `askme` block names."""
        link = WIKILINK.search(name)
        if link:
            name = read_wikilink(link).target
        named = self.named(name, page.folder)
        return named[0] if named else None

    def addressed(self, address: str) -> list[Note]:
        """Return the notes that had this address on the site that another tool made of them."""
        path = _plain_address(address)
        return self._addresses.get(f"/{path}") or self._addresses.get(path.rpartition("/")[2], [])

    def attachment(self, link: Link, source: Note) -> str | None:
        return self._attachments.get((source.path, link.target))

    def resolve(self, link: Link, source: Note) -> Note | None:
        """Return the note that a link in `source` leads to, if it is among these notes."""
        if is_block_reference(link):
            return self._by_block.get(BLOCK_ID_PREFIX + link.fragment[1:])
        if not link.target:
            return source
        if self.attachment(link, source):
            return None
        names = [link.target]
        if link.fragment:  # a file's name may itself hold a #, as in "C# tips" or "Issue #12"
            names = [f"{link.target}#{link.fragment}", f"{link.target} #{link.fragment}", link.target]
        for name in names:
            found = self.named(name, source.folder, relative_first=not link.wiki)
            if found:
                return found[0]
        return None

    def resolve_unlisted(self, link: Link, source: Note) -> Note | None:
        if not self._unlisted:
            return None
        return self._unlisted.resolve(link, source)

    def page(self, path: str) -> Note | None:
        """Return a note by its path, even an unlisted one, which is open to whoever has its address."""
        note = self.get(path)
        if not note and self._unlisted:
            return self._unlisted.get(path)
        return note

    def page_at(self, url: str) -> Note | None:
        """Return the note at an address, even an unlisted one."""
        return self._by_url.get(url)

    def url(self, note: Note) -> str:
        return self._urls[note.path]

    def at_url(self, url: str) -> Note | None:
        """Return the note at an address, unless it is unlisted."""
        note = self.page_at(url)
        if note and note.path in self.notes:
            return note
        return None

    def outgoing(self, note: Note) -> list[Edge]:
        return [Edge(note, self.notes[path], link) for link, path in self.links.targets.get(note.path, ())]

    def incoming(self, note: Note) -> list[Edge]:
        edges = []
        for source in sorted(self.links.sources.get(note.path, ()), key=lambda path: f"{path}.md"):
            own = (link for link, target in self.links.targets[source] if target == note.path)
            edges += [Edge(self.notes[source], note, link) for link in own]
        return edges

    def count_linking_to(self, note: Note) -> int:
        return len(self.links.sources.get(note.path, ()))

    def neighbours(self, note: Note) -> set[str]:
        """Return the paths that a note links to or is linked from."""
        targets = {path for _, path in self.links.targets.get(note.path, ())}
        return targets.union(self.links.sources.get(note.path, ()))

    def page_of(self, folder: str) -> Note | None:
        """Return a folder's own page, such as `talks/index` or `talks/talks`. The top folder's may be `home`."""
        names = ("index", "_index", folder.rpartition("/")[2] or "home")
        paths = (*(posixpath.join(folder, name) for name in names), *self._index_pages.get(folder, ()))
        return next(filter(None, map(self.get, paths)), None)

    def as_shown(self, folder: Folder) -> Folder:
        """Return a folder as a visitor sees it, with the contents of some subfolders moved up into it.

        Those are a generator's own folders, such as `src/pages`, and on a generator's site each bundle: a folder whose
        only note is its `index`.
        """
        shown = Folder(folder.path, [], list(folder.notes), folder.count)
        for inner in map(self.as_shown, folder.folders):
            is_bundle = inner.count == 1 and any(FOLDER_PAGE.fullmatch(note.name) for note in inner.notes)
            if inner.path in self.sections.wrappers or (is_bundle and self.sections.wrappers):
                shown.folders += inner.folders
                shown.notes += inner.notes
            else:
                shown.folders.append(inner)
        return shown

    @cached_property
    def marked_home(self) -> Note | None:
        homes = (note for note in self.notes.values() if note.meta.home)
        return min(homes, key=lambda note: len(note.path), default=None)

    @cached_property
    def _index_pages(self) -> dict[str, list[str]]:
        """For each folder, its `index.en` and the like. English comes first, as the site is in it."""
        pages: dict[str, list[str]] = defaultdict(list)
        indexes = [note for path, note in self.notes.items() if "index" in path.lower()]
        for note in sorted(indexes, key=lambda note: not note.name.endswith(".en")):
            if FOLDER_PAGE.fullmatch(note.name):
                pages[note.folder].append(note.path)
        return pages

    @cached_property
    def _addresses(self) -> dict[str, list[Note]]:
        """The notes by their addresses on another tool's site: `/blog/post` for a whole path, `post` for a slug."""
        found: dict[str, list[Note]] = defaultdict(list)
        addressed = [note for note in self.notes.values() if note.meta.addresses]
        for note in sorted(addressed, key=lambda note: len(note.path)):
            for address in filter(_plain_address, note.meta.addresses):
                is_whole = address.startswith("/") or "/" in _plain_address(address)
                key = f"/{_plain_address(address)}" if is_whole else _plain_address(address)
                found[key].append(note)
        return found

    @cached_property
    def _by_block(self) -> dict[str, Note]:
        holders = {}
        for note in self.notes.values():
            for anchor in note.anchors:
                holders[anchor] = note
        return holders

    @cached_property
    def folders(self) -> dict[str, Folder]:
        """Each folder by its path, with its notes and subfolders. The top one's path is empty."""
        tree = {"": Folder("")}
        for note in self.notes.values():
            parent = tree[""]
            for path in ancestors(note.folder):
                parent.count += 1
                if path not in tree:
                    tree[path] = Folder(path)
                    parent.folders.append(tree[path])
                parent = tree[path]
            parent.count += 1
            parent.notes.append(note)
        return tree

    @cached_property
    def tags(self) -> dict[str, list[Note]]:
        """The notes under each tag. One that is tagged `a/b` is under `a` too."""
        tagged: dict[str, list[Note]] = defaultdict(list)
        for note in self.notes.values():
            for tag in with_ancestors(note.tags):
                tagged[tag].append(note)
        return dict(sorted(tagged.items()))

    @cached_property
    def _names(self) -> Names:
        return Names(self.notes)

    @cached_property
    def _former_names(self) -> Names:
        return Names(self._moves)

    @cached_property
    def _folded(self) -> dict[str, Note]:
        return {fold(path): note for path, note in reversed(self.notes.items())}

    @cached_property
    def _aliases(self) -> dict[str, list[Note]]:
        by_alias: dict[str, list[Note]] = defaultdict(list)
        for note in self.notes.values():
            for alias in note.meta.aliases:
                by_alias[fold(alias)].append(note)
        titled = {fold(note.title): [note] for note in reversed(self.notes.values())}
        return titled | by_alias

    @cached_property
    def _urls(self) -> dict[str, str]:
        """Each note's address. A permalink or a section's short address goes to the first note that asks for it."""
        urls: dict[str, str] = {}
        taken: set[str] = set()
        plain = [note for note in self.notes.values() if not note.meta.permalink]
        with_permalinks = [note for note in self.notes.values() if note.meta.permalink]
        unlisted: list[Note] = []
        if self._unlisted:
            unlisted = sorted(self._unlisted.notes.values(), key=lambda note: bool(note.meta.permalink))
        for note in (*plain, *with_permalinks, *unlisted):
            wishes = _wished_urls(note.path, note.meta.permalink, self.sections)
            numbered = (f"{wishes[-1]}-{number}" for number in count(2))
            url = next(url for url in chain(wishes, numbered) if url not in taken)
            urls[note.path] = url
            taken.add(url)
        return urls

    @cached_property
    def _by_url(self) -> dict[str, Note]:
        return {url: self.pages[path] for path, url in self._urls.items()}


@lru_cache(REMEMBERED_NAMES)
def _wished_urls(path: str, permalink: str, sections: Sections) -> tuple[str, ...]:
    """Return the addresses that a note could have, the best first. The last has its whole path, under /wiki."""
    section, rest = sections.place(path)
    permalink = posixpath.normpath("/" + permalink).lstrip("/").removeprefix(section + "/")
    wishes = [f"/{section}/{quote(name)}" for name in (permalink, rest, path) if name]
    return (*dict.fromkeys(wishes), f"/wiki/{quote(path)}")


def _plain_address(path: str) -> str:
    """Return an address in the form in which it is compared: `blog/my-post` for `/Blog/My Post/index.html?a=1`."""
    return re.sub(r"(?:/index)?\.html?$", "", fold(stem(path)).partition("?")[0]).strip("/").replace(" ", "-")


def anchor_of(note: Note, fragment: str) -> str | None:
    """Return the id that `#Heading`, `#Outer#Inner` or `#^block` names on a note's page."""
    if not fragment:
        return None
    if fragment.startswith("^"):
        anchor = BLOCK_ID_PREFIX + fragment[1:].lower()
        return anchor if anchor in note.anchors else None
    # The exact form is tried first, since without its punctuation "C++" would be "C".
    return _heading_named(note, fragment, _exact) or _heading_named(note, fragment, _bare)


def _heading_named(note: Note, fragment: str, form: Callable[[str], str]) -> str | None:
    """Return the id of the heading that a fragment names. Both are compared in the given `form`.

    The fragment is tried as a heading with a # in it, then as a chain such as `Outer#Inner`, then as an id.
    """
    headings = note.headings
    if "#" in fragment:
        for heading in headings:
            if form(fragment) == form(heading.text):
                return heading.anchor
    wanted = [form(part) for part in fragment.split("#") if part.strip()]
    for heading in headings:
        if wanted and form(heading.text) == wanted[0]:
            wanted.pop(0)
            if not wanted:
                return heading.anchor
    return next((heading.anchor for heading in headings if form(fragment) == form(heading.anchor)), None)


def _exact(heading: str) -> str:
    return fold(heading).strip()


def _bare(heading: str) -> str:
    return re.sub("[-_]", "", slug(heading)) or heading
