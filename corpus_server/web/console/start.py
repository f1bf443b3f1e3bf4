"""A new owner's steps, on one page. How far each has come is read from the files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from litestar import Response

from corpus_server.access.invites import Invite, Invites
from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import OWNER, Audience
from corpus_server.console import first_steps, interview
from corpus_server.console.auditing.exposure import Exposure
from corpus_server.console.auditing.readers import every_reader, in_words
from corpus_server.console.writing import drafts, sharing
from corpus_server.console.writing.sharing import NOBODY, RECRUITER
from corpus_server.errors import AskmeError
from corpus_server.importing.isolation import ENDINGS
from corpus_server.library.library import Library
from corpus_server.profile.profile import profile_of
from corpus_server.web.console.frame import Console, console_route, redirect_to


class StartConsole(Console):
    invites: Invites
    settings_file: Path | None


def _opened_by_invites(place: sharing.Place, library: Library, invites: Sequence[Invite]) -> str:
    """Return, in words, the invites that can still read a note in a place that is set to "Only you"."""
    if place.readers != NOBODY:
        return ""
    wall = library.wall
    invited = [reader for reader in every_reader(wall.roles, invites) if reader.audience.invite]
    reading = (reader.name for reader in invited if any(wall.view(note.path, reader.audience) for note in place.notes))
    return in_words(list(reading))


def _steps(console: StartConsole, problem: str = "") -> Response[Any]:
    """Show the set-up page."""
    library = console.library
    places = [*sharing.places(library), *sharing.single_notes(library)]
    invites = console.invites.all()
    return console.form_page(
        "start",
        problem,
        everything=library.scope(OWNER),
        likely_name=first_steps.likely_name(library),
        drafts=drafts.waiting(library),
        endings=ENDINGS,
        in_doubt=first_steps.cvs_in_doubt(library),
        entries=profile_of(library.scope(OWNER)).entries,
        tools=library.vault.layout.tools,
        places=places,
        opened_by_invites={place.path: _opened_by_invites(place, library, invites) for place in places},
        seen={role: len(library.scope(Audience(role)).collection.pages) for role in (PUBLIC, RECRUITER)},
        slips=Exposure(library, library.roles.current(PUBLIC)).slips(),
        answered=(len(interview.written_answers(library)), len(interview.QUESTIONS)),
        invites=invites,
    )


@console_route("GET", "/start")
def steps(console: StartConsole) -> Response[Any]:
    return _steps(console)


@console_route("POST", "/start/name")
def name(console: StartConsole) -> Response[Any]:
    try:
        library = console.library
        file = console.settings_file
        first_steps.introduce(library, file, console.field("name"), console.field("tagline"))
    except AskmeError as error:
        return _steps(console, str(error))
    console.record("set the site's name")
    return redirect_to("/admin/start#notes")


@console_route("POST", "/start/whose")
def whose(console: StartConsole) -> Response[Any]:
    path = console.field("path")
    is_own = console.field("own") == "yes"
    try:
        first_steps.say_whose(console.library, console.settings_file, path, is_own=is_own)
    except AskmeError as error:
        return _steps(console, str(error))
    verdict = "their own" if is_own else "not theirs"
    console.record(f"said that {path} is {verdict}")
    return redirect_to("/admin/start#notes")


@console_route("POST", "/start/readers")
def readers(console: StartConsole) -> Response[Any]:
    """Set who reads what. Only what was changed on the page counts, so an old tab undoes nothing."""
    places = _chosen(console, "in:")
    notes = _chosen(console, "note:")
    try:
        with console.library.writing():
            sharing.share_singly(console.library, notes)
            sharing.share(console.library, places)
    except AskmeError as error:
        return _steps(console, str(error))
    for path, role in (places | notes).items():
        console.record(f"let {role} read {path}")
    return redirect_to("/admin/start#readers")


def _chosen(console: StartConsole, prefix: str) -> dict[str, str]:
    """Return the readers that were chosen for each path, among the fields with this prefix."""
    chosen = {}
    for key, values in console.form.items():
        if key.startswith(prefix) and values[0] in (PUBLIC, RECRUITER, NOBODY):
            chosen[key.removeprefix(prefix)] = values[0]
    return chosen


ROUTES = [steps, name, whose, readers]
