"""Astro, and the other site builders of JavaScript. Their `.mdx` files are read as anywhere else."""

import re
from pathlib import Path

from msgspec.structs import replace

from corpus_server.corpus.configs import named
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


class Astro(SiteDialect):
    name = "Astro"
    configs = named("astro.config", "js mjs ts mts")
    sign = "src/content"
    machinery = ("dist", "build", "out", "vendor")

    @property
    def posts(self) -> tuple[str, ...]:
        return ("post", "articles", "_posts")

    @property
    def content(self) -> tuple[str, ...]:
        return ("src/content/", "src/data/", "src/pages/", "src/", "content/")

    def describe(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        folder, _, name = stem(self.page(file) or "").rpartition("/")
        is_index = bool(FOLDER_PAGE.fullmatch(name)) or name == "page"
        slug = folder.rpartition("/")[2] if is_index else name
        title = meta.title
        if is_index and not title:
            title = slug
        return replace(meta, title=title, addresses=(*meta.addresses, slug), home=is_index and not folder)

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        body = markup.with_heading_ids(with_directives(shield.hold_all(CODE, body)))
        return re.sub(r"(?<=\]\()[@~]/?(?=\w+/)", "/", body)  # the usual names for src/


class ReactSite(Astro):
    name = "Next.js or Gatsby"
    configs = named("next.config gatsby-config", "js mjs ts")
    sign = ""

    @property
    def content(self) -> tuple[str, ...]:
        return (*super().content, "src/app/", "app/", "pages/", "data/", "docs/", "blog/", "posts/", "_posts/")


class Docusaurus(ReactSite):
    name = "Docusaurus"
    configs = named("docusaurus.config", "js mjs ts")
    reads_mdx = True


def hiding_rules(config: Path) -> Rules:
    """Return the rule of Astro and Docusaurus, that no page is made of a name that starts with `_`."""
    return Rules([hiding_underscored()])
