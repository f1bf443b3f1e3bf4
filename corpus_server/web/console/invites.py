"""Making, refreshing and revoking invites."""

from functools import partial
from typing import Any

import segno
from litestar import Response

from corpus_server.access.invites import DEFAULT_LIFETIME, DEFAULT_TURNS, Invite, lifetime_seconds
from corpus_server.errors import AskmeError
from corpus_server.owner.auditing.effects import public_among, require_effective, require_home
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.problems import not_found


def _list(console: Console, problem: str = "") -> Response[Any]:
    values: dict[str, Any] = {"invites": console.site.invites.all(), "current": console.site.library.roles.current}
    values["public_among"] = partial(public_among, console.site.library)
    return console.page("invites", 400 if problem else 200, form=console.form, problem=problem, **values)


def show_link(console: Console, link: str, invite: Invite | None = None, *, is_repeated: bool = False) -> Response[Any]:
    """Only in reply to the form: the token is not kept."""
    opens = console.site.library.scope(invite.audience).collection.folders if invite else {}
    code = segno.make(link, error="m").png_data_uri(scale=8)
    return console.page("link", link=link, code=code, invite=invite, opens=opens, is_repeated=is_repeated)


@console_route("GET", "/invites")
def invites(console: Console) -> Response[Any]:
    return _list(console)


@console_route("POST", "/invites")
def create(console: Console) -> Response[Any]:
    site, token, turns = console.site, console.token, console.field("turns") or str(DEFAULT_TURNS)
    try:
        if not (turns.isascii() and turns.isdigit() and len(turns) < 10):
            raise AskmeError("The number of questions must be a whole number.")
        if lifetime_seconds(console.field("expires") or DEFAULT_LIFETIME) == 0:
            raise AskmeError("That expiry would end the invite at once. For no end, write never.")
        require_effective(site.library, denied := tuple(console.lines("deny")))
        if not console.field("role"):
            raise AskmeError("Choose a role.")
        role, home = site.library.roles.require(console.field("role")), console.field("home")
        with site.state.transaction():
            invite = earlier = site.invites.made_with(token)
            if not invite:
                invite, _ = site.invites.create(
                    role,
                    label=console.field("label"),
                    greeting=console.field("greeting"),
                    lifetime=console.field("expires") or DEFAULT_LIFETIME,
                    max_turns=int(turns),
                    denied=denied,
                    token=token,
                    home=home and require_home(site.library, home, role, denied),
                    notify=bool(console.field("notify")),
                )
                console.record(f"made the invite {invite.id}")
        if invite.state != "active":
            raise AskmeError(f"The invite that this form made is {invite.state}. Send it again to make a new one.")
    except AskmeError as error:
        return _list(console, str(error))
    return show_link(console, f"{site.settings.site_url}/i/{token}", invite, is_repeated=bool(earlier))


@console_route("GET", "/invites/{subject:str}")
def own_link(console: Console) -> Response[Any]:
    """Where an owner who opens an invite's link arrives."""
    if not (invite := console.site.invites.get(console.subject)):
        raise not_found()
    return console.page("invite", invite=invite)


@console_route("POST", "/invites/{subject:str}/revoke")
def revoke(console: Console) -> Response[Any]:
    console.site.invites.revoke(console.subject)
    console.record(f"revoked the invite {console.subject}")
    return see("/admin/invites")


@console_route("POST", "/invites/{subject:str}/refresh")
def refresh(console: Console) -> Response[Any]:
    console.site.invites.refresh(console.subject, console.site.library.roles)
    console.record(f"refreshed the invite {console.subject}")
    return see("/admin/invites")


ROUTES = [invites, create, own_link, revoke, refresh]
