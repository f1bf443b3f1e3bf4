"""A Record as Markdown, in the one layout from which `profile.structured` reads it back exactly."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from corpus_server.corpus.cv_data.addresses import is_address, label_of
from corpus_server.corpus.cv_data.record import PART_BREAK, CvItem, Record, Section
from corpus_server.corpus.privacy.parts import MAY_HAVE_PARTS
from corpus_server.corpus.syntax import without_comments

CV_TITLE = "CV"
_BULLET = re.compile(r"[-*•+] +")
_OPENS_A_PART = re.compile(r"(?m)^\s*(?:>|#|:::|!!!)")


def title_of(record: Record) -> str:
    """Return the note's title. A file of one section, such as the talks, is named for that."""
    is_one_list = len(record.sections) == 1 and not record.bio
    return record.sections[0].heading if is_one_list else CV_TITLE


def fields_of(record: Record) -> dict[str, object]:
    """Return the note's front matter."""
    return {
        "title": title_of(record),
        "structured": True,
        "description": record.headline,
        "person": record.name,
        "place": record.place,
        "portrait": record.photo,
        "elsewhere": record.addresses,
    }


def markdown_of(record: Record, title: str = "") -> str:
    """Return a record as Markdown. A section has no heading if the note's title is that already."""
    parts = list(_paragraphs(record.bio))
    if record.place:
        parts.append(f"Location: {_escaped(record.place)}")
    if record.addresses:
        parts.append(PART_BREAK.join(_link_to(address) for address in record.addresses))
    for section in record.sections:
        if section.heading != (title or title_of(record)):
            parts.append(f"## {_escaped(section.heading)}")
        parts += _section(section)
    return "\n\n".join(parts) + "\n"


def _link_to(address: str) -> str:
    words = address.removeprefix("mailto:") if "@" in address else label_of(address)
    return _linked(words, address)


def _section(section: Section) -> Iterator[str]:
    """Yield jobs, degrees and whatever has much to say under headings, and all else as one list."""
    has_headings = section.kind in ("job", "education", "projects") or (
        section.kind != "skills" and any(item.organisation and item.points for item in section.items)
    )
    loose = [item for item in section.items if not has_headings or not (item.title or item.organisation)]
    if loose:
        yield "\n".join(_as_list_item(item) for item in loose)
    for item in section.items:
        if item not in loose:
            yield from _under_a_heading(item)


def _under_a_heading(item: CvItem) -> Iterator[str]:
    names = (_escaped(name).replace("·", "-") for name in (item.title, item.organisation) if name)
    yield f"### {PART_BREAK.join(names)}"
    caption = PART_BREAK.join(_escaped(part) for part in (item.dates, item.place) if part)
    if caption:
        yield f"*{caption}*"
    yield from _paragraphs(item.summary)
    points = [_one_line(point) for point in item.points]
    if item.keywords:
        points.append(", ".join(map(_escaped, item.keywords)))
    if any(points):
        yield "\n".join(f"- {point}" for point in points if point)
    if is_address(item.address) and not item.organisation:
        yield _linked(label_of(item.address), item.address)


def _as_list_item(item: CvItem) -> str:
    title = _linked(item.title, item.address)
    listed = [*map(_one_line, item.points), *map(_escaped, item.keywords)]
    details = [_escaped(part) for part in (item.authors, item.organisation, item.place) if part]
    if item.dates and item.dates not in item.authors:
        details.append(_escaped(item.dates))
    summary = _one_line(item.summary)
    if title and not details:
        return _as_labelled_item(title, summary, listed)
    if not title:
        return "- " + PART_BREAK.join(filter(None, [summary, *details, ", ".join(listed)]))
    line = PART_BREAK.join([f"**{title}**", *details])
    return f"- {line}" + "".join(f"\n  - {point}" for point in (summary, *listed) if point)


def _as_labelled_item(title: str, summary: str, listed: list[str]) -> str:
    """Return "- **Title**: a, b". Points that have labels of their own go on lines below it."""
    below = ""
    if any(":" in point for point in listed):
        below = "".join(f"\n  - {point}" for point in listed)
        listed = []
    told = ", ".join(filter(None, [summary, *listed]))
    colon = ":" if told or below else ""
    return f"- **{title}**{colon} {told}".rstrip() + below


def _paragraphs(markdown: str) -> Iterator[str]:
    """Yield a text's paragraphs and lists. Headings are escaped, so that none can pass for an entry."""
    text = re.sub(r"(?i)</?[uo]l\b[^>]*>|</li>", "", without_comments(markdown))
    text = re.sub(r"(?i)<li\b[^>]*>", "\n- ", text)
    if MAY_HAVE_PARTS.search(text) and _OPENS_A_PART.search(text):
        return  # escaping would undo the mark of a private part, so the whole text is left out
    for paragraph in re.split(r"\n\s*\n", text):
        pieces = re.split(rf"(?m)^\s*(?={_BULLET.pattern})", paragraph)
        lines = [f"- {_inert(piece)}" if _BULLET.match(piece) else _inert(piece) for piece in pieces if piece.strip()]
        if lines:
            yield "\n".join(lines)


def _one_line(markdown: str) -> str:
    lines = "\n".join(_paragraphs(markdown)).split("\n")
    return " ".join(line.removeprefix("- ") for line in lines)


def _inert(text: str) -> str:
    """Return a text on one line without its bullet, escaped so that it cannot open a heading, quote or other block."""
    line = " ".join(text.split())
    bullet = _BULLET.match(line)
    words = line[bullet.end() :] if bullet else line
    return re.sub(r"^(?=[#>`~=-])", r"\\", words)


def _escaped(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<#$~=%]", r"\\\g<0>", words)


def _linked(words: str, address: str) -> str:
    if not words or not (is_address(address) or re.match(r"/\w", address)):
        return _escaped(words)
    return f"[{_escaped(words)}]({quote(address, safe='/:#?&=%@~+,;')})"
