"""Which files may hold a CV as data, and the Markdown that stands for one."""

import posixpath
import re

import yaml

from corpus_server.corpus.cv_data import schemas, writing
from corpus_server.corpus.cv_data.keys import FILES, kind_named, plain_key, words_in
from corpus_server.corpus.cv_data.record import Record
from corpus_server.corpus.cv_data.tree import Tree, as_list, bare, load_tree, text_at
from corpus_server.corpus.names import DATA_SUFFIX
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.text import fold

# Hugo Blox keeps a person in authors/NAME/_index.md.
_AUTHOR_PAGE = re.compile(r"(?i)(?:^|/)authors/[^/]+/_index(?:\.[a-z]{2})?\.md$")
FRONT_MATTER = re.compile(r"(?s)\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)")
_OF_SEVERAL_PEOPLE = re.compile(r"(?i)(?:^|/)(?:authors|people|team|members)/")
SOMEONE_ELSES = "it lies among several people's profiles"


def is_named_cv(file: str) -> bool:
    return not set(words_in(_name(file))).isdisjoint(FILES["cv"])


def may_hold_a_cv(file: str, *, is_on_a_site: bool) -> bool:
    """Return whether a file is data that is named as a CV, or lies where a site's generator takes data from."""
    if not DATA_SUFFIX.search(file):
        return False
    is_among_data = not set(fold(file).split("/")[:-1]).isdisjoint(FILES["folders"])
    return is_named_cv(file) or (is_among_data and (is_on_a_site or kind_named(_name(file)) in ("job", "education")))


def read_record(file: str, text: str) -> tuple[Record, Tree]:
    """Return what a data file says of a person, and the file's whole tree."""
    suffix = posixpath.splitext(file)[1].lower()
    if suffix == ".bib":
        from corpus_server.corpus.cv_data import bibtex  # a site with no such file never needs its library

        tree: Tree = ""
        record = bibtex.record_of(text)
    else:
        tree = load_tree(text, suffix)
        record = schemas.record_of(tree, _name(file))
    kinds = {section.kind for section in record.sections}
    is_named_for_it = suffix == ".bib" or is_named_cv(file) or kind_named(_name(file))
    career = []
    for section in record.sections:
        if section.kind in ("job", "education"):
            career += section.items
    if not kinds or not (is_named_for_it or any(item.dates or item.organisation for item in career)):
        raise UnreadableError(
            "it holds no jobs, education, skills, projects or publications that askme knows how to read"
        )
    if _OF_SEVERAL_PEOPLE.search(file) and not record.name and not _is_marked_as_owners(tree):
        record.doubt = SOMEONE_ELSES
    return record, tree


def as_note(file: str, text: str) -> str:
    """Return the Markdown for a data file, with the marks at its top that say who may read it."""
    record, tree = read_record(file, text)
    return _with_front_matter(record, tree, writing.markdown_of(record))


def read_author_page(text: str) -> tuple[Record, Tree, str] | None:
    """Return the record, front matter and body of the owner's page on a Hugo Blox site, or None for another page."""
    front = FRONT_MATTER.match(text)
    tree = load_tree(front[1], ".yaml") if front else ""
    if not front or not isinstance(tree, dict) or not _is_marked_as_owners(tree):
        return None
    record = schemas.record_of(tree, "")
    record.name = bare(text_at(tree, ["title"])) or record.name
    record.photo = record.photo or "avatar.jpg"
    record.doubt = ""
    body = text[front.end() :]
    if body.strip():
        record.bio = ""
    return record, tree, body


def author_page_as_note(file: str, text: str) -> str | None:
    page = read_author_page(text) if _AUTHOR_PAGE.search(file) else None
    if not page:
        return None
    record, tree, body = page
    entries = writing.markdown_of(record, writing.CV_TITLE)
    return _with_front_matter(record, tree, f"{body}\n\n{entries}", title=writing.CV_TITLE)


def _with_front_matter(record: Record, tree: Tree, body: str, **more: str) -> str:
    """Return a body under the record's front matter, to which any privacy key at the top of the data is copied."""
    fields = writing.fields_of(record) | {"doubt": record.doubt} | more
    fields = {key: value for key, value in fields.items() if value}
    top_level = tree.items() if isinstance(tree, dict) else ()
    for key, value in top_level:
        is_plain = all(isinstance(item, str) for item in as_list(value))
        if is_plain and marks.is_privacy_key(key) and plain_key(key) != "role":  # a role is a job's here
            fields[key] = value
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)}---\n{body}"


def _is_marked_as_owners(tree: Tree) -> bool:
    return isinstance(tree, dict) and fold(text_at(tree, ["superuser", "isowner"])) in marks.TRUE


def _name(file: str) -> str:
    return posixpath.splitext(posixpath.basename(file))[0]
