"""Greetings, thanks, and who or what is answering."""

from corpus_server.access.scope import Scope
from corpus_server.agent import opening
from corpus_server.agent.intents.listings import topics
from corpus_server.agent.intents.routing import Intent
from corpus_server.agent.quoting.answer import quoted
from corpus_server.agent.quoting.selection import opening_of
from corpus_server.agent.toolbox import Toolbox
from corpus_server.agent.turn import Answer

REPLIES: dict[Intent, str] = {
    "greeting": "Hello. Ask me anything, and I'll answer from my notes.",
    "thanks": "You're welcome. Ask me more if you like.",
    "farewell": "Goodbye, and thanks for visiting.",
    "machine": "This is software, not the owner in person. It answers from the owner's notes.",
}


async def introduction(tools: Toolbox, scope: Scope) -> Answer:
    """The opening of a note about the owner: one that has their name, if any does."""
    notes = dict.fromkeys(note.path for note in [*scope.pinned, *scope.collection.named("about"), scope.home] if note)
    openings = []
    for path in list(notes)[: opening.MAX_PINNED_NOTES]:
        openings += opening_of([excerpt for excerpt in await opening.read(tools, path) if not excerpt.speaker])[:1]
    first_name = scope.owner_name.partition(" ")[0]
    if best := max(openings, key=lambda quotation: first_name in quotation.text, default=None):
        return quoted([best])
    return await topics(tools)
