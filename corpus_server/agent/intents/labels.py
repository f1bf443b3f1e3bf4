"""Which of the owner's own actions a message asks for, by their labels."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from corpus_server.agent.intents.routing import MAX_ROUTED_CHARACTERS
from corpus_server.search.answers.same_question import terms_of
from corpus_server.settings import Connection

if TYPE_CHECKING:
    from corpus_server.inference.networks import Embedder

# Similarities of a message to a label, set by hand. Six labels were tried, each with messages that ask for its action
# and messages that only ask about the subject.
CLEAR = 0.78
POSSIBLE = 0.44
LEAST_SHARE = 0.5  # of a label's telling words, for a message to be a possible wish by words alone


class Wish(Struct, frozen=True):
    """A connected action that a message seems to ask for."""

    action: str
    is_clear: bool  # if not, it may be a question about the same thing, so the notes come first


def wish_in(message: str, connected: Mapping[str, Connection], embedder: "Embedder | None") -> Wish | None:
    """Return the action that a message seems to ask for. It may run a model, so never call it on the event loop."""
    if not connected or len(message) > MAX_ROUTED_CHARACTERS:
        return None
    asked = terms_of(message)
    vector = embedder.embed_question(message) if embedder else None
    scored = []
    for name, connection in connected.items():
        label = terms_of(connection.label)
        share = len(asked & label) / len(label)
        nearness = 0.0
        if embedder and vector is not None:
            nearness = float(vector @ embedder.embed_question(connection.label))
        is_clear = nearness >= CLEAR or (share == 1 and len(label) > 1)
        is_possible = nearness >= POSSIBLE if embedder else share >= LEAST_SHARE
        if is_clear or is_possible:
            scored.append((is_clear, nearness + share, name))
    if not scored:
        return None
    is_clear, _, name = max(scored)
    return Wish(name, is_clear)
