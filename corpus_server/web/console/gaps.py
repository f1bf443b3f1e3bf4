"""Gaps, and writing their answers."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

from litestar import Response
from msgspec import Struct

from corpus_server.access.invites import Invite
from corpus_server.access.scope import OWNER
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.errors import AskmeError
from corpus_server.owner.auditing.effects import own_page_of
from corpus_server.owner.auditing.readers import readers_of
from corpus_server.owner.gaps import Gap, open_gaps, still_waiting
from corpus_server.owner.writing.new_note import write_note
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.console.turn_view import view_of
from retrieval_mcp.tools import MAX_QUERY_CHARACTERS

RELATED = 4
SURE_ANSWERS = 20


def _gaps(console: Console) -> list[Gap]:
    return open_gaps(console.site.review, console.site.library, console.site.finder)


@console_route("GET", "/gaps")
def gaps(console: Console) -> Response[Any]:
    library = console.site.library
    everything = library.scope(OWNER).collection
    wrote = everything.get(console.query("wrote"))
    readers = readers_of(library.wall, wrote.path, console.site.invites.all()) if wrote else []
    sure = [view_of(turn) for turn in console.site.review.sure_and_unread()[:SURE_ANSWERS]]
    return console.page("gaps", gaps=_gaps(console), sure=sure, wrote=wrote, readers=readers, everything=everything)


class _Asker(Struct, frozen=True):
    """One who has a page to themselves, or with no `home` all the others."""

    home: str
    label: str
    gap: Gap  # their part of it, since one company's words must not title the answer to another

    @property
    def key(self) -> str:
        return self.home or "others"


def _askers(console: Console, gap: Gap) -> list[_Asker]:
    """Those who still wait, the latest first."""
    site, askers = console.site, dict[str, _Asker]()
    invites = {one.id: one for one in site.invites.all()}
    for asked in still_waiting(gap, site.review, site.library, site.finder):
        invite = invites.get(asked[0].invite or "")
        home = own_page_of(site.library, invite)
        label = _holders(invites.values(), home) if home else "other visitors"
        askers.setdefault(home, _Asker(home, label, Gap([]))).gap.asked.extend(asked)
    return list(askers.values())


def _holders(invites: Iterable[Invite], home: str) -> str:
    """An answer for a page goes to every link that opens it."""
    return " and ".join(dict.fromkeys(one.label or one.id for one in invites if one.home == home))


def _editor(console: Console, problem: str = "") -> Response[Any]:
    whole = next((gap for gap in _gaps(console) if gap.id == console.subject), None)
    askers = _askers(console, whole) if whole else []
    if not askers and not problem:
        return see("/admin/gaps")
    askers.sort(key=lambda asker: asker.key != console.query("for"))
    gap = askers[0].gap if askers else None
    scope = console.site.library.scope(OWNER)
    related = (
        console.site.finder.find(scope, gap.wordings[0][:MAX_QUERY_CHARACTERS], RELATED).matches[:RELATED]
        if gap
        else []
    )
    values = {"gap": gap, "related": related, "everything": scope.collection, "form": console.form, "problem": problem}
    return console.page("answer", 400 if problem else 200, askers=askers, **values)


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
