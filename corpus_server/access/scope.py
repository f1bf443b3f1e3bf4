"""The wall between the vault and everyone who reads it."""

import threading
from collections.abc import Callable

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.globs import first_match
from corpus_server.access.roles import PUBLIC, Role, Roles
from corpus_server.access.rules import decide
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold
from corpus_server.corpus.urls import Sections
from corpus_server.corpus.vault import Vault

MAX_CACHED_SCOPES = 16


class Audience(Struct, frozen=True):
    """Who is reading. It is turned into a Scope at each use, so taking back is always live."""

    role: str = PUBLIC
    snapshot: Role | None = None  # an invite's frozen copy
    denied: tuple[str, ...] = ()  # an invite's own denials
    invite: str | None = None
    owner: bool = False


OWNER = Audience("", owner=True)


class Identity(Struct, frozen=True):
    """What the settings say about the owner and the layout of the notes."""

    name: str = ""
    home: str = ""
    sections: Sections = Sections()


class Scope(Struct, frozen=True):
    """A voice, and the only notes that exist for it."""

    role: Role
    collection: Collection
    site: Identity
    hides: Callable[[str], bool]  # whether a path is of a note outside this scope; never to be shown

    @property
    def home(self) -> Note | None:
        return self.collection.get(self.site.home) if self.site.home else self.collection.page_of("")

    @property
    def owner_name(self) -> str:
        title = self.home.title if self.home else ""
        return self.site.name or (title if fold(title) not in ("home", "index", "_index", "welcome") else "")

    def speaker_of(self, note: Note) -> str:
        """Whose words a clipping holds. Empty for the owner's own."""
        if note.meta.author:
            return "" if fold(note.meta.author) in (fold(self.owner_name), "me") else note.meta.author
        return "someone else" if note.meta.source else ""

    @property
    def pinned(self) -> list[Note]:
        found = (
            self.collection.get(name) or next(iter(self.collection.named(name)), None) for name in self.role.pinned
        )
        return list(filter(None, found))


class Wall:
    """One state of the notes and the roles. A change to either makes a new Wall."""

    def __init__(self, vault: Vault, roles: Roles, site: Identity) -> None:
        self.vault = vault
        self.roles = roles
        self._site = site
        self._collections: LRUCache[tuple[Role, ...] | None, Collection] = LRUCache(MAX_CACHED_SCOPES)
        self._lock = threading.Lock()

    def scope(self, audience: Audience) -> Scope:
        public = self.roles.current(PUBLIC)
        if audience.owner:
            return self._scope(Role("owner", pinned=public.pinned, starters=public.starters), None)
        current = self.roles.current(audience.role)
        role = audience.snapshot or current
        own = Role(role.name, allow=role.allow, deny=tuple(dict.fromkeys(role.deny + current.deny + audience.denied)))
        return self._scope(role, tuple(dict.fromkeys([own, _rules_of(public)])))

    def _scope(self, voice: Role, rules: tuple[Role, ...] | None) -> Scope:
        with self._lock:
            collection = self._collections.get(rules) or self._collections.setdefault(rules, self._collect(rules))
        return Scope(
            voice,
            collection,
            self._site,
            lambda path: path in self.vault.notes and path not in collection.notes,
        )

    def _collect(self, roles: tuple[Role, ...] | None) -> Collection:
        notes: dict[str, Note] = {}
        attachments: dict[tuple[str, str], str] = {}
        for note in self.vault.notes.values():
            seen_by = [Role("owner")] if roles is None else [r for r in roles if decide(note, r).visible]
            if not seen_by:
                continue
            notes[note.path] = note
            for link in note.links if self.vault.files else ():
                file = self.vault.attachment(link, note)
                if file and any(first_match(role.deny, file) is None for role in seen_by):
                    attachments[note.path, link.target] = file
        files = {file: self.vault.files[file] for file in attachments.values()}
        return Collection(notes, files, attachments, self._site.sections)


def _rules_of(role: Role) -> Role:
    return replace(role, label="", persona="", pinned=(), starters=(), deny=tuple(dict.fromkeys(role.deny)))
