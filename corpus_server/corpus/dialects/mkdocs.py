"""MkDocs. Its notes are read as plain ones."""

from pathlib import Path

from corpus_server.corpus.configs import file_names, leaves_of
from corpus_server.corpus.parsing.fields import fields_of
from corpus_server.corpus.privacy.generators import (
    Rules,
    clean_path,
    hiding_ignored,
)

CONFIGS = file_names("mkdocs", "yml yaml")


def hiding_rules(config: Path) -> Rules:
    """Return what `exclude_docs` and `draft_docs` hide."""
    fields = fields_of(leaves_of(config))
    docs = clean_path(next(iter(fields.get("docs_dir", ())), "docs"))
    folder = f"{docs}/".lstrip("/")
    return Rules(
        [hiding_ignored(key, "\n".join(fields.get(key, ())), folder) for key in ("exclude_docs", "draft_docs")]
    )
