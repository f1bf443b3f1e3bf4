"""The six rules that say whether a role reads a note. The first that applies decides."""

from msgspec import Struct

from corpus_server.access.globs import first_match
from corpus_server.access.roles import Role
from corpus_server.corpus.note import ITS_INVITE, Note

# The rules' numbers, which the owner is shown.
MARK_RULE = 1
DENY_RULE = 2
ROLES_RULE = 3
PUBLISH_RULE = 4
ALLOW_RULE = 5
DEFAULT_RULE = 6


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
        return Decision(False, MARK_RULE, meta.hidden_because or f"`{meta.hidden_by}` in its front matter")
    pattern = first_match(role.deny, note.path, note.file)
    if pattern is not None:
        return Decision(False, DENY_RULE, f'deny "{pattern}"')
    if meta.roles is not None:
        return Decision(role.name in meta.roles, ROLES_RULE, f"`roles: [{', '.join(meta.roles)}]` in its front matter")
    if meta.publish is not None:
        said = "true" if meta.publish else "not true"
        return Decision(meta.publish, PUBLISH_RULE, f"`publish` is {said}")
    pattern = role.allowance_of(note.path, note.file)
    if pattern is not None:
        return Decision(True, ALLOW_RULE, f'allow "{pattern}"')
    return Decision(False, DEFAULT_RULE, "no rule allows it")


def is_opened_by_home(note: Note, role: Role) -> bool:
    """Return whether an invite opens a note as its own page, or as a note whose `invite_home` names that page.

    That opens a note which no rule allows, or whose `roles` has `its-invite`. It overrides no other rule.
    """
    if not role.home or role.home not in (note.path, note.meta.invite_home):
        return False
    decision = decide(note, role)
    if decision.visible or decision.rule == DEFAULT_RULE:
        return True
    return decision.rule == ROLES_RULE and ITS_INVITE in (note.meta.roles or ())
