"""What is held back, as the owner is told of it, and the owner's decision on it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.holding.holds import Hold
from corpus_server.access.invites import Invite
from corpus_server.access.scope import Wall
from corpus_server.console.auditing.readers import EVERYONE, every_reader, in_words
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.repository.upgrade import UNPUSHED

Decision = Literal["kept", "released"]


class Held(Struct, frozen=True):
    """One place, with every hold on it."""

    place: str
    holds: list[Hold]
    paths: list[str]  # of the notes and files that would be opened
    readers: list[str]  # to whom

    @property
    def is_kept(self) -> bool:
        return all(hold.state == "kept" for hold in self.holds)

    @property
    def why(self) -> str:
        hold = self.holds[0]
        if hold.rule == UNPUSHED:
            return f"It may have been hidden by {UNPUSHED}. Repository in the console has it."
        if not hold.source:
            return f'It was {hold.former}, which deny "{hold.rule}" hid.'
        if hold.former:
            return f"It was {hold.former}, which was hidden: {hold.rule}."
        return f"It was hidden, and the cause has gone: {hold.rule}."

    @property
    def effect(self) -> str:
        what = self.paths[0] if len(self.paths) == 1 else f"{len(self.paths)} notes and files"
        return f"Releasing it opens {what} to {in_words(self.readers)}."


def held_back(library: Library, invites: Sequence[Invite]) -> list[Held]:
    """Return each place that somebody could read but for a hold."""
    wall = library.wall
    by_place: dict[str, list[Hold]] = {}
    for hold in wall.past.holds:
        if hold.state != "released":
            by_place.setdefault(hold.place, []).append(hold)
    unheld = Wall(wall.vault, wall.roles, wall.site, replace(wall.past, holds=()))
    found = (_held(holds, wall, unheld, invites) for holds in by_place.values())
    return [held for held in found if held.paths]


def _held(holds: list[Hold], wall: Wall, unheld: Wall, invites: Sequence[Invite]) -> Held:
    """Work out what one place's holds keep from whom, by comparing the wall with `unheld`, which has no holds."""
    notes = list(filter(holds[0].covers, wall.vault.notes))
    files = list(filter(holds[0].covers, wall.vault.files))
    paths: set[str] = set()
    names = []
    for reader in every_reader(wall.roles, invites):
        audience = reader.audience
        opened = [path for path in notes if unheld.view(path, audience) and not wall.view(path, audience)]
        if files and not notes:
            served_now = wall.scope(audience).collection.files
            served_if_released = unheld.scope(audience).collection.files
            opened = [file for file in files if file in served_if_released and file not in served_now]
        if opened:
            paths.update(opened)
            names.append(reader.name)
    readers = [EVERYONE] if EVERYONE in names else names
    return Held(holds[0].place, holds, sorted(paths), readers)


def decide(library: Library, invites: Sequence[Invite], place: str, decision: Decision) -> bool:
    """Keep a place hidden from those whom its rule bound, or release it. Return false if that has been done."""
    library.refresh()
    holds = [hold for hold in library.wall.past.holds if hold.place == place.strip("/")]
    if not holds:
        raise AskmeError(f"Nothing is held back at {place}. `askme check` lists what is.")
    changing = [hold for hold in holds if hold.state != decision]
    for hold in changing:
        library.hold_store.decide(hold, decision, _bound_by(hold, library, invites))
    library.refresh()
    return bool(changing)


def _bound_by(hold: Hold, library: Library, invites: Sequence[Invite]) -> tuple[str, ...]:
    """Return the roles' names and invites' ids that have a hold's denial, with those it is already kept from."""
    roles = [role.name for role in library.roles.by_name.values() if hold.rule in role.deny]
    denying = [invite.id for invite in invites if hold.rule in (*invite.denied, *invite.snapshot.deny)]
    return tuple(dict.fromkeys([*hold.kept_from, *roles, *denying]))
