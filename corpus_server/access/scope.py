"""The wall between the vault and everyone who reads it."""

import threading
from collections import ChainMap
from collections.abc import Callable, Iterator, Set

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.attachments import Attachments, file_meant
from corpus_server.access.globs import first_match
from corpus_server.access.holding.holds import Past
from corpus_server.access.portrait import site_portrait
from corpus_server.access.roles import PUBLIC, NarrowedRole, Role, Roles
from corpus_server.access.rules import decide, is_opened_by_home
from corpus_server.corpus.collection import Collection, Earlier
from corpus_server.corpus.dialects.masthead import Masthead
from corpus_server.corpus.note import Note
from corpus_server.corpus.text import fold
from corpus_server.corpus.urls import Sections
from corpus_server.corpus.vault import Vault

MAX_CACHED_SCOPES = 16
# Titles of a home note that are not the owner's name.
_GENERIC_TITLES = ("home", "index", "_index", "welcome", "about", "about me", "root", "content", "contents")


class Audience(Struct, frozen=True):
    """Who is reading. It is turned into a Scope at each use, so a note that is hidden meanwhile is gone at once."""

    role: str = PUBLIC
    snapshot: Role | None = None  # an invite's frozen copy
    denied: tuple[str, ...] = ()  # an invite's own denials
    invite: str | None = None
    owner: bool = False
    home: str = ""  # an invite's own page
    only_shared: bool = False  # for the owner: just what some role can read


OWNER = Audience("", owner=True)
SHARED = Audience("", owner=True, only_shared=True)
NO_PAST = Past()


class Identity(Struct, frozen=True):
    """What the settings say about the owner and the layout of the notes."""

    name: str = ""
    home: str = ""
    sections: Sections = Sections()
    answers: str = "answers"  # the folder of written answers
    tagline: str = ""
    masthead: Masthead = Masthead()  # from the config of the owner's own site
    portrait: str = ""  # where that site's photo of the owner lies on disk


class Scope(Struct, frozen=True):
    """All that exists for one audience: the notes that it may read, and the role in which it is answered."""

    role: Role
    collection: Collection
    site: Identity
    hides: Callable[[str], bool]  # whether a path is of a note outside this scope; never to be shown
    confirmations: tuple[Note, ...] = ()  # the owner's tables of a CV's entries; only `profile.confirmed` reads them

    @property
    def home(self) -> Note | None:
        if self.site.home:
            return self.collection.get(self.site.home)
        return self.collection.marked_home or self.collection.page_of("")

    @property
    def landing(self) -> Note | None:
        """The page of this role or invite. The site's name and its profile go on coming from `home`."""
        if not self.role.home:
            return None
        return self.collection.page(self.role.home)

    @property
    def owner_name(self) -> str:
        title = self.home.title if self.home else ""
        in_cvs = (note.meta.person for note in self.cvs if note.meta.person and note.suffix.lower() != ".bib")
        if fold(title) in _GENERIC_TITLES:
            title = ""
        return self.site.name or next(in_cvs, "") or title

    @property
    def tagline(self) -> str:
        descriptions = [note.meta.description for note in (self.home, *self.cvs) if note]
        return self.site.tagline or next(filter(None, descriptions), "") or self.site.masthead.headline

    @property
    def cvs(self) -> list[Note]:
        """The CVs that are kept as data."""
        return self.collection.derive(_structured)

    def speaker_of(self, note: Note) -> str:
        """Return whose words a clipping holds, or nothing for the owner's own."""
        if note.meta.is_by(self.owner_name):
            return ""
        return note.meta.author or "someone else"

    @property
    def pinned(self) -> list[Note]:
        found = (
            self.collection.get(name) or next(iter(self.collection.named(name)), None) for name in self.role.pinned
        )
        return list(filter(None, found))


def _structured(collection: Collection) -> list[Note]:
    return [note for note in collection.notes.values() if note.meta.structured and not note.meta.hidden_by]


class _Rules(Struct, frozen=True):
    """All that decides what one audience reads."""

    own: tuple[Role, ...]  # the audience's one role; for `SHARED`, every role
    public: Role  # what the public reads, every audience reads too


class Wall:
    """Turns an Audience into a Scope, for one state of the notes and roles. A change to either makes a new Wall."""

    def __init__(
        self,
        vault: Vault,
        roles: Roles,
        site: Identity,
        past: Past = NO_PAST,
        earlier: dict[str, Earlier] | None = None,
    ) -> None:
        """Set up a wall.

        `earlier` is handed from each wall to the next. It keeps what was last derived from each role's collection, such
        as its links, so that a new collection need not start from nothing.
        """
        self._earlier = {} if earlier is None else earlier
        self.vault = vault
        self.roles = roles
        self.site = site
        self.past = past
        layout = vault.layout
        self._site = replace(
            site,
            name=site.name or layout.owner,
            sections=site.sections.within(layout.contents, layout.writings),
            masthead=layout.masthead,
            portrait=site_portrait(vault, roles.current(PUBLIC)),
        )
        self._collections: LRUCache[_Rules | None, Collection] = LRUCache(MAX_CACHED_SCOPES)
        self._paths_for_everyone: Set[str] | None = None
        self._lock = threading.Lock()

    def scope(self, audience: Audience) -> Scope:
        """Return all that an audience may read. Audiences with the same rules share one Collection."""
        rules = self._rules(audience)
        with self._lock:
            collection = self._collections.get(rules) or self._collections.setdefault(rules, self._collect(rules))

        def hides(path: str) -> bool:
            return path in self.vault.notes and path not in collection.notes

        voice = self._voice(audience)
        if audience.home in collection.pages:
            voice = replace(voice, home=audience.home)
        return Scope(voice, collection, self._site, hides, self.vault.confirmations)

    @property
    def identity(self) -> Identity:
        """The Identity from the settings, with what the config of the owner's own site adds."""
        return self._site

    def view(self, path: str, audience: Audience) -> Note | None:
        """Return one note as an audience reads it, without gathering all that they can read."""
        rules = self._rules(audience)
        if rules:
            return self._readable(path, rules)
        return self.vault.notes.get(path)

    def _voice(self, audience: Audience) -> Role:
        """Return the role that gives an audience its persona, starters and the like. It decides no access here."""
        if audience.owner:
            public = self.roles.current(PUBLIC)
            return Role("owner", pinned=public.pinned, starters=public.starters)
        current = self.roles.current(audience.role)
        if audience.snapshot:
            return replace(audience.snapshot, fit=current.fit)
        return current

    def _rules(self, audience: Audience) -> _Rules | None:
        """Return what decides an audience's notes, or None for the owner, who reads everything."""
        public = self._own_rules(Audience())
        if audience.only_shared:
            return _Rules(tuple(self._own_rules(Audience(name)) for name in self.roles.by_name), public)
        if audience.owner:
            return None
        return _Rules((self._own_rules(audience),), public)

    def _own_rules(self, audience: Audience) -> Role:
        """Return an audience's rules as a role.

        An invite opens what both its frozen role and the role's file allow, less what either denies.
        """
        current = self.roles.current(audience.role)
        frozen = audience.snapshot or current
        denying = Role(current.name, deny=frozen.deny + current.deny + audience.denied)
        deny = tuple(dict.fromkeys(denying.deny + self.past.denials_for(denying, audience.invite)))
        # `is_opened_by_home` opens the note that `home` names. So only an invite's home is passed on: the home in a
        # role's file opens nothing, and must be visible by the other rules.
        if frozen.allow == current.allow:
            return Role(frozen.name, allow=frozen.allow, deny=deny, home=audience.home)
        return NarrowedRole(frozen.name, allow=frozen.allow, deny=deny, home=audience.home, allows_now=current.allow)

    def _collect(self, rules: _Rules | None) -> Collection:
        """Build the Collection of all that may be read under some rules, or of everything for the owner's None."""
        views = self._views(rules) if rules else self.vault.notes
        if rules and rules.own == (rules.public,):
            self._paths_for_everyone = views.keys()
        notes = {path: view for path, view in views.items() if not (rules and view.meta.unlisted)}
        attachments = dict(self._attachments(views, rules)) if self.vault.files else {}
        files = {file: self.vault.files[file] for file in attachments.values()}
        unlisted = {path: view for path, view in views.items() if path not in notes}
        moves = {former: path for former, path in self.past.moves.items() if path in notes}
        role_name = rules.own[0].name if rules and len(rules.own) == 1 else ""
        # What is derived starts from this role's last result, or failing that from the public's.
        own_earlier = self._earlier.setdefault(role_name, {})
        earlier = ChainMap(own_earlier, self._earlier.setdefault(PUBLIC, {}))
        return Collection(notes, files, attachments, self._site.sections, unlisted, moves, earlier)

    def _views(self, rules: _Rules) -> dict[str, Note]:
        """Return the view of each note that may be read under these rules, by path."""
        view_of = _viewer(rules)
        views = {}
        for path, note in self.vault.notes.items():
            view = view_of(note)
            if view:
                views[path] = view
        copies = [path for path, view in views.items() if view.meta.copied_from]
        for path in copies:
            if not self._readable(path, rules):
                del views[path]
        return views

    def _readable(self, path: str, rules: _Rules) -> Note | None:
        """Return a note as it is read under these rules, or None if it is hidden.

        A note with `copied_from` is read only by those who can still read its words at their source.
        """
        view = self._view(path, rules)
        if not view or not view.meta.copied_from:
            return view
        origin = view.meta.copied_from
        source = self._view(self.past.moves.get(origin, origin), rules)
        return view if source and _is_copied_from(view, source) else None

    def _view(self, path: str, rules: _Rules) -> Note | None:
        """Return a note's view by the rules alone. Unlike `_readable`, it does not check a copy's source."""
        note = self.vault.notes.get(path)
        return _viewer(rules)(note) if note else None

    def _public_paths(self, public: Role) -> Set[str]:
        if self._paths_for_everyone is None:
            self._paths_for_everyone = self._views(_Rules((public,), public)).keys()
        return self._paths_for_everyone

    def _attachments(self, views: dict[str, Note], rules: _Rules | None) -> Iterator[tuple[tuple[str, str], str]]:
        """Yield a note's path and a link's target, with the file that is served for that link.

        A public note has its public files for every reader, whatever their own role denies.
        """
        linking = [path for path in self.vault.linking_to_files if path in views]
        if not linking:
            return
        public_paths = self._public_paths(rules.public) if rules else set[str]()
        for_everyone = Attachments(self.vault, rules.public, public_paths) if rules else None
        for_role = Attachments(self.vault, rules.own[0], views.keys()) if rules else None
        for path in linking:
            note = views[path]
            for link in filter(self.vault.may_name_a_file, note.links):
                file = for_role.of(link, note) if for_role else file_meant(self.vault, link, note)
                if not file and for_everyone and path in public_paths:
                    file = for_everyone.of(link, note)
                if file:
                    yield (path, link.target), file


def _viewer(rules: _Rules) -> Callable[[Note], Note | None]:
    """Return a function that gives a note's view under these rules, or None for a note that is hidden."""

    def for_the_public(note: Note) -> Note | None:
        if not decide(note, rules.public).visible:
            return None
        return note.view_for(PUBLIC)

    def for_any_role(note: Note) -> Note | None:
        views = filter(None, (_view_for(note, role, rules.public) for role in rules.own))
        return max(views, key=lambda view: len(view.blocks), default=None)

    if rules.own == (rules.public,):
        return for_the_public
    if len(rules.own) == 1:
        return lambda note: _view_for(note, rules.own[0], rules.public)
    return for_any_role


def _view_for(note: Note, own: Role, public: Role) -> Note | None:
    """Return a note as a role reads it, or None if it is hidden.

    A role that denies a public note still reads it, but as the public does: without the parts kept for that role.
    """
    if not (decide(note, own).visible or decide(note, public).visible or is_opened_by_home(note, own)):
        return None
    is_denied = bool(note.parts) and first_match(own.deny, note.path, note.file) is not None
    reader = PUBLIC if is_denied else own.name
    return note.view_for(reader)


def _is_copied_from(copy: Note, source: Note) -> bool:
    """Return whether a source has all the words of a copy. An unlisted note or another copy is no source."""
    if source.meta.unlisted or source.meta.copied_from:
        return False
    words = " ".join(" ".join(block.text for block in source.blocks).split())
    return all(" ".join(block.text.split()) in words for block in copy.blocks)
