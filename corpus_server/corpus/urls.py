"""Where notes and attachments live on the site."""

from functools import lru_cache
from itertools import product
from urllib.parse import quote

from msgspec import Struct

from corpus_server.corpus.names import REMEMBERED_NAMES, ancestors
from corpus_server.corpus.text import fold

OWN_PAGES = ("/wiki", "/writings", "/output", "/tags", "/graph", "/search")
_GENERATORS_FOLDERS = ("_pages", "pages", "_data", "data", "_bibliography", "assets", "assets/json", "authors")


class Sections(Struct, frozen=True):
    """The folders whose notes are shown under /writings and /output."""

    writings: tuple[str, ...] = ("writings", "posts", "blog")
    output: tuple[str, ...] = ("output",)
    wrappers: tuple[str, ...] = ()  # a generator's own folders, such as `src/pages`, which mean nothing to a visitor

    def within(self, contents: tuple[str, ...], writings: tuple[str, ...]) -> "Sections":
        """Return the sections for a generator's site.

        With `content/` among the `contents`, `content/posts` counts as `posts` does. `writings` are the folders in
        which the generator itself keeps posts.
        """

        def everywhere(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(folder + name for folder, name in product(("", *contents), names)))

        above: tuple[str, ...] = ()
        for content in contents:
            above += tuple(ancestors(content.strip("/")))
        wrappers = above + everywhere(_GENERATORS_FOLDERS) if contents else ()
        return Sections(everywhere(self.writings) + writings, everywhere(self.output), wrappers)

    def place(self, path: str) -> tuple[str, str]:
        """Return a path's section, and the rest of it below the section's folder."""
        section, length = _section_of(self, path.rpartition("/")[0])
        return section, path[length:]


@lru_cache(REMEMBERED_NAMES)
def _section_of(sections: Sections, folder: str) -> tuple[str, int]:
    """Return the section that a folder lies in, and how many characters of a path in it name the section's folder."""
    parts = folder.split("/") if folder else []
    for section, tops in (("writings", sections.writings), ("output", sections.output)):
        for top in tops:
            depth = top.strip("/").count("/") + 1
            start = "/".join(parts[:depth])
            if len(parts) >= depth and fold(start) == fold(top.strip("/")):
                return section, len(start) + 1
    return "wiki", 0


def file_url(path: str) -> str:
    return "/files/" + quote(path)


def tag_url(tag: str) -> str:
    return "/tags/" + quote(fold(tag))


def folder_url(folder: str) -> str:
    return "/wiki/" + quote(folder) if folder else "/wiki"


def with_fragment(url: str, anchor: str) -> str:
    return f"{url}#{quote(anchor)}" if anchor else url
