"""One entry of a data file, as the items that it holds."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from corpus_server.corpus.cv_data.keys import ITEM, PERSON, PRIVATE_LABELS, words_in
from corpus_server.corpus.cv_data.record import CvItem, SectionKind
from corpus_server.corpus.cv_data.tree import Table, Tree, as_list, bare, text_at, values_at
from corpus_server.corpus.dates import spelled_date
from corpus_server.corpus.privacy import marks
from corpus_server.corpus.text import fold

_PHONE_NUMBER = re.compile(r"(?:\d[ ()./\xa0-]{0,3}){7}")  # seven digits or more, however they are grouped
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)(?:-\d\d.*)?")
_A_DATE = re.compile(r"(?:\w{1,9}[ ./-]){0,2}(?:19|20)\d\d(?:[./-]\d\d){0,2}")  # 2019, Mar 2019 or 2019-03-01
_LINKED = re.compile(r"""(?:href=["']|\]\()(https?://[^"')\s]+)""")  # the address of an HTML or Markdown link


def items_of(entry: Tree, kind: SectionKind) -> Iterator[CvItem]:
    """Yield the entry itself, or else what it groups: the positions at an employer, or the papers of a year."""
    if isinstance(entry, list):
        for inner in entry:
            yield from items_of(inner, kind)
    elif isinstance(entry, str):
        if entry and not _has_private_label(entry):
            yield CvItem(summary=entry)
    elif not is_withheld(entry):
        yield from _items_in(entry, kind)


def is_withheld(entry: Table) -> bool:
    texts = {key: [value] for key, value in entry.items() if isinstance(value, str) and key != "status"}
    return bool(marks.withholds(texts)) or fold(text_at(entry, ITEM["off"])) in marks.FALSE


def _items_in(entry: Table, kind: SectionKind) -> Iterator[CvItem]:
    own = _item(entry, kind)
    if not own.dates and not own.organisation and _is_private(own.title, str(entry)):
        return
    positions = next(values_at(entry, ITEM["positions"]), [])
    grouped = next(values_at(entry, ["items"]), [])
    if kind == "job" and _are_tables(positions):
        for position in items_of(positions, kind):
            organisation = position.organisation or own.organisation or own.title
            yield replace(position, organisation=organisation, place=position.place or own.place)
    elif grouped and not own.title and not own.organisation:
        for member in items_of(grouped, kind):
            yield replace(member, dates=member.dates or own.dates)
    elif own != CvItem():
        yield own


def _are_tables(value: Tree) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _item(entry: Table, kind: SectionKind) -> CvItem:
    """Return one job, study or the like, from whichever keys its template uses."""
    title, organisation = _names(entry, kind)
    if title and fold(text_at(entry, ITEM["lapsed"])) in marks.TRUE:
        title += " (expired)"

    summary = next(values_at(entry, ITEM["summary"]), "")
    points = _lines_at(entry, ITEM["points"])
    if not isinstance(summary, str):
        points = [*_lines(summary), *points]
        summary = ""

    address = text_at(entry, ITEM["address"])
    linked = _LINKED.search(text_at(entry, ITEM["title"]))
    if linked and not address:
        address = linked[1]

    company = next((value for value in values_at(entry, ITEM["organisation"]) if isinstance(value, dict)), {})
    return CvItem(
        title=title,
        organisation=organisation,
        dates=_dates(entry, kind),
        place=place_in(entry) or place_in(company),
        address=address,
        authors=", ".join(bare(author) for author in _lines_at(entry, ITEM["authors"])),
        summary=summary,
        points=tuple(points),
        keywords=tuple(bare(keyword) for keyword in _lines_at(entry, ITEM["keywords"])),
    )


def _names(entry: Table, kind: SectionKind) -> tuple[str, str]:
    """Return the title and the organisation. Beside a position or a degree, `name` or `title` is the organisation."""
    titles = [bare(value) for value in values_at(entry, ITEM["title"]) if isinstance(value, str)]
    organisation = next(values_at(entry, ITEM["organisation"]), "")
    if isinstance(organisation, dict):
        organisation = text_at(organisation, ["name"])
    organisation = bare(organisation) if isinstance(organisation, str) else ""
    title = titles[0] if titles else ""
    if kind == "education":
        degree = bare(text_at(entry, ITEM["degree"])) or title
        field = bare(text_at(entry, ITEM["field"]))
        title = ", ".join(dict.fromkeys(filter(None, [degree, field])))
        titles = [title, *(title for title in titles if title != degree)]
    if kind in ("job", "education") and not organisation and len(titles) > 1 and text_at(entry, ["name", "title"]):
        organisation = titles[1]
    return title, organisation


def _lines(value: Tree) -> Iterator[str]:
    """Yield the texts of a list. An item that is a table gives its name and what it lists, as "Name: a; b"."""
    for item in as_list(value):
        if isinstance(item, list):
            yield from _lines(item)
        elif isinstance(item, str):
            if item and not _has_private_label(item):
                yield item
        elif not is_withheld(item):
            name = text_at(item, [*ITEM["title"], *ITEM["summary"]])
            below = _lines_at(item, ["contents", *ITEM["points"]])
            if name and not _is_private(name, str(item)):
                yield f"{name}: {'; '.join(below)}" if below else name


def _lines_at(entry: Table, keys: list[str]) -> list[str]:
    """Return the texts of all the lists that an entry has under these keys."""
    return list(_lines(list(values_at(entry, keys))))


def _has_private_label(text: str) -> bool:
    label, colon, value = bare(text).partition(":")
    return bool(colon) and _is_private(label, value)


def _is_private(label: str, value: str) -> bool:
    """Return whether a label is that of a personal detail: "Phone" or "Date of birth", but not "Mobile testing".

    "Mobile" alone is also a field of skills, so there the value decides.
    """
    words = words_in(label)
    if words in (["mobile"], ["web", "mobile"]):
        return bool(_PHONE_NUMBER.search(value))
    if words[-1:] in (["number"], ["no"], ["status"], ["code"], ["date"]):
        words = words[:-1]
    return 0 < len(words) <= 3 and words[-1] in PRIVATE_LABELS


def _dates(entry: Table, kind: SectionKind) -> str:
    """Return an entry's dates as a CV writes them. A job or a study with a start and no end runs to "present"."""
    start = _spelled(text_at(entry, ITEM["start"]))
    end = _spelled(text_at(entry, ITEM["end"]))
    if not start:
        return _spelled(text_at(entry, ITEM["dates"])) or end
    is_current = fold(text_at(entry, ITEM["current"])) in marks.TRUE
    is_range = bool(re.search(r"\d{4}.*(?:[-–—]| to )", start))
    dates = [value for value in entry.values() if isinstance(value, str) and _A_DATE.fullmatch(value)]
    may_end_elsewhere = len(dates) > 1  # under a key that is not known here
    if is_current or (not (end or is_range or may_end_elsewhere) and kind in ("job", "education")):
        end = "present"
    return f"{start} – {end}" if end and end != start else start


def _spelled(date: str) -> str:
    iso = _ISO_DATE.fullmatch(date)
    return spelled_date(f"{iso[1]}-{iso[2]}") if iso else bare(date)


def place_in(table: Table) -> str:
    """Return a town, region and country. A part with a number in it is a street or a postcode."""
    place = next(values_at(table, ITEM["place"]), "")
    if isinstance(place, dict):
        parts = [part for part in values_at(place, PERSON["place_parts"]) if isinstance(part, str)]
    else:
        parts = bare(place).split(",") if isinstance(place, str) else []
    numbered = [at for at, part in enumerate(parts) if any(map(str.isdigit, part))]
    if numbered and numbered[0] < len(parts) - 1:
        parts = parts[numbered[0] + 1 :]  # the town comes after the street
    kept = (bare(part) for part in parts if not any(map(str.isdigit, part)))
    return ", ".join(dict.fromkeys(filter(None, kept)))
