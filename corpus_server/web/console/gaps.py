"""Gaps, and writing their answers."""

from typing import Any
from urllib.parse import urlencode

from litestar import Response

from corpus_server.access.scope import OWNER, Audience
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.errors import AskmeError
from corpus_server.owner.auditing.effects import invites_opening
from corpus_server.owner.gaps import Gap, open_gaps
from corpus_server.owner.writing.new_note import write_note
from corpus_server.web.console.frame import Console, console_route, see
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS

RELATED = 4


def _gaps(console: Console) -> list[Gap]:
    return open_gaps(console.site.review, console.site.library, console.site.finder)


@console_route("GET", "/gaps")
def gaps(console: Console) -> Response[Any]:
    library = console.site.library
    everything = library.scope(OWNER).collection
    wrote = everything.get(console.query("wrote"))
    readers = [
        name for name in library.roles.by_name if wrote and library.scope(Audience(name)).collection.get(wrote.path)
    ]
    invites = invites_opening(library, wrote, console.site.invites.all()) if wrote else []
    readers += [f"the invite {one.label or one.id}" for one in invites]
    return console.page("gaps", gaps=_gaps(console), wrote=wrote, readers=readers, everything=everything)


def _applicants(console: Console, gap: Gap) -> dict[str, str]:
    """The askers who have a page to themselves, by its path, the latest first."""
    notes = console.site.library.vault.notes
    invites = filter(None, map(console.site.invites.get, dict.fromkeys(one.invite or "" for one in gap.asked)))
    pages = ((notes.get(one.home), one) for one in invites if one.state == "active")
    return {page.path: one.label or page.title for page, one in pages if page and ITS_INVITE in (page.meta.roles or ())}


def _editor(console: Console, problem: str = "") -> Response[Any]:
    gap = next((gap for gap in _gaps(console) if gap.id == console.subject), None)
    if not gap and not problem:
        return see("/admin/gaps")
    scope = console.site.library.scope(OWNER)
    related = (
        console.site.finder.find(scope, gap.wordings[0][:MAX_QUERY_CHARACTERS], RELATED).matches[:RELATED]
        if gap
        else []
    )
    values = {"gap": gap, "related": related, "everything": scope.collection, "form": console.form, "problem": problem}
    applicants = _applicants(console, gap) if gap else {}
    return console.page("answer", 400 if problem else 200, applicants=applicants, **values)


@console_route("GET", "/gaps/{subject:str}")
def editor(console: Console) -> Response[Any]:
    return _editor(console)


@console_route("POST", "/gaps/{subject:str}")
def write_answer(console: Console) -> Response[Any]:
    library = console.site.library
    try:
        home, ticked = console.field("home"), console.form.get("roles", [])
        roles = [ITS_INVITE] if home else [library.roles.require(name).name for name in ticked]
        note = (console.field("title"), console.field("text"), roles, console.lines("aliases"))
        path = write_note(library, console.site.settings.answers, *note, invite_home=home)
    except AskmeError as error:
        return _editor(console, str(error))  # with all that was typed
    console.record(f"wrote the note {path}")
    library.refresh()
    return see(f"/admin/gaps?{urlencode({'wrote': path})}")


@console_route("POST", "/gaps/{subject:str}/dismiss")
def dismiss(console: Console) -> Response[Any]:
    console.site.review.dismiss([one for gap in _gaps(console) if gap.id == console.subject for one in gap.asked])
    console.record("dismissed a gap")
    return see("/admin/gaps")


ROUTES = [gaps, editor, write_answer, dismiss]
