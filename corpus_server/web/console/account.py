"""Signing in and out, viewing as someone else, tokens, and the log of changes."""

import logging
from typing import Any

from litestar import Response, get, post
from litestar.params import FromQuery
from litestar.response import Redirect, Stream

from corpus_server.owner import backups
from corpus_server.owner.first_steps import is_unopened
from corpus_server.owner.sign_ins import LIFETIMES, LINK_TERMS, id_of
from corpus_server.web.console.frame import Console, console_route, see
from corpus_server.web.dependencies import TheVisit, TheWeb
from corpus_server.web.problems import not_found
from corpus_server.web.visit import OWNER_COOKIE, Request, cookie

log = logging.getLogger(__name__)


@get("/admin/login", include_in_schema=False, sync_to_thread=True)
def login(request: Request, web: TheWeb, visit: TheVisit, token: FromQuery[str] = "") -> Response[Any]:
    if signed_in := token and web.site.sign_ins.exchange(
        token, request.headers.get("user-agent", "").rpartition(") ")[2]
    ):
        first = "/admin/start" if is_unopened(web.site.library) and not web.site.invites.all() else "/admin"
        cookies = [cookie(OWNER_COOKIE, signed_in, web.site, LIFETIMES["sign-in"])]
        return Redirect(first, status_code=303, cookies=cookies)
    if (owner := visit.owner) and owner.kind == "sign-in":  # as after Back, or a second click on the link
        return see("/admin")
    values = {"refused": bool(token), "logged": "logged" in request.query_params, "terms": LINK_TERMS}
    return web.page("console/login.html", visit, 403 if token else 200, **values)


@post("/admin/login/log", include_in_schema=False, sync_to_thread=True)
def log_a_link(web: TheWeb) -> Response[Any]:
    """Anyone may ask, but only who reads the log gains by it."""
    site = web.site
    if not site.settings.log_sign_in:
        raise not_found()
    if web.limits.once_a_minute("sign-in links"):
        log.info("To sign in, open this link. %s: %s", LINK_TERMS, site.sign_ins.link(site.settings.site_url))
    return see("/admin/login?logged=1")


def _account(console: Console, token: str = "") -> Response[Any]:
    sign_ins = console.site.sign_ins
    return console.page("account", credentials=sign_ins.active(), changes=sign_ins.changes(), token=token)


@console_route("GET", "/account")
def account(console: Console) -> Response[Any]:
    return _account(console)


@console_route("POST", "/tokens")
def make_token(console: Console) -> Response[Any]:
    sign_ins, token = console.site.sign_ins, console.token
    with console.site.state.transaction():
        if not sign_ins.has_recorded(made := f"made the token {id_of(token)}"):
            sign_ins.issue("token", console.field("label"), token)
            console.record(made)
    if not sign_ins.find("token", token):
        return see("/admin/account")  # it has been revoked since
    return _account(console, token)


@console_route("POST", "/credentials/{subject:str}/revoke")
def revoke(console: Console) -> Response[Any]:
    if console.site.sign_ins.revoke(console.subject):
        console.record(f"revoked the sign-in or token {console.subject}")
    return see("/admin/account")


@console_route("POST", "/view-as")
def view_as(console: Console) -> Response[Any]:
    if (whom := console.field("whom")[:200]) != console.owner.viewing_as:
        console.site.sign_ins.view_as(console.owner, whom)
        console.record(f"began viewing as {whom or 'the owner'}")
    return see("/")


@console_route("GET", "/export.json")
def export(console: Console) -> Response[Any]:
    pieces = backups.export(console.site.state)
    return Stream(pieces, media_type="application/json", headers={"Content-Disposition": "attachment"})


ROUTES = [login, log_a_link, account, make_token, revoke, view_as, export]
