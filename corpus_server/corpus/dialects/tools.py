"""The other tools that askme knows, and finding their configs."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from corpus_server.corpus.configs import GeneratorConfig
from corpus_server.corpus.dialects import (
    astro,
    dendron,
    eleventy,
    hugo,
    jekyll,
    logseq,
    mkdocs,
    obsidian_publish,
    quarto,
    quartz,
)
from corpus_server.corpus.dialects.base import SiteDialect
from corpus_server.corpus.privacy.generators import Generator, Rule, Rules

_DIALECTS = (
    hugo.Hugo,
    jekyll.Jekyll,
    astro.Astro,
    astro.ReactSite,
    astro.Docusaurus,
    quartz.Quartz,
    logseq.Logseq,
    dendron.Dendron,
)
# For each config's name, the function that reads its rules for hiding files.
_RULE_READERS: dict[str, Callable[[Path], Rules]] = {
    **dict.fromkeys(jekyll.CONFIGS, jekyll.hiding_rules),
    **dict.fromkeys(hugo.CONFIGS, hugo.hiding_rules),
    **dict.fromkeys(logseq.CONFIGS, logseq.hiding_rules),
    **dict.fromkeys(dendron.CONFIGS, dendron.hiding_rules),
    **dict.fromkeys(quartz.CONFIGS, quartz.hiding_rules),
    **dict.fromkeys(mkdocs.CONFIGS, mkdocs.hiding_rules),
    **dict.fromkeys(quarto.CONFIGS, quarto.hiding_rules),
    **dict.fromkeys(obsidian_publish.CONFIGS, obsidian_publish.hiding_rules),
    **dict.fromkeys(eleventy.CONFIGS, eleventy.hiding_rules),
    **dict.fromkeys(astro.Astro.configs, astro.hiding_rules),
    **dict.fromkeys(astro.Docusaurus.configs, astro.hiding_rules),
}
_CONFIG_NAMES = (*_RULE_READERS, *astro.ReactSite.configs)
TELLING_NAMES = frozenset(name.partition("/")[0] for name in _CONFIG_NAMES)  # a folder with none of these has no config


def configs_in(root: Path, sites: Iterable[Path]) -> Iterator[GeneratorConfig]:
    """Yield the configs that lie in these folders. `root` is the notes folder."""
    for site in sites:
        for name in _CONFIG_NAMES:
            is_there = os.access(site / name, os.F_OK)
            if is_there and (name not in hugo.CONFIGS or hugo.is_a_sites_config(site, name)):
                yield GeneratorConfig.at(root, site, name)


def sites_of(configs: Iterable[GeneratorConfig]) -> list[SiteDialect]:
    """Return a dialect for each tool in each folder, read from the first of its configs there."""
    found: dict[tuple[Path, str], SiteDialect] = {}
    for config in configs:
        for dialect in _DIALECTS:
            if config.name in dialect.configs:
                found.setdefault((config.site, dialect.name), dialect(config))
    return list(found.values())


def sites_by_sign(root: Path) -> list[SiteDialect]:
    """Return the dialects of a folder that has no config, by paths that only one tool makes."""
    marked = [dialect for dialect in _DIALECTS if dialect.marker_path and (root / dialect.marker_path).exists()]
    return [dialect(GeneratorConfig.at(root, root, dialect.marker_path)) for dialect in marked]


def generators_of(configs: Iterable[GeneratorConfig]) -> list[Generator]:
    """Return what each config hides. A config that cannot be read hides everything."""
    return [Generator(config, _rules_in(config)) for config in configs if config.name in _RULE_READERS]


def _rules_in(config: GeneratorConfig) -> Rules:
    try:
        return _RULE_READERS[config.name](config.file)
    except Exception as error:  # the parsers and the pattern libraries share no base class
        cause = str(error).replace("the front matter", "it")
        return Rules([Rule(f"what to leave out cannot be read ({cause})", lambda path: True)])
