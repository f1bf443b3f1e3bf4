"""Which notes of a collection link to which. It is made from an earlier graph, by resolving only what may differ."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from msgspec import Struct

from corpus_server.corpus.name_keys import keys_of_note
from corpus_server.corpus.note import Link, Note

Resolved = tuple[tuple[Link, str], ...]  # a note's links, each with the path that it leads to


class LinkGraph(Struct, frozen=True):
    # The first three are all that the resolving of a link rests on.
    notes: Mapping[str, Note] = {}
    moves: Mapping[str, str] = {}
    attachments: Mapping[tuple[str, str], str] = {}
    targets: dict[str, Resolved] = {}  # by the linking note
    sources: dict[str, frozenset[str]] = {}  # by the note that is linked to; a new set whenever a link to it changes


def differing(before: Mapping[str, object], now: Mapping[str, object]) -> set[str]:
    """Return the keys for which two mappings do not have the very same object."""
    changed = {key for key, value in now.items() if before.get(key) is not value}
    return changed | (before.keys() - now.keys())


def linked(earlier: LinkGraph, now: LinkGraph, resolve: Callable[[Link, Note], Note | None]) -> LinkGraph:
    """Return `now` with its links. The result does not depend on which graph is the `earlier`."""
    targets = dict(earlier.targets)
    gained: dict[str, set[str]] = defaultdict(set)
    lost: dict[str, set[str]] = defaultdict(set)
    for path in _to_resolve(earlier, now):
        old = targets.pop(path, ())
        new = _resolved(now.notes[path], resolve) if path in now.notes else ()
        if new:
            targets[path] = new
        if new != old:
            for _, target in old:
                lost[target].add(path)
            for _, target in new:
                gained[target].add(path)
    sources = dict(earlier.sources)
    for target in gained.keys() | lost.keys():
        paths = frozenset(set(sources.pop(target, ())) - lost[target] | gained[target])
        if paths:
            sources[target] = paths
    return LinkGraph(now.notes, now.moves, now.attachments, targets, sources)


def _resolved(note: Note, resolve: Callable[[Link, Note], Note | None]) -> Resolved:
    found = ((link, resolve(link, note)) for link in note.links)
    return tuple((link, target.path) for link, target in found if target and target is not note)


def _to_resolve(earlier: LinkGraph, now: LinkGraph) -> set[str]:
    """Return the paths of the notes that have changed, and of those with a link that may now mean another note."""
    changed = differing(earlier.notes, now.notes)
    if not earlier.notes:
        return changed
    renamed = set()  # new and deleted notes too
    for path in changed:
        if _what_links_go_by(earlier.notes.get(path)) != _what_links_go_by(now.notes.get(path)):
            renamed.add(path)
    renamed.update(path for _, path in earlier.moves.items() ^ now.moves.items())
    keys: set[str] = set()  # of the renamed notes' names, old and new; see `name_keys`
    for graph in (earlier, now):
        former: dict[str, list[str]] = defaultdict(list)
        for old_path, path in graph.moves.items():
            former[path].append(old_path)
        for path in renamed & graph.notes.keys():
            keys |= keys_of_note(graph.notes[path], former[path])
    if keys:
        changed.update(path for path, note in now.notes.items() if not keys.isdisjoint(note.link_keys.split()))
    changed.update(path for (path, _), _ in earlier.attachments.items() ^ now.attachments.items())
    return changed


def _what_links_go_by(note: Note | None) -> object:
    if not note:
        return None
    return (note.title, note.meta.aliases, note.meta.addresses, note.anchors, note.suffix)
