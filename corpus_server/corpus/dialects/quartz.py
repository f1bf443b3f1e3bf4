"""Quartz: Obsidian's notes under `content/`."""

import re
from pathlib import Path

from msgspec.structs import replace

from corpus_server.corpus.configs import file_names, leaves_of, text_of
from corpus_server.corpus.dialects.base import SiteDialect
from corpus_server.corpus.note import FrontMatter
from corpus_server.corpus.parsing.fields import fields_of
from corpus_server.corpus.privacy.generators import (
    Rules,
    hiding_glob,
)

CONFIGS = file_names("quartz.config", "ts yaml")
_STRING = r""""[^"\n]*"|'[^'\n]*'|`[^`]*`"""
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//.*|/\*(?s:.*?)\*/")


class Quartz(SiteDialect):
    name = "Quartz"
    configs = CONFIGS
    tool_folders = ("quartz", "public")

    @property
    def content_folders(self) -> tuple[str, ...]:
        return ("content/",)

    def with_page_details(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        return replace(meta, home=self.path_in_content(file) == "index.md")


def hiding_rules(config: Path) -> Rules:
    """Return what `ignorePatterns` hides, and whether only notes with `publish` are shown."""
    if config.suffix == ".yaml":
        patterns = fields_of(leaves_of(config)).get("configuration.ignorepatterns", [])
        code = ""
    else:
        code = _STRING_OR_COMMENT.sub(lambda match: match[1] or "", text_of(config))
        lists = re.findall(rf"ignorePatterns:\s*\[((?:{_STRING}|[^\]])*)", code)
        patterns = [text[1:-1] for text in re.findall(_STRING, " ".join(lists))]
    hiding = [hiding_glob("ignorePatterns", pattern, "content/") for pattern in patterns]
    return Rules(hiding, needs_publish="ExplicitPublish(" in code)
