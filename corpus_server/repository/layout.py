"""Where a repository has its notes and roles, and what it says about the site's look."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.roles import read_roles
from corpus_server.configuration import settings_in
from corpus_server.corpus.text import fold
from corpus_server.errors import AskmeError
from corpus_server.repository.git import clone_folder, files_folder
from corpus_server.settings import SETTINGS_FILE, Settings

# No key here names a host, a secret or a place outside the clone: a vault is written by many programs.
LOOK = (
    "name",
    "tagline",
    "photo",
    "links",
    "contact",
    "accent",
    "stylesheet",
    "navigation",
    "home",
    "writings",
    "output",
)
_FILES = ("photo", "stylesheet")
_DEFAULTS = Settings()


class Arranged(Struct, frozen=True):
    settings: Settings
    warnings: tuple[str, ...] = ()


def arranged(given: Settings) -> Arranged:
    """The settings with the repository's folders, and its look wherever they have none of their own."""
    if not given.notes_git:
        return Arranged(given)
    root = files_folder(given)
    try:
        written = settings_in(root)
    except AskmeError as error:
        raise AskmeError(f"The repository's {error}") from error
    own = msgspec.convert(written, Settings, strict=False)
    look = {key: getattr(own, key) for key in LOOK if key in written and getattr(given, key) == getattr(_DEFAULTS, key)}
    look |= {key: str(_inside(root, key, look[key])) for key in _FILES if look.get(key)}
    warnings = [f"The repository has no {getattr(own, key)}." for key in _FILES if _is_missing(look.get(key))]
    if unused := sorted(written.keys() - {*LOOK, "notes", "roles"}):
        warnings.append(
            f"In the repository's {SETTINGS_FILE}, {', '.join(unused)} has no effect. Set it on the server."
        )

    roles = _inside(root, "roles", own.roles)
    has_roles = _has_had(given, "roles", any(file.suffix.lower() == ".toml" for file in roles.glob("*")))
    roles = roles if has_roles and given.git_roles else Path(given.roles)
    notes = _inside(root, "notes", own.notes)
    if "notes" not in written:
        is_site = has_roles and notes.is_dir()
        if is_site:
            _require_no_doubt(roles)
        notes = notes if _has_had(given, "notes", is_site) else root
    return Arranged(replace(given, notes=str(notes), roles=str(roles), **look), tuple(warnings))


def _inside(root: Path, key: str, path: str) -> Path:
    if not (place := (root / path).resolve()).is_relative_to(root):
        raise AskmeError(f"In the repository's {SETTINGS_FILE}, `{key}` must be a path within the repository.")
    return place


def _is_missing(file: str | None) -> bool:
    return bool(file) and not Path(file or "").is_file()


def _has_had(settings: Settings, folder: str, has: bool) -> bool:
    """Once found, a folder is looked for there for good. Falling back would serve the notes under other denials."""
    mark = clone_folder(settings) / f"has-{folder}"
    if has and not mark.exists():
        mark.touch()
    return mark.exists()


def _require_no_doubt(roles: Path) -> None:
    """A vault may have a folder of that name among others."""
    for role in read_roles(roles).by_name.values():
        for pattern in role.deny:
            if fold(pattern).strip("./").partition("/")[0] == "notes":
                raise AskmeError(
                    f'The role {role.name} denies "{pattern}", so it is unclear where the notes begin. '
                    f'In the repository\'s {SETTINGS_FILE}, write notes = "." or notes = "notes".'
                )
