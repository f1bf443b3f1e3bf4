"""The six rules. The first that applies decides."""

from msgspec import Struct

from corpus_server.access.globs import first_match
from corpus_server.access.roles import Role
from corpus_server.corpus.note import ITS_INVITE, Note


class Decision(Struct, frozen=True, gc=False):
    visible: bool
    rule: int
    reason: str


def decide(note: Note, role: Role) -> Decision:
    """Return whether a role reads a note, and by which rule.

    A file whose front matter cannot be parsed never becomes a Note, which is the rest of rule 1.
    """
    meta = note.meta
    if meta.hidden_by:
        return Decision(False, 1, meta.hidden_because or f"`{meta.hidden_by}` in its front matter")
    pattern = first_match(role.deny, note.path, note.file)
    if pattern is not None:
        return Decision(False, 2, f'deny "{pattern}"')
    if meta.roles is not None:
        return Decision(role.name in meta.roles, 3, f"`roles: [{', '.join(meta.roles)}]` in its front matter")
    if meta.publish is not None:
        said = "true" if meta.publish else "not true"
        return Decision(meta.publish, 4, f"`publish` is {said}")
    pattern = role.allowance_of(note.path, note.file)
    if pattern is not None:
        return Decision(True, 5, f'allow "{pattern}"')
    return Decision(False, 6, "no rule allows it")


def is_opened_by_home(note: Note, role: Role) -> bool:
    """Return whether a note is an invite's own page or names it, and no mark or denial keeps it shut."""
    if not role.home or role.home not in (note.path, note.meta.invite_home):
        return False
    decision = decide(note, role)
    return decision.visible or decision.rule == 6 or (decision.rule == 3 and ITS_INVITE in (note.meta.roles or ()))
