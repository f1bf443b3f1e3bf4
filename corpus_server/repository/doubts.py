"""Whether the roles were written for notes that begin in another folder than the one in use."""

from pathlib import Path

from corpus_server.access.globs import compiled
from corpus_server.access.roles import read_roles
from corpus_server.corpus.names import NOTE_SUFFIX, stem
from corpus_server.corpus.walk import Walk
from corpus_server.errors import AskmeError
from corpus_server.settings import SETTINGS_FILE

_USUAL_BEGINNINGS = ("", "notes/")
_UNCLEAR = (
    "so it is unclear where the notes begin. "
    f'In the repository\'s {SETTINGS_FILE}, name their folder, such as notes = "." or notes = "notes".'
)


def doubts(root: Path, notes: Path, roles: Path) -> list[str]:
    """A denial that would cover more at another beginning is an error. What is allowed only there gets a warning."""
    above, paths = "" if notes == root else f"{notes.relative_to(root).as_posix()}/", paths_in(notes)
    readings = ((path, f"{above}{path}".removeprefix(beginning)) for path in paths for beginning in _USUAL_BEGINNINGS)
    differing = [(here, otherwise) for here, otherwise in readings if here != otherwise]

    def covers_more_otherwise(pattern: str) -> bool:
        covers = compiled(pattern).covers
        return any(covers(otherwise) and not covers(here) for here, otherwise in differing)

    warnings = []
    for role in read_roles(roles).by_name.values():
        if denied := next(filter(covers_more_otherwise, role.deny), None):
            raise AskmeError(f'The role {role.name} denies "{denied}", {_UNCLEAR}')
        idle = (pattern for pattern in role.allow if not any(map(compiled(pattern).covers, paths)))
        if allowed := next(filter(covers_more_otherwise, idle), None):
            warnings.append(f'The role {role.name} allows "{allowed}", which matches nothing, {_UNCLEAR}')
    return warnings


def paths_in(folder: Path) -> list[str]:
    """Each note is there with and without its ending, as globs are matched."""
    files = list(Walk(folder).files)
    return [*files, *(stem(file) for file in files if NOTE_SUFFIX.search(file))]
