"""What the commands share: the folder flags, the log, and output."""

import re
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec
import uvloop

from corpus_server.cli import telemetry
from corpus_server.configuration import load_secrets, load_settings
from corpus_server.database import Database
from corpus_server.settings import Settings

if TYPE_CHECKING:
    from corpus_server.library.library import Library

T = TypeVar("T")
WIDEST_PADDING = 60  # of a table's column. A longer cell is printed whole, and pushes the rest of its row along.
json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
site_flag = click.option(
    "--site",
    metavar="DIR",
    default=".",
    envvar="ASKME_SITE",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The site's folder, if it is not the current one. `ASKME_SITE` says the same.",
)
search_flag = click.option("--search", type=click.Choice(["auto", "meilisearch", "sqlite"]), help="The search engine.")


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Add the folder flags to a command, and pass it the site's Settings.

    A flag that has a setting's name, such as `--port`, goes into those Settings and is not passed on by itself.
    """

    @site_flag
    @click.option("--notes", metavar="DIR", help="The notes folder.")
    @click.option("--roles", metavar="DIR", help="The folder of role files.")
    @click.option("--data", metavar="DIR", help="The folder for stored data.")
    @wraps(command)
    def run(site: Path, **flags: Any) -> None:
        given = {name: flags.pop(name) for name in Settings.__struct_fields__ if name in flags}
        load_secrets(site)
        settings = load_settings(given, site=site)
        telemetry.start(settings)
        command(settings, **flags)

    return run


def run(work: Coroutine[Any, Any, T]) -> T:
    return uvloop.run(work)


@contextmanager
def open_library(settings: Settings) -> Iterator["Library"]:
    """Read the notes and roles for a command, without starting search or the models."""
    from corpus_server import state
    from corpus_server.index.index_file import claim
    from corpus_server.library.library import Library, progress_bar
    from corpus_server.repository.clone import catch_up

    data = state.data_folder(settings)  # first, so that it is made private before the clone is put in it
    clone = catch_up(settings)
    with (
        open_state(settings) as database,
        claim(data) as (path, _),
        closing(Library(settings, path, database, clone)) as library,
    ):
        library.refresh(progress_bar)
        yield library


def open_state(settings: Settings) -> "closing[Database]":
    from corpus_server import state

    return closing(state.connect(settings))


def served_url(settings: Settings) -> str:
    from corpus_server import state

    return state.served_url(settings)


def moment(timestamp: float | None) -> str:
    if not timestamp:
        return "never"
    return f"{datetime.fromtimestamp(timestamp).astimezone():%Y-%m-%d %H:%M %Z}"


def say(text: str = "", *, err: bool = False) -> None:
    """Print a line without control characters, with which a note or a visitor could steer the terminal."""
    click.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text), err=err)


def say_json(value: object) -> None:
    click.echo(msgspec.json.encode(value).decode())


def say_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    cells = [[" ".join(str(cell).split()) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), WIDEST_PADDING) for column in zip(*cells, strict=True)]
    for row in cells:
        say((indent + "  ".join(map(str.ljust, row, widths))).rstrip())
