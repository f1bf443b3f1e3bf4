"""Whether a denial or an invite's home would do what the owner means by it."""

from msgspec.structs import replace

from corpus_server.access.globs import compiled
from corpus_server.access.invites import Invite
from corpus_server.access.roles import Role
from corpus_server.access.rules import DENY_RULE, MARK_RULE, decide
from corpus_server.access.scope import OWNER, Audience
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library


def idle_denials(library: Library, role: Role) -> list[str]:
    """Return a role's denials that match nothing. Such a one may be misspelt, and so hide nothing that it should.

    A denial whose notes have moved and are held is left out.
    """
    vault = library.vault
    paths = [
        *vault.notes,
        *(note.file for note in vault.notes.values()),
        *vault.files,
        *(problem.file for problem in vault.problems),
    ]
    held = {hold.rule for hold in library.wall.past.holds if hold.state != "released"}
    return [pattern for pattern in role.deny if pattern not in held and not any(map(compiled(pattern).covers, paths))]


def require_effective(library: Library, denials: tuple[str, ...]) -> None:
    """Refuse a denial that matches nothing, or that matches a note which is public anyway."""
    idle = idle_denials(library, Role("", deny=denials))
    if idle:
        raise AskmeError(f'The denial "{idle[0]}" matches nothing. Is it misspelt?')
    for pattern in denials:
        public = public_among(library, pattern)
        if public:
            raise AskmeError(
                f'"{pattern}" cannot be hidden from one invite: {public[0]} is public, so its holder could '
                "read it without the link. Take it out of the public role, or name only what is not public."
            )


def public_among(library: Library, pattern: str) -> list[str]:
    public = library.scope(Audience()).collection
    return list(filter(compiled(pattern).covers, [*public.pages, *public.files]))


def roles_reading(library: Library, path: str) -> list[str]:
    return [name for name in library.roles.by_name if library.wall.view(path, Audience(name))]


def opens_its_home(library: Library, invite: Invite) -> bool:
    return library.wall.view(invite.home, invite.audience) is not None


def require_home(library: Library, name: str, role: Role, denied: tuple[str, ...] = ()) -> str:
    """Return the path of the note that an invite is to open on, and raise if the invite could not read it."""
    note = library.scope(OWNER).collection.get(name)
    if not note:
        raise AskmeError(f"There is no note at {name}. Give its path under the notes folder.")
    if not library.scope(Audience(role.name, role, denied, home=note.path)).collection.page(note.path):
        decision = decide(note, replace(role, deny=role.deny + denied))
        is_shut = decision.rule in (MARK_RULE, DENY_RULE)  # which no invite overrides
        advice = "" if is_shut else f" To show it to this invite alone, give it `roles: [{ITS_INVITE}]`."
        raise AskmeError(f"{note.path} is hidden from this invite: {decision.reason}.{advice}")
    return note.path


def own_page_of(library: Library, invite: Invite | None) -> str:
    """Return the path of an invite's page if the rest of its role cannot read it, as with an application."""
    if not invite or not invite.home:
        return ""
    page = library.scope(Audience(invite.snapshot.name)).collection.page(invite.home)
    if not page or ITS_INVITE in (page.meta.roles or ()):
        return invite.home
    return ""
