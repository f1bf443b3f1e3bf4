"""Changing settings from the console. They are written to `askme.toml`, and hold at once."""

import os
from collections.abc import Mapping
from pathlib import Path

from corpus_server.configuration import checked, settings_in
from corpus_server.console.writing.editing import with_keys
from corpus_server.console.writing.saving import change_files, replace_file
from corpus_server.errors import AskmeError
from corpus_server.library.library import Library
from corpus_server.repository.git import files_folder
from corpus_server.settings import SETTINGS_FILE

_ALSO_IN_A_REPOSITORY = {"name", "tagline", "links", "contact", "accent", "navigation"}


def change_settings(library: Library, settings_file: Path | None, values: Mapping[str, object]) -> None:
    """Write the settings that differ from those in force.

    The name, tagline and the like go to the repository's `askme.toml` if it has one, unless the server's own file sets
    them. All others go to the server's file.
    """
    # They are compared by `repr`, since `==` would miss a menu that was only put in another order.
    values = {name: value for name, value in values.items() if repr(getattr(library.settings, name)) != repr(value)}
    if not values:
        return
    fixed = [name for name in values if not settings_file or os.environ.get(f"ASKME_{name.upper()}")]
    if fixed or not settings_file:
        raise AskmeError(f"This site's `{fixed[0]}` is set where the server is started, so change it there.")
    checked("Nothing was saved", values)
    in_repository = files_folder(library.settings) / SETTINGS_FILE
    for_the_repository = set[str]()
    if library.settings.notes_git and in_repository.exists():
        for_the_repository = (values.keys() & _ALSO_IN_A_REPOSITORY) - settings_in(settings_file.parent).keys()
    for_the_server = {name: value for name, value in values.items() if name not in for_the_repository}
    in_force = dict(for_the_server)
    if for_the_server.get("photo"):
        in_force["photo"] = str(settings_file.parent / str(for_the_server["photo"]))
    with library.writing():
        if for_the_repository:
            content = with_keys(in_repository, {name: values[name] for name in for_the_repository})
            change_files(library, {in_repository: content})
        if for_the_server:
            with library.changing(**in_force):
                replace_file(settings_file, with_keys(settings_file, for_the_server))
