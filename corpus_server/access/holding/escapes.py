"""Whether a note that has left the rule that hid it was published on purpose, or has merely slipped from under it.

Take `deny = ["drafts"]`. To move one of several drafts into the existing folder `posts` is to publish it. To rename
`drafts` as `ideas` would show them all by accident, so `ideas` is held.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from msgspec import Struct

from corpus_server.access.globs import compiled, first_match
from corpus_server.access.holding.holds import Hold
from corpus_server.access.holding.known import Known
from corpus_server.corpus.names import ancestors, with_ancestors
from corpus_server.corpus.privacy.withholding import ANY_NOTE, Guard, page_source
from corpus_server.corpus.vault import Vault


class Move(Struct, frozen=True):
    origin: Known
    arrival: Known


class Escapes:
    def __init__(self, vault: Vault, present: Mapping[str, Known], gone: Sequence[Known]) -> None:
        self._vault = vault
        self._present = present
        self._gone = gone

    def holds_for(self, moves: Sequence[Move], denials: Set[str], holds: Sequence[Hold]) -> Iterator[Hold]:
        """Yield a hold for each place to which hidden notes have moved, unless they were moved to be published."""
        escaped: dict[Guard, list[Move]] = defaultdict(list)
        for move in moves:
            for guard in _left_behind(move, denials, holds):
                escaped[guard].append(move)
        for guard, its_moves in escaped.items():
            older_folders = self._folders_before(its_moves)
            if self._is_on_purpose(guard, its_moves, older_folders):
                continue
            # If the owner chose to keep the old place hidden, that choice goes with it to the new one.
            earlier = next((hold for hold in holds if hold.as_guard == guard and hold.state == "kept"), None)
            for move in its_moves:
                place = _counterpart(guard, move, older_folders)
                # The folder was hidden by its own index page. If the new folder has one too, that page decides.
                if guard.source == page_source(guard.place) and page_source(place) in self._vault.sources:
                    continue
                former = move.origin.path if place == move.arrival.path else guard.place
                if earlier:
                    yield Hold(guard.rule, place, guard.source, former, "kept", earlier.kept_from)
                else:
                    yield Hold(guard.rule, place, guard.source, former)

    def _is_on_purpose(self, guard: Guard, moves: Sequence[Move], older_folders: Set[str]) -> bool:
        """Return whether it looks like a draft that was moved into a public folder, and not like a renaming."""
        into_new_folders = [move for move in moves if move.arrival.folder not in older_folders]
        if len({move.arrival.path for move in into_new_folders if move.arrival.is_note}) > 1:
            return False  # several notes went into new folders, as when a folder is renamed
        if self._still_hides_something(guard, moves):
            return True
        if any(move.origin.path == guard.place for move in moves):
            return False  # the rule named this very note, and now hides nothing
        is_one_note = len({move.arrival.path for move in moves if move.arrival.is_note}) <= 1
        is_old_folder_still_there = guard.place in self._vault.folders
        signs_of_publishing = [is_one_note, not into_new_folders, is_old_folder_still_there]
        return signs_of_publishing.count(True) >= 2

    def _still_hides_something(self, guard: Guard, moves: Sequence[Move]) -> bool:
        """Return whether a note that the rule hid before the move is still there. A new one does not count."""
        # A denial such as `*-draft` hides single notes and no folder, so look at all that its glob matches.
        names_one_note = any(move.origin.path == guard.place for move in moves)
        pattern = guard.rule if names_one_note and not guard.source else guard.place
        glob = compiled(pattern)
        moved_at = min(move.arrival.since for move in moves)
        of_notes = any(move.origin.is_note for move in moves)
        for known in self._present.values():
            if known.since < moved_at and known.is_note == of_notes and glob.covers(known.path):
                return True
        return False

    def _folders_before(self, moves: Sequence[Move]) -> set[str]:
        """Return the folders that had a note or a file before the first of these moves, and the top folder."""
        moved_at = min(move.arrival.since for move in moves)
        folders = {known.folder for known in [*self._present.values(), *self._gone] if known.since < moved_at}
        return {"", *with_ancestors(folders)}


def _left_behind(move: Move, denials: Set[str], holds: Sequence[Hold]) -> Iterator[Guard]:
    """Yield each rule that hid a note where it was, and does not where it is."""
    origin = move.origin
    arrival = move.arrival
    for pattern in denials:
        if _denies(pattern, origin) and not _denies(pattern, arrival):
            yield Guard(pattern, "", _named_by(pattern, origin))
    if origin.guard and origin.guard.place and not arrival.guard:
        yield origin.guard
    for hold in holds:
        is_denied_again = not hold.source and _denies(hold.rule, arrival)
        if hold.state != "released" and hold.covers(origin.path) and not (hold.covers(arrival.path) or is_denied_again):
            yield hold.as_guard


def _denies(pattern: str, known: Known) -> bool:
    return first_match([pattern], known.path, known.file) is not None


def _named_by(pattern: str, known: Known) -> str:
    """Return the highest folder above a note in which the glob hides everything, or else the note's own path."""
    for folder in ancestors(known.folder):
        if compiled(pattern).covers(f"{folder}/{ANY_NOTE}"):
            return folder
    return known.path


def _counterpart(guard: Guard, move: Move, older_folders: Set[str]) -> str:
    """Return the new folder that has taken a hidden folder's place, so that what is added to it is held too.

    If `drafts/2024/plan` is now `ideas/2024/plan`, that is `ideas`. If `ideas` was there before, or the rule named one
    note, it is only the note's new path.
    """
    depth = move.origin.path.removeprefix(guard.place).count("/")
    folder = "/".join(move.arrival.path.split("/")[:-depth]) if depth else ""
    return move.arrival.path if folder in older_folders else folder
