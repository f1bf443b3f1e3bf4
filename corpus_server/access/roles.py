"""Role files."""

import hashlib
import logging
import os
from pathlib import Path

import msgspec
from msgspec import Struct

from corpus_server.access.globs import compiled, first_match
from corpus_server.corpus.note import EVERYONE, ITS_INVITE
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.toml_files import load_toml

log = logging.getLogger(__name__)
PUBLIC = EVERYONE


class Role(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    label: str = ""
    persona: str = ""
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    pinned: tuple[str, ...] = ()
    starters: tuple[str, ...] = ()
    fit: bool = True  # whether a pasted advert is set against the notes
    home: str = ""  # the note shown at /

    def allowance_of(self, path: str, file: str = ".md") -> str | None:
        """Return the glob that allows a path, if one does."""
        return first_match(self.allow, path, file)

    @property
    def title(self) -> str:
        return self.label or self.name.capitalize()

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


class NarrowedRole(Role, frozen=True):
    """An invite's frozen role, which allows only what the role's file allows too."""

    allows_now: tuple[str, ...] = ()

    def allowance_of(self, path: str, file: str = ".md") -> str | None:
        if first_match(self.allows_now, path, file) is not None:
            return super().allowance_of(path, file)
        return None


def closed(name: str) -> Role:
    """Return a role that sees nothing.

    It stands in for a role whose file is broken or gone, since what that file denied is unknown.
    """
    return Role(name, deny=("**",))


class Roles(Struct, frozen=True):
    by_name: dict[str, Role]
    errors: tuple[str, ...] = ()

    def current(self, name: str) -> Role:
        return self.by_name.get(name) or closed(name)

    def require(self, name: str) -> Role:
        if fold(name) not in self.by_name:
            raise AskmeError(f"There is no role named {name!r}. The roles are: {', '.join(self.by_name)}.")
        return self.by_name[fold(name)]


def read_roles(folder: Path, *, needs_public: bool = False) -> Roles:
    """Read a folder of role files. A file that cannot be read closes its role, and is named in `errors`.

    With `needs_public`, a missing `public.toml` counts as such a file.
    """
    roles: dict[str, Role] = {}
    errors: list[str] = []
    try:
        files = sorted(folder.iterdir())
    except OSError as error:
        return Roles({PUBLIC: closed(PUBLIC)}, (f"The roles folder {folder} cannot be read: {error.strerror}.",))
    for file in files:
        name = fold(file.stem)
        if file.suffix.lower() != ".toml" or name.startswith("."):
            continue
        try:
            if name == ITS_INVITE:
                raise ValueError("that name is kept for invites' own pages")
            if name in roles:
                raise ValueError("another file has the same name in another case")
            roles[name] = _read_role(name, file)
        except (OSError, ValueError, RecursionError) as error:
            roles[name] = closed(name)
            cause = "not UTF-8 text" if isinstance(error, UnicodeError) else error
            errors.append(f"{file}: {cause}")
    if needs_public and PUBLIC not in roles:
        roles[PUBLIC] = closed(PUBLIC)
        errors.append(f"{folder / PUBLIC}.toml is missing. For a role that allows nothing, write `allow = []` in it")
    return Roles({PUBLIC: Role(PUBLIC)} | roles, tuple(errors))


def _read_role(name: str, file: Path) -> Role:
    """Read one role file. Raise ValueError for an empty one, an unknown key or a bad glob."""
    # An editor empties a file before it writes it, and a full disk leaves it so. Its `deny` would then be missing.
    text = file.read_text(encoding="utf-8-sig")
    if not text.strip():
        raise ValueError("the file is empty. For a role that allows nothing, write `allow = []`")
    written = load_toml(text)
    fields = {fold(key): value for key, value in written.items()}
    keys = Role.__struct_fields__[1:]  # all but `name`, which is the file's own
    unknown = [key for key in fields if key not in keys]
    if unknown:
        raise ValueError(f"unknown key `{unknown[0]}`; the keys are {', '.join(keys)}")
    if len(fields) < len(written):
        raise ValueError("a key is given twice, in different cases")
    role = msgspec.convert({"name": name, **fields}, Role)
    for pattern in (*role.allow, *role.deny):
        try:
            compiled(pattern)
        except Exception as error:
            raise ValueError(f"the glob {pattern!r} cannot be used: {error}") from error
    return role


class RoleFiles:
    """The roles as they are on disk now. The files are checked at each use, so that a new `deny` applies at once."""

    def __init__(self, folder: Path, *, existed: bool = False) -> None:
        """Follow a folder. With `existed`, the folder and its `public.toml` must be there from the start."""
        self._folder = folder
        self._existed = self._had_public = existed
        self._known: tuple[object, Roles] = (None, Roles({}))  # the last stamp, and the roles read under it

    def current(self) -> Roles:
        """Return the roles as their files are now. They are read again only after a change."""
        stamp = self._stamp()
        if stamp != self._known[0]:
            # A site need not have the folder or `public.toml`. But if either goes missing, its denials would go too,
            # so from then on that is an error.
            self._had_public = self._had_public or any(fold(name) == f"{PUBLIC}.toml" for name, _, _ in stamp)
            self._existed = self._existed or self._folder.exists()
            roles = Roles({PUBLIC: Role(PUBLIC)})
            if self._existed:
                roles = read_roles(self._folder, needs_public=self._had_public)
            if self._stamp() != stamp:  # a file changed while it was being read
                return self.current()
            if self._known[0] is not None:  # at the start, whoever opens the site reports them
                for error in roles.errors:
                    log.error("%s. That role sees nothing until this is mended.", error.rstrip("."))
            self._known = (stamp, roles)
        return self._known[1]

    def _stamp(self) -> list[tuple[str, int, int]]:
        """Return each role file's name, time of change and size, by which a change is noticed."""
        try:
            with os.scandir(self._folder) as entries:
                read = (entry for entry in entries if fold(entry.name).endswith(".toml"))
                files = [(entry.name, entry.stat()) for entry in read]
        except OSError:
            return [("", 0, 0)]
        return [(name, status.st_ctime_ns, status.st_size) for name, status in files]
