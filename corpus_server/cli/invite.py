"""Invites. They work while the server runs, and take effect at once."""

from collections import Counter
from contextlib import closing
from datetime import datetime

import click

from corpus_server import state
from corpus_server.access.invites import DEFAULT_LIFETIME, DEFAULT_TURNS, Invites
from corpus_server.access.scope import Audience
from corpus_server.cli.common import counted, json_flag, open_library, say, say_json, say_table, with_settings
from corpus_server.settings import Settings


def _day(moment: float | None, otherwise: str = "never") -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M}" if moment else otherwise


@click.group()
def invite() -> None:
    """Make, list and revoke invite links."""


@invite.command()
@click.option("--role", required=True, help="The role to freeze into the invite.")
@click.option("--label", default="", help="Whom it is for. Its holder sees this.")
@click.option("--expires", default=DEFAULT_LIFETIME, show_default=True, help="Such as 12h, 30d, 2w or never.")
@click.option(
    "--max-turns",
    default=DEFAULT_TURNS,
    show_default=True,
    type=click.IntRange(0, 10**9),
    help="How many questions.",
)
@json_flag
@with_settings
def create(settings: Settings, role: str, label: str, expires: str, max_turns: int, as_json: bool) -> None:
    """Make a link, and show what it opens."""
    with closing(state.connect(settings)) as database, open_library(settings) as library:
        made, token = Invites(database).create(
            library.roles.require(role), label=label, lifetime=expires, max_turns=max_turns
        )
        opened, public = (library.scope(audience).collection.notes for audience in (made.audience, Audience()))
    url = f"{settings.site_url}/i/{token}"
    if as_json:
        return say_json({"id": made.id, "token": token, "url": url})
    say(f"{url}\n")
    say(f"Invite {made.id}: role {made.snapshot.name}, {counted(max_turns, 'question')}, expires {_day(made.expires)}.")
    say(f"The link is shown only now. It opens {counted(len(opened), 'note')}:")
    totals = Counter(note.folder for note in opened.values())
    extra = Counter(note.folder for path, note in opened.items() if path not in public)
    rows = [
        (f"{folder}/", count, f"{extra[folder]} not public" if extra[folder] else "")
        for folder, count in sorted(totals.items())
    ]
    return say_table(rows, "  ")


@invite.command("list")
@json_flag
@with_settings
def list_invites(settings: Settings, as_json: bool) -> None:
    """List the invites and how much each has been used."""
    with closing(state.connect(settings)) as database:
        invites = Invites(database).all()
    if as_json:
        return say_json(
            [
                {
                    "id": i.id,
                    "role": i.snapshot.name,
                    "label": i.label,
                    "state": i.state,
                    "turns_used": i.turns_used,
                    "max_turns": i.max_turns,
                    "expires": i.expires,
                    "last_used": i.last_used,
                }
                for i in invites
            ]
        )
    if not invites:
        return say("There are no invites. Make one with `askme invite create --role ROLE`.")
    rows = [
        (
            i.id,
            i.snapshot.name,
            i.label,
            i.state,
            f"{i.turns_used}/{i.max_turns}",
            _day(i.expires),
            _day(i.last_used),
        )
        for i in invites
    ]
    return say_table([("id", "role", "label", "state", "turns", "expires", "last used"), *rows])


@invite.command()
@click.argument("invite_id", metavar="ID")
@with_settings
def revoke(settings: Settings, invite_id: str) -> None:
    """Close a link and its conversations."""
    with closing(state.connect(settings)) as database:
        Invites(database).revoke(invite_id)
    say(f"Revoked {invite_id}.")
