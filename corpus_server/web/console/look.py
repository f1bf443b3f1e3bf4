"""The owner's photo, tagline, links and menu."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from litestar import Response

from corpus_server.access.scope import OWNER
from corpus_server.console import first_steps
from corpus_server.console.writing.pictures import add_photo
from corpus_server.console.writing.site_settings import change_settings
from corpus_server.corpus.dialects.masthead import MAX_MENU_ENTRIES
from corpus_server.corpus.rendering.metadata import MAX_PICTURE_BYTES
from corpus_server.errors import AskmeError
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.navigation import entries_leading_nowhere, navigation
from corpus_server.web.problems import MAX_BODY_BYTES

MAX_LINKS = 12
# A line such as "Label: target".
_ENTRY = re.compile(r"(?P<label>.{1,40}?)\s*:(?!//)\s*(?P<target>\S.{0,500})")
_UPLOADED_PHOTO = re.compile(r"photo-[0-9a-f]{8}\.\w+")


class LookConsole(Console):
    settings_file: Path | None


def _page(console: LookConsole, problem: str = "") -> Response[Any]:
    everything = console.library.scope(OWNER)
    return console.form_page(
        "look",
        problem,
        everything=everything,
        usual_menu=navigation({}, everything),
        saved=console.query("saved") and not problem,
    )


@console_route("GET", "/look")
def look(console: LookConsole) -> Response[Any]:
    return _page(console)


@console_route("POST", "/look")
def save(console: LookConsole) -> Response[Any]:
    """Check the name, tagline, links, menu and colour, and write them to the settings file."""
    library = console.library
    file = console.settings_file
    try:
        links = {label: _as_address(target) for label, target in _entries(console.lines("links"), MAX_LINKS).items()}
        menu = _entries(console.lines("navigation"), MAX_MENU_ENTRIES)
        complaints = entries_leading_nowhere(menu, library.scope(OWNER))
        if complaints:
            raise AskmeError(complaints[0])
        contact = console.field("contact")
        if contact:
            contact = _as_address(contact).removeprefix("mailto:")
        values = {"links": links, "navigation": menu, "contact": contact, "accent": console.field("accent")}
        first_steps.introduce(library, file, console.field("name"), console.field("tagline"), values)
    except AskmeError as error:
        return _page(console, str(error))
    console.record("changed the site's look")
    return redirect_to("/admin/look?saved=yes")


@console_route("POST", "/look/photo", max_bytes=MAX_PICTURE_BYTES + MAX_BODY_BYTES)
def photo(console: LookConsole) -> Response[Any]:
    """Set the photo, or take it away if no file was sent."""
    library = console.library
    file = console.settings_file
    old = Path(library.settings.photo)
    try:
        name = ""
        if console.files and file:
            _, content = console.files[0]
            name = add_photo(file.parent, content)
        change_settings(library, file, {"photo": name})
        if library.settings.photo and not name:
            raise AskmeError("This photo is set in your repository's askme.toml, so take it out there.")
    except AskmeError as error:
        return _page(console, str(error))
    if _UPLOADED_PHOTO.fullmatch(old.name) and old.name != name and file:
        (file.parent / old.name).unlink(missing_ok=True)
    console.record("changed the site's photo")
    return redirect_to("/admin/look?saved=yes")


def _entries(lines: Sequence[str], most: int) -> dict[str, str]:
    """Return what each line's label leads to."""
    if len(lines) > most:
        raise AskmeError(f"There is room for {most} entries in that list.")
    entries = {}
    for line in lines:
        entry = _ENTRY.fullmatch(line)
        if not entry or "//" in entry["label"]:
            raise AskmeError(f"Write “{line[:60]}” as a label, a colon, and where it leads.")
        entries[entry["label"]] = entry["target"]
    return entries


def _as_address(typed: str) -> str:
    """Return a web or mail address with the scheme that people leave out."""
    if re.fullmatch(r"(?:https?://|mailto:|tel:|/)\S*", typed):
        return typed
    if re.fullmatch(r"[^\s@/:]+@[^\s@/:]+", typed):
        return f"mailto:{typed}"
    if re.fullmatch(r"[\w-]+(?:\.[\w-]+)+(?:/\S*)?", typed):
        return f"https://{typed}"
    raise AskmeError(f"“{typed[:60]}” is no web or mail address.")


ROUTES = [look, save, photo]
