"""Hugo: pages under `content/`, bundles and shortcodes."""

import re
from functools import cached_property

from msgspec.structs import replace

from corpus_server.corpus import configs
from corpus_server.corpus.dialects import markup
from corpus_server.corpus.dialects.base import SiteDialect, as_folder
from corpus_server.corpus.names import FOLDER_PAGE, stem
from corpus_server.corpus.note import FrontMatter
from corpus_server.corpus.syntax.shield import CODE, Shield

_ESCAPED = re.compile(r"\{\{([<%])/\*(.{0,5000}?)\*/([>%])\}\}", re.S)
_SHORTCODE = re.compile(r"\{\{[<%]\s*(/?)\s*([\w./-]*)(.{0,5000}?)/?[>%]\}\}", re.S)
_LANGUAGE = re.compile(r"\.[a-z]{2}(?:-[a-z]{2,4})?$")


def _paired(names: str) -> re.Pattern[str]:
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
    configs = configs.HUGO
    sign = "content/_index.md"
    machinery = ("themes", "archetypes", "layouts", "public", "resources", "_vendor", "vendor")

    @cached_property
    def content(self) -> tuple[str, ...]:
        keys = (key for key in self.fields if re.fullmatch(r"(?:languages\.[^.]+\.)?contentdir", key))
        mounts = zip(*(self.fields.get(f"module.mounts.{end}", ()) for end in ("source", "target")), strict=False)
        named = [*map(self.setting, keys), *(source for source, target in mounts if target.startswith("content"))]
        return tuple(map(as_folder, named + ([] if self.setting("contentdir") else ["content"])))

    @property
    def posts(self) -> tuple[str, ...]:
        return (*self.fields.get("params.mainsections", ()), "post", "articles")

    @property
    def skips_unpublished(self) -> bool:
        return "base_url" not in self.fields  # else it is Zola

    def describe(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        folder, _, name = stem(self.page(file) or "").rpartition("/")
        is_index = bool(FOLDER_PAGE.fullmatch(name))
        slug = folder.rpartition("/")[2] if is_index else _LANGUAGE.sub("", name)
        is_default = name.partition(".")[2] in ("", self.setting("defaultcontentlanguage") or "en")
        return replace(meta, addresses=(*meta.addresses, slug), home=is_index and is_default and not folder)

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        body = _ESCAPED.sub(lambda tag: shield.hold("{{" + "".join(tag.groups()) + "}}"), body)
        body = shield.hold_all(CODE, _COMMENT.sub(lambda tag: markup.blank(tag[0]), body))  # Hugo runs it in code too
        body = _CODE.sub(lambda tag: shield.hold(markup.fenced(_language(tag), tag[3])), body)
        body = _TEMPLATE.sub(lambda tag: markup.blank(tag[0]), body)
        body = _QUOTE.sub(lambda tag: markup.callout("quote", tag[3]), body)
        body = _STRUCK.sub(r"<del>\3</del>", body)
        return _SHORTCODE.sub(lambda tag: _shortcode(tag) + markup.blank(tag[0]), markup.with_heading_ids(body))


def _language(tag: re.Match[str]) -> str:
    given = markup.arguments(tag[2])
    if tag[1] == "mermaid":
        return "mermaid"
    return given.get("0") or given.get("language", "")


def _shortcode(tag: re.Match[str]) -> str:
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
