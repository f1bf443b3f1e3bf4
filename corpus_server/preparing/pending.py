"""The views of notes that are still to be prepared, and storing what was written for one."""

from collections.abc import Sequence

from msgspec import Struct

from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import Audience
from corpus_server.corpus.note import Note
from corpus_server.library.library import Library
from corpus_server.prepared.locating import all_words, fingerprint, has_words
from corpus_server.prepared.offered import Offered, as_prepared
from corpus_server.prepared.store import Prepared, PreparedStore


class Stored(Struct, frozen=True):
    stored: int
    skipped: list[str]  # the quotations that are not in the note


def views_to_prepare(library: Library, roles: Sequence[str]) -> list[Note]:
    """Return each note as those roles read it, once for each different view, with the newest writing first."""
    views: dict[tuple[str, str], Note] = {}
    for role in roles:
        scope = library.scope(Audience(library.roles.require(role).name))
        for view in scope.collection.notes.values():
            if view.passages and not scope.speaker_of(view) and not view.meta.copied_from:
                views[view.path, fingerprint(view)] = view
    # "undated" sorts after any date, so notes with none come first.
    return sorted(views.values(), key=lambda view: view.meta.date or "undated", reverse=True)


def pending(library: Library, store: PreparedStore, roles: Sequence[str]) -> list[Note]:
    """Return those roles' views that are still to be prepared."""
    return unread_among(views_to_prepare(library, roles), library, store)


def unread_among(views: Sequence[Note], library: Library, store: PreparedStore) -> list[Note]:
    """Return the views that have not been read for prepared answers as they now are."""
    read = {(path_now(library, path), its_fingerprint) for path, its_fingerprint in store.views_read()}
    return [view for view in views if (view.path, fingerprint(view)) not in read]


def path_now(library: Library, path: str) -> str:
    """Return the path that a note has now, following any renaming."""
    if path in library.vault.notes:
        return path
    return library.wall.past.moves.get(path, path)


def views_of(note: Note) -> dict[str, Note]:
    """Return a note's views by their fingerprints. The first is the one that holds the least."""
    views = [note.view_for(PUBLIC), *dict(note.views).values(), note]
    return {fingerprint(view): view for view in views if view}


def store_for(library: Library, store: PreparedStore, view: Note, offers: Sequence[Offered]) -> Stored:
    """Store what was written from one view, and drop the note's older answers whose words it no longer has."""
    note = library.vault.notes.get(view.path, view)
    without_private_parts = note.view_for(PUBLIC)
    has_nothing_private = not note.parts or bool(without_private_parts and without_private_parts.blocks == view.blocks)
    views = views_of(note)
    view_read = fingerprint(view)
    # Questions written from private parts may give those away, so they count only in the very view that was read.
    # The same goes for a view that the note no longer has.
    only_view = "" if has_nothing_private and view_read in views else view_read
    answers = [as_prepared(library, view, offer, only_view) for offer in offers]
    older = [old for old in store.all() if path_now(library, old.path) == note.path]
    store.delete([old.id for old in older if _is_gone(old, views)])
    store.add(list(filter(None, answers)), [(view.path, view_read)])
    skipped = [offer.quote for offer, answer in zip(offers, answers, strict=True) if not answer]
    return Stored(len(offers) - len(skipped), skipped)


def _is_gone(answer: Prepared, views: dict[str, Note]) -> bool:
    if answer.only_view:
        return answer.only_view not in views
    return not any(has_words(all_words(view), answer.words) for view in views.values())
