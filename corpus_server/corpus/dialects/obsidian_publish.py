"""Obsidian Publish. Its notes are the plain ones."""

from pathlib import Path

from corpus_server.corpus.configs import leaves_of
from corpus_server.corpus.parsing.fields import fields_of
from corpus_server.corpus.privacy.generators import (
    Rules,
    hiding_under,
)

CONFIGS = (".obsidian/publish.json",)


def hiding_rules(config: Path) -> Rules:
    """Return the folders that are excluded from publishing."""
    excluded = fields_of(leaves_of(config)).get("excluded", ())
    return Rules([hiding_under("the excluded folder", path) for path in excluded])
