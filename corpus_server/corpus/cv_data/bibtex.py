"""A BibTeX file as someone's publications."""

import logging
from collections import Counter

from bibtexparser import middlewares
from bibtexparser.entrypoint import parse_string
from bibtexparser.model import Entry

from corpus_server.corpus.cv_data.record import HEADINGS, CvItem, Record, Section
from corpus_server.corpus.cv_data.tree import bare
from corpus_server.corpus.text import fold

_VENUES = ("journal", "journaltitle", "booktitle", "school", "institution", "publisher", "howpublished")
NO_COMMON_AUTHOR = "no one author is on most of its entries, so it may be a list of other people's work"
logging.getLogger("bibtexparser").setLevel(logging.ERROR)
logging.getLogger("pylatexenc").setLevel(logging.ERROR)


def record_of(text: str) -> Record:
    """Return a file's publications.

    The record's `name` lists each author who is on more than half of the entries. The owner must be one of them.
    """
    steps = [middlewares.NormalizeFieldKeys(), middlewares.LatexDecodingMiddleware(), middlewares.SeparateCoAuthors()]
    entries = parse_string(text, append_middleware=steps).entries
    items = sorted(map(_item, entries), key=lambda item: item.dates, reverse=True)
    names = []
    for entry in entries:
        names += _authors(entry)
    families = Counter(map(_family_name, names))
    usual = [name for name in dict.fromkeys(names) if families[_family_name(name)] > len(entries) / 2]
    sections = [Section("publications", HEADINGS["publications"], items)] if items else []
    doubt = "" if usual else NO_COMMON_AUTHOR
    return Record(name="; ".join(usual), sections=sections, doubt=doubt)


def _family_name(name: str) -> str:
    return fold(name.rpartition(" ")[2])


def _value(entry: Entry, *keys: str) -> str:
    fields = entry.fields_dict
    return next((bare(str(fields[key].value)).replace("{", "").replace("}", "") for key in keys if key in fields), "")


def _authors(entry: Entry) -> list[str]:
    """Return an entry's authors, each with the given names first, and without a mark such as * or †."""
    field = entry.fields_dict.get("author") or entry.fields_dict.get("editor")
    names = []
    listed = field.value if field and isinstance(field.value, list) else ()
    for written in listed:
        family, _, given = bare(written).translate(str.maketrans("", "", "{}*†‡")).partition(",")
        names.append(f"{given.strip()} {family.strip()}".strip())
    return names


def _item(entry: Entry) -> CvItem:
    doi = _value(entry, "doi")
    if doi and not doi.startswith("http"):
        doi = f"https://doi.org/{doi}"
    return CvItem(
        title=_value(entry, "title"),
        organisation=_value(entry, *_VENUES),
        dates=_value(entry, "year", "date")[:4],
        address=doi or _value(entry, "url"),
        authors=", ".join(_authors(entry)),
        summary=_value(entry, "abstract"),
    )
