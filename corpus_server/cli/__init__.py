"""The `askme` command. Each subcommand imports the heavy parts only when it runs."""

import atexit
import gc
import sqlite3
import sys

import click

from corpus_server.cli import (
    action,
    ask,
    check,
    data,
    doctor,
    held,
    importing,
    init,
    invite,
    owner,
    prepare,
    serve,
    setup,
)
from corpus_server.errors import AskmeError

GC_THRESHOLDS = (20_000, 20, 20)  # imports and turns both make many objects, and collecting seldom is faster


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="askme")
def askme() -> None:
    """A personal site that answers questions from your Markdown notes."""


for command in (
    serve.serve,
    ask.ask,
    ask.evaluate,
    invite.invite,
    check.check,
    init.init,
    setup.setup,
    doctor.doctor,
    owner.login,
    owner.token,
    owner.gaps,
    owner.inbox,
    owner.mcp,
    data.backup,
    data.restore,
    data.export,
    importing.import_files,
    action.action,
    held.held,
    prepare.prepare,
):
    askme.add_command(command)


def main() -> None:
    gc.set_threshold(*GC_THRESHOLDS)
    atexit.register(gc.freeze)  # a last collection would only delay the exit
    try:
        askme(prog_name="askme")
    except (AskmeError, OSError, sqlite3.Error) as error:
        sys.exit(f"askme: {error}")
