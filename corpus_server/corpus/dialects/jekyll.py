"""Jekyll, and Hexo, which has the same config file: dated posts, Liquid and kramdown."""

import re
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from corpus_server.corpus.configs import file_names, leaves_of
from corpus_server.corpus.dialects import markup
from corpus_server.corpus.dialects.base import SiteDialect, as_folder, is_repository_file
from corpus_server.corpus.names import stem
from corpus_server.corpus.note import FrontMatter, UnreadableError
from corpus_server.corpus.parsing.fields import entries, fields_of
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.privacy.generators import (
    Rules,
    clean_path,
    hiding_under,
    hiding_underscored,
    is_on,
)
from corpus_server.corpus.syntax.shield import CODE, MATHS, Shield

CONFIGS = file_names("_config", "yml yaml toml")
_POST = re.compile(r"\d{2,4}-\d\d?-\d\d?-(.+)")
_TAG = re.compile(r"(?s)\{%-?\s*([\w-]*)(.{0,5000}?)-?%\}")  # {% name arguments %}
_OUTPUT = re.compile(r"(?s)\{\{-?(.{1,500}?)-?\}\}")  # {{ value | filter }}
_CONTENTS = re.compile(r"(?m)^(?:[*-]|1\.) .*\n\{: ?toc[^}]*\}")  # a list item that is marked {:toc}
_ATTRIBUTES = re.compile(r"\{:[^{}\n]{0,300}\}")  # kramdown's {: .class}
_CONTROLS = ("if", "unless", "case", "for", "tablerow", "comment")
# A Liquid filter after which all of the text is still shown.
_KEEPS_THE_TEXT = re.compile(r"\s*(?:\w+_url|markdownify|smartify|escape|(?:ap|pre)pend:.*)\s*")


def _paired(names: str) -> re.Pattern[str]:
    """Return the pattern of `{% name arguments %}text{% endname %}`. Its groups are those three parts."""
    return re.compile(rf"(?s)\{{%-?\s*({names})\b([^%]{{0,500}}?)-?%\}}(.{{0,50000}}?)\{{%-?\s*end\1\s*-?%\}}")


_RAW = _paired("raw")
_CODE = _paired("highlight|codeblock")
_QUOTE = _paired(markup.QUOTING)
_CAPTURE = _paired("capture")


class Jekyll(SiteDialect):
    name = "Jekyll"
    configs = CONFIGS
    marker_path = "_posts"
    tool_folders = (
        "_site",
        "_includes",
        "_layouts",
        "_sass",
        "_plugins",
        "vendor",
        "themes",
        "scaffolds",
        ".deploy_git",
    )

    @property
    def posts(self) -> tuple[str, ...]:
        return ("_posts",)

    @cached_property
    def content_folders(self) -> tuple[str, ...]:
        source = as_folder(self.setting("source", "source_dir"))
        return (source, as_folder(source + self.setting("collections_dir")))

    @property
    def skips_unpublished(self) -> bool:
        return True

    @cached_property
    def _is_strict(self) -> bool:
        """Whether Jekyll itself builds the site. GitHub makes a page of any Markdown file, but Jekyll does not."""
        is_lenient = "source_dir" in self.fields or "jekyll-optional-front-matter" in self.fields.get("plugins", ())
        has_parts = any((self.config.site / name).exists() for name in ("Gemfile", "_layouts", "_posts"))
        return self.is_whole_site and has_parts and not is_lenient

    @cached_property
    def key(self) -> str:
        return f"{super().key} {self._is_strict}"

    def with_page_details(self, file: str, meta: FrontMatter, *, has_front_matter: bool) -> FrontMatter:
        """Add the title and address that a file's name gives, or refuse a file of which Jekyll makes no page."""
        *folders, name = stem(self.path_in_content(file) or "").split("/")
        post = _POST.fullmatch(name) if "_posts" in folders else None
        if not (post or has_front_matter or "_drafts" in folders) and (self._is_strict or is_repository_file(file)):
            raise UnreadableError("it has no front matter, so Jekyll makes no page of it")
        if "_posts" in folders and not post and self._is_strict:
            raise UnreadableError("its name does not begin with a date, so Jekyll makes no post of it")
        slug = post[1] if post else name
        title = meta.title
        if post and not title:
            title = " ".join(word.capitalize() for word in slug.split("-"))
        is_home = meta.home or (not folders and name == "index" and not meta.permalink)
        return replace(meta, title=title, addresses=(*meta.addresses, slug), home=is_home)

    def rewrite(self, body: str, meta: FrontMatter, shield: Shield) -> str:
        """Turn Liquid tags and kramdown attributes into plain Markdown."""
        body = _RAW.sub(lambda tag: markup.gone("") + shield.mask(tag[3]) + markup.gone(""), body)
        if self._is_strict:  # Jekyll itself runs Liquid in code too
            body = _without_controls(body)
        body = _CODE.sub(lambda tag: shield.mask(markup.fenced(_language(tag[2]), tag[3])), body)
        body = _without_controls(shield.mask_all(CODE, body))
        body = _CAPTURE.sub(lambda tag: tag[0] if _is_shown(tag[2].strip(), body) else markup.blank(tag[0]), body)
        body = _QUOTE.sub(lambda tag: markup.callout("quote", tag[3]), body)
        body = shield.mask_all(MATHS, body)
        body = _OUTPUT.sub(lambda tag: _output(tag, meta) + markup.blank(tag[0]), body)
        body = _TAG.sub(lambda tag: _tag(tag[1], tag[2].strip()) + markup.blank(tag[0]), body)
        body = markup.with_heading_ids(body)
        body = _CONTENTS.sub(lambda found: markup.blank(found[0]), body)
        body = _ATTRIBUTES.sub("", body)
        return re.sub(r"(?m)\\\\ *$", r"\\", body)  # kramdown breaks a line with two backslashes, and we with one

    def warnings(self, body: str) -> tuple[str, ...]:
        if "{%" not in body:
            return ()
        template = _RAW.sub("", body)
        if not self._is_strict:
            template = re.sub(CODE, "", template, flags=re.M)
        if any(name in _CONTROLS and name != "comment" for name, _ in _TAG.findall(template)):
            return ("no template is run, so what stands in its `if` and `for` blocks is left out",)
        return ()


def _language(given: str) -> str:
    """Return the language among a code tag's arguments: Hexo's `lang:ruby`, or else the first word."""
    return next(iter(re.findall(r"lang:(\S+)", given) or given.split()), "")


def _is_shown(variable: str, body: str) -> bool:
    """Return whether the page shows all of a captured variable, as `{{ intro | markdownify }}` does."""
    outputs = (output.split("|") for output in _OUTPUT.findall(body))
    return any(name.strip() == variable and all(map(_KEEPS_THE_TEXT.fullmatch, filters)) for name, *filters in outputs)


def _without_controls(body: str) -> str:
    """Return a body without its `if` and `for` blocks, whose text may be untrue or meant to stay hidden."""
    kept = []
    depth = 0
    start = 0
    for tag in _TAG.finditer(body):
        if tag[1] in _CONTROLS:
            if not depth:
                kept.append(body[start : tag.start()])
                start = tag.start()
            depth += 1
        elif depth and tag[1].removeprefix("end") in _CONTROLS:
            depth -= 1
            if not depth:
                kept.append(markup.blank(body[start : tag.end()]))
                start = tag.end()
    if not depth:  # else a block is never closed, and takes the rest with it
        kept.append(body[start:])
    return "".join(kept)


def _output(tag: re.Match[str], meta: FrontMatter) -> str:
    """Return the text of `{{ … }}` if it is a string, or the page's title or description. Any other is unknown."""
    value, *filters = (part.strip() for part in tag[1].split("|"))
    known = {"page.title": meta.title, "page.description": meta.description}
    text = value[1:-1] if value[:1] in ("'", '"') else known.get(value, "")
    if text and all(map(_KEEPS_THE_TEXT.fullmatch, filters)):
        return text
    return markup.unknown(tag)


def _tag(name: str, given: str) -> str:
    if name in ("post_url", "link"):
        target = given if name == "post_url" or "//" in given else f"/{given}"
        return markup.address(target)
    if name == "assign":
        return ""
    return markup.stand_in(name, markup.arguments(given))


def hiding_rules(config: Path) -> Rules:
    """Return what is hidden by `exclude`, by a mark among the defaults, or by a name that Jekyll leaves out."""
    leaves = leaves_of(config)
    fields = fields_of(leaves)
    source = clean_path(next(iter(fields.get("source", ())), ""))
    hiding = []
    for name in ",".join(fields.get("exclude", ())).split(","):
        if name.strip():
            hiding += [hiding_under("exclude", f"{folder}/{name.strip()}".lstrip("/")) for folder in {"", source}]

    for entry in entries(leaves, "defaults"):
        mark = marks.site_wide_mark(marks.below(entry, "values"))
        if mark:
            kinds = [f"*_{kind}" for kind in entry.get("scope.type", ()) if kind != "pages"]
            paths = [path for path in entry.get("scope.path", ()) if path] or kinds or [""]
            hiding += [hiding_under(f"the default `{mark}` for", path) for path in paths]

    exempt_names = ["_posts", *source.split("/")]
    for name in fields.get("include", ()):
        exempt_names += clean_path(name).split("/")
    for key in fields:
        collection = re.fullmatch(r"collections\.([^.]+)\.output", key)
        if collection and is_on(fields, key):
            exempt_names.append(f"_{collection[1]}")
    hiding.append(hiding_underscored(exempt_names, "_#~"))
    return Rules(hiding, hides_future=not is_on(fields, "future"))
