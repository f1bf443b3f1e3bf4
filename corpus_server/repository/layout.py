"""Where a repository has its notes and roles, and what it says about the site's look.

The two folders are settled at the first clone. After that only a line in the repository's `askme.toml` changes them.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.globs import compiled
from corpus_server.access.roles import read_roles
from corpus_server.configuration import checked, written_in
from corpus_server.corpus.dialects.base import is_repository_file
from corpus_server.corpus.names import NOTE_SUFFIX, stem
from corpus_server.corpus.walk import Walk
from corpus_server.errors import AskmeError
from corpus_server.repository.git import clone_folder, files_folder
from corpus_server.settings import SETTINGS_FILE, Settings

# Many programs write to a vault, so its settings are not trusted. None of these can name a host, a secret or a place
# outside the clone.
_FILES = ("photo", "stylesheet")
_LOOK = ("name", "tagline", "links", "contact", "accent", "navigation", "home", "writings", "output", *_FILES)
_ITS_FILE = f"The repository's {SETTINGS_FILE}"
_DEFAULTS = Settings()
NAME_THE_NOTES = f'In the repository\'s {SETTINGS_FILE}, name the folder of the notes: notes = "." or notes = "notes".'
NAME_THE_ROLES = (
    f"The repository has gained a folder roles/. To use it, say in its {SETTINGS_FILE} which notes it is for: "
    'notes = "." or notes = "notes". To go on with the server\'s roles, set git_roles to false'
)


class Arranged(Struct, frozen=True):
    settings: Settings
    warnings: tuple[str, ...] = ()
    is_settled: bool = True  # false while it is unclear which folder holds the notes


class Folders(Struct, frozen=True):
    notes: str = ""  # empty until it is settled
    roles: str = ""  # empty if the repository has none


def arranged(given: Settings) -> Arranged:
    """Return the server's settings with the repository's folders, which are remembered in `layout.json`.

    The repository's *look*, such as the name, photo and accent colour, counts wherever the server has set none.
    """
    if not given.notes_git:
        return Arranged(given)
    root = files_folder(given)
    try:
        repository_settings = written_in(root)
    except AskmeError as error:
        raise AskmeError(f"The repository's {error}") from error
    named_folders = checked(
        _ITS_FILE, {key: repository_settings.pop(key) for key in ("notes", "roles") if key in repository_settings}
    )
    look, warnings = _look(root, repository_settings)
    look = {key: value for key, value in look.items() if getattr(given, key) == getattr(_DEFAULTS, key)}
    earlier_folders = remembered_folders(given)
    folders = _folders(given, root, earlier_folders, named_folders)
    missing_folder = clone_folder(given) / "nothing"  # it never exists, so no note is served
    notes = _inside(root, folders.notes) if folders.notes else missing_folder
    roles = _inside(root, folders.roles) if folders.roles and given.git_roles else Path(given.roles)
    if not folders.notes:
        warnings.append(f"It is unclear which folder holds your notes, so none is served. {NAME_THE_NOTES}")
    elif not notes.is_dir():
        warnings.append(f"The repository no longer has a folder {folders.notes}, so none is served. {NAME_THE_NOTES}")
    if folders != earlier_folders and any(root.glob("*")):
        remember_folders(given, folders)
    settings = replace(given, notes=str(notes), roles=str(roles), **look)
    return Arranged(settings, tuple(warnings), bool(folders.notes) and notes.is_dir())


def remembered_folders(settings: Settings) -> Folders:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(_layout_file(settings).read_bytes(), type=Folders)
    return Folders()


def remember_folders(settings: Settings, folders: Folders) -> None:
    new = _layout_file(settings).with_suffix(".new")
    new.write_bytes(msgspec.json.encode(folders))
    new.replace(_layout_file(settings))


def _layout_file(settings: Settings) -> Path:
    return clone_folder(settings) / "layout.json"


def _folders(given: Settings, root: Path, before: Folders, named: dict[str, str]) -> Folders:
    """Return the folders that the repository names, or else the remembered ones, or else a guess from its files."""
    has_roles = any(file.suffix.lower() == ".toml" for file in (root / "roles").glob("*"))
    roles = named.get("roles") or before.roles
    if has_roles and not roles:
        # Such roles may be written for notes that begin in another folder.
        if before.notes and given.git_roles and "notes" not in named:
            raise AskmeError(NAME_THE_ROLES)
        roles = "roles"
    notes = named.get("notes") or before.notes
    if not notes:
        in_force = root / roles if roles and given.git_roles else Path(given.roles)
        notes = _evident_notes(root, in_force, has_roles=bool(roles))
    return Folders(notes, roles)


def _evident_notes(root: Path, roles: Path, *, has_roles: bool) -> str:
    """Guess the folder of the notes: `notes`, `.` for the repository's root, or nothing if it may be either.

    A wrong guess could leak: `deny = ["diary"]` does not hide a note whose path is read as `notes/diary/monday`.
    """
    # The notes' paths under each of the two readings.
    from_the_root = [stem(file) for file in Walk(root).files if NOTE_SUFFIX.search(file) and not _is_boilerplate(file)]
    from_notes = [path.removeprefix("notes/") for path in from_the_root if path.startswith("notes/")]
    if not from_notes:
        if has_roles and (root / "notes").is_dir() and not from_the_root:
            return "notes"
        return "."
    globs: list[str] = []
    for role in read_roles(roles).by_name.values():
        globs += [*role.allow, *role.deny]
    # A glob that matches only under the other reading suggests that the roles were written for that one.
    if has_roles:
        if len(from_notes) == len(from_the_root) and not _any_matches_only(globs, from_the_root, from_notes):
            return "notes"
        return ""
    return "" if _any_matches_only(globs, from_notes, from_the_root) else "."


def _is_boilerplate(file: str) -> bool:
    """Return whether a file is a README, a licence or the like at the repository's root."""
    return "/" not in file and is_repository_file(file)


def _any_matches_only(globs: Iterable[str], these: Sequence[str], others: Sequence[str]) -> bool:
    """Return whether some glob matches one of these paths, and none of the others."""
    return any(any(map(glob.covers, these)) and not any(map(glob.covers, others)) for glob in map(compiled, globs))


def _look(root: Path, written: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the look that a repository asks for, and a warning for each key that is wrong and so left out."""
    look = {}
    warnings = []
    for key in written:
        try:
            if key not in _LOOK:
                raise AskmeError(f"{_ITS_FILE}: {key} has no effect there. It takes the look, `notes` and `roles`.")
            value = getattr(msgspec.convert(checked(_ITS_FILE, {key: written[key]}), Settings, strict=False), key)
            if key in _FILES:
                value = str(_inside(root, value))
                if not Path(value).is_file():
                    raise AskmeError(f"{_ITS_FILE}: there is no file {written[key]}.")
            look[key] = value
        except AskmeError as error:
            warnings.append(str(error))
    return look, warnings


def _inside(root: Path, path: str) -> Path:
    place = (root / path).resolve()
    if not place.is_relative_to(root):
        raise AskmeError(f"{_ITS_FILE}: {path} must be a path within the repository.")
    return place
