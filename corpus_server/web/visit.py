"""Who a request is from."""

from typing import Any

from litestar import Request as LitestarRequest
from litestar.datastructures import Cookie
from msgspec import Struct

from corpus_server.access.invites import Invite
from corpus_server.access.scope import OWNER, Audience, Scope
from corpus_server.owner.sign_ins import Credential
from corpus_server.site import Site
from corpus_server.web.problems import Problem

Request = LitestarRequest[Any, Any, Any]
INVITE_COOKIE = "askme_invite"
VISITOR_COOKIE = "askme_visitor"
OWNER_COOKIE = "askme_owner"
TAB_HEADER = "x-askme-tab"  # stands in for the visitor cookie on other sites
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow


class Visit(Struct, frozen=True):
    audience: Audience
    scope: Scope
    invite: Invite | None = None
    invite_token: str = ""
    lapsed: bool = False  # its cookie holds an invite that has ended
    owner: Credential | None = None  # whoever they are viewing as

    @property
    def anonymous(self) -> bool:
        return not (self.invite or self.lapsed or self.owner)


def identify(request: Request, site: Site) -> Visit:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    in_path = request.scope.get("path_params", {}).get("invite_token")
    has_bearer = scheme.lower() == "bearer" or bool(in_path)
    signed_in = "" if has_bearer else request.cookies.get(OWNER_COOKIE, "")
    if owner := site.sign_ins.find("sign-in", signed_in) if signed_in else None:
        return _owners_visit(owner, site)
    token = (in_path or bearer.strip()) if has_bearer else request.cookies.get(INVITE_COOKIE, "")
    if invite := site.invites.by_token(token) if token else None:
        site.invites.note_use(invite)
        return Visit(invite.audience, site.library.scope(invite.audience), invite, token)
    if not has_bearer:
        return Visit(Audience(), site.library.scope(Audience()), lapsed=bool(token))
    if not in_path and (owner := site.sign_ins.find("token", token)):  # an address ends up in logs
        return _owners_visit(owner, site)
    raise Problem(401, "This token is unknown, expired or revoked. Ask the site's owner for a new invite.")


def _owners_visit(owner: Credential, site: Site) -> Visit:
    kind, _, name = owner.viewing_as.partition(":")
    invite = site.invites.get(name) if kind == "invite" else None
    invite = invite if invite and invite.state == "active" else None
    audience = invite.audience if invite else Audience(name) if kind == "role" else Audience() if kind else OWNER
    return Visit(audience, site.library.scope(audience), invite, owner=owner)


def visitor_token(request: Request) -> str:
    return request.headers.get(TAB_HEADER) or request.cookies.get(VISITOR_COOKIE, "")


def cookie(name: str, value: str, site: Site, seconds: int = COOKIE_SECONDS) -> Cookie:
    return Cookie(name, value=value, max_age=seconds, httponly=True, samesite="lax", secure=site.settings.secure)
