"""What the console wrote, kept in a folder beside a file that the repository has changed too."""

import re

FOLDER = re.compile(r"\(conflicted copy askme-\w+\)")


def copy_name(file: str, blob: str) -> str:
    folder, slash, name = file.rpartition("/")
    return f"{folder}{slash}(conflicted copy askme-{blob[:7]})/{name}"


def original_of(file: str) -> str | None:
    *above, name = file.split("/")
    return "/".join([*above[:-1], name]) if above and FOLDER.fullmatch(above[-1]) else None
