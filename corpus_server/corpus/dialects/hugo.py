"""Hugo: pages under `content/`, bundles, shortcodes, and what its config and cascades hide. Zola is read as Hugo."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import re2
from msgspec.structs import replace

from corpus_server.corpus.configs import file_names, leaves_of
from corpus_server.corpus.dialects import markup
from corpus_server.corpus.dialects.base import SiteDialect, as_folder
from corpus_server.corpus.names import FOLDER_PAGE, stem
from corpus_server.corpus.note import FrontMatter
from corpus_server.corpus.parsing.fields import Leaf, entries, fields_of
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.privacy.generators import (
    Rule,
    Rules,
    hiding_glob,
    is_on,
)
from corpus_server.corpus.syntax.shield import CODE, Shield
from corpus_server.corpus.text import fold

CONFIGS = file_names("hugo config config/_default/hugo config/_default/config", "toml yaml yml json")
_ESCAPED = re.compile(r"\{\{([<%])/\*(.{0,5000}?)\*/([>%])\}\}", re.S)  # {{</* a shortcode that is shown */>}}
# {{< name arguments >}} or {{% /name %}}: the closing slash, the name and the arguments.
_SHORTCODE = re.compile(r"\{\{[<%]\s*(/?)\s*([\w./-]*)(.{0,5000}?)/?[>%]\}\}", re.S)
_LANGUAGE = re.compile(r"\.[a-z]{2}(?:-[a-z]{2,4})?$")


def _paired(names: str) -> re.Pattern[str]:
    """Return the pattern of `{{< name arguments >}}text{{< /name >}}`. Its groups are those three parts."""
    return re.compile(
        rf"(?s)\{{\{{[<%]\s*({names})(?![\w.-])([^}}]{{0,2000}}?)[>%]\}}\}}(.{{0,50000}}?)\{{\{{[<%]\s*/\s*\1\s*[>%]\}}\}}"
    )


_CODE = _paired("highlight|code|mermaid")
_QUOTE = _paired(markup.QUOTING)
_TEMPLATE = _paired(r"[\w-]+\.inline")
_STRUCK = _paired("strike|strikethrough|del")
_COMMENT = _paired("comment|todo")


class Hugo(SiteDialect):
    name = "Hugo"
    configs = CONFIGS
    marker_path = "content/_index.md"
    tool_folders = ("themes", "archetypes", "layouts", "public", "resources", "_vendor", "vendor")

    @cached_property
    def content_folders(self) -> tuple[str, ...]:
        """The folders that hold pages: `content`, or those that the config names or mounts."""
        keys = [key for key in self.fields if re.fullmatch(r"(?:languages\.[^.]+\.)?contentdir", key)]
        folders = [self.setting(key) for key in keys]
        sources = self.fields.get("module.mounts.source", ())
        targets = self.fields.get("module.mounts.target", ())
        for source, target in zip(sources, targets, strict=False):
            if target.startswith("content"):
                folders.append(source)
        if not self.setting("contentdir"):
            folders.append("content")
        return tuple(as_folder(folder) for folder in folders)

    @property
    def posts(self) -> tuple[str, ...]:
        return (*self.fields.get("params.mainsections", ()), "post", "articles")

    @property
    def skips_unpublished(self) -> bool:
        return "base_url" not in self.fields  # else it is Zola

    def with_page_details(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        """Add the page's slug to what links may call it. The top index page in the default language is the home."""
        folder, _, name = stem(self.path_in_content(file) or "").rpartition("/")
        is_index = bool(FOLDER_PAGE.fullmatch(name))
        slug = folder.rpartition("/")[2] if is_index else _LANGUAGE.sub("", name)
        is_in_default_language = name.partition(".")[2] in ("", self.setting("defaultcontentlanguage") or "en")
        return replace(meta, addresses=(*meta.addresses, slug), home=is_index and is_in_default_language and not folder)

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        """Turn shortcodes into plain Markdown."""
        body = _ESCAPED.sub(lambda tag: shield.mask("{{" + "".join(tag.groups()) + "}}"), body)
        # Hugo runs shortcodes in code too, so comments are dropped before code is masked.
        body = _COMMENT.sub(lambda tag: markup.blank(tag[0]), body)
        body = shield.mask_all(CODE, body)
        body = _CODE.sub(lambda tag: shield.mask(markup.fenced(_language(tag), tag[3])), body)
        body = _TEMPLATE.sub(lambda tag: markup.blank(tag[0]), body)
        body = _QUOTE.sub(lambda tag: markup.callout("quote", tag[3]), body)
        body = _STRUCK.sub(r"<del>\3</del>", body)
        body = markup.with_heading_ids(body)
        return _SHORTCODE.sub(lambda tag: _shortcode(tag) + markup.blank(tag[0]), body)


def _language(tag: re.Match[str]) -> str:
    given = markup.arguments(tag[2])
    if tag[1] == "mermaid":
        return "mermaid"
    return given.get("0") or given.get("language", "")


def _shortcode(tag: re.Match[str]) -> str:
    """Return the Markdown that takes the place of one opening or closing shortcode, which may be nothing."""
    is_closing = tag[1]
    name = tag[2]
    given = markup.arguments(tag[3])
    if name in ("ref", "relref"):
        target = given.get("path") or given.get("0", "")
        is_in_a_link = tag.string[: tag.start()].rstrip(" ").endswith(("(", "]:", '="'))
        if is_in_a_link:
            return markup.address(target)
        return f"[[{target}]]"
    if name == "param":
        return markup.unknown(tag)
    if is_closing:
        return ""
    return markup.stand_in(name, given) or given.get("summary") or given.get("title", "")


def is_a_sites_config(folder: Path, name: str) -> bool:
    """Return whether a file with the name of a config is that of a site in this folder."""
    if folder.parent.name == "config":  # as config/production, which is part of the site above
        return False
    could_be_any_programs = name.startswith("config.")
    return not could_be_any_programs or os.access(folder / "content", os.F_OK)


def hiding_rules(config: Path) -> Rules:
    """Return what is hidden by ignored files, by a cascade, or by a disabled language."""
    site = config.parents[2] if config.parent.name == "_default" else config.parent
    leaves = _whole_config(site, config)
    fields = fields_of(leaves)
    hiding = [hiding_glob("ignored_content", f"**/{pattern}") for pattern in fields.get("ignored_content", ())]
    hiding += [_ignore_files_rule(pattern, site) for pattern in fields.get("ignorefiles", ())]
    for pattern in fields.get("module.mounts.excludefiles", ()):
        hiding.append(hiding_glob("excludeFiles", f"**/{pattern}"))
    hiding += [cascade_rule(mark, target) for mark, target in cascades(leaves)]

    languages = marks.below(fields, "languages")
    disabled = [code for code in languages if is_on(languages, f"{code}.disabled")]
    for code in (*fields.get("disablelanguages", ()), *disabled):
        places = (f"**/*.{code}.*", f"content/{code}", *languages.get(f"{code}.contentdir", ()))
        hiding += [hiding_glob("the disabled language", place) for place in places]
    return Rules(hiding, hides_future=not is_on(fields, "buildfuture"), is_hugo=True)


def _whole_config(site: Path, config: Path) -> list[Leaf]:
    """Return a config's settings, with those that may hide pages from the files that it is split into.

    Each such file is named after its table: `config/_default/module.toml` holds the table `module`.
    """
    leaves = leaves_of(config)
    for file in [*sorted(site.glob("config/_default/*")), *sorted(site.glob("config/production/*"))]:
        if file == config or file.suffix not in (".toml", ".yaml", ".yml", ".json"):
            continue
        table = () if file.stem in ("hugo", "config") else tuple(file.stem.lower().split("."))
        if not table or table[0] in ("module", "languages", "cascade"):
            leaves += [((*table, *path), value) for path, value in leaves_of(file)]
    return leaves


def _ignore_files_rule(pattern: str, site: Path) -> Rule:
    """Return the rule for a regular expression, which Hugo tries on a file's whole path."""
    compiled = re2.compile(f"(?i){pattern}")
    return Rule(f"ignoreFiles `{pattern}`", lambda path: compiled.search(path) or compiled.search(f"{site}/{path}"))


def cascades(leaves: list[Leaf]) -> Iterator[tuple[str, str]]:
    """Yield each hiding mark that a config or a page hands down, with the glob of the pages that get it."""
    for entry in entries(leaves, "cascade"):
        paths = [*entry.get("target.path", ()), *entry.get("_target.path", ())]
        kinds = [*entry.get("target.kind", ()), *entry.get("_target.kind", ())]
        mark = marks.site_wide_mark(entry)
        if mark and (not kinds or re.search(r"page|section|\*", " ".join(kinds))):
            for path in paths or ["**"]:
                yield mark, fold(path).strip("/")


def cascade_rule(mark: str, target: str) -> Rule:
    """Return the rule for one cascade. Its target is a page's path, from the content folder and without its ending."""
    return Rule(f"the cascade of `{mark}` to `{target}`", hiding_glob("", f"**/{{{target},{target}.*}}").covers)
