"""Eleventy. Its notes are read as plain ones."""

from functools import cache
from pathlib import Path

from corpus_server.corpus.configs import file_names, leaves_of, text_of
from corpus_server.corpus.names import ancestors
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing.fields import fields_of
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.privacy.generators import (
    Rule,
    Rules,
    hiding_ignored,
)

CONFIGS = file_names(".eleventy eleventy.config", "js cjs mjs")


def hiding_rules(config: Path) -> Rules:
    """Return what the ignore files hide, and the marks in folders' data files."""

    @cache
    def is_marked(folder: str) -> bool:
        """Return whether the data file that is named after a folder hides it. An unreadable file does."""
        name = folder.rpartition("/")[2]
        files = [config.parent / folder / f"{name}{ending}" for ending in (".json", ".11tydata.json")]
        try:
            return any(marks.site_wide_mark(fields_of(leaves_of(file))) for file in files if file.is_file())
        except (OSError, ValueError, UnreadableError):
            return True

    def is_in_a_marked_folder(path: str) -> bool:
        return any(is_marked(folder) for folder in ancestors(path.rpartition("/")[0]))

    hiding = [Rule("its folder's data file, for the site", is_in_a_marked_folder)]
    for name in (".eleventyignore", ".gitignore"):
        file = config.with_name(name)
        if file.is_file():
            hiding.append(hiding_ignored(f"{name}, for the site", text_of(file)))
    return Rules(hiding)
