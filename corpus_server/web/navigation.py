"""The entries at the top of each page."""

from collections.abc import Mapping
from urllib.parse import quote, unquote

from corpus_server.corpus.collection import Collection, anchor_of
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold
from corpus_server.corpus.urls import OWN_PAGES, folder_url, tag_url, with_fragment

_DEFAULT = {"Notes": "/wiki", "Writing": "/writings", "Work": "/output", "Graph": "/graph"}


def by_section(collection: Collection) -> dict[str, list[Note]]:
    """The notes under /writings and /output, newest first, without their folders' own pages."""
    sections: dict[str, list[Note]] = {"writings": [], "output": []}
    for note in sorted(collection.notes.values(), key=lambda note: note.meta.date, reverse=True):
        section, rest = collection.sections.place(note.path)
        if section in sections and ("/" in rest or collection.page_of(note.folder) is not note):
            sections[section].append(note)
    return sections


def navigation(chosen: Mapping[str, str], collection: Collection) -> dict[str, str]:
    """One that leads to nothing that this reader may see is left out, label and all."""
    return {label: url for label, target in (chosen or _DEFAULT).items() if (url := _address(target, collection))}


def _address(target: str, collection: Collection) -> str:
    if target.startswith(("https://", "http://", "mailto:")):
        return target
    if target in (*OWN_PAGES, "/", "/feed.xml"):
        return target if collection.derive(by_section).get(target[1:], True) else ""
    target, _, heading = target.removeprefix("[[").removesuffix("]]").partition("#")
    path = unquote(target).removeprefix("/wiki/").strip("/")
    if target.startswith("/tags/"):
        return tag_url(tag) if (tag := fold(path.removeprefix("tags/"))) in collection.tags else ""
    note = collection.page_at(quote(unquote(target))) or collection.page(path)
    if not note and path in collection.folders:
        return folder_url(path)
    note = note or next(iter(collection.named(path)), None)
    return with_fragment(collection.url(note), anchor_of(note, heading) or "") if note else ""
