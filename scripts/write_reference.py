"""Writes the tables of commands.md and settings.md in docs/reference/. A test fails while they differ."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

import click
import msgspec

from corpus_server.cli import askme
from corpus_server.settings import Settings

DOCS = Path(__file__).parent.parent / "docs" / "reference"
MARK = "<!-- Below this line, scripts/write_reference.py writes. -->\n"
SHARED_FLAGS = ("site", "notes", "roles", "data")


def settings_table() -> Iterator[str]:
    yield from ("| setting | default | meaning |", "|---|---|---|")
    defaults = Settings()
    for field in msgspec.structs.fields(Settings):
        kind, meta = get_args(field.type)
        default = getattr(defaults, field.name)
        meaning = meta.description
        if get_origin(kind) is Literal:
            meaning += f" One of {', '.join(f'`{choice}`' for choice in get_args(kind))}."
        page = meta.extra["see"]
        if page:
            meaning += f" [More]({page})."
        yield f"| `{field.name}` | {f'`{json.dumps(default)}`' if default or default is False else ''} | {meaning} |"


def commands_of(group: click.Group, prefix: str) -> Iterator[str]:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands_of(command, f"{prefix} {name}")
        else:
            yield from described(command, f"{prefix} {name}")


def described(command: click.Command, name: str) -> Iterator[str]:
    context = click.Context(command)
    arguments = [param.make_metavar(context) for param in command.params if isinstance(param, click.Argument)]
    yield from (f"### `{' '.join([name, *arguments])}`", "", " ".join((command.help or "").split()), "")
    own = (param for param in command.params if param.name not in SHARED_FLAGS or command.name == "init")
    flags = [record for one in own if isinstance(one, click.Option) and (record := one.get_help_record(context))]
    if flags:
        yield from (f"- `{flag}`: {' '.join(meaning.split())}" for flag, meaning in flags)
        yield ""


def pages() -> dict[Path, str]:
    parts = {DOCS / "settings.md": settings_table(), DOCS / "commands.md": commands_of(askme, "askme")}
    return {
        file: file.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n" + "\n".join(lines).strip() + "\n"
        for file, lines in parts.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
