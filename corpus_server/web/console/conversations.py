"""The overview, and what visitors asked."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from litestar import Response

from corpus_server.access.invites import Invite, Invites
from corpus_server.access.scope import OWNER
from corpus_server.actions.calls.slots import calendar_trouble
from corpus_server.backups.own_files import own_files
from corpus_server.console import interview
from corpus_server.console.auditing.effects import opens_its_home
from corpus_server.console.auditing.held import held_back
from corpus_server.console.auditing.withdrawals import withdrawals
from corpus_server.console.correcting import Corrector
from corpus_server.conversations.review import PAGE_CONVERSATIONS, Review
from corpus_server.conversations.runner import Runner
from corpus_server.conversations.store import Conversations
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.console.turn_view import view_of
from corpus_server.web.misconfiguration import Misconfiguration
from corpus_server.web.navigation import navigation
from corpus_server.web.pages.notes import page_number
from corpus_server.web.problems import not_found

DAYS = 30
SKIPPED_FILES_SHOWN = 10


class ConversationsConsole(Console):
    corrector: Corrector
    invites: Invites
    conversations: Conversations
    runner: Runner
    review: Review
    misconfiguration: Misconfiguration


@console_route("GET", "")
def overview(console: ConversationsConsole) -> Response[Any]:
    library = console.library
    invites = [invite for invite in console.invites.all() if invite.state == "active"]
    choices = [correction for correction in console.corrector.store.all() if correction.kind != "never"]
    return console.page(
        "overview",
        answered=(len(interview.written_answers(library)), len(interview.QUESTIONS)),
        days=console.review.days(DAYS),
        cited=console.review.most_cited(DAYS),
        everything=library.scope(OWNER).collection,
        invites=invites,
        problems=[problem for problem in _problems(console, invites) if problem],
        broken=[correction for correction in choices if console.corrector.lost(correction)],
        own_files=list(own_files(Path(console.settings.data))),
        held=[held for held in held_back(library, invites) if not held.is_kept],
        withdrawn=list(withdrawals(library.wall, invites)),
    )


def _problems(console: ConversationsConsole, invites: Sequence[Invite]) -> Iterator[str]:
    """Yield what each part has to complain of, which is an empty text if all is well."""
    library = console.library
    registry = console.requests.registry
    yield registry.problem
    yield console.meaning.problem
    yield console.requests.outbox.trouble()
    yield calendar_trouble(console.settings)
    for action in registry.all().values():
        yield registry.obstacle(action)
    yield from library.roles.errors
    yield from library.live_settings.warnings
    yield from list(console.misconfiguration.latest)

    chosen = console.settings.navigation
    for label in sorted(chosen.keys() - navigation(chosen, library.scope(OWNER)).keys()):
        yield f"The navigation's entry {label} leads nowhere: there is no {chosen[label]}."
    for invite in invites:
        if invite.home and not opens_its_home(library, invite):
            yield f"The link for {invite.label or invite.id} has lost its page: {invite.home} is gone or hidden."
    for skipped in library.vault.problems[:SKIPPED_FILES_SHOWN]:
        yield f"{skipped.file}: {skipped.cause}"


@console_route("GET", "/conversations")
def conversations(console: ConversationsConsole) -> Response[Any]:
    page = page_number(console.request)
    asked = {name: console.query(name) for name in ("q", "role", "invite")}
    found = console.review.search(asked["q"], asked["role"], asked["invite"], page)
    invites = {invite.id: invite for invite in console.invites.all()}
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
def conversation(console: ConversationsConsole) -> Response[Any]:
    found = console.conversations.get(console.subject)
    if not found:
        raise not_found()
    return console.page(
        "conversation",
        conversation=found,
        turns=list(map(view_of, console.review.turns(found.id))),
        corrected={correction.question for correction in console.corrector.store.all()},
        invite=console.invites.get(found.invite or ""),
        everything=console.library.scope(OWNER).collection,
    )


@console_route("POST", "/conversations/{subject:str}/delete")
def delete(console: ConversationsConsole) -> Response[Any]:
    if console.conversations.get(console.subject):
        console.wait(console.runner.delete(console.subject))
        console.record("deleted a conversation")
    return see("/admin/conversations?deleted=yes")


ROUTES = [overview, conversations, conversation, delete]
