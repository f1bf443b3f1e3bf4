"""Signing in and out, viewing as someone else, tokens, and the log of changes."""

import logging
from typing import Any

from litestar import Response, get, post
from litestar.params import FromQuery
from litestar.response import Redirect, Stream

from corpus_server.access.invites import Invites
from corpus_server.backups import archives
from corpus_server.console.first_steps import is_unopened
from corpus_server.console.sign_ins import LIFETIMES, LINK_TERMS, SignIns, id_of
from corpus_server.database import Database
from corpus_server.library.library import Library
from corpus_server.settings import Settings
from corpus_server.web.console.frame import Console, console_route, redirect_to
from corpus_server.web.dependencies import Given
from corpus_server.web.problems import not_found
from corpus_server.web.rate_limits import RateLimits
from corpus_server.web.renderer import Renderer
from corpus_server.web.visit import OWNER_COOKIE, Request, Visit, cookie

log = logging.getLogger(__name__)


class AccountConsole(Console):
    database: Database


@get("/admin/login", include_in_schema=False, sync_to_thread=True)
def login(
    request: Request,
    library: Given[Library],
    invites: Given[Invites],
    sign_ins: Given[SignIns],
    renderer: Given[Renderer],
    visit: Given[Visit],
    token: FromQuery[str] = "",
) -> Response[Any]:
    """Exchange a sign-in link for a cookie, or say how to get such a link."""
    browser = request.headers.get("user-agent", "").rpartition(") ")[2]  # such as "Chrome/126.0 Safari/537.36"
    cookie_value = sign_ins.exchange(token, browser) if token else None
    if cookie_value:
        first_page = "/admin/start" if is_unopened(library) and not invites.all() else "/admin"
        cookies = [cookie(OWNER_COOKIE, cookie_value, library.settings, LIFETIMES["sign-in"])]
        return Redirect(first_page, status_code=303, cookies=cookies)
    if visit.owner and visit.owner.kind == "sign-in":  # as after Back, or a second click on the link
        return redirect_to("/admin")
    status = 403 if token else 200
    logged = "logged" in request.query_params
    return renderer.page("console/login.html", visit, status, refused=bool(token), logged=logged, terms=LINK_TERMS)


@post("/admin/login/log", include_in_schema=False, sync_to_thread=True)
def log_a_link(sign_ins: Given[SignIns], settings: Given[Settings], limits: Given[RateLimits]) -> Response[Any]:
    """Write a sign-in link to the log. Anyone may ask, but only someone who can read the log can use it."""
    if not settings.log_sign_in:
        raise not_found()
    if limits.once_a_minute("sign-in links"):
        log.info("To sign in, open this link. %s: %s", LINK_TERMS, sign_ins.link(settings.site_url))
    return redirect_to("/admin/login?logged=1")


def _account(console: AccountConsole, token: str = "") -> Response[Any]:
    sign_ins = console.sign_ins
    return console.page("account", credentials=sign_ins.active(), changes=sign_ins.changes(), token=token)


@console_route("GET", "/account")
def account(console: AccountConsole) -> Response[Any]:
    return _account(console)


@console_route("POST", "/tokens")
def make_token(console: AccountConsole) -> Response[Any]:
    """Make an owner token and show it. The same form sent twice makes one."""
    sign_ins = console.sign_ins
    token = console.token
    with console.database.transaction():
        made = f"made the token {id_of(token)}"
        if not sign_ins.has_recorded(made):
            sign_ins.issue("token", console.field("label"), token)
            console.record(made)
    if not sign_ins.find("token", token):
        return redirect_to("/admin/account")  # it has been revoked since
    return _account(console, token)


@console_route("POST", "/credentials/{id:str}/revoke")
def revoke(console: AccountConsole) -> Response[Any]:
    if console.sign_ins.revoke(console.path_id):
        console.record(f"revoked the sign-in or token {console.path_id}")
    return redirect_to("/admin/account")


@console_route("POST", "/view-as")
def view_as(console: AccountConsole) -> Response[Any]:
    whom = console.field("whom")[:200]
    if whom != console.owner.viewing_as:
        console.sign_ins.view_as(console.owner, whom)
        console.record(f"began viewing as {whom or 'the owner'}")
    return redirect_to("/")


@console_route("GET", "/export.json")
def export(console: AccountConsole) -> Response[Any]:
    pieces = archives.export(console.database)
    return Stream(pieces, media_type="application/json", headers={"Content-Disposition": "attachment"})


ROUTES = [login, log_a_link, account, make_token, revoke, view_as, export]
