"""Another tool's config file, in the notes folder, below it or a little above."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing.fields import Leaf, json_leaves, toml_leaves, yaml_leaves

FOLDERS_ABOVE = 3  # a site's notes may be as deep as src/content/blog
MAX_CONFIG_BYTES = 1_000_000


def _named(stems: str, suffixes: str) -> tuple[str, ...]:
    return tuple(f"{stem}.{suffix}" for stem in stems.split() for suffix in suffixes.split())


JEKYLL = _named("_config", "yml yaml toml")
HUGO = _named("hugo config config/_default/hugo config/_default/config", "toml yaml yml json")
LOGSEQ = ("logseq/config.edn",)
DENDRON = ("dendron.yml",)
QUARTZ = _named("quartz.config", "ts yaml")
MKDOCS = _named("mkdocs", "yml yaml")
QUARTO = _named("_quarto _metadata", "yml")
OBSIDIAN_PUBLISH = (".obsidian/publish.json",)
ELEVENTY = _named(".eleventy eleventy.config", "js cjs mjs")
ASTRO = _named("astro.config", "js mjs ts mts")
DOCUSAURUS = _named("docusaurus.config", "js mjs ts")
REACT = _named("next.config gatsby-config", "js mjs ts")
_ALL = (
    *JEKYLL,
    *HUGO,
    *LOGSEQ,
    *DENDRON,
    *QUARTZ,
    *MKDOCS,
    *QUARTO,
    *OBSIDIAN_PUBLISH,
    *ELEVENTY,
    *ASTRO,
    *DOCUSAURUS,
    *REACT,
)
TELLING_NAMES = frozenset(name.partition("/")[0] for name in _ALL)  # a folder with none of these has no config


class GeneratorConfig(Struct, frozen=True):
    site: Path
    name: str  # from the site's folder
    shown: str  # from the notes folder
    lead: str  # from the site's folder down to the notes folder, if that lies within it
    within: str  # from the notes folder down to the site's, if that lies within it

    @classmethod
    def at(cls, root: Path, site: Path, name: str) -> "GeneratorConfig":
        return cls(site, name, os.path.relpath(site / name, root), _way(site, root), _way(root, site))

    @property
    def file(self) -> Path:
        return self.site / self.name

    def holds(self, file: str) -> bool:
        return file.startswith(self.within)

    def own(self, file: str) -> str:
        """A path from the notes folder, as one from the site's."""
        return self.lead + file.removeprefix(self.within)


def configs_in(root: Path, sites: Iterable[Path]) -> Iterator[GeneratorConfig]:
    return (GeneratorConfig.at(root, site, name) for site in sites for name in _ALL if _is_config(site, name))


def _is_config(site: Path, name: str) -> bool:
    """A bare `config.toml` could be any program's. One in `config/production` is part of the site's above."""
    if not os.access(site / name, os.F_OK) or (site.parent.name == "config" and name in HUGO):
        return False
    return not name.startswith("config.") or os.access(site / "content", os.F_OK)


def _way(outer: Path, inner: Path) -> str:
    if outer in inner.parents:
        return f"{inner.relative_to(outer).as_posix()}/"
    return ""


def text_of(file: Path) -> str:
    if file.stat().st_size > MAX_CONFIG_BYTES:
        raise UnreadableError(f"it passes the limit of {MAX_CONFIG_BYTES // 1_000_000} MB")
    return file.read_text(encoding="utf-8-sig")


def leaves_of(file: Path) -> list[Leaf]:
    if file.suffix == ".json":
        return json_leaves(text_of(file))[0]
    if file.suffix == ".toml":
        return toml_leaves(text_of(file))
    return yaml_leaves(text_of(file))


def hugo_leaves(site: Path, config: Path) -> list[Leaf]:
    """With the rest of a config that is split into files, each named after its table."""
    leaves = leaves_of(config)
    files = (file for folder in ("_default", "production") for file in sorted(site.glob(f"config/{folder}/*")))
    for file in (file for file in files if file != config and file.suffix in (".toml", ".yaml", ".yml", ".json")):
        table = () if file.stem in ("hugo", "config") else tuple(file.stem.lower().split("."))
        if table[:1] in ((), ("module",), ("languages",), ("cascade",)):
            leaves += [((*table, *path), value) for path, value in leaves_of(file)]
    return leaves
