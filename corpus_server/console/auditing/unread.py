"""The files in the notes folder that gave no note."""

import os
from collections import defaultdict
from collections.abc import Iterator

from corpus_server.access.scope import OWNER
from corpus_server.console.auditing.exposure import ExposureRow
from corpus_server.corpus.text import counted
from corpus_server.importing.document import IMPORTABLE
from corpus_server.library.library import Library


def skipped(library: Library) -> Iterator[ExposureRow]:
    """Yield each skipped file with the cause. A folder that is left out whole is named once, with its count."""
    for problem in library.vault.problems:
        place = library.notes_folder / problem.file
        if place.is_dir() and not place.is_symlink():
            count = sum(len(files) for _, _, files in os.walk(place))
            yield ExposureRow(f"{problem.file}/", f"{problem.cause} ({counted(count, 'file')})")
        else:
            yield ExposureRow(problem.file, problem.cause)


def unused(library: Library) -> list[str]:
    used = library.scope(OWNER).collection.files
    return [file for file in library.vault.files if file not in used]


def by_folder(files: list[str]) -> list[ExposureRow]:
    names: dict[str, list[str]] = defaultdict(list)
    for file in files:
        folder, _, name = file.rpartition("/")
        names[folder].append(name)
    return [ExposureRow(f"{folder or '.'}/", ", ".join(within)) for folder, within in names.items()]


def importable(files: list[str]) -> list[str]:
    return [file for file in files if file.lower().endswith(IMPORTABLE)]
