"""Astro, Next.js, Gatsby and Docusaurus. Their `.mdx` files are left to `mdx.py`, like those of any other folder."""

import re
from pathlib import Path

from msgspec.structs import replace

from corpus_server.corpus.configs import file_names
from corpus_server.corpus.dialects import markup
from corpus_server.corpus.dialects.base import SiteDialect
from corpus_server.corpus.dialects.mdx import with_directives
from corpus_server.corpus.names import FOLDER_PAGE, stem
from corpus_server.corpus.note import FrontMatter
from corpus_server.corpus.privacy.generators import (
    Rules,
    hiding_underscored,
)
from corpus_server.corpus.syntax.shield import CODE, Shield


class JavaScriptSite(SiteDialect):
    """What these tools have in common."""

    tool_folders = ("dist", "build", "out", "vendor")
    other_index_names: tuple[str, ...] = ()  # of the file that stands for its folder

    @property
    def posts(self) -> tuple[str, ...]:
        return ("post", "articles", "_posts")  # `posts` and `blog` are writings on every site

    @property
    def content_folders(self) -> tuple[str, ...]:
        return ("src/content/", "src/data/", "src/pages/", "src/", "content/")

    def with_page_details(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        """Add the page's slug to what links may call it. A folder's page is named after the folder."""
        folder, _, name = stem(self.path_in_content(file) or "").rpartition("/")
        is_index = bool(FOLDER_PAGE.fullmatch(name)) or name in self.other_index_names
        slug = folder.rpartition("/")[2] if is_index else name
        title = meta.title
        if is_index and not title:
            title = slug
        return replace(meta, title=title, addresses=(*meta.addresses, slug), home=is_index and not folder)

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        """Rewrite `:::note` boxes and `{#id}` after a heading. A link to `@assets/x.png` becomes `/assets/x.png`."""
        body = shield.mask_all(CODE, body)
        body = with_directives(body)
        body = markup.with_heading_ids(body)
        return re.sub(r"(?<=\]\()[@~]/?(?=\w+/)", "/", body)


class Astro(JavaScriptSite):
    name = "Astro"
    configs = file_names("astro.config", "js mjs ts mts")
    marker_path = "src/content"


class ReactSite(JavaScriptSite):
    name = "Next.js or Gatsby"
    configs = file_names("next.config gatsby-config", "js mjs ts")
    other_index_names: tuple[str, ...] = ("page",)

    @property
    def content_folders(self) -> tuple[str, ...]:
        return (*super().content_folders, "src/app/", "app/", "pages/", "data/", "docs/", "blog/", "posts/", "_posts/")


class Docusaurus(ReactSite):
    name = "Docusaurus"
    configs = file_names("docusaurus.config", "js mjs ts")
    reads_mdx = True
    other_index_names = ()


def hiding_rules(config: Path) -> Rules:
    """Return the rule that no page is made of a name that starts with `_`.

    `tools.py` gives it to Astro and Docusaurus.
    """
    return Rules([hiding_underscored()])
