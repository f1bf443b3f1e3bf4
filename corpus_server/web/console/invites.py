"""Making, refreshing and revoking invites."""

from functools import partial
from typing import Any

import segno
from litestar import Response

from corpus_server.access.invites import DEFAULT_LIFETIME, DEFAULT_TURNS, Invite, Invites, lifetime_seconds
from corpus_server.console.auditing.effects import public_among, require_effective, require_home
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.problems import not_found


class InvitesConsole(Console):
    invites: Invites
    database: Database


def _list(console: InvitesConsole, problem: str = "") -> Response[Any]:
    return console.form_page(
        "invites",
        problem,
        invites=console.invites.all(),
        current=console.library.roles.current,
        public_among=partial(public_among, console.library),
    )


def show_link(console: Console, link: str, invite: Invite | None = None, *, is_repeated: bool = False) -> Response[Any]:
    """Show a new link and its QR code. That is possible only in reply to the form, since the token is not kept."""
    opens = console.library.scope(invite.audience).collection.folders if invite else {}
    code = segno.make(link, error="m").png_data_uri(scale=8)
    return console.page("link", link=link, code=code, invite=invite, opens=opens, is_repeated=is_repeated)


@console_route("GET", "/invites")
def invites(console: InvitesConsole) -> Response[Any]:
    return _list(console)


@console_route("POST", "/invites")
def create(console: InvitesConsole) -> Response[Any]:
    """Make an invite, and show its link. The same form sent twice makes one."""
    token = console.token
    turns = console.field("turns") or str(DEFAULT_TURNS)
    try:
        if not (turns.isascii() and turns.isdigit() and len(turns) < 10):
            raise AskmeError("The number of questions must be a whole number.")
        if lifetime_seconds(console.field("expires") or DEFAULT_LIFETIME) == 0:
            raise AskmeError("That expiry would end the invite at once. For no end, write never.")
        denied = tuple(console.lines("deny"))
        require_effective(console.library, denied)
        if not console.field("role"):
            raise AskmeError("Choose a role.")
        role = console.library.roles.require(console.field("role"))
        home = console.field("home")
        with console.database.transaction():
            invite = console.invites.any_by_token(token)
            is_repeated = bool(invite)
            if not invite:
                invite, _ = console.invites.create(
                    role,
                    label=console.field("label"),
                    greeting=console.field("greeting"),
                    lifetime=console.field("expires") or DEFAULT_LIFETIME,
                    max_turns=int(turns),
                    denied=denied,
                    token=token,
                    home=require_home(console.library, home, role, denied) if home else "",
                    notify=bool(console.field("notify")),
                )
                console.record(f"made the invite {invite.id}")
        if invite.state != "active":
            raise AskmeError(f"The invite that this form made is {invite.state}. Send it again to make a new one.")
    except AskmeError as error:
        return _list(console, str(error))
    return show_link(console, f"{console.settings.site_url}/i/{token}", invite, is_repeated=is_repeated)


@console_route("GET", "/invites/{id:str}")
def own_link(console: InvitesConsole) -> Response[Any]:
    """Show an invite to the owner, who arrives here on opening its link."""
    invite = console.invites.get(console.path_id)
    if not invite:
        raise not_found()
    return console.page("invite", invite=invite)


@console_route("POST", "/invites/{id:str}/revoke")
def revoke(console: InvitesConsole) -> Response[Any]:
    console.invites.revoke(console.path_id)
    console.record(f"revoked the invite {console.path_id}")
    return redirect_to("/admin/invites")


@console_route("POST", "/invites/{id:str}/refresh")
def refresh(console: InvitesConsole) -> Response[Any]:
    console.invites.refresh(console.path_id, console.library.roles)
    console.record(f"refreshed the invite {console.path_id}")
    return redirect_to("/admin/invites")


ROUTES = [invites, create, own_link, revoke, refresh]
