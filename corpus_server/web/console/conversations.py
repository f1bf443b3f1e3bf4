"""The overview, and what visitors asked."""

from pathlib import Path
from typing import Any

from litestar import Response

from corpus_server.access.scope import OWNER
from corpus_server.actions.calls.slots import calendar_trouble
from corpus_server.conversations.review import PAGE_CONVERSATIONS
from corpus_server.owner import interview
from corpus_server.owner.auditing.effects import opens_its_home
from corpus_server.owner.auditing.held import held_back
from corpus_server.owner.auditing.withdrawals import withdrawals
from corpus_server.owner.own_files import own_files
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.console.turn_view import view_of
from corpus_server.web.navigation import navigation
from corpus_server.web.pages.notes import page_number
from corpus_server.web.problems import not_found

DAYS = 30
SKIPPED_FILES_SHOWN = 10


@console_route("GET", "")
def overview(console: Console) -> Response[Any]:
    site = console.site
    everything = site.library.scope(OWNER).collection
    invites = [invite for invite in site.invites.all() if invite.state == "active"]
    troubles = [
        site.requests.registry.problem,
        site.meaning.problem,
        site.requests.outbox.trouble(),
        calendar_trouble(site.settings),
    ]
    troubles += map(site.requests.registry.obstacle, site.requests.registry.all().values())
    problems = [*filter(None, troubles), *site.library.roles.errors, *site.library.warnings]
    problems += console.web.misconfiguration.latest
    chosen = site.library.settings.navigation
    lost = chosen.keys() - navigation(chosen, site.library.scope(OWNER)).keys()
    problems += (
        f"The navigation's entry {label} leads nowhere: there is no {chosen[label]}." for label in sorted(lost)
    )
    homeless = (one for one in invites if one.home and not opens_its_home(site.library, one))
    problems += (
        f"The link for {one.label or one.id} has lost its page: {one.home} is gone or hidden." for one in homeless
    )
    problems += [*(f"{p.file}: {p.cause}" for p in site.library.vault.problems[:SKIPPED_FILES_SHOWN])]
    cited = site.review.most_cited(DAYS)
    answered = (len(interview.written_answers(site.library)), len(interview.QUESTIONS))
    return console.page(
        "overview",
        answered=answered,
        days=site.review.days(DAYS),
        cited=cited,
        everything=everything,
        invites=invites,
        problems=problems,
        broken=[one for one in site.corrector.store.all() if one.kind != "never" and site.corrector.lost(one)],
        own_files=list(own_files(Path(site.settings.data))),
        held=[held for held in held_back(site.library, invites) if not held.is_kept],
        withdrawn=list(withdrawals(site.library.wall, invites)),
    )


@console_route("GET", "/conversations")
def conversations(console: Console) -> Response[Any]:
    page, asked = page_number(console.request), {name: console.query(name) for name in ("q", "role", "invite")}
    found = console.site.review.search(asked["q"], asked["role"], asked["invite"], page)
    invites = {invite.id: invite for invite in console.site.invites.all()}
    older = page + 1 if len(found) > PAGE_CONVERSATIONS else 0
    return console.page(
        "conversations",
        found=found[:PAGE_CONVERSATIONS],
        asked=asked,
        invites=invites,
        older=older,
        is_after_deleting=bool(console.query("deleted")),
    )


@console_route("GET", "/conversations/{subject:str}")
def conversation(console: Console) -> Response[Any]:
    if not (found := console.site.conversations.get(console.subject)):
        raise not_found()
    return console.page(
        "conversation",
        conversation=found,
        turns=list(map(view_of, console.site.review.turns(found.id))),
        corrected={correction.question for correction in console.site.corrector.store.all()},
        invite=console.site.invites.get(found.invite or ""),
        everything=console.site.library.scope(OWNER).collection,
    )


@console_route("POST", "/conversations/{subject:str}/delete")
def delete(console: Console) -> Response[Any]:
    if console.site.conversations.get(console.subject):
        console.wait(console.site.runner.delete(console.subject))
        console.record("deleted a conversation")
    return see("/admin/conversations?deleted=yes")


ROUTES = [overview, conversations, conversation, delete]
