"""Who a request is from."""

from typing import Any

from litestar import Request as LitestarRequest
from litestar.datastructures import Cookie
from msgspec import Struct

from corpus_server.access.invites import Invite
from corpus_server.access.scope import Audience, Scope
from corpus_server.site import Site
from corpus_server.web.problems import Problem

Request = LitestarRequest[Any, Any, Any]
INVITE_COOKIE = "askme_invite"
VISITOR_COOKIE = "askme_visitor"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow


class Visit(Struct, frozen=True):
    audience: Audience
    scope: Scope
    invite: Invite | None = None
    invite_token: str = ""
    lapsed: bool = False  # its cookie holds an invite that has ended

    @property
    def anonymous(self) -> bool:
        return self.audience == Audience() and not self.lapsed


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def identify(request: Request, site: Site) -> Visit:
    bearer = bearer_token(request)
    token = request.cookies.get(INVITE_COOKIE, "") if bearer is None else bearer
    if invite := site.invites.by_token(token) if token else None:
        return Visit(invite.audience, site.library.scope(invite.audience), invite, token)
    if bearer is not None:
        raise Problem(401, "This token is unknown, expired or revoked. Ask the site's owner for a new invite.")
    return Visit(Audience(), site.library.scope(Audience()), lapsed=bool(token))


def cookie(name: str, value: str, site: Site, seconds: int = COOKIE_SECONDS) -> Cookie:
    return Cookie(name, value=value, max_age=seconds, httponly=True, samesite="lax", secure=site.settings.secure)
