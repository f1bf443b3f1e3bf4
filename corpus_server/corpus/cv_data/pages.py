"""Pages of a generated site whose front matter is a CV or one entry of it, which the site's template shows."""

import posixpath
import re

import yaml

from corpus_server.corpus.cv_data import schemas, writing
from corpus_server.corpus.cv_data.files import FRONT_MATTER, is_named_cv
from corpus_server.corpus.cv_data.items import items_of
from corpus_server.corpus.cv_data.keys import ITEM, kind_named, plain_key
from corpus_server.corpus.cv_data.record import HEADINGS, CvItem, Record, Section
from corpus_server.corpus.cv_data.tree import Table, load_tree, text_at
from corpus_server.corpus.names import FOLDER_PAGE, stem
from corpus_server.corpus.note import UnreadableError

_ROLE_LINE = re.compile(r"(?im)^role[ \t]*:.*\n")


def with_its_entries(file: str, text: str) -> str | None:
    """Return a page with the CV entries of its front matter laid out in its text, or None if it has none."""
    path = stem(file)
    if FOLDER_PAGE.fullmatch(posixpath.basename(path)):
        path = posixpath.dirname(path)
    folder = posixpath.basename(posixpath.dirname(path))
    kind = kind_named(folder)
    front = FRONT_MATTER.match(text) if kind in ("job", "education") or is_named_cv(path) else None
    try:
        tree = load_tree(front[1], ".yaml") if front else ""
    except UnreadableError:  # a page's own reader is more lenient
        return None
    if not front or not isinstance(tree, dict):
        return None
    keys = f"{front[1]}\n"
    body = text[front.end() :]
    if is_named_cv(path) and not body.strip():
        whole = schemas.record_of(tree, "")
        shown = Record(bio=whole.bio, sections=whole.sections)
        keys += yaml.safe_dump({"person": whole.name}, allow_unicode=True) if whole.name else ""
        if not whole.sections:
            return None
        return _page(keys, writing.markdown_of(shown, writing.CV_TITLE))
    if kind not in ("job", "education") or not text_at(tree, ITEM["start"]) or text_at(tree, ITEM["applying"]):
        return None
    if folder == "work" and not text_at(tree, ITEM["employment"]):  # `work/` is as likely to hold a portfolio
        return None
    items = [item for item in items_of(tree, kind) if item.title and item.organisation]
    if not items:
        return None
    entries = writing.markdown_of(Record(sections=[Section(kind, HEADINGS[kind], items)]), writing.CV_TITLE)
    return _page(_keys_of_an_entry(keys, tree, items[0]), f"{entries}\n{body}")


def _keys_of_an_entry(keys: str, tree: Table, item: CvItem) -> str:
    """Return the front matter of an entry's page, with a title added if it has none.

    A `role` that is plainly a job's title is taken out. Any other stays, and says who may read the page.
    """
    names = {plain_key(key) for key in tree}
    is_a_title = " " in item.title and item.title[0].isupper() and text_at(tree, ITEM["end"])
    if names & set(ITEM["title"]) == {"role"} and is_a_title:
        keys = _ROLE_LINE.sub("", keys)
    if "title" not in names:
        keys += yaml.safe_dump({"title": f"{item.title}, {item.organisation}"}, allow_unicode=True)
    return keys


def _page(keys: str, body: str) -> str:
    return f"---\n{keys}entries_laid_out: true\n---\n{body}"
