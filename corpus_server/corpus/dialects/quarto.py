"""Quarto. Its notes are read as plain ones."""

from pathlib import Path

from corpus_server.corpus.configs import file_names, leaves_of
from corpus_server.corpus.parsing.fields import fields_of
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.privacy.generators import (
    Rules,
    hiding_under,
)

CONFIGS = file_names("_quarto _metadata", "yml")


def hiding_rules(config: Path) -> Rules:
    """Return what a mark for the whole folder hides, and the list of drafts."""
    fields = fields_of(leaves_of(config))
    hiding = []
    mark = marks.withholds(fields)
    if mark:
        hiding.append(hiding_under(f"`{mark}` for", "*"))
    hiding += [hiding_under("drafts", path) for path in fields.get("website.drafts", ())]
    return Rules(hiding)
