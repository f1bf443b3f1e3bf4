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

_DEFAULT_MENU = {"Notes": "/wiki", "Writing": "/writings", "Work": "/output", "Graph": "/graph"}
_ADDED_TO_OWN_MENU = {"Notes": "/wiki", "Writing": "/writings"}


def by_section(collection: Collection) -> dict[str, list[Note]]:
    """Return the notes under /writings and /output, newest first, without each section's own page."""
    sections: dict[str, list[Note]] = {"writings": [], "output": []}
    for note in sorted(collection.notes.values(), key=lambda note: note.meta.date, reverse=True):
        section, rest = collection.sections.place(note.path)
        if section not in sections:
            continue
        is_the_sections_page = "/" not in rest and collection.page_of(note.folder) is note  # such as `posts/index`
        if not is_the_sections_page:
            sections[section].append(note)
    return sections


def navigation(chosen: Mapping[str, str], scope: Scope) -> dict[str, str]:
    """Return the menu's addresses by label, leaving out what this reader may not see.

    The menu is `chosen`, from the settings, if there is one. Otherwise it is the CV, the menu that the notes have in
    another tool such as Hugo, and the default entries.
    """
    collection = scope.collection
    if chosen:
        return _with_addresses(chosen, collection)

    own_menu = dict(_own_menu(scope))
    defaults = _ADDED_TO_OWN_MENU if own_menu else _DEFAULT_MENU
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
    """Yield the label and URL of each entry of the menu that the notes have in another tool, such as Hugo.

    The entries come from that tool's config, or else from the pages whose front matter puts them in the menu.
    """
    collection = scope.collection
    entries = [(label, _page_at(address, collection), address) for label, address in scope.site.masthead.menu]
    entries = entries or [(note.title, note, "") for note in collection.derive(_in_the_menu)]
    for label, note, address in entries[:MAX_MENU_ENTRIES]:
        # The folders that the address may mean: `/posts/` may be `content/posts`.
        folders = [path for path in collection.folders if path and path.rpartition("/")[2] == address.strip("/")]
        label = label.upper() if label == "cv" else label[:1].upper() + label[1:]
        note = data_behind(note, scope) or note
        # `place` takes a note's path, so "_" stands for a note in the folder. This matches `posts`, not `posts/2024`.
        if folders and collection.sections.place(f"{folders[0]}/_") == ("writings", "_"):
            yield label, "/writings"
        elif note and note.passages and note is not scope.home and "://" not in note.meta.permalink:
            yield label, collection.url(note)
        elif folders:
            yield label, folder_url(folders[0])


def _page_at(address: str, collection: Collection) -> Note | None:
    if "//" in address or "#" in address:  # another site, or a part of a page
        return None
    return next(iter(collection.addressed(address)), None)


def _in_the_menu(collection: Collection) -> list[Note]:
    return sorted(
        (note for note in collection.notes.values() if note.meta.menu_place), key=lambda note: note.meta.menu_place
    )


def data_behind(page: Note | None, scope: Scope) -> Note | None:
    """Return the data file to show in place of an empty page, or None.

    In another tool, `resume.md` may have no text, since its template fills it from a CV that is kept as data.
    """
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
        sections = collection.derive(by_section)
        name = target.removeprefix("/")
        if name in sections and not sections[name]:  # /writings or /output, with no note in it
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
