"""Other tools' notes, read where they lie. Each module turns one tool's conventions into ours."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.corpus.dialects.base import PLAIN, Dialect, SiteDialect
from corpus_server.corpus.dialects.markup import address
from corpus_server.corpus.dialects.masthead import Masthead
from corpus_server.corpus.dialects.mdx import Mdx
from corpus_server.corpus.dialects.notion import Notion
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
    outside: str = ""  # the tool in whose site it lies, if that makes no page of it

    @classmethod
    def of(cls, file: str, sites: Sequence[SiteDialect]) -> "Reading":
        """Return how a file is read, which the innermost site decides that has it for a page."""
        holding = sorted(
            (site for site in sites if site.config.holds(file)), key=lambda site: -len(site.config.site.parts)
        )
        site = next((site for site in holding if site.path_in_content(file) is not None), None)
        is_mdx = file.lower().endswith(".mdx") or bool(site and site.reads_mdx)
        own: list[Dialect] = []
        if is_mdx:
            own.append(_MDX)
        if NOTION_ID.search(stem(file)):
            own.append(_NOTION)
        if site:
            return cls((*own, site))
        return cls(tuple(own) or (PLAIN,), next((site.name for site in holding if site.is_whole_site), ""))

    @property
    def is_published(self) -> bool:
        """Whether a generator makes a page of it."""
        return any(isinstance(dialect, SiteDialect) and dialect.publishes for dialect in self.dialects)

    @property
    def key(self) -> str:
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
        # What askme writes says who reads it, and is read wherever it lies.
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
        rewriting = () if self.is_plain else self.dialects
        for dialect in rewriting:
            shield = Shield()
            body = shield.unmask(dialect.rewrite(body, meta, shield))
        paper = f"[Paper]({address(meta.paper)})" if meta.paper else ""
        return "\n\n".join(filter(None, [body, meta.venue and f"Venue: {meta.venue}", paper]))


class Layout(Struct, frozen=True):
    """What the tools that were found say about the site as a whole."""

    tools: tuple[str, ...] = ()  # for the owner
    contents: tuple[str, ...] = ()  # the folders in which those of the `writings` and `output` settings may lie
    writings: tuple[str, ...] = ()
    masthead: Masthead = Masthead()
    publishers: tuple[tuple[str, str], ...] = ()  # a tool, and a folder that it makes a public site of
    heedless: tuple[str, ...] = ()  # those of them that publish a note in spite of `published: false`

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
                publishers += [(site.name, folder) for folder in _published(site)]
        tools = [f"{site.name} ({site.config.shown})" for site in sites]
        return cls(
            tools=(*tools, *dict.fromkeys(_without_config(files))),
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


def _published(site: SiteDialect) -> Iterable[str]:
    if site.config.way_to_notes and site.path_in_content("") is not None:
        return [""]
    return site.folders(("",))


def _without_config(files: Iterable[str]) -> Iterator[str]:
    """Yield the names of the dialects that a file's own name tells of: an ending other than `.md`, or Notion's id."""
    telling = [file for file in files if not file.endswith(".md") or file[-36:-35] == " "]
    for file in telling:
        yield from (dialect.name for dialect in Reading.of(file, ()).dialects if dialect.name)
