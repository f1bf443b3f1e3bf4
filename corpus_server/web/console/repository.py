"""The followed repository: whether it answers, and what was written here but is not in it."""

from pathlib import Path
from typing import Any

from litestar import Response

from corpus_server.backups import own_files
from corpus_server.backups.own_files import OwnFile
from corpus_server.errors import AskmeError
from corpus_server.library.following import Follower
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.problems import not_found


def _require_follower(console: Console) -> Follower:
    if not console.follower:
        raise not_found()
    return console.follower


def _data_folder(console: Console) -> Path:
    return Path(console.settings.data).resolve()


def _chosen(console: Console) -> OwnFile | None:
    """Return the file that the form names, or None if it has been pushed or deleted, as after a second click."""
    return next((own for own in own_files.own_files(_data_folder(console)) if own.name == console.typed("name")), None)


def _page(console: Console, problem: str = "") -> Response[Any]:
    _require_follower(console)
    files = list(own_files.own_files(_data_folder(console)))
    return console.form_page(
        "repository",
        problem,
        files=files,
        data=_data_folder(console),
    )


@console_route("GET", "/repository")
def repository(console: Console) -> Response[Any]:
    return _page(console)


@console_route("POST", "/repository/look")
def look(console: Console) -> Response[Any]:
    _require_follower(console).look()
    return redirect_to("/admin/repository")


@console_route("POST", "/repository/push")
def push(console: Console) -> Response[Any]:
    own = _chosen(console)
    try:
        if own:
            own_files.push(console.library, _data_folder(console), own)
            console.record(f"pushed {own.file}")
    except AskmeError as error:
        return _page(console, str(error))
    return redirect_to("/admin/repository")


@console_route("POST", "/repository/discard")
def discard(console: Console) -> Response[Any]:
    own = _chosen(console)
    if own:
        (_data_folder(console) / own.name).unlink()
        console.library.refresh()
        console.record(f"deleted {own.file}, which was never pushed")
    return redirect_to("/admin/repository")


ROUTES = [repository, look, push, discard]
