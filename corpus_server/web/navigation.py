"""The entries at the top of each page."""

from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from corpus_server.access.scope import Scope
from corpus_server.corpus.collection import Collection, anchor_of
from corpus_server.corpus.dialects.masthead import MAX_MENU_ENTRIES
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold
from corpus_server.corpus.urls import OWN_PAGES, folder_url, tag_url, with_fragment
from corpus_server.profile.profile import profile_of

_DEFAULT = {"Notes": "/wiki", "Writing": "/writings", "Work": "/output", "Graph": "/graph"}
_BESIDE_THEIR_OWN = {"Notes": "/wiki", "Writing": "/writings"}


def by_section(collection: Collection) -> dict[str, list[Note]]:
    """Return the notes under /writings and /output, newest first, without their folders' own pages."""
    sections: dict[str, list[Note]] = {"writings": [], "output": []}
    for note in sorted(collection.notes.values(), key=lambda note: note.meta.date, reverse=True):
        section, rest = collection.sections.place(note.path)
        if section in sections and ("/" in rest or collection.page_of(note.folder) is not note):
            sections[section].append(note)
    return sections


def navigation(chosen: Mapping[str, str], scope: Scope) -> dict[str, str]:
    """Return the owner's choice, or else the CV and their own site's menu. What this reader may not see is left out."""
    collection = scope.collection
    if chosen:
        return _with_addresses(chosen, collection)

    own_menu = dict(_own_menu(scope))
    defaults = _BESIDE_THEIR_OWN if own_menu else _DEFAULT
    menu = dict(own_menu)
    for label, url in _with_addresses(defaults, collection).items():
        if url not in own_menu.values():
            menu[label] = url

    cvs = profile_of(scope).cvs
    if cvs and collection.url(cvs[0]) not in menu.values():
        return {"CV": collection.url(cvs[0])} | menu
    return menu


def entries_leading_nowhere(chosen: dict[str, str], scope: Scope) -> list[str]:
    """Return a complaint for each chosen entry of the menu that has no target in this scope."""
    labels = sorted(chosen.keys() - navigation(chosen, scope).keys())
    return [f"The menu's entry {label} leads nowhere: there is no {chosen[label]}." for label in labels]


def _with_addresses(targets: Mapping[str, str], collection: Collection) -> dict[str, str]:
    """Return the address for each label, leaving out those that lead nowhere."""
    addresses = {label: _address(target, collection) for label, target in targets.items()}
    return {label: address for label, address in addresses.items() if address}


def _own_menu(scope: Scope) -> Iterator[tuple[str, str]]:
    """Yield the entries of the site's config, or else the pages that say they are in its menu."""
    collection = scope.collection
    entries = [(label, _page_at(address, collection), address) for label, address in scope.site.masthead.menu]
    entries = entries or [(note.title, note, "") for note in collection.derive(_in_the_menu)]
    for label, note, address in entries[:MAX_MENU_ENTRIES]:
        folders = [path for path in collection.folders if path and path.rpartition("/")[2] == address.strip("/")]
        label = label.upper() if label == "cv" else label[:1].upper() + label[1:]
        note = filled(note, scope) or note
        if folders and collection.sections.place(f"{folders[0]}/_") == ("writings", "_"):
            yield label, "/writings"
        elif note and note.passages and note is not scope.home and "://" not in note.meta.permalink:
            yield label, collection.url(note)
        elif folders:
            yield label, folder_url(folders[0])


def _page_at(address: str, collection: Collection) -> Note | None:
    return next(iter(collection.addressed(address)), None) if "//" not in address and "#" not in address else None


def _in_the_menu(collection: Collection) -> list[Note]:
    return sorted(
        (note for note in collection.notes.values() if note.meta.menu_place), key=lambda note: note.meta.menu_place
    )


def filled(page: Note | None, scope: Scope) -> Note | None:
    """Return the data that an empty page's template shows on its own site, such as the CV for `resume.md`."""
    if not page or page.passages or page.meta.structured or page.meta.wide:
        return None
    names = {fold(page.title), fold(page.name)}
    if not names.isdisjoint(("cv", "resume", "résumé", "experience")):
        return next((note for note in profile_of(scope).cvs if note.meta.structured), None)
    return next((note for note in scope.cvs if names & {fold(note.title), fold(note.name)}), None)


def _address(target: str, collection: Collection) -> str:
    """Return the URL of a menu entry's target, or an empty text if there is none for this reader."""
    if target.startswith(("https://", "http://", "mailto:")):
        return target
    if target in (*OWN_PAGES, "/", "/feed.xml"):
        if not collection.derive(by_section).get(target[1:], True):
            return ""
        return target
    target, _, heading = target.removeprefix("[[").removesuffix("]]").partition("#")
    path = unquote(target).removeprefix("/wiki/").strip("/")
    if target.startswith("/tags/"):
        tag = fold(path.removeprefix("tags/"))
        return tag_url(tag) if tag in collection.tags else ""
    note = collection.page_at(quote(unquote(target))) or collection.page(path)
    if not note and path in collection.folders:
        return folder_url(path)
    note = note or next(iter(collection.named(path)), None)
    if not note:
        return ""
    return with_fragment(collection.url(note), anchor_of(note, heading) or "")
