"""The console's pages for searching, reading and deleting visitors' conversations."""

from typing import Any

from litestar import Response

from corpus_server.access.invites import Invites
from corpus_server.access.scope import OWNER
from corpus_server.console.correcting import Corrector
from corpus_server.conversations.review import PAGE_CONVERSATIONS, Review
from corpus_server.conversations.runner import Runner
from corpus_server.conversations.store import Conversations
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.console.turn_view import view_of
from corpus_server.web.pages.notes import page_number
from corpus_server.web.problems import not_found


class ConversationsConsole(Console):
    corrector: Corrector
    invites: Invites
    conversations: Conversations
    runner: Runner
    review: Review


@console_route("GET", "/conversations")
def conversations(console: ConversationsConsole) -> Response[Any]:
    """List one page of conversations, filtered by words, role or invite."""
    page = page_number(console.request)
    filters = {name: console.query(name) for name in ("q", "role", "invite")}
    found = console.review.search(filters["q"], filters["role"], filters["invite"], page)
    invites = {invite.id: invite for invite in console.invites.all()}
    next_page = page + 1 if len(found) > PAGE_CONVERSATIONS else 0
    return console.page(
        "conversations",
        found=found[:PAGE_CONVERSATIONS],
        asked=filters,
        invites=invites,
        older=next_page,
        is_after_deleting=bool(console.query("deleted")),
    )


@console_route("GET", "/conversations/{id:str}")
def conversation(console: ConversationsConsole) -> Response[Any]:
    """Show one conversation, with each turn's evidence and check."""
    found = console.conversations.get(console.path_id)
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


@console_route("POST", "/conversations/{id:str}/delete")
def delete(console: ConversationsConsole) -> Response[Any]:
    if console.conversations.get(console.path_id):
        console.wait(console.runner.delete(console.path_id))
        console.record("deleted a conversation")
    return redirect_to("/admin/conversations?deleted=yes")


ROUTES = [conversations, conversation, delete]
