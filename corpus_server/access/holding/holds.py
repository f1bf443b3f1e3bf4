"""Places that are held back because the rule that hid their notes has lost them, until the owner decides."""

from typing import Literal

from msgspec import Struct

from corpus_server.access.globs import compiled, glob_for
from corpus_server.access.roles import Role
from corpus_server.corpus.privacy.withholding import Guard

State = Literal["held", "kept", "released"]


class Hold(Struct, frozen=True):
    rule: str  # a denial's glob, or in words what hid it from everyone
    place: str  # the folder, note or file that is held back; after an upgrade, it may be a role's glob
    source: str = ""  # the page or config that stated the rule; empty for a denial
    former: str = ""  # where it was; empty if it is the rule's source that has gone
    state: State = "held"
    kept_from: tuple[str, ...] = ()  # the roles and invites that had the denial when the owner chose to keep it
    since: float = 0.0

    @property
    def key(self) -> tuple[str, str]:
        return self.rule, self.place

    @property
    def as_guard(self) -> Guard:
        """This hold as a Guard, so that its place is held anew if it moves again."""
        return Guard(self.rule, self.source, self.place)

    @property
    def globs(self) -> tuple[str, str]:
        """The place read as a glob, and read as a path. Both readings are held back."""
        return self.place, glob_for(self.place)

    def covers(self, path: str) -> bool:
        return any(compiled(glob).covers(path) for glob in self.globs)

    def binds(self, role: Role, invite: str | None) -> bool:
        """Return whether this hold keeps its place from a reader.

        A hold that comes from a denial binds those who still have the denial, and those who had it when the owner chose
        to keep the hold. Any other hold binds every reader.
        """
        if self.state == "released":
            return False
        return bool(self.source) or self.rule in role.deny or role.name in self.kept_from or invite in self.kept_from


class Past(Struct, frozen=True):
    """What the Wall needs to know of earlier states of the notes."""

    holds: tuple[Hold, ...] = ()
    moves: dict[str, str] = {}  # from each path that a note has had to the one that it has now

    def denials_for(self, role: Role, invite: str | None = None) -> tuple[str, ...]:
        """Return the globs that holds add to a reader's own denials."""
        binding = [hold for hold in self.holds if hold.binds(role, invite)]
        return tuple(glob for hold in binding for glob in hold.globs)
