"""A stored turn, as its visitor may see it now."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace

from corpus_server.access.scope import Scope
from corpus_server.agent.turn import Citation, Exchange, Source
from corpus_server.agent.withdrawn import gone_lines, repeats
from corpus_server.conversations.events import Event
from corpus_server.conversations.present import citation_data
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
    """A note that was renamed is known by the quoted words, which are then still there to be read."""
    anchor = citation.url.partition("#")[2]
    note = scope.collection.notes.get(citation.path)
    lines = citation.quote.split("\n")
    if note and not all(map(note.has, lines)):
        return None
    if not note and not scope.hides(citation.path):
        holders = scope.collection.derive(_by_anchor).get(anchor, [])
        note = next((n for n in holders if all(map(n.has, lines))), None)
    return replace(citation, path=note.path, url=f"{scope.collection.url(note)}#{anchor}") if note else None


def _is_unchanged(turn: Turn, scope: Scope) -> bool:
    notes, digests = scope.collection.notes, turn.trace.digests if turn.trace else {}
    return all(path in notes and notes[path].digest == digests.get(path) for path in turn.paths)


def _repeats_what_has_gone(turn: Turn, scope: Scope) -> bool:
    """Return whether its wording has, beyond its quotations, a word that was taken out of a passage that it read."""
    if _is_unchanged(turn, scope) or not turn.trace:
        return False
    quoted = " ".join(citation.quote for citation in turn.citations)
    return repeats(turn.closing.data.get("content", ""), quoted, gone_lines(turn.trace.evidence, scope), scope)


def closing_event(turn: Turn, scope: Scope) -> Event | None:
    """None if the turn is withheld."""
    event, visible = turn.closing, scope.collection.notes
    citations = [_current(citation, scope) for citation in turn.citations]
    # With no citation to say which notes its wording came from, any that it read may have.
    borrows = not citations or event.data.get("borrows")
    uncited = borrows and event.name != "error" and not all(path in visible for path in turn.paths)
    if None in citations or (uncited and not (event.data.get("abstained") and event.data.get("mode") == "quote")):
        return None
    if _repeats_what_has_gone(turn, scope):
        return None
    if event.name != "answer":
        return event
    nearest = [source for source in event.data["nearest"] if source["path"] in visible]
    shown = [citation_data(citation) for citation in citations if citation]
    return replace(event, data=event.data | {"citations": shown, "nearest": nearest})


def events(turn: Turn, scope: Scope) -> list[Event]:
    closing = closing_event(turn, scope) or Event(turn.closing.id, "error", {"code": "withheld", "detail": WITHHELD})
    intact = _is_unchanged(turn, scope)
    return [
        *(event for event in turn.events if intact or event.name in ("acknowledgment", "progress")),
        closing,
    ]


def summary(turn: Turn, scope: Scope) -> dict[str, Any]:
    asked: dict[str, Any] = {"id": turn.id, "question": turn.question, "vote": turn.vote, "citations": []}
    page = scope.collection.notes.get(turn.about)
    asked["about"] = page.path if page else ""
    if page:
        asked["asked_on"] = Source(page.path, page.title, scope.collection.url(page))
    if not (event := closing_event(turn, scope)):
        return asked | {"type": "withheld", "content": WITHHELD}
    return asked | {"type": event.name, "content": event.data.get("detail", "")} | event.data


def history(turns: Iterable[Turn], scope: Scope) -> tuple[Exchange, ...]:
    shown = ((turn, closing_event(turn, scope)) for turn in turns)
    return tuple(
        Exchange(
            turn.question,
            event.data["content"],
            msgspec.convert(event.data.get("citations", ()), tuple[Citation, ...]),
            turn.about,
            event.data.get("recap", False),
            event.data.get("abstained", False),
        )
        for turn, event in shown
        if event and event.name != "error"
    )
