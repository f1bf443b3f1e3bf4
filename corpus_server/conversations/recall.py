"""A stored turn, as its visitor may see it now."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent.turn import Answer, Citation, ClarifyingQuestion, Exchange, Source
from corpus_server.agent.withdrawn import gone_lines, repeats
from corpus_server.conversations.events import Event
from corpus_server.conversations.present import citation_data
from corpus_server.conversations.replies import Failure, Reply
from corpus_server.conversations.store import Turn
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note

WITHHELD = "This answer drew on a note that is no longer shared."


def _by_anchor(collection: Collection) -> dict[str, list[Note]]:
    notes: dict[str, list[Note]] = {}
    for note in collection.notes.values():
        for anchor in {block.anchor for block in note.blocks}:
            notes.setdefault(anchor, []).append(note)
    return notes


def _current(citation: Citation, scope: Scope) -> Citation | None:
    """Return a citation as it stands now, or None if its words can no longer be read.

    A note that was renamed is known by the quoted words, which are then still there to be read.
    """
    anchor = citation.url.partition("#")[2]
    lines = citation.quote.split("\n")
    if citation.path in scope.collection.notes:
        candidates = [scope.collection.notes[citation.path]]
    elif scope.hides(citation.path):
        return None
    else:
        candidates = scope.collection.derive(_by_anchor).get(anchor, [])
    for note in candidates:
        if all(note.has(line) for line in lines):
            return replace(citation, path=note.path, url=f"{scope.collection.url(note)}#{anchor}")
    return None


def _is_unchanged(turn: Turn, scope: Scope) -> bool:
    """Return whether every note that a turn drew on is still visible, and is as it was then."""
    notes = scope.collection.notes
    digests = turn.trace.digests if turn.trace else {}
    return all(path in notes and notes[path].digest == digests.get(path) for path in turn.paths)


def _repeats_what_has_gone(turn: Turn, content: str, scope: Scope) -> bool:
    """Return whether a reply uses, outside its quotations, a word that has since been taken out of its evidence.

    For example, the reply names a client, and the owner has since moved that name into a private part.
    """
    if _is_unchanged(turn, scope) or not turn.trace:
        return False
    quoted = " ".join(citation.quote for citation in turn.citations)
    return repeats(content, quoted, gone_lines(turn.trace.evidence, scope), scope)


def _may_borrow_words(reply: Answer | ClarifyingQuestion) -> bool:
    """Return whether a reply may have words of any note that the turn read, and not only of those that it cites."""
    if isinstance(reply, ClarifyingQuestion):
        return True
    if reply.abstained and reply.mode == "quote":
        return False
    return reply.borrows or not reply.citations


def as_shown(turn: Turn, scope: Scope) -> Reply | None:
    """Return a turn's reply as its visitor may see it now, or None if it is withheld."""
    reply = turn.reply
    if isinstance(reply, Failure):
        return reply
    visible = scope.collection.notes
    if _may_borrow_words(reply) and not all(path in visible for path in turn.paths):
        return None
    if _repeats_what_has_gone(turn, reply.content, scope):
        return None
    if isinstance(reply, ClarifyingQuestion):
        return reply

    citations = []
    for citation in reply.citations:
        current = _current(citation, scope)
        if not current:
            return None
        citations.append(current)
    nearest = tuple(source for source in reply.nearest if source.path in visible)
    return replace(reply, citations=tuple(citations), nearest=nearest)


def closing_event(turn: Turn, scope: Scope) -> Event | None:
    """Return the event that ended a turn, with its links as they are now. None if the turn is withheld."""
    reply = as_shown(turn, scope)
    if not reply:
        return None
    if not isinstance(reply, Answer):
        return turn.closing
    citations = [citation_data(citation) for citation in reply.citations]
    nearest = [msgspec.to_builtins(source) for source in reply.nearest]
    return replace(turn.closing, data=turn.closing.data | {"citations": citations, "nearest": nearest})


def events(turn: Turn, scope: Scope) -> list[Event]:
    """Return a turn's events to send again. Its text and cards are left out once a note that it read has changed."""
    withheld = Event(turn.closing.id, "error", {"code": "withheld", "detail": WITHHELD})
    closing = closing_event(turn, scope) or withheld
    if _is_unchanged(turn, scope):
        return [*turn.events, closing]
    harmless = [event for event in turn.events if event.name in ("acknowledgment", "progress")]
    return [*harmless, closing]


def summary(turn: Turn, scope: Scope) -> dict[str, Any]:
    """Return a turn as the API lists it: the question, and the closing event's data."""
    asked: dict[str, Any] = {"id": turn.id, "question": turn.question, "vote": turn.vote, "citations": []}
    page = scope.collection.notes.get(turn.about)
    asked["about"] = page.path if page else ""
    if page:
        asked["asked_on"] = Source(page.path, page.title, scope.collection.url(page))
    event = closing_event(turn, scope)
    if not event:
        return asked | {"type": "withheld", "content": WITHHELD}
    return asked | {"type": event.name, "content": event.data.get("detail", "")} | event.data


def history(turns: Iterable[Turn], scope: Scope) -> tuple[Exchange, ...]:
    """Return the turns that the agent may remember."""
    exchanges = []
    for turn in turns:
        reply = as_shown(turn, scope)
        if isinstance(reply, Answer):
            exchanges.append(
                Exchange(turn.question, reply.content, reply.citations, turn.about, reply.recap, reply.abstained)
            )
        elif isinstance(reply, ClarifyingQuestion):
            exchanges.append(Exchange(turn.question, reply.content, about=turn.about))
    return tuple(exchanges)
