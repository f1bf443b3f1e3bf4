"""Invites. They work while the server runs, and take effect at once."""

from collections import Counter
from pathlib import Path

import click

from corpus_server.access.invites import DEFAULT_LIFETIME, DEFAULT_TURNS, Invite, Invites
from corpus_server.access.roles import Roles, read_roles
from corpus_server.access.scope import Audience
from corpus_server.cli.common import (
    json_flag,
    moment,
    open_library,
    open_state,
    say,
    say_json,
    say_table,
    served_url,
    with_settings,
)
from corpus_server.console.auditing.effects import require_effective, require_home, roles_reading
from corpus_server.console.sign_ins import COMMAND_LINE, SignIns
from corpus_server.corpus.text import counted
from corpus_server.settings import Settings

id_argument = click.argument("invite_id", metavar="ID")


@click.group()
def invite() -> None:
    """Make, list, refresh and revoke invite links."""


@invite.command()
@click.option("--role", required=True, help="The role to freeze into the invite.")
@click.option("--label", default="", help="Whom it is for. Its holder sees this.")
@click.option("--greeting", default="", help="Shown to its holder on the home page.")
@click.option("--expires", "lifetime", default=DEFAULT_LIFETIME, show_default=True, help="Such as 12h, 2w or never.")
@click.option("--max-turns", default=DEFAULT_TURNS, show_default=True, type=click.IntRange(0, 10**9), help="Questions.")
@click.option("--deny", multiple=True, metavar="GLOB", help="Hide this from it too. May be repeated.")
@click.option("--home", "page", default="", metavar="PATH", help="The note that it opens on.")
@click.option("--notify", is_flag=True, help="Tell you when a person first opens it.")
@json_flag
@with_settings
def create(
    settings: Settings,
    role: str,
    label: str,
    greeting: str,
    lifetime: str,
    max_turns: int,
    deny: tuple[str, ...],
    page: str,
    notify: bool,
    as_json: bool,
) -> None:
    """Make a link, and show what it opens."""
    with open_state(settings) as state, open_library(settings) as library:
        require_effective(library, deny)
        granted = library.roles.require(role)
        made, token = Invites(state).create(
            granted,
            label=label,
            greeting=greeting,
            lifetime=lifetime,
            max_turns=max_turns,
            denied=deny,
            home=require_home(library, page, granted, deny) if page else "",
            notify=notify,
        )
        SignIns(state).record(COMMAND_LINE, f"made the invite {made.id}")
        others = roles_reading(library, made.home) if made.home else []
        opened = library.scope(made.audience).collection.notes
        public = library.scope(Audience()).collection.notes
    url = f"{served_url(settings)}/i/{token}"
    if as_json:
        say_json({"id": made.id, "token": token, "url": url})
        return
    say(f"{url}\n")
    say(f"Invite {made.id}: {made.snapshot.name}, {counted(max_turns, 'question')}, expires {moment(made.expires)}.")
    if made.home:
        readers = f"these roles can read too: {', '.join(others)}" if others else "no role can read"
        say(f"It opens on {made.home}, which {readers}.")
    say(f"The link is shown only now. It opens {counted(len(opened), 'note')}:")
    totals = Counter(note.folder for note in opened.values())
    extra = Counter(note.folder for path, note in opened.items() if path not in public)
    rows = []
    for name in sorted(totals):
        not_public = f"{extra[name]} not public" if extra[name] else ""
        rows.append((f"{name}/", totals[name], not_public))
    say_table(rows, "  ")


@invite.command("list")
@json_flag
@with_settings
def list_invites(settings: Settings, as_json: bool) -> None:
    """List the invites, their use, and how their roles have changed since."""
    with open_state(settings) as state:
        invites = Invites(state).all()
    if as_json:
        say_json(invites)
        return
    if not invites:
        say("There are no invites. Make one with `askme invite create --role ROLE`.")
        return
    say_table([("id", "role", "label", "state", "turns", "expires", "last used", "opened"), *map(_row, invites)])
    roles = _current_roles(settings)
    for listed in invites:
        if listed.state == "active":
            changes = listed.differences(roles.current(listed.snapshot.name))
            if changes:
                say(f"\nThe role of {listed.id} has changed. `askme invite refresh {listed.id}` takes this in:")
                say_table([(change,) for change in changes], "  ")


def _current_roles(settings: Settings) -> Roles:
    from corpus_server.repository.clone import catch_up
    from corpus_server.repository.layout import arranged

    catch_up(settings)
    return read_roles(Path(arranged(settings).settings.roles))


def _row(listed: Invite) -> tuple[str, ...]:
    used = f"{listed.turns_used}/{listed.max_turns}"
    return (
        listed.id,
        listed.snapshot.name,
        listed.label,
        listed.state,
        used,
        *map(moment, (listed.expires, listed.last_used, listed.opened)),
    )


@invite.command()
@id_argument
@with_settings
def refresh(settings: Settings, invite_id: str) -> None:
    """Freeze an invite's role anew, under the same link."""
    with open_state(settings) as state:
        Invites(state).refresh(invite_id, _current_roles(settings))
        SignIns(state).record(COMMAND_LINE, f"refreshed the invite {invite_id}")
    say(f"Refreshed {invite_id}.")


@invite.command()
@id_argument
@with_settings
def revoke(settings: Settings, invite_id: str) -> None:
    """Close a link and its conversations."""
    with open_state(settings) as state:
        Invites(state).revoke(invite_id)
        SignIns(state).record(COMMAND_LINE, f"revoked the invite {invite_id}")
    say(f"Revoked {invite_id}.")
