"""TOML as people save it."""

import re
import tomllib
import unicodedata
from typing import Any


def load_toml(text: str) -> dict[str, Any]:
    """Read TOML. An error names any character that only looks like a space or a quotation mark."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+), column (\d+)", str(error))
        found = ""  # the character at which reading failed
        if place:
            line = text.split("\n")[int(place[1]) - 1]
            column = int(place[2])
            found = line[column - 1 : column]
        if found.isascii():
            raise ValueError(str(error)) from error
        name = f"{unicodedata.name(found, 'control character').lower()} (U+{ord(found):04X})"
        raise ValueError(f"{error}: there is a {name} there; type a plain character in its place") from error
