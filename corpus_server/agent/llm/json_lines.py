"""Reads the JSON objects in a model's reply, one a line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec

T = TypeVar("T")


def objects_in(reply: str, kind: type[T]) -> Iterator[T]:
    """Yield each object that has this shape. Any other, and any text around them, is passed over."""
    for written in re.findall(r"\{.*\}", reply):
        with suppress(msgspec.MsgspecError):
            yield msgspec.json.decode(written, type=kind)
