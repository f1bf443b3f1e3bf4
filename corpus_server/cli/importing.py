"""`askme import`: drafts from a CV, a page or a feed."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corpus_server.cli.common import open_library, say, with_settings
from corpus_server.corpus.text import counted
from corpus_server.errors import AskmeError
from corpus_server.importing.document import MAX_FILE_BYTES, Contents
from corpus_server.settings import Settings

if TYPE_CHECKING:
    from corpus_server.library.library import Library


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--into",
    metavar="FOLDER",
    help="A folder among the notes. By default `imported`, or for posts your first folder of writings.",
)
@with_settings
def import_files(settings: Settings, files: tuple[Path, ...], into: str | None) -> None:
    """Make draft notes of PDF, Word and HTML files, CV data, saved feeds, and LinkedIn, Medium or Substack exports."""
    failed = False
    with open_library(settings) as library:
        for file in files:
            try:
                write(library, file, read(file, settings), into)
            except AskmeError as error:
                say(f"askme: {error}", err=True)
                failed = True
    if failed:
        sys.exit(1)


def read(file: Path, settings: Settings) -> Contents:
    """Read a file in the confined process, and return its documents. `askme init --from` uses this too."""
    from corpus_server.importing.isolation import read_file

    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)  # one byte more, by which a file past the limit is known
    except OSError as error:
        raise AskmeError(f"{file} cannot be read: {error.strerror}.") from error
    return read_file(file.name, content, must_be_confined=settings.require_sandbox)


def write(library: "Library", file: Path, contents: Contents, folder: str | None = None) -> None:
    """Write what was read from a file as drafts, and print their paths and what was left out."""
    from corpus_server.console.writing.drafts import write_drafts

    imported = write_drafts(library, file.name, contents, folder)
    for path in imported.written:
        say(str(_file_of(library, path)))
    if imported.known:
        such_as = "as" if len(imported.known) == 1 else "such as"
        say(
            f"{file.name}: {counted(len(imported.known), 'note')} imported before, {such_as} {imported.known[0]}.",
            err=True,
        )
    if imported.written and contents.left_out:
        say(f"{file.name}: left out {contents.left_out}.", err=True)


def _file_of(library: "Library", path: str) -> Path:
    """Return where a new note lies: among the notes, or in the data folder if a followed repository did not take it."""
    unpushed = library.own_notes_folder / f"{path}.md"
    if unpushed.exists():
        return unpushed
    return Path(library.settings.notes, f"{path}.md")
