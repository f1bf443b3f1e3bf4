"""Where a repository has its notes and roles, and what it says about the site's look."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.roles import read_roles
from corpus_server.configuration import checked, written_in
from corpus_server.corpus.walk import Walk
from corpus_server.errors import AskmeError
from corpus_server.repository.doubts import NAME_THE_FOLDER, Doubt, Rules, doubts, notes_among, rules_of, vault_or_site
from corpus_server.repository.git import clone_folder, files_folder
from corpus_server.repository.moves import Move
from corpus_server.settings import SETTINGS_FILE, Settings

# No key here names a host, a secret or a place outside the clone: a vault is written by many programs.
_FILES = ("photo", "stylesheet")
_LOOK = ("name", "tagline", "links", "contact", "accent", "navigation", "home", "writings", "output", *_FILES)
_ITS_FILE = f"The repository's {SETTINGS_FILE}"
_NO_NEW_NOTES = f"A new note would not be served, as it is unclear where the notes begin. {NAME_THE_FOLDER}"
_DEFAULTS = Settings()


class Arranged(Struct, frozen=True):
    settings: Settings
    warnings: tuple[str, ...] = ()
    doubtful: frozenset[str] = frozenset()  # files that a role may have been meant to keep back
    moves: tuple[Move, ...] = ()
    no_new_notes: str = ""  # why none can be written


class _Folders(Struct, frozen=True):
    """Where they were last found. Falling back to other ones would serve the notes under other denials."""

    notes: str = "."
    roles: str = ""
    looks_like_a_site: bool = False  # but was followed as a vault
    # The repository's files and its roles' rules, as they last were before that.
    files: frozenset[str] = frozenset()
    rules: Rules = ()
    beginnings: frozenset[str] = frozenset()  # every folder that notes have been served from


def arranged(given: Settings) -> Arranged:
    """The settings with the repository's folders, and its look wherever they have none of their own."""
    if not given.notes_git:
        return Arranged(given)
    root = files_folder(given)
    try:
        written = written_in(root)
    except AskmeError as error:
        raise AskmeError(f"The repository's {error}") from error
    named = checked(_ITS_FILE, {key: written.pop(key) for key in ("notes", "roles") if key in written})
    look, warnings = _look(root, written)
    look = {key: value for key, value in look.items() if getattr(given, key) == getattr(_DEFAULTS, key)}
    files = frozenset(Walk(root).files)
    folders = _folders(root, files, before := _remembered(given), named)
    notes, roles = _inside(root, folders.notes), _inside(root, folders.roles)
    above = "" if notes == root else f"{notes.relative_to(root).as_posix()}/"
    has_own_roles = folders.roles and given.git_roles
    if not has_own_roles:
        roles = Path(given.roles)
    in_force = read_roles(roles).by_name.values()
    folders, unsettled = _settled(root, folders, files, rules_of(in_force) if has_own_roles else ())
    if "notes" not in named:
        unsettled = [*doubts(notes, above, files, in_force), *unsettled]
    if notes_among(files):
        folders = replace(folders, beginnings=folders.beginnings | {above})
    moves = tuple(Move(former, above) for former in sorted(folders.beginnings - {above}))
    warnings += map(str, unsettled)
    if not notes.is_dir():
        warnings.append(f"The repository has no folder {folders.notes}, so the site is empty. {NAME_THE_FOLDER}")
    if folders != before:
        _remember(given, folders)
    doubtful = frozenset(file for doubt in unsettled for file in doubt.files)
    no_new_notes = _NO_NEW_NOTES if folders.looks_like_a_site else ""
    settings = replace(given, notes=str(notes), roles=str(roles), **look)
    return Arranged(settings, tuple(warnings), doubtful, moves, no_new_notes)


def _look(root: Path, written: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A key that is wrong is left out, and stops nothing else."""
    look, warnings = {}, []
    for key in written:
        try:
            if key not in _LOOK:
                raise AskmeError(f"{_ITS_FILE}: {key} has no effect there. It takes the look, `notes` and `roles`.")
            value = getattr(msgspec.convert(checked(_ITS_FILE, {key: written[key]}), Settings, strict=False), key)
            if key in _FILES and not (value := _inside(root, value)).is_file():
                raise AskmeError(f"{_ITS_FILE}: there is no file {written[key]}.")
            look[key] = str(value) if key in _FILES else value
        except AskmeError as error:
            warnings.append(str(error))
    return look, warnings


def forget_folders(settings: Settings) -> None:
    _memory(settings).unlink(missing_ok=True)


def _remembered(settings: Settings) -> _Folders:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(_memory(settings).read_bytes(), type=_Folders)
    return _Folders()


def _remember(settings: Settings, folders: _Folders) -> None:
    (new := _memory(settings).with_suffix(".new")).write_bytes(msgspec.json.encode(folders))
    new.replace(_memory(settings))


def _memory(settings: Settings) -> Path:
    return clone_folder(settings) / "folders.json"


def _folders(root: Path, files: frozenset[str], before: _Folders, named: dict[str, str]) -> _Folders:
    has_roles = any(file.suffix.lower() == ".toml" for file in (root / "roles").glob("*"))
    now = replace(before, **({"roles": "roles"} if has_roles else {}) | named)
    if "notes" in named or now.notes != ".":
        return replace(now, looks_like_a_site=False)
    if before.looks_like_a_site or not (now.roles and (root / "notes").is_dir()):
        return now
    # Notes that were served keep their paths, which marks and invites' denials depend on, unless all have moved.
    old_tops, tops = ({file.partition("/")[0] for file in notes_among(some)} for some in (before.files, files))
    if not old_tops or (tops <= {"notes"} and "notes" not in old_tops):
        return replace(now, notes="notes")
    return replace(now, looks_like_a_site=True)


def _settled(root: Path, folders: _Folders, files: frozenset[str], rules: Rules) -> tuple[_Folders, list[Doubt]]:
    """A vault stays in doubt while it has `notes/` or something is withheld. Otherwise it is taken as it is."""
    if folders.looks_like_a_site:
        doubt = vault_or_site(files, folders.files, has_new_rules=rules != folders.rules)
        if doubt.files or (root / "notes").is_dir():
            return folders, [doubt]
    return replace(folders, looks_like_a_site=False, files=files, rules=rules), []


def _inside(root: Path, path: str) -> Path:
    if not (place := (root / path).resolve()).is_relative_to(root):
        raise AskmeError(f"{_ITS_FILE}: {path} must be a path within the repository.")
    return place
