"""Dendron: vaults of dotted names, with the label first in a link."""

import re
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from corpus_server.corpus.configs import leaves_of
from corpus_server.corpus.dialects.base import SiteDialect, as_folder
from corpus_server.corpus.names import stem
from corpus_server.corpus.note import FrontMatter
from corpus_server.corpus.parsing.fields import entries
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.privacy.generators import (
    Rule,
    Rules,
    clean_path,
    hiding_glob,
    hiding_under,
)
from corpus_server.corpus.syntax.shield import CODE, Shield
from corpus_server.corpus.syntax.wikilinks import WIKILINK
from corpus_server.corpus.text import fold

CONFIGS = ("dendron.yml",)
_VARIABLE = re.compile(r"\{\{ ?fm\.([\w.]+) ?\}\}")


class Dendron(SiteDialect):
    name = "Dendron"
    configs = CONFIGS
    publishes = False

    @cached_property
    def content_folders(self) -> tuple[str, ...]:
        """The folders of the vaults. A self-contained vault has its notes one folder down, in `notes`."""
        vaults = []
        for key in ("workspace.vaults.fspath", "vaults.fspath"):
            for path in self.fields.get(key, ()):
                vaults.append(as_folder(path))
        return tuple(
            f"{vault}notes/" if (self.config.site / vault / "notes").is_dir() else vault for vault in vaults or [""]
        )

    def with_page_details(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        name = stem(self.path_in_content(file) or "")
        title = meta.title or name.rpartition(".")[2].replace("-", " ").title()
        return replace(meta, title=title, home=name == "root")

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        """Fill in `{{fm.title}}` and `{{fm.desc}}`, drop other such variables, and put each link's label last."""
        values = {"title": meta.title, "desc": meta.description}
        body = shield.mask_all(CODE, body)
        body = _VARIABLE.sub(lambda variable: values.get(variable[1], ""), body)
        return WIKILINK.sub(_link, body)


def hiding_rules(config: Path) -> Rules:
    """Return what is hidden by a private vault, by `publishByDefault: false`, or by `siteHierarchies`."""
    leaves = leaves_of(config)
    hiding = []
    for vault in entries(leaves, "vaults"):
        if marks.withholds(vault):
            hiding += [hiding_under("the private vault", folder) for folder in vault.get("fspath", [""])]

    hierarchies = []
    vault_folders = set()
    for keys, value in leaves:
        if keys[-1:] == ("publishbydefault",) and value in marks.FALSE and len(keys) > 1:
            hiding.append(hiding_glob("`publishByDefault: false` for", f"**/{keys[-2]}.*"))
        if keys[-2:-1] == ("sitehierarchies",) and value:
            hierarchies.append(fold(value))
        if keys[-1:] == ("fspath",):
            vault_folders.add(clean_path(f"{value}/"))
            vault_folders.add(clean_path(f"{value}/notes"))

    def is_outside(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        is_shown = any(name.startswith(f"{hierarchy}.") for hierarchy in hierarchies)
        return folder in vault_folders and name.endswith(".md") and not is_shown

    if hierarchies and "root" not in hierarchies:
        hiding.append(Rule("a hierarchy that is not among siteHierarchies", is_outside))
    return Rules(hiding)


def _link(link: re.Match[str]) -> str:
    """Return a link in our form, with its label last. Of a range of headings, the first is embedded."""
    label, _, target = link[2].replace("\\|", "|").rpartition("|")
    target = re.sub(r"^dendron://[^/]+/|(?:,\d+)?(?::#.*)?$", "", target.strip())
    return f"{link[1]}[[{target}|{label.strip()}]]"
