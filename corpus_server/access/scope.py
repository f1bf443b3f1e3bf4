"""The wall between the vault and everyone who reads it."""

import threading
from collections.abc import Callable, Iterator, Sequence

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.attachments import Attachments, nearest_file
from corpus_server.access.globs import first_match
from corpus_server.access.roles import PUBLIC, Role, Roles
from corpus_server.access.rules import decide, is_opened_by_home
from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold
from corpus_server.corpus.urls import Sections
from corpus_server.corpus.vault import Vault

MAX_CACHED_SCOPES = 16
_NO_NAMES = ("home", "index", "_index", "welcome", "about", "about me", "root", "content", "contents")  # of a home note


class Audience(Struct, frozen=True):
    """Who is reading. It is turned into a Scope at each use, so taking back is always live."""

    role: str = PUBLIC
    snapshot: Role | None = None  # an invite's frozen copy
    denied: tuple[str, ...] = ()  # an invite's own denials
    invite: str | None = None
    owner: bool = False
    home: str = ""  # an invite's own page


OWNER = Audience("", owner=True)


class Identity(Struct, frozen=True):
    """What the settings say about the owner and the layout of the notes."""

    name: str = ""
    home: str = ""
    sections: Sections = Sections()
    answers: str = "answers"  # the folder of written answers
    tagline: str = ""


class Scope(Struct, frozen=True):
    """A voice, and the only notes that exist for it."""

    role: Role
    collection: Collection
    site: Identity
    hides: Callable[[str], bool]  # whether a path is of a note outside this scope; never to be shown
    # Whether some words are gone from a note whose private parts may now hold them; never to be shown either.
    hides_words: Callable[[str, str], bool] = lambda path, words: False

    @property
    def home(self) -> Note | None:
        if self.site.home:
            return self.collection.get(self.site.home)
        return self.collection.marked_home or self.collection.page_of("")

    @property
    def landing(self) -> Note | None:
        """The page of this role or invite. The site's name and its timeline go on coming from `home`."""
        return self.collection.page(self.role.home) if self.role.home else None

    @property
    def owner_name(self) -> str:
        title = self.home.title if self.home else ""
        return self.site.name or (title if fold(title) not in _NO_NAMES else "")

    @property
    def tagline(self) -> str:
        return self.site.tagline or (self.home.meta.description if self.home else "")

    def speaker_of(self, note: Note) -> str:
        """Whose words a clipping holds. Empty for the owner's own."""
        return "" if note.meta.is_by(self.owner_name) else note.meta.author or "someone else"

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
        self.site = site
        layout = vault.layout
        self._site = replace(
            site, name=site.name or layout.owner, sections=site.sections.within(layout.contents, layout.writings)
        )
        self._collections: LRUCache[tuple[Role, ...] | None, Collection] = LRUCache(MAX_CACHED_SCOPES)
        self._lock = threading.Lock()

    def scope(self, audience: Audience) -> Scope:
        public = self.roles.current(PUBLIC)
        if audience.owner:
            return self._scope(Role("owner", pinned=public.pinned, starters=public.starters), None)
        current = self.roles.current(audience.role)
        role = replace(audience.snapshot, fit=current.fit) if audience.snapshot else current
        own = Role(role.name, allow=role.allow, deny=tuple(dict.fromkeys(role.deny + current.deny + audience.denied)))
        # In rules, `home` opens that note. Only an invite's does: a role's must be visible anyway.
        scope = self._scope(role, tuple(dict.fromkeys([replace(own, home=audience.home), _rules_of(public)])))
        return (
            replace(scope, role=replace(role, home=audience.home)) if audience.home in scope.collection.pages else scope
        )

    def _scope(self, voice: Role, rules: tuple[Role, ...] | None) -> Scope:
        with self._lock:
            collection = self._collections.get(rules) or self._collections.setdefault(rules, self._collect(rules))

        def hides(path: str) -> bool:
            return path in self.vault.notes and path not in collection.notes

        def hides_words(path: str, words: str) -> bool:
            whole, view = self.vault.notes.get(path), collection.notes.get(path)
            return bool(whole and view and whole.parts and not view.has(words))

        return Scope(voice, collection, self._site, hides, hides_words)

    def _collect(self, roles: tuple[Role, ...] | None) -> Collection:
        """`roles` are the reader's own and then the public's, or None for the owner."""
        views = self.vault.notes if roles is None else self._views(roles)
        notes = {path: view for path, view in views.items() if roles is None or not view.meta.unlisted}
        attachments = dict(self._attachments(views, roles)) if self.vault.files else {}
        files = {file: self.vault.files[file] for file in attachments.values()}
        unlisted = {path: view for path, view in views.items() if path not in notes}
        return Collection(notes, files, attachments, self._site.sections, unlisted)

    def _views(self, roles: Sequence[Role]) -> dict[str, Note]:
        """A part that is open to a role is read wherever the note is, unless the role denies that note."""
        own, views = roles[0], {}
        for path, note in self.vault.notes.items():
            if any(decide(note, role).visible for role in roles) or is_opened_by_home(note, own):
                denied = note.parts and first_match(own.deny, path, note.file) is not None
                if view := note.view_for(PUBLIC if denied else own.name):
                    views[path] = view
        return {path: view for path, view in views.items() if _may_be_repeated(view, views)}

    def _attachments(
        self, views: dict[str, Note], roles: Sequence[Role] | None
    ) -> Iterator[tuple[tuple[str, str], str]]:
        """A public note has the same files for everyone, whatever else they may read."""
        public = [_rules_of(self.roles.current(PUBLIC))]
        public_paths = self._views(public).keys()
        for_everyone = Attachments(self.vault, public, public_paths)
        for_role = Attachments(self.vault, roles[:1], views.keys()) if roles else None
        for path, note in views.items():
            for link in note.links:
                file = for_everyone.of(link, note) if path in public_paths else None
                if not file and for_role:
                    file = for_role.of(link, note)
                elif not file:
                    file = nearest_file(self.vault, link, note)
                if file:
                    yield (path, link.target), file


def _may_be_repeated(note: Note, views: dict[str, Note]) -> bool:
    """A copy is read only by those who can still read the same words where they came from."""
    if not note.meta.copied_from:
        return True
    source = views.get(note.meta.copied_from)
    if not source or source.meta.unlisted or source.meta.copied_from:
        return False
    words = " ".join(" ".join(block.text for block in source.blocks).split())
    return all(" ".join(block.text.split()) in words for block in note.blocks)


def _rules_of(role: Role) -> Role:
    return Role(role.name, allow=role.allow, deny=tuple(dict.fromkeys(role.deny)))
