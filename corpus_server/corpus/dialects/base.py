"""The base classes of the dialects. A dialect reads the files of one tool, such as Hugo, as our notes.

The defaults are those of plain Obsidian notes.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import product

from corpus_server.corpus.configs import GeneratorConfig, leaves_of
from corpus_server.corpus.dialects.masthead import Masthead, masthead_of
from corpus_server.corpus.note import FrontMatter, UnreadableError
from corpus_server.corpus.parsing.fields import Fields, Leaf, fields_of
from corpus_server.corpus.syntax.shield import Shield


class Dialect:
    """Turns a tool's conventions into ours. It runs no template, and has no say in what is private."""

    name = ""

    def properties(self, body: str) -> list[Leaf]:
        """Return the front matter that is written in the tool's own way."""
        return []

    def with_page_details(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        """Return `meta` with the title and addresses that the tool would give.

        Raise `UnreadableError` if the tool makes no page of the file.
        """
        return meta

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        """Return the body in our Markdown, with as many lines as before where that can be done.

        `shield` keeps code from being rewritten.
        """
        return body

    def warnings(self, body: str) -> tuple[str, ...]:
        return ()

    @property
    def key(self) -> str:
        """A file is read again when this changes."""
        return self.name


PLAIN = Dialect()


class SiteDialect(Dialect):
    """A dialect that a config file chooses."""

    configs: tuple[str, ...] = ()
    marker_path = ""  # a path that only this tool has, for a site with no config
    tool_folders: tuple[str, ...] = ()  # folders of the site that hold none of the owner's writing
    publishes = True  # it makes a public site of its own
    reads_mdx = False  # in `.md` files too

    def __init__(self, config: GeneratorConfig) -> None:
        self.config = config

    @cached_property
    def fields(self) -> Fields:
        """The config's settings. There are none if it is a script, or cannot be read."""
        # If the config cannot be read, `tools.py` hides every note, and `askme check` says why.
        with suppress(OSError, ValueError, UnreadableError):
            if self.config.file.suffix in (".toml", ".yml", ".yaml", ".json"):
                return fields_of(leaves_of(self.config.file))
        return {}

    def setting(self, *keys: str) -> str:
        """Return the config's first value under any of these keys, or nothing."""
        for key in keys:
            for value in self.fields.get(key, ()):
                if value:
                    return value
        return ""

    @property
    def content_folders(self) -> tuple[str, ...]:
        """The folders that hold pages, from the site's folder: such as "content/", or "" for that folder itself."""
        return ("",)

    @property
    def posts(self) -> tuple[str, ...]:
        """The names of the folders of posts in each content folder, besides those in the `writings` setting."""
        return ()

    @property
    def skips_unpublished(self) -> bool:
        """Whether it leaves out a note with `published: false`."""
        return False

    @property
    def masthead(self) -> Masthead:
        if self.publishes:
            return masthead_of(self.config.site, self.config.file)
        return Masthead()

    @cached_property
    def key(self) -> str:
        return f"{self.name} {self.config.way_to_notes} {self.config.way_to_site} {self.content_folders}"

    @cached_property
    def is_whole_site(self) -> bool:
        """Whether the notes folder holds the whole site, with its config.

        It does not if the owner named a folder inside the site, and so has chosen already what is to be read.
        """
        has_content = any((self.config.site / folder).is_dir() for folder in self.content_folders)
        has_a_config_file = self.config.name != self.marker_path  # for want of one, the marker stands in its place
        return has_content and has_a_config_file and not self.config.way_to_notes

    def path_in_content(self, file: str) -> str | None:
        """Return a file's path from the content folder that holds it, or None if none does."""
        if not self.config.holds(file):
            return None
        path = self.config.from_site(file)
        longest_first = sorted(self.content_folders, key=len, reverse=True)
        return next((path.removeprefix(folder) for folder in longest_first if path.startswith(folder)), None)

    def is_tool_folder(self, folder: str) -> bool:
        """Return whether a folder is one of the tool's own, such as Hugo's `themes`, with no content folder in it."""
        holds_pages = any(content.startswith(f"{self.config.from_site(folder)}/") for content in self.content_folders)
        is_in_site = self.is_whole_site and self.config.holds(folder)
        return is_in_site and self.config.from_site(folder) in self.tool_folders and not holds_pages

    def folders(self, names: tuple[str, ...]) -> Iterator[str]:
        """Yield the folders of these names in each content folder, as paths from the notes folder."""
        for content, name in product(self.content_folders, names):
            path = content + name
            if path.startswith(self.config.way_to_notes):
                yield self.config.from_notes(path)


# README.md, LICENSE.txt, README.de.md, CLAUDE.local.md and the like. Any short second word counts, to err on the side
# of leaving a file out.
_REPOSITORY_FILE = re.compile(
    r"(?i)(?:read.?me|licen[cs]e|copying|changelog|contributing|code.of.conduct|security|todo|tasks?|agents|claude)"
    r"(?:[._-][a-z-]{2,5})?\.\w+"
)


def is_repository_file(path: str) -> bool:
    return bool(_REPOSITORY_FILE.fullmatch(posixpath.basename(path)))


def as_folder(path: str) -> str:
    """Return a config's path in the form of a folder: "content/" for "./content", and "" for "."."""
    return f"{posixpath.normpath(f'/{path}/')}/".lstrip("/")
