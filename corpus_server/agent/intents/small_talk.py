"""Greetings, thanks, and who or what is answering."""

from corpus_server.access.scope import Scope
from corpus_server.agent import opening
from corpus_server.agent.career.answers import AS_WRITTEN, listing
from corpus_server.agent.career.evidence import quotations_for
from corpus_server.agent.intents.listings import topics
from corpus_server.agent.intents.routing import Intent
from corpus_server.agent.markers import as_text
from corpus_server.agent.quoting.answer import quoted
from corpus_server.agent.quoting.selection import opening_of
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer, Trace
from corpus_server.profile.introduction import about_pages, bio_block
from corpus_server.profile.profile import profile_of

LATEST_JOBS = 2

REPLIES: dict[Intent, str] = {
    "greeting": "Hello. Ask me anything, and I'll answer from my notes.",
    "thanks": "You're welcome. Ask me more if you like.",
    "farewell": "Goodbye, and thanks for visiting.",
    "machine": "This is software, not the owner in person. It answers from the owner's notes.",
}


async def introduction(tools: Toolbox, scope: Scope, trace: Trace) -> Answer:
    """Return the opening of a page about the owner, preferring one that has their first name.

    Failing that, return their latest jobs, or else the site's bio or tagline, or else what the notes cover.
    """
    with_a_bio = [note for note in about_pages(scope) if bio_block(note) is not None]
    paths = dict.fromkeys(note.path for note in [*scope.pinned, *with_a_bio])
    openings = []
    for path in list(paths)[: opening.MAX_PINNED_NOTES]:
        openings += opening_of([excerpt for excerpt in await opening.read(tools, path) if not excerpt.speaker])[:1]
    first_name = scope.owner_name.partition(" ")[0]
    if openings:
        return quoted([max(openings, key=lambda quotation: first_name in quotation.text)])
    latest = listing(AS_WRITTEN, quotations_for(profile_of(scope).jobs[::-1][:LATEST_JOBS], scope), trace)
    in_the_config = scope.site.masthead.bio or scope.tagline
    if in_the_config and scope.owner_name and not latest:
        return Answer(as_text(f"This is the site of {scope.owner_name}: {in_the_config}"))
    return latest or await topics(tools, scope)
