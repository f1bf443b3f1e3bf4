"""What a site generator's or a note tool's own config keeps from being published."""

import fnmatch
import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import re2
from msgspec import Struct
from pathspec import GitIgnoreSpec
from wcmatch import glob

from corpus_server.corpus import configs
from corpus_server.corpus.configs import GeneratorConfig, hugo_leaves, leaves_of, text_of
from corpus_server.corpus.names import ancestors
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing.fields import Fields, entries, fields_of
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.text import fold

_DATA_FOLDER = re.compile(r"(?<![^/])_(?=data/|bibliography/)")
_STRING = r""""[^"\n]*"|'[^'\n]*'|`[^`]*`"""


class Rule(Struct, frozen=True):
    what: str  # for the owner
    covers: Callable[[str], object]  # a file's folded path from the site's own folder
    is_by_name: bool = False  # a note is published by giving it another name


class Rules(Struct, frozen=True):
    hiding: list[Rule]
    hides_future: bool = False
    is_hugo: bool = False
    needs_publish: bool = False


class Generator(Struct, frozen=True):
    config: GeneratorConfig
    rules: Rules

    def holds(self, file: str) -> bool:
        return self.config.holds(file)

    def rule_hiding(self, file: str, *, is_data: bool = False) -> Rule | None:
        if not self.holds(file):
            return None
        own = fold(self.config.own(file))
        by_name = _DATA_FOLDER.sub("", own) if is_data else own
        return next((rule for rule in self.rules.hiding if rule.covers(by_name if rule.is_by_name else own)), None)


def generators_of(found: Iterable[GeneratorConfig]) -> list[Generator]:
    return [Generator(config, _rules_in(config)) for config in found if config.name in _READERS]


def _rules_in(config: GeneratorConfig) -> Rules:
    try:
        return _READERS[config.name](config.file)
    except Exception as error:  # the parsers and the pattern libraries share no base class
        cause = str(error).replace("the front matter", "it")
        return Rules([Rule(f"what to leave out cannot be read ({cause})", lambda path: True)])


def _clean(pattern: str) -> str:
    return posixpath.normpath("/" + fold(pattern).replace("\\", "/").lstrip("/")).lstrip("/")


def _under(what: str, pattern: str) -> Rule:
    """A path or glob from the site's folder, with all below it."""
    clean = _clean(pattern) or "*"
    return Rule(
        f"{what} `{pattern}`", lambda path: any(fnmatch.fnmatchcase(path, one) for one in (clean, f"{clean}/*"))
    )


def _globbed(what: str, pattern: str, folder: str = "") -> Rule:
    clean = folder + _clean(pattern)
    compiled = glob.compile([clean, f"{clean}/**"], flags=glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB)
    return Rule(f"{what} `{pattern}`", compiled.match)


def cascade_rule(mark: str, target: str) -> Rule:
    """A target is a page's path, from the content folder and without its ending."""
    return Rule(f"the cascade of `{mark}` to `{target}`", _globbed("", f"**/{{{target},{target}.*}}").covers)


def _matching(what: str, pattern: str, site: Path) -> Rule:
    """Hugo tries it on a file's whole path."""
    found = re2.compile(f"(?i){pattern}")
    return Rule(f"{what} `{pattern}`", lambda path: any(map(found.search, (path, f"{site}/{path}"))))


def _ignored(what: str, patterns: str, folder: str = "") -> Rule:
    spec = GitIgnoreSpec.from_lines(line.strip() for line in fold(patterns).splitlines())
    return Rule(what, lambda path: path.startswith(folder) and spec.match_file(path.removeprefix(folder)))


def _ignore_files(config: Path, *names: str) -> list[Rule]:
    files = (config.with_name(name) for name in names)
    return [_ignored(f"{file.name}, for the site", text_of(file)) for file in files if file.is_file()]


def _underscored(but: Iterable[str] = (), signs: str = "_") -> Rule:
    kept = set(but)
    return Rule(
        f"a name that starts with `{'` or `'.join(signs)}`, for the site",
        lambda path: any(part[0] in signs and part not in kept for part in path.split("/")),
        is_by_name=True,
    )


def _is_on(fields: Fields, key: str) -> bool:
    return any(fold(value) in marks.TRUE for value in fields.get(key, ()))


def _jekyll(config: Path) -> Rules:
    """Hexo's config has the same name, and its `source` folder the same ways."""
    leaves = leaves_of(config)
    fields = fields_of(leaves)
    source = _clean(next(iter(fields.get("source", ())), ""))
    excluded = (name.strip() for value in fields.get("exclude", ()) for name in value.split(",") if name.strip())
    hiding = []
    for name in excluded:
        for folder in {"", source}:
            hiding.append(_under("exclude", f"{folder}/{name}".lstrip("/")))
    for entry in entries(leaves, "defaults"):
        mark = marks.site_wide_mark(marks.below(entry, "values"))
        if mark:
            kinds = [f"*_{kind}" for kind in entry.get("scope.type", ()) if kind != "pages"]
            paths = [path for path in entry.get("scope.path", ()) if path] or kinds or [""]
            hiding += (_under(f"the default `{mark}` for", path) for path in paths)
    output = [
        key.split(".")[1] for key in fields if re.fullmatch(r"collections\.[^.]+\.output", key) and _is_on(fields, key)
    ]
    included = (part for name in fields.get("include", ()) for part in _clean(name).split("/"))
    shown = ["_posts", *source.split("/"), *included, *(f"_{name}" for name in output)]
    return Rules([*hiding, _underscored(shown, "_#~")], hides_future=not _is_on(fields, "future"))


def _hugo(config: Path) -> Rules:
    """Zola's config has one of the same names."""
    site = config.parents[2] if config.parent.name == "_default" else config.parent
    leaves = hugo_leaves(site, config)
    fields = fields_of(leaves)
    hiding = [_globbed("ignored_content", f"**/{pattern}") for pattern in fields.get("ignored_content", ())]
    hiding += (_matching("ignoreFiles", pattern, site) for pattern in fields.get("ignorefiles", ()))
    for pattern in fields.get("module.mounts.excludefiles", ()):
        hiding.append(_globbed("excludeFiles", f"**/{pattern}"))
    hiding += (cascade_rule(mark, target) for mark, target in marks.cascades(leaves))
    languages = marks.below(fields, "languages")
    disabled = [code for code in languages if _is_on(languages, f"{code}.disabled")]
    for code in (*fields.get("disablelanguages", ()), *disabled):
        places = (f"**/*.{code}.*", f"content/{code}", *languages.get(f"{code}.contentdir", ()))
        hiding += (_globbed("the disabled language", place) for place in places)
    return Rules(hiding, hides_future=not _is_on(fields, "buildfuture"), is_hugo=True)


def _logseq(config: Path) -> Rules:
    code = re.sub(r'("(?:\\.|[^"\\])*")|;.*', lambda match: match[1] or "", text_of(config))
    lists = re.findall(r':hidden\s*\[((?:"(?:\\.|[^"\\])*"|[^\]"])*)', code)
    names = re.findall(r'"([^"]+)"', " ".join(lists))
    return Rules([_under(":hidden", f"{folder}{name.lstrip('/')}") for name in names for folder in ("", "pages/")])


def _dendron(config: Path) -> Rules:
    leaves = leaves_of(config)
    vaults = (vault for vault in entries(leaves, "vaults") if marks.withholds(vault))
    hiding = [_under("the private vault", path) for vault in vaults for path in vault.get("fspath", [""])]
    for path, value in leaves:
        if path[-1:] == ("publishbydefault",) and value in marks.FALSE and len(path) > 1:
            hiding.append(_globbed("`publishByDefault: false` for", f"**/{path[-2]}.*"))
    shown = [fold(value) for path, value in leaves if path[-2:-1] == ("sitehierarchies",) and value]
    folders = {_clean(f"{value}/{end}") for path, value in leaves if path[-1:] == ("fspath",) for end in ("", "notes")}

    def is_outside(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return folder in folders and name.endswith(".md") and not any(name.startswith(f"{one}.") for one in shown)

    if shown and "root" not in shown:
        hiding.append(Rule("a hierarchy that is not among siteHierarchies", is_outside))
    return Rules(hiding)


def _quartz(config: Path) -> Rules:
    if config.suffix == ".yaml":
        patterns = fields_of(leaves_of(config)).get("configuration.ignorepatterns", [])
        code = ""
    else:
        code = re.sub(rf"({_STRING})|//.*|/\*(?s:.*?)\*/", lambda match: match[1] or "", text_of(config))
        lists = re.findall(rf"ignorePatterns:\s*\[((?:{_STRING}|[^\]])*)", code)
        patterns = [text[1:-1] for text in re.findall(_STRING, " ".join(lists))]
    hiding = [_globbed("ignorePatterns", pattern, "content/") for pattern in patterns]
    return Rules(hiding, needs_publish="ExplicitPublish(" in code)


def _mkdocs(config: Path) -> Rules:
    fields = fields_of(leaves_of(config))
    folder = _clean(next(iter(fields.get("docs_dir", ())), "docs"))
    keys = ("exclude_docs", "draft_docs")
    return Rules([_ignored(key, "\n".join(fields.get(key, ())), f"{folder}/".lstrip("/")) for key in keys])


def _quarto(config: Path) -> Rules:
    fields = fields_of(leaves_of(config))
    mark = marks.withholds(fields)
    whole = [_under(f"`{mark}` for", "*")] if mark else []
    return Rules([*whole, *(_under("drafts", path) for path in fields.get("website.drafts", ()))])


def _obsidian_publish(config: Path) -> Rules:
    return Rules([_under("the excluded folder", path) for path in fields_of(leaves_of(config)).get("excluded", ())])


def _eleventy(config: Path) -> Rules:
    @cache
    def is_marked(folder: str) -> bool:
        """By the data file that is named after it."""
        files = (config.parent / folder / f"{folder.rpartition('/')[2]}{end}" for end in (".json", ".11tydata.json"))
        try:
            return any(marks.site_wide_mark(fields_of(leaves_of(file))) for file in files if file.is_file())
        except (OSError, ValueError, UnreadableError):
            return True

    by_data = Rule(
        "its folder's data file, for the site", lambda path: any(map(is_marked, ancestors(path.rpartition("/")[0])))
    )
    return Rules([by_data, *_ignore_files(config, ".eleventyignore", ".gitignore")])


def _leaves_out_underscored(config: Path) -> Rules:
    return Rules([_underscored()])


_READERS: dict[str, Callable[[Path], Rules]] = {
    **dict.fromkeys(configs.JEKYLL, _jekyll),
    **dict.fromkeys(configs.HUGO, _hugo),
    **dict.fromkeys(configs.LOGSEQ, _logseq),
    **dict.fromkeys(configs.DENDRON, _dendron),
    **dict.fromkeys(configs.QUARTZ, _quartz),
    **dict.fromkeys(configs.MKDOCS, _mkdocs),
    **dict.fromkeys(configs.QUARTO, _quarto),
    **dict.fromkeys(configs.OBSIDIAN_PUBLISH, _obsidian_publish),
    **dict.fromkeys(configs.ELEVENTY, _eleventy),
    **dict.fromkeys((*configs.ASTRO, *configs.DOCUSAURUS), _leaves_out_underscored),
}
