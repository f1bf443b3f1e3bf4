"""Backing up, restoring and exporting what the site has stored."""

from pathlib import Path

import click

from corpus_server.access.invites import Invites
from corpus_server.cli.common import open_state, say, with_settings
from corpus_server.console.sign_ins import COMMAND_LINE, SignIns
from corpus_server.settings import Settings

file_argument = click.argument("file", type=click.Path(path_type=Path))


@click.command()
@file_argument
@with_settings
def backup(settings: Settings, file: Path) -> None:
    """Copy the invites, conversations, inbox and prepared answers to a new FILE. Safe while serving."""
    from corpus_server.backups.archives import back_up

    with open_state(settings) as state:
        back_up(state, file)
    say(f"Wrote {file}. Your notes folder, roles and settings are not in it: keep those as you keep your vault.")


@click.command()
@file_argument
@with_settings
def restore(settings: Settings, file: Path) -> None:
    """Replace the stored data with a backup. Safe while serving."""
    from corpus_server.backups import archives
    from corpus_server.state import SCHEMA

    with open_state(settings) as state:
        known = {invite.id for invite in Invites(state).all()}
        replaced = archives.restore(state, file, SCHEMA)
        unknown = [invite for invite in Invites(state).all() if invite.id not in known and invite.state == "active"]
        SignIns(state).record(COMMAND_LINE, f"restored {file.name}")
    say(f"Restored {file}. Whatever was stored here before is kept in {replaced}.")
    if unknown:
        say("These invites are open. This folder cannot know whether you revoked one after the backup was made:")
        for invite in unknown:
            say(f"  {invite.id}  {invite.snapshot.name}  {invite.label}")
        say("Before you serve the site, end any such invite with `askme invite revoke ID`.")


@click.command()
@with_settings
def export(settings: Settings) -> None:
    """Print the conversations, invites, inbox and prepared answers as JSON."""
    from corpus_server.backups import archives

    with open_state(settings) as state:
        for piece in archives.export(state):
            click.echo(piece, nl=False)
