"""The front matter: split from the body, and read as its writer meant it."""

import re
import tomllib
from collections.abc import Iterator
from datetime import datetime

import yaml
from dateutil import parser as dates

from corpus_server.corpus.note import FrontMatter, Link, UnreadableError
from corpus_server.corpus.syntax.wikilinks import WIKILINK, link_words, read_wikilink
from corpus_server.corpus.text import fold

MAX_CHARACTERS = 65_536
MAX_VALUES = 5_000
MAX_DEPTH = 20

Fields = dict[str, list[str]]

_OPENING = re.compile(r"[\s\ufeff\u200b]*(-{3,}|\+{3})[ \t\xa0]*(?:yaml|toml|#.*)?(?:\n|\Z)")
_CLOSING = {
    "-": re.compile(r"^(?:-{3,}|\.{3})[ \t\xa0]*$", re.M),
    "+": re.compile(r"^\+{3}[ \t]*$", re.M),
}
_BELOW_A_COMMENT = re.compile(r"(?:\s*+(?>%%.*?%%|<!--.*?-->|<%.*?%>))++\s*---[ \t]*\n[\w-]+:", re.S)
_SECOND_BLOCK = re.compile(r"\s*---[ \t]*\n(?:.+\n){0,50}?(?:draft|private|roles?|(?:dg-)?publish(?:ed)?) *:", re.I)
_COMMENT = re.compile(r"%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)", re.S)
_FALSE = {"false", "no", "off"}
_TRUE = {"true", "yes", "on"}
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def split(text: str) -> tuple[FrontMatter, str, int]:
    """The front matter, the body, and the number of lines above the body."""
    opening = _OPENING.match(text)
    if not opening:
        if _BELOW_A_COMMENT.match(text):
            raise UnreadableError("line 1: the front matter must come first, above any comment")
        return FrontMatter(), text, 0
    above = text.count("\n", 0, opening.end())
    closing = _CLOSING[opening[1][0]].search(text, opening.end())
    if not closing:
        raise UnreadableError(f"line {above}: the front matter is never closed with {opening[1]}")
    source = text[opening.end() : closing.start()]
    if len(source) > MAX_CHARACTERS:
        raise UnreadableError(f"line {above}: the front matter passes the limit of {MAX_CHARACTERS} characters")
    fields = _toml_fields(source, above) if opening[1] == "+++" else _yaml_fields(source, above)
    if _SECOND_BLOCK.match(text, closing.end()):
        raise UnreadableError(f"line {above}: a second block of front matter holds a privacy key; merge the two")
    return _interpret(fields), text[closing.end() :], text.count("\n", 0, closing.end())


def _toml_fields(source: str, above: int) -> Fields:
    try:
        table = tomllib.loads("\n" * above + source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UnreadableError(f"the front matter is not valid TOML: {error}") from error
    fields: Fields = {}
    for key, value in table.items():
        fields.setdefault(fold(key), []).extend(map(str, value if isinstance(value, list) else [value]))
    return fields


def _yaml_fields(source: str, above: int) -> Fields:
    """Each key's scalars, flattened. Reading events keeps repeated keys and never expands an alias bomb."""
    fields: Fields = {}
    try:
        events = iter(yaml.parse(source, _LOADER))
        root = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        if root is None:
            return fields
        if not isinstance(root, yaml.MappingStartEvent):
            raise UnreadableError("the front matter is not a list of `key: value` lines")
        anchors: Fields = {}
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            key = fold(" ".join(_scalars(event, events, anchors))).strip()
            if key == "<<" or re.match(r"(draft|private|roles?|publish)\s*:", key):
                raise UnreadableError(f"the front matter key `{key}` could hold a privacy setting")
            fields.setdefault(key, []).extend(_scalars(next(events), events, anchors))
            _limit_values(sum(map(len, fields.values())) + len(fields))
        if any(isinstance(event, yaml.NodeEvent) for event in events):
            raise UnreadableError("the front matter holds more than one YAML document")
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
        line = above + 1 + min(mark.line if mark else 0, source.count("\n") - 1)
        raise UnreadableError(f"line {line}: the front matter is not valid YAML: {problem}") from error
    except UnreadableError as error:
        raise UnreadableError(f"line {above + 1}: {error}") from error
    return fields


def _scalars(event: yaml.Event, events: Iterator[yaml.Event], anchors: Fields, depth: int = 0) -> list[str]:
    if depth > MAX_DEPTH:
        raise UnreadableError(f"the front matter nests past the limit of {MAX_DEPTH} levels")
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise UnreadableError(f"the front matter uses the undefined alias *{event.anchor}")
        return anchors[event.anchor]
    values: list[str] = []
    if isinstance(event, yaml.ScalarEvent):
        if event.style or event.value not in ("~", "null", "Null", "NULL"):
            values = [event.value.strip()]
    else:
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            values += _scalars(child, events, anchors, depth + 1)
            _limit_values(len(values))
            if isinstance(child, yaml.SequenceStartEvent) and child.flow_style and len(values) == 1:
                values = [f"[[{values[0]}]]"]  # an unquoted wikilink reads as a list in a list
    if isinstance(event, yaml.NodeEvent) and event.anchor:
        anchors[event.anchor] = values
    return values


def _limit_values(count: int) -> None:
    if count > MAX_VALUES:
        raise UnreadableError(f"the front matter passes the limit of {MAX_VALUES} values")


def _interpret(fields: Fields) -> FrontMatter:
    shown = {key: [_COMMENT.sub("", value).strip() for value in found] for key, found in fields.items()}

    def values(*keys: str) -> list[str]:
        return [value for key in keys for value in shown.get(key, ()) if value]

    def text(*keys: str) -> str:
        return " ".join(link_words(next(iter(values(*keys)), "")).split())

    def listed(separator: str, *keys: str) -> tuple[str, ...]:
        found = values(*keys)
        parts = re.split(separator, found[0]) if len(found) == 1 else found
        return tuple(dict.fromkeys(filter(None, (link_words(part).strip(" #") for part in parts))))

    def is_set(key: str) -> bool:
        return any(value and fold(value) not in _FALSE for value in fields.get(key, ()))

    date, warnings = _date(text("date", "created") or "".join(filter(_has_year, values("published")[:1])))
    return FrontMatter(
        title=text("title"),
        description=text("description", "summary"),
        date=date,
        aliases=listed(",", "aliases", "alias"),
        tags=listed(r"[,\s]+", "tags", "tag"),
        author=", ".join(map(link_words, values("author", "authors"))),
        source=text("source"),
        permalink=text("permalink").strip("/"),
        image=next(map(_file_name, values("image", "cover")), ""),
        downloads=tuple(map(_file_name, values("download", "downloads"))),
        verbatim=is_set("verbatim"),
        noindex=is_set("noindex"),
        hidden_by=next(filter(is_set, ("draft", "private")), ""),
        roles=tuple(map(fold, listed(",", "roles", "role"))) if fields.keys() & {"roles", "role"} else None,
        publish=_publish(fields),
        links=tuple(_links(shown)),
        warnings=warnings,
    )


def _publish(fields: Fields) -> bool | None:
    if any(fold(value) in _FALSE for value in fields.get("published", ())):
        return False
    stated = [value for key in ("publish", "dg-publish") if key in fields for value in fields[key] or [""]]
    return all(fold(value) in _TRUE for value in stated) if stated else None


def _links(fields: Fields) -> Iterator[Link]:
    for values in fields.values():
        for match in WIKILINK.finditer("\n".join(values)):
            # The label stays behind: it is a value of a key that may not be meant for display.
            yield Link(read_wikilink(match).target)


def _file_name(value: str) -> str:
    match = WIKILINK.fullmatch(value)
    return read_wikilink(match).target if match else value


def _has_year(value: str) -> bool:
    return bool(re.search(r"\d{4}", value))


def _date(value: str) -> tuple[str, tuple[str, ...]]:
    if not value or re.fullmatch(r"\d{4}", value):
        return value, ()
    try:
        return datetime.fromisoformat(value).date().isoformat(), ()
    except ValueError:
        pass
    # Two readings that differ in every guess: what they agree on is what was written.
    year_first = bool(re.match(r"\d{4}", value))
    dotted = bool(re.match(r"\d\d?\.", value))
    spelled = re.sub("[年月]", "-", value).replace("日", " ")
    try:
        one = dates.parse(spelled, default=datetime(1000, 1, 1), dayfirst=dotted, ignoretz=True)
        other = dates.parse(spelled, default=datetime(1004, 3, 2), dayfirst=not year_first, ignoretz=True)
    except (ValueError, OverflowError):
        return "", (f"the date `{value}` cannot be read; write it as YYYY-MM-DD",)
    if one == other:
        return one.date().isoformat(), ()
    if (one.year, one.month, one.day, other.day) == (other.year, other.month, 1, 2):
        return f"{one:%Y-%m}", ()
    return "", (f"the date `{value}` is ambiguous; write it as YYYY-MM-DD",)
