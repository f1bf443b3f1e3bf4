"""The console's first page: what needs the owner's attention, and how much was asked."""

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
from corpus_server.conversations.review import Review
from corpus_server.web.console.frame import Console, console_route
from corpus_server.web.misconfiguration import Misconfiguration
from corpus_server.web.navigation import entries_leading_nowhere

DAYS = 30
SKIPPED_FILES_SHOWN = 10


class OverviewConsole(Console):
    corrector: Corrector
    invites: Invites
    review: Review
    misconfiguration: Misconfiguration


@console_route("GET", "")
def overview(console: OverviewConsole) -> Response[Any]:
    """Show the site's problems, the decisions that wait, and the last month's figures."""
    library = console.library
    invites = [invite for invite in console.invites.all() if invite.state == "active"]
    chosen_answers = [correction for correction in console.corrector.store.all() if correction.kind != "never"]
    undecided = [held for held in held_back(library, invites) if not held.is_kept]
    return console.page(
        "overview",
        answered=(len(interview.written_answers(library)), len(interview.QUESTIONS)),
        days=console.review.days(DAYS),
        cited=console.review.most_cited(DAYS),
        everything=library.scope(OWNER).collection,
        invites=invites,
        problems=[problem for problem in _problems(console, invites) if problem],
        broken=[correction for correction in chosen_answers if console.corrector.lost(correction)],
        own_files=list(own_files(Path(console.settings.data))),
        held=undecided,
        withdrawn=list(withdrawals(library.wall, invites)),
    )


def _problems(console: OverviewConsole, invites: Sequence[Invite]) -> Iterator[str]:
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

    yield from entries_leading_nowhere(console.settings.navigation, library.scope(OWNER))
    for invite in invites:
        if invite.home and not opens_its_home(library, invite):
            yield f"The link for {invite.label or invite.id} has lost its page: {invite.home} is gone or hidden."
    for skipped in library.vault.problems[:SKIPPED_FILES_SHOWN]:
        yield f"{skipped.file}: {skipped.cause}"


ROUTES = [overview]
