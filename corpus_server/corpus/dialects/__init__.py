"""Other tools' notes, read where they lie. Each module turns one tool's conventions into ours."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.corpus.dialects.base import PLAIN, Dialect, SiteDialect
from corpus_server.corpus.dialects.markup import address
from corpus_server.corpus.dialects.masthead import Masthead
from corpus_server.corpus.dialects.mdx import Mdx
from corpus_server.corpus.dialects.notion import ID_LENGTH, Notion
from corpus_server.corpus.names import NOTION_ID, stem
from corpus_server.corpus.note import FrontMatter, UnreadableError
from corpus_server.corpus.parsing.fields import Leaf
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.syntax.shield import Shield

_MDX = Mdx()
_NOTION = Notion()


class Reading(Struct, frozen=True):
    """How one file is read."""

    dialects: tuple[Dialect, ...] = (PLAIN,)
    outside: str = ""  # a tool's name, if the file lies in that tool's site but in none of its folders of pages

    @classmethod
    def of(cls, file: str, sites: Sequence[SiteDialect]) -> "Reading":
        """Return how a file is read. Where sites are nested, the innermost that has it among its pages decides."""
        holding = sorted(
            (site for site in sites if site.config.holds(file)), key=lambda site: -len(site.config.site.parts)
        )
        site = next((site for site in holding if site.path_in_content(file) is not None), None)
        is_mdx = file.lower().endswith(".mdx") or bool(site and site.reads_mdx)
        file_dialects: list[Dialect] = []
        if is_mdx:
            file_dialects.append(_MDX)
        if NOTION_ID.search(stem(file)):
            file_dialects.append(_NOTION)
        if site:
            return cls((*file_dialects, site))
        return cls(tuple(file_dialects) or (PLAIN,), next((site.name for site in holding if site.is_whole_site), ""))

    @property
    def is_published(self) -> bool:
        """Whether a site generator, such as Hugo, makes a public page of the file."""
        return any(isinstance(dialect, SiteDialect) and dialect.publishes for dialect in self.dialects)

    @property
    def key(self) -> str:
        """The file is read again when this changes."""
        return " ".join([self.outside, *(dialect.key for dialect in self.dialects)])

    @property
    def is_plain(self) -> bool:
        return self.dialects == (PLAIN,)

    def properties(self, body: str) -> list[Leaf]:
        """Return the front matter that is written in a tool's own way, less any that would give the note readers."""
        leaves = []
        for dialect in self.dialects:
            leaves += dialect.properties(body)
        return [(path, value) for path, value in leaves if not marks.opens(path[0], value or "")]

    def with_page_details(self, file: str, meta: FrontMatter, body: str, *, has_front_matter: bool) -> FrontMatter:
        """Return a file's front matter with what its tools add, or refuse a file of which they make no page."""
        # A file whose front matter says who may read it, as askme's own files do, is read wherever it lies.
        if self.outside and not (meta.publish or meta.roles or meta.hidden_by):
            raise UnreadableError(
                f"it is outside the folders that {self.outside} makes pages of, and has no `publish` or `roles`"
            )
        for dialect in self.dialects:
            meta = dialect.with_page_details(file, meta, has_front_matter=has_front_matter)
            meta = replace(meta, warnings=meta.warnings + dialect.warnings(body))
        # Among plain notes, a venue may be that of a dinner.
        if self.is_plain and not meta.paper:
            return replace(meta, venue="")
        return meta

    def rewrite(self, body: str, meta: FrontMatter) -> str:
        """Return the body in our Markdown. A publication's venue and the link to its paper are added at the end."""
        if not self.is_plain:
            for dialect in self.dialects:
                shield = Shield()
                body = shield.unmask(dialect.rewrite(body, meta, shield))
        venue = f"Venue: {meta.venue}" if meta.venue else ""
        paper = f"[Paper]({address(meta.paper)})" if meta.paper else ""
        return "\n\n".join(filter(None, [body, venue, paper]))


class Layout(Struct, frozen=True):
    """What the tools that were found say about the site as a whole."""

    tools: tuple[str, ...] = ()  # their names, as the owner is shown them
    contents: tuple[str, ...] = ()  # content folders, such as `content/`, in which `writings` and `output` may lie
    writings: tuple[str, ...] = ()
    masthead: Masthead = Masthead()
    publishers: tuple[tuple[str, str], ...] = ()  # a tool, and a folder that it makes a public site of
    heedless: tuple[str, ...] = ()  # the tools that publish a note in spite of `published: false`

    @classmethod
    def of(cls, sites: Sequence[SiteDialect], files: Iterable[str]) -> "Layout":
        """Gather the folders and facts of every tool's site that was found among the notes."""
        contents: list[str] = []
        writings: list[str] = []
        publishers: list[tuple[str, str]] = []
        for site in sites:
            contents += site.folders(("",))
            writings += site.folders(site.posts)
            if site.publishes:
                publishers += [(site.name, folder) for folder in _published_folders(site)]
        tools = [f"{site.name} ({site.config.shown})" for site in sites]
        return cls(
            tools=(*tools, *dict.fromkeys(_dialects_told_by_name(files))),
            contents=tuple(dict.fromkeys(contents)),
            writings=tuple(writings),
            masthead=next((site.masthead for site in sites if not site.config.way_to_site), Masthead()),
            publishers=tuple(publishers),
            heedless=tuple(site.name for site in sites if site.publishes and not site.skips_unpublished),
        )

    @property
    def owner(self) -> str:
        return self.masthead.name

    def publisher_of(self, path: str) -> str:
        return next((tool for tool, folder in self.publishers if path.startswith(folder)), "")


def _published_folders(site: SiteDialect) -> Iterable[str]:
    """Return the folders of which a site makes pages. "" is the notes folder, if that lies in a content folder."""
    if site.config.way_to_notes and site.path_in_content("") is not None:
        return [""]
    return site.folders(("",))


def _dialects_told_by_name(files: Iterable[str]) -> Iterator[str]:
    """Yield the names of the dialects that a file's own name tells of: an ending other than `.md`, or Notion's id."""
    id_start = -(ID_LENGTH + len(".md"))  # Notion names a file "Title <id>.md"
    candidates = [file for file in files if not file.endswith(".md") or file[id_start - 1 : id_start] == " "]
    for file in candidates:
        yield from (dialect.name for dialect in Reading.of(file, ()).dialects if dialect.name)
