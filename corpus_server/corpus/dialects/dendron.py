"""Dendron: vaults of dotted names, with the label first in a link."""

import re
from functools import cached_property

from msgspec.structs import replace

from corpus_server.corpus import configs
from corpus_server.corpus.dialects.base import SiteDialect, as_folder
from corpus_server.corpus.names import stem
from corpus_server.corpus.note import FrontMatter
from corpus_server.corpus.syntax.shield import CODE, Shield
from corpus_server.corpus.syntax.wikilinks import WIKILINK

_VARIABLE = re.compile(r"\{\{ ?fm\.([\w.]+) ?\}\}")


class Dendron(SiteDialect):
    name = "Dendron"
    configs = configs.DENDRON
    publishes = False

    @cached_property
    def content(self) -> tuple[str, ...]:
        """A self-contained vault has its notes one folder down."""
        vaults = []
        for key in ("workspace.vaults.fspath", "vaults.fspath"):
            for path in self.fields.get(key, ()):
                vaults.append(as_folder(path))
        return tuple(f"{one}notes/" if (self.config.site / one / "notes").is_dir() else one for one in vaults or [""])

    def describe(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        name = stem(self.page(file) or "")
        title = meta.title or name.rpartition(".")[2].replace("-", " ").title()
        return replace(meta, title=title, home=name == "root")

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        shown = {"title": meta.title, "desc": meta.description}
        return WIKILINK.sub(_link, _VARIABLE.sub(lambda name: shown.get(name[1], ""), shield.hold_all(CODE, body)))


def _link(link: re.Match[str]) -> str:
    """Of a range of headings, the first is embedded."""
    label, _, target = link[2].replace("\\|", "|").rpartition("|")
    target = re.sub(r"^dendron://[^/]+/|(?:,\d+)?(?::#.*)?$", "", target.strip())
    return f"{link[1]}[[{target}|{label.strip()}]]"
