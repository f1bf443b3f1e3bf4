"""From the tree of a data file to a Record, whether the layout is a tool's or the owner's own."""

import re
from collections.abc import Iterator

from corpus_server.corpus.cv_data.addresses import addresses_in
from corpus_server.corpus.cv_data.items import is_withheld, items_of, place_in
from corpus_server.corpus.cv_data.keys import ITEM, PERSON, kind_named, plain_key, words_in
from corpus_server.corpus.cv_data.record import HEADINGS, Record, Section, SectionKind
from corpus_server.corpus.cv_data.tree import Table, Tree, as_list, bare, text_at, values_at

NOT_SURELY_HELD = "its jobs have no end dates, so they may be jobs that you applied for"


def record_of(tree: Tree, name: str) -> Record:
    """Return what a data file says of a person. `name` is the file's, which says what a bare list is of."""
    if isinstance(tree, dict):
        tree = next((inner for inner in values_at(tree, ["cv", "resume"]) if isinstance(inner, dict)), tree)
    record = Record()
    for heading, entries in _named_parts(tree, name):
        if kind_named(heading) == "never":
            record.name = record.name or _name_among(entries)
        elif plain_key(heading) in PERSON["bio"]:
            record.bio = "\n\n".join(item.summary for item in items_of(entries, "other"))
        else:
            _add_section(record, heading, _entries_in(entries))
    if isinstance(tree, dict):
        _read_person(record, tree)
    jobs = []
    for section in record.sections:
        if section.kind == "job":
            jobs += section.items
    if len(record.sections) == 1 and jobs and not any(re.search(r"[-–—]| to ", job.dates) for job in jobs):
        record.doubt = NOT_SURELY_HELD
    return record


def _named_parts(tree: Tree, name: str) -> Iterator[tuple[str, Tree]]:
    """Yield each part that is meant to be shown, with its heading."""
    if isinstance(tree, list):
        yield from _parts_of_a_list(tree, name)
    elif isinstance(tree, dict):
        sections = next(values_at(tree, ["sections"]), {})
        if isinstance(sections, dict):
            yield from sections.items()
        else:
            yield from _parts_of_a_list(as_list(sections), "")
        named = [(key, value) for key, value in tree.items() if kind_named(key) and not isinstance(value, str)]
        yield from ((key, value) for key, value in named if plain_key(key) not in PERSON["bio"])
        if not named and not sections and kind_named(name):
            yield name, tree


def _parts_of_a_list(entries: list[Tree], name: str) -> Iterator[tuple[str, Tree]]:
    """Yield a list's parts. An entry is a section, says its own kind, or is of the kind that the file is named for."""
    tables = [entry for entry in entries if isinstance(entry, dict)]
    has_own_kinds = any(kind_named(text_at(table, ITEM["kind"])) in ("job", "education") for table in tables)
    for table in tables:
        contents = next(values_at(table, ["contents", "entries", "content"]), "")
        if not isinstance(contents, str) and text_at(table, ["title"]):
            if not is_withheld(table):
                yield text_at(table, ["title"]), contents
        elif has_own_kinds and not kind_named(name):
            kind_keys = [key for key in table if plain_key(key) in ITEM["kind"]]
            yield text_at(table, ITEM["kind"]), [{key: table[key] for key in table if key not in kind_keys}]
        elif kind_named(name):
            yield name, [table]


def _entries_in(part: Tree) -> list[Tree]:
    """Return a section's entries, which may lie one level down beside its title, or be a table of labels."""
    if not isinstance(part, dict):
        return as_list(part)
    if is_withheld(part):
        return []
    lists = [value for value in part.values() if isinstance(value, list) and any(isinstance(v, dict) for v in value)]
    if lists:
        entries = []
        for listed in lists:
            entries += listed
        return entries
    if text_at(part, [*ITEM["organisation"], *ITEM["start"]]):
        return [part]
    tables = [value for value in part.values() if isinstance(value, dict)]
    if tables:
        return [*tables]
    return [{"name": key, "keywords": value} for key, value in part.items() if isinstance(value, list)]


def _add_section(record: Record, name: str, entries: list[Tree]) -> None:
    """Add entries to the record, under the heading for their kind. A list of jobs applied for is left out."""
    named = kind_named(name)
    kind: SectionKind = named if named and named != "never" else "other"
    if kind == "job" and any(isinstance(entry, dict) and _is_applied_for(entry) for entry in entries):
        return
    own_heading = bare(name) if " " in name else " ".join(words_in(name)).capitalize()
    heading = HEADINGS.get(kind) or own_heading or "More"
    items = list(items_of(entries, kind))
    section = next((section for section in record.sections if section.heading == heading), None)
    if section:
        section.items.extend(items)
    elif items:
        record.sections.append(Section(kind, heading, items))


def _is_applied_for(entry: Table) -> bool:
    return bool(text_at(entry, ITEM["applying"])) and not text_at(entry, [*ITEM["start"], "period", "dates"])


def _name_among(entries: Tree) -> str:
    """Return the name from a section of personal details, of which nothing else is read."""
    for entry in as_list(entries):
        if isinstance(entry, dict) and plain_key(text_at(entry, ["name", "label"])) in PERSON["name"]:
            return bare(text_at(entry, ["value", "details"]))
    return ""


def _read_person(record: Record, tree: Table) -> None:
    """Fill in the person's details from the top of the tree, or else from a table such as `basics`."""
    holders = [
        value for value in values_at(tree, PERSON["holders"]) if isinstance(value, dict) and not is_withheld(value)
    ]
    for table in (tree, *holders):
        record.name = record.name or name_in(table)
        record.headline = record.headline or bare(text_at(table, PERSON["headline"]))
        record.place = record.place or place_in(table)
        record.photo = record.photo or text_at(table, PERSON["photo"])
        record.addresses = list(dict.fromkeys([*record.addresses, *addresses_in(table)]))
        for bio in values_at(table, PERSON["bio"]):
            if isinstance(bio, dict):
                bio = "" if is_withheld(bio) else text_at(bio, ITEM["summary"])
            record.bio = record.bio or "\n\n".join(value for value in as_list(bio) if isinstance(value, str))


def name_in(table: Table) -> str:
    name = next(values_at(table, PERSON["name"]), "")
    if isinstance(name, dict):
        return name_in(name)
    parts = (text_at(table, PERSON[part]) for part in ("given", "family"))
    written = name if isinstance(name, str) and name else " ".join(parts)
    return bare(written)
