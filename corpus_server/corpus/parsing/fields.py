"""YAML, TOML and JSON as flat fields of text, so that one table of keys serves for all three."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import yaml

from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.text import fold
from corpus_server.toml_files import load_toml

MAX_VALUES = 5_000
MAX_DEPTH = 20
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# A nested value is under its whole path, such as `build.render`, and under each key above it.
Fields = dict[str, list[str]]
# One value, with the keys above it: `tags: [a]` has the leaf (("tags", "0"), "a").
# A list, a mapping and a null each have a leaf whose text is None.
Leaf = tuple[tuple[str, ...], str | None]


def fields_of(leaves: Iterable[Leaf]) -> Fields:
    fields: Fields = {}
    for path, value in leaves:
        keys = [key for at, key in enumerate(path) if at == 0 or not key.isdecimal()]  # less the places in lists
        for depth in range(len(keys)):
            values = fields.setdefault(".".join(keys[: depth + 1]), [])
            if value is not None:
                values.append(value)
    return fields


def entries(leaves: list[Leaf], key: str) -> list[Fields]:
    """Return each item of the lists under a key, at any depth. A mapping there is a list of one."""
    grouped: dict[tuple[str, ...], list[Leaf]] = defaultdict(list)
    for path, value in leaves:
        if key in path[:-1]:
            start = path.index(key) + 1
            if path[start].isdecimal():
                start += 1
            grouped[path[:start]].append((path[start:], value))
    return list(map(fields_of, grouped.values()))


def toml_leaves(source: str, above: int = 0) -> list[Leaf]:
    try:
        return list(_leaves_of(load_toml("\n" * above + source)))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"the front matter is not valid TOML: {error}") from error


def json_leaves(source: str) -> tuple[list[Leaf], int]:
    """Return the leaves of the object that opens a text, and where it ends."""
    try:
        table, end = json.JSONDecoder(object_pairs_hook=tuple).raw_decode(source, source.find("{"))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"the front matter is not valid JSON: {error}") from error
    return list(_leaves_of(table)), end


def _leaves_of(value: object, path: tuple[str, ...] = ()) -> Iterator[Leaf]:
    """Yield a value's leaves. A tuple stands for a JSON object's pairs, of which two may have one key."""
    _limit_depth(len(path))
    if not isinstance(value, dict | tuple | list):
        text = None if value is None else str(value)
        yield path, text
        return
    yield path, None
    if isinstance(value, list):
        value = dict(enumerate(value))
    pairs = value.items() if isinstance(value, dict) else value
    for key, child in pairs:
        yield from _leaves_of(child, (*path, fold(str(key)).strip()))


def yaml_leaves(source: str, above: int = 0) -> list[Leaf]:
    """Return the leaves of a YAML mapping. `above` is the number of lines above it in its file, for errors.

    Reading events keeps repeated keys, runs no tag and expands no alias bomb.
    """
    try:
        events = iter(yaml.parse(source, _LOADER))
        root = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        if root is None:
            return []
        if not isinstance(root, yaml.MappingStartEvent):
            raise UnreadableError("the front matter is not a list of `key: value` lines")
        leaves = _yaml_node(root, events, {}, 0)
        if any(isinstance(event, yaml.NodeEvent) and getattr(event, "value", True) for event in events):
            raise UnreadableError("the front matter holds more than one YAML document")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", "a control character")
        within = mark.line if mark else 0
        line = above + 1 + min(within, source.count("\n") - 1)
        raise UnreadableError(f"line {line}: the front matter is not valid YAML: {problem}") from error
    except UnreadableError as error:
        raise UnreadableError(f"line {above + 1}: {error}") from error
    return leaves


def _yaml_node(
    event: yaml.Event, events: Iterator[yaml.Event], anchors: dict[str, list[Leaf]], depth: int
) -> list[Leaf]:
    """Read one YAML value from the parser's events, and return its leaves, each with its path of keys."""
    _limit_depth(depth)
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise UnreadableError(f"the front matter uses the undefined alias *{event.anchor}")
        return anchors[event.anchor]
    if isinstance(event, yaml.ScalarEvent):
        is_null = not event.style and event.value in ("~", "null", "Null", "NULL")
        text = None if is_null else event.value.strip()
        leaves: list[Leaf] = [((), text)]
    else:
        leaves = [((), None)]
        for place, child in enumerate(events):
            if isinstance(child, yaml.CollectionEndEvent):
                break
            own = _yaml_node(child, events, anchors, depth + 1)
            if isinstance(event, yaml.MappingStartEvent):
                leaves += _under_key(own, _yaml_node(next(events), events, anchors, depth + 1), nested=depth > 0)
            else:
                leaves += _in_list(own, child, place)
            if len(leaves) > MAX_VALUES:
                raise UnreadableError(f"the front matter passes the limit of {MAX_VALUES} values")
    if isinstance(event, yaml.NodeEvent) and event.anchor:
        anchors[event.anchor] = leaves
    return leaves


def _under_key(key: list[Leaf], value: list[Leaf], *, nested: bool) -> list[Leaf]:
    """Return the leaves of one pair of a mapping: the value's, with the key put before each path."""
    written = " ".join(_texts(key))
    if written == "<<":  # it merges one mapping, or a list of them
        return [(_without_place(path), text) for path, text in value]
    if nested and len(key) > 1:  # a template's `{{value}}` reads as a mapping that is the key of another
        return [((), written)]
    return [((fold(written).strip(), *path), text) for path, text in value or [((), None)]]


def _without_place(path: tuple[str, ...]) -> tuple[str, ...]:
    return path[1:] if path and path[0].isdecimal() else path


def _in_list(own: list[Leaf], event: yaml.Event, place: int) -> list[Leaf]:
    """Return the leaves of one item of a list, with its place put before each path."""
    texts = _texts(own) if isinstance(event, yaml.SequenceStartEvent) and event.flow_style else []
    if len(texts) == 1:
        # YAML reads an unquoted [[Note]] as a list in a list, so the brackets are put back. If the wikilink is itself
        # an item of a list, it comes here a second time, and has them already.
        link = texts[0] if texts[0].startswith("[[") else f"[[{texts[0]}]]"
        own = [((), link)]
    return [((str(place), *path), text) for path, text in own]


def _texts(leaves: list[Leaf]) -> list[str]:
    """Return each leaf's text, or for one with none its key."""
    texts = [text or re.sub(r"^\d+$", "", "".join(path[-1:])) for path, text in leaves]
    return [text for text in texts if text]


def _limit_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UnreadableError(f"the front matter nests past the limit of {MAX_DEPTH} levels")
