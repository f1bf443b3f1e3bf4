"""Gaps, and writing their answers."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from litestar import Response
from msgspec import Struct

from corpus_server.access.invites import Invite, Invites
from corpus_server.access.scope import OWNER
from corpus_server.console.auditing.effects import own_page_of
from corpus_server.console.auditing.readers import readers_of
from corpus_server.console.gaps import Gap, open_gaps, still_waiting
from corpus_server.console.writing.new_note import write_note
from corpus_server.conversations.review import Review
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.errors import AskmeError
from corpus_server.search.finder import Finder
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.console.turn_view import view_of
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS

RELATED = 4  # notes shown to the owner while they write an answer
SURE_ANSWERS = 20  # unread answers that were not uncertain, listed for the owner to approve


class GapsConsole(Console):
    finder: Finder
    invites: Invites
    review: Review


def _gaps(console: GapsConsole) -> list[Gap]:
    return open_gaps(console.review, console.library, console.finder)


@console_route("GET", "/gaps")
def gaps(console: GapsConsole) -> Response[Any]:
    library = console.library
    everything = library.scope(OWNER).collection
    wrote = everything.get(console.query("wrote"))
    readers = readers_of(library.wall, wrote.path, console.invites.all()) if wrote else []
    sure = [view_of(turn) for turn in console.review.sure_and_unread()[:SURE_ANSWERS]]
    return console.page("gaps", gaps=_gaps(console), sure=sure, wrote=wrote, readers=readers, everything=everything)


class _Asker(Struct, frozen=True):
    """Someone who waits for a gap's answer: those invited to one page, `home`, or with no `home` everyone else."""

    home: str
    label: str
    gap: Gap  # only their own questions, since one company's words must not title the answer to another

    @property
    def key(self) -> str:
        return self.home or "others"


def _askers(console: GapsConsole, gap: Gap) -> list[_Asker]:
    """Return those who still wait for an answer, the latest first."""
    askers = dict[str, _Asker]()
    invites = {invite.id: invite for invite in console.invites.all()}
    for asked in still_waiting(gap, console.review, console.library, console.finder):
        invite = invites.get(asked[0].invite or "")
        home = own_page_of(console.library, invite)
        label = _holders(invites.values(), home) if home else "other visitors"
        askers.setdefault(home, _Asker(home, label, Gap([]))).gap.asked.extend(asked)
    return list(askers.values())


def _holders(invites: Iterable[Invite], home: str) -> str:
    """Return the labels of every link that opens a page, since an answer for the page goes to them all."""
    return " and ".join(dict.fromkeys(invite.label or invite.id for invite in invites if invite.home == home))


def _editor(console: GapsConsole, problem: str = "") -> Response[Any]:
    """Show the form for answering a gap, for one of its askers."""
    whole = next((gap for gap in _gaps(console) if gap.id == console.path_id), None)
    askers = _askers(console, whole) if whole else []
    if not askers and not problem:
        return redirect_to("/admin/gaps")
    askers.sort(key=lambda asker: asker.key != console.query("for"))  # the one that `?for=` names comes first
    gap = askers[0].gap if askers else None
    scope = console.library.scope(OWNER)
    related = []
    if gap:
        related = console.finder.find(scope, gap.wordings[0][:MAX_QUERY_CHARACTERS], RELATED).matches[:RELATED]
    return console.form_page("answer", problem, askers=askers, gap=gap, related=related, everything=scope.collection)


@console_route("GET", "/gaps/{id:str}")
def editor(console: GapsConsole) -> Response[Any]:
    return _editor(console)


@console_route("POST", "/gaps/{id:str}")
def write_answer(console: GapsConsole) -> Response[Any]:
    """Write the answer to a gap as a new note."""
    library = console.library
    try:
        home = console.field("home")
        ticked = console.form.get("roles", [])
        roles = [ITS_INVITE] if home else [library.roles.require(name).name for name in ticked]
        title = console.field("title")
        text = console.field("text")
        aliases = console.lines("aliases")
        path = write_note(library, console.settings.answers, title, text, roles, aliases, invite_home=home)
    except AskmeError as error:
        return _editor(console, str(error))  # with all that was typed
    console.record(f"wrote the note {path}")
    library.refresh()
    return redirect_to(f"/admin/gaps?{urlencode({'wrote': path})}")


@console_route("POST", "/gaps/{id:str}/dismiss")
def dismiss(console: GapsConsole) -> Response[Any]:
    for gap in _gaps(console):
        if gap.id == console.path_id:
            console.review.dismiss(gap.asked)
    console.record("dismissed a gap")
    return redirect_to("/admin/gaps")


ROUTES = [gaps, editor, write_answer, dismiss]
