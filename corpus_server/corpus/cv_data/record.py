"""What a data file says of a person. Only what is meant for display has a place here."""

from typing import Literal

from msgspec import Struct

SectionKind = Literal["job", "education", "skills", "projects", "publications", "other"]
HEADINGS: dict[SectionKind, str] = {
    "job": "Experience",
    "education": "Education",
    "skills": "Skills",
    "projects": "Projects",
    "publications": "Publications",
}
PART_BREAK = " · "  # between a title and its employer, and between dates and their place


class CvItem(Struct, frozen=True):
    """A job, a degree, a paper, a group of skills or the like. `summary` and `points` are Markdown."""

    title: str = ""
    organisation: str = ""
    dates: str = ""
    place: str = ""
    address: str = ""
    authors: str = ""
    summary: str = ""
    points: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()


class Section(Struct, frozen=True):
    kind: SectionKind
    heading: str
    items: list[CvItem]


class Record(Struct):
    name: str = ""
    headline: str = ""
    bio: str = ""
    place: str = ""
    photo: str = ""
    addresses: list[str] = []  # of the person elsewhere
    sections: list[Section] = []
    doubt: str = ""  # why it may not be the owner's
