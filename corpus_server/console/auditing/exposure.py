"""What a role can read, and what of it deserves a second look. `askme check` and the console both show it."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from corpus_server.access.attachments import files_meant
from corpus_server.access.globs import compiled, first_match
from corpus_server.access.invites import Invite
from corpus_server.access.roles import PUBLIC, Role
from corpus_server.access.rules import decide
from corpus_server.access.scope import OWNER, Audience
from corpus_server.console.auditing.effects import idle_denials
from corpus_server.console.auditing.slips import slips_in
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.vault import Vault
from corpus_server.library.library import Library

MAX_NAMESAKES = 4


class ExposureRow(Struct, frozen=True):
    subject: str
    detail: str = ""
    path: str = ""  # of the note that it is about
    slip: str = ""  # the first characters of a slip, by which it is found to be made private


class Exposure:
    """The tables of one role's audit. `seen` is what the role reads, and `everything` what the owner does."""

    def __init__(self, library: Library, role: Role) -> None:
        self.role = role
        self.everything = library.scope(OWNER).collection
        self.seen = library.scope(Audience(role.name)).collection
        self._public = library.scope(Audience()).collection
        self._library = library

    def visible(self, *, but_public: bool = False) -> list[ExposureRow]:
        rows = []
        for path, note in self.seen.pages.items():
            if but_public and path in self._public.pages:
                continue
            detail = self.why(path)
            if note.meta.unlisted:
                detail += ", unlisted"
            rows.append(ExposureRow(path, detail, path))
        return rows

    def hidden(self) -> list[ExposureRow]:
        return [
            ExposureRow(path, self.why(path), path) for path in self.everything.notes if path not in self.seen.pages
        ]

    def why(self, path: str) -> str:
        """Say why this role can or cannot read a note."""
        decision = decide(self.everything.notes[path], self.role)
        if decision.visible == (path in self.seen.pages):
            return f"rule {decision.rule}: {decision.reason}"
        # The role's own rules say one thing, and the wall does the other.
        if not decision.visible:
            return "it is public"
        if self._is_held(path):
            return "it is held back, since it has left the rule that hid it"
        source = self.everything.notes[path].meta.copied_from
        if source:
            return f"it is copied from {source}, where this role cannot read those words"
        return "all of it is private"

    def _is_held(self, path: str) -> bool:
        return any(hold.covers(path) and hold.binds(self.role, None) for hold in self._library.wall.past.holds)

    def invites(self, invites: Iterable[Invite]) -> list[ExposureRow]:
        """Return the role's live invites, each with what it opens beyond the role."""
        rows = []
        for invite in invites:
            if invite.state != "active" or invite.snapshot.name != self.role.name:
                continue
            more = self._beyond_the_role(invite)
            detail = f"also reads {', '.join(more)}" if more else "reads no more than the role"
            rows.append(ExposureRow(invite.label or invite.id, detail))
        return rows

    def _beyond_the_role(self, invite: Invite) -> list[str]:
        """Return the paths that only this invite opens: its own page, and the notes that belong to that page."""
        if not invite.home:
            return []
        wall = self._library.wall
        own = [path for path, note in wall.vault.notes.items() if invite.home in (path, note.meta.invite_home)]
        return [path for path in own if path not in self.seen.pages and wall.view(path, invite.audience)]

    def slips(self) -> list[ExposureRow]:
        """Return what looks like a slip.

        For a role other than the public, that is only keys and passwords, and only those that the public cannot read.
        """
        is_public = self.role.name == PUBLIC
        known = set() if is_public else set(slips_in(self._public))
        rows = []
        for slip in slips_in(self.seen):
            if slip not in known and (is_public or slip.kind.startswith(("a key", "a password"))):
                where = self._file_and_line(slip.path, slip.line)
                rows.append(ExposureRow(where, f"{slip.kind}: {slip.start}", slip.path, slip.start.removesuffix("…")))
        return rows

    def stray_files(self) -> list[ExposureRow]:
        """Return the files that are served though no `allow` covers them."""
        allowed = (*self.role.allow, *self._library.roles.current(PUBLIC).allow)
        users = {}
        for note in self.seen.pages.values():
            for link in note.links:
                users[self.seen.attachment(link, note)] = note
        strays = (file for file in self.seen.files if first_match(allowed, file) is None)
        return [ExposureRow(file, f"is served for {users[file].path}", users[file].path) for file in strays]

    def shared_files(self) -> list[ExposureRow]:
        """Return the served files that a hidden note uses too.

        They deserve a look: if a visible note's `photo.png` is deleted, its link may find a hidden note's `photo.png`.
        """
        hidden = (note for path, note in self.everything.notes.items() if path not in self.seen.pages)
        users = {}
        for note in hidden:
            for link in note.links:
                users[self.everything.attachment(link, note)] = note
        return [
            ExposureRow(file, f"is also used by {users[file].path}", users[file].path)
            for file in self.seen.files
            if file in users
        ]

    def links_out(self) -> list[ExposureRow]:
        """Return the links in visible notes that lead to something hidden, unlisted or ambiguous."""
        return list(dict.fromkeys(self._links_out()))

    def _links_out(self) -> Iterator[ExposureRow]:
        for note in self.seen.pages.values():
            for link in note.links:
                detail = self._leads_out(link, note)
                if detail:
                    yield ExposureRow(self._file_and_line(note.path, line_of(note, link)), detail, note.path)

    def _leads_out(self, link: Link, note: Note) -> str:
        """Return what to tell the owner of a link, or an empty string if the role can follow it or it is dead."""
        if self.seen.attachment(link, note) or self.seen.resolve(link, note):
            return ""
        unlisted = self.seen.resolve_unlisted(link, note)
        if unlisted:
            return f"{unlisted.path} is unlisted, and this link opens it"
        files = files_meant(self._library.vault, link, note)
        if len(files) > 1:
            return f"{link.target} is ambiguous, so no file is served"
        if files:
            cause = self._library.vault.withheld_files.get(files[0], "it is denied, or among hidden notes")
            return f"{files[0]} is not served: {cause}"
        target = self.everything.resolve(link, note)
        return target.path if target else ""

    def _file_and_line(self, path: str, line: int) -> str:
        """Return a file with a line's number, which is left out where a view's lines are not the file's."""
        note = self.everything.notes[path]
        if line and not note.parts:
            return f"{note.file}:{line}"
        return note.file

    def warnings(self) -> Iterator[ExposureRow]:
        """Yield what looks like a mistake in the role's file."""
        role = self.role
        seen = self.seen
        for pattern in idle_denials(self._library, role):
            yield ExposureRow(f'deny "{pattern}"', "matches nothing: is it misspelt?")
        names = [*self.everything.notes, *(note.file for note in self.everything.notes.values())]
        for pattern in role.allow:
            if not any(map(compiled(pattern).covers, names)):
                yield ExposureRow(f'allow "{pattern}"', "matches nothing")
        for name in role.pinned:
            if not (seen.get(name) or seen.named(name)):
                yield ExposureRow(f'pinned "{name}"', "is not a note that this role sees")
        if role.name == PUBLIC and not seen.notes:
            yield ExposureRow(
                "Nothing is public", "add folders to `allow` in public.toml, or `publish: true` to a note"
            )


def line_of(note: Note, link: Link) -> int:
    """Return the line at which a link's block begins, or 0 for a link in the front matter."""
    if link.block >= 0 and note.blocks:
        return note.blocks[min(link.block, len(note.blocks) - 1)].line
    return 0


def ambiguous_links(vault: Vault) -> Iterator[ExposureRow]:
    for note in vault.notes.values():
        for link in note.links:
            files = files_meant(vault, link, note)
            if len(files) > 1:
                where = f"{note.file}:{line_of(note, link)}".removesuffix(":0")
                yield ExposureRow(
                    where, f"{link.target} may be {' or '.join(files[:MAX_NAMESAKES])}. Write its folder too", note.path
                )


def private_parts(everything: Collection) -> list[ExposureRow]:
    rows = []
    for note in everything.notes.values():
        for part in note.parts:
            detail = f"{part.who_reads}, up to line {part.last_line}"
            rows.append(ExposureRow(f"{note.file}:{part.line}", detail, note.path))
    return rows


def hidden_by_marks(everything: Collection) -> list[ExposureRow]:
    """Return the notes that are hidden by something that their owner may not expect."""
    notes = (
        note
        for note in everything.notes.values()
        if note.meta.hidden_because or note.meta.hidden_by not in ("", "draft", "private")
    )
    return [ExposureRow(note.path, decide(note, Role(PUBLIC)).reason, note.path) for note in notes]
