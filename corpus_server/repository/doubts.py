"""Whether the roles were written for notes that begin in another folder than the one in use."""

from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path

from msgspec import Struct

from corpus_server.access.globs import first_match
from corpus_server.access.roles import Role
from corpus_server.corpus.dialects.base import is_repository_file
from corpus_server.corpus.names import NOTE_SUFFIX, stem
from corpus_server.corpus.walk import Walk
from corpus_server.settings import SETTINGS_FILE

Rules = tuple[tuple[str, tuple[str, ...], tuple[str, ...]], ...]  # each role's name, allowances and denials
_USUAL_BEGINNINGS = ("", "notes/")
NAME_THE_FOLDER = (
    f'In the repository\'s {SETTINGS_FILE}, name the folder of the notes, such as notes = "." or notes = "notes".'
)


class Doubt(Struct, frozen=True):
    cause: str
    files: tuple[str, ...] = ()  # withheld until it is settled

    def __str__(self) -> str:
        more = f", with {len(self.files) - 1} more" if self.files[1:] else ""
        meanwhile = f" Until then {self.files[0]} is hidden{more}." if self.files else ""
        return f"{self.cause}, so it is unclear where the notes begin. {NAME_THE_FOLDER}{meanwhile}"


def notes_among(files: Iterable[str]) -> list[str]:
    """Without the repository's own papers, which lie at its top."""
    return [file for file in files if NOTE_SUFFIX.search(file) and ("/" in file or not is_repository_file(file))]


def rules_of(roles: Iterable[Role]) -> Rules:
    return tuple(sorted((role.name, role.allow, role.deny) for role in roles))


def vault_or_site(files: Set[str], known: Set[str], *, has_new_rules: bool) -> Doubt:
    """A new file may be meant for either, and new rules for a site, which serves nothing beside `notes/`."""
    settled = {file for file in known if file.startswith("notes/") or not has_new_rules}
    cause = "The repository was followed as a vault, and then got roles beside a folder notes/, as a site has"
    return Doubt(cause, tuple(file for file in sorted(files - settled) if not file.lower().endswith(".toml")))


def doubts(notes: Path, above: str, everything: Set[str], roles: Iterable[Role]) -> Iterator[Doubt]:
    """`everything` is the files of the whole repository."""
    files = sorted(Walk(notes).files if above else everything)
    outside = (file for file in sorted(everything) if not file.startswith(above))
    beside = [file for file in outside if NOTE_SUFFIX.search(file) and not is_repository_file(file)]
    for role in roles:
        yield from _denied_otherwise(role, files, above)
        yield from _allowed_beside(role, files, above, beside) if above else _allowed_only_below(role, files)


def _denied_otherwise(role: Role, files: Sequence[str], above: str) -> Iterator[Doubt]:
    readings = [
        (file, otherwise)
        for file in files
        for beginning in _USUAL_BEGINNINGS
        if (otherwise := f"{above}{file}".removeprefix(beginning)) != file and not _covers(role.deny, file)
    ]
    for pattern in role.deny:
        if denied := tuple(file for file, otherwise in readings if _covers([pattern], otherwise)):
            yield Doubt(f'The role {role.name} denies "{pattern}"', denied)


def _allowed_beside(role: Role, files: Sequence[str], above: str, beside: Sequence[str]) -> Iterator[Doubt]:
    """A pattern that fits notes outside their folder may have been meant for those alone."""
    for pattern in role.allow:
        if unserved := next((file for file in beside if _covers([pattern], file)), None):
            by_chance = (file for file in files if _covers([pattern], file) and not _covers(role.allow, above + file))
            cause = f'The role {role.name} allows "{pattern}", but {unserved} lies outside {above} and is not served'
            yield Doubt(cause, tuple(by_chance))


def _allowed_only_below(role: Role, files: Sequence[str]) -> Iterator[Doubt]:
    below = [file.removeprefix("notes/") for file in files if file.startswith("notes/")]
    for pattern in role.allow:
        if any(_covers([pattern], file) for file in below) and not any(_covers([pattern], file) for file in files):
            yield Doubt(f'The role {role.name} allows "{pattern}", which matches nothing')


def _covers(patterns: Sequence[str], file: str) -> bool:
    return bool(first_match(patterns, stem(file), file) if NOTE_SUFFIX.search(file) else first_match(patterns, file))
