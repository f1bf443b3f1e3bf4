"""Who a request is from."""

from functools import cached_property
from typing import Any
from urllib.parse import quote

from litestar import Request as LitestarRequest
from litestar.datastructures import Cookie
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.invites import Invite
from corpus_server.access.scope import OWNER, Audience, Scope
from corpus_server.access.shares import Caller
from corpus_server.access.tokens import hashed
from corpus_server.conversations.runner import INVITE_ENDED
from corpus_server.conversations.store import Conversation
from corpus_server.index.library import Library
from corpus_server.owner.sign_ins import Credential
from corpus_server.site import Site
from corpus_server.web.problems import Problem
from corpus_server.web.rate_limits import network
from corpus_server.web.signing import Signer

Request = LitestarRequest[Any, Any, Any]
INVITE_COOKIE = "askme_invite"
VISITOR_COOKIE = "askme_visitor"
OWNER_COOKIE = "askme_owner"
TAB_HEADER = "x-askme-tab"  # stands in for the visitor cookie on other sites
NEW_TAB = "new"
VIEW_HEADER = "x-askme-view"
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow


class Visit(Struct, frozen=True, dict=True):
    library: Library
    audience: Audience = Audience()
    invite: Invite | None = None
    invite_token: str = ""
    lapsed: bool = False  # its cookie holds an invite that has ended
    owner: Credential | None = None  # whoever they are viewing as
    signer: Signer | None = None  # of the owner's sign-in
    caller: Caller = Caller()

    @cached_property
    def scope(self) -> Scope:
        return self.library.scope(self.audience)

    @property
    def anonymous(self) -> bool:
        return not (self.invite or self.lapsed or self.owner)

    @property
    def view(self) -> str:
        return _view_name(self.audience.role, self.audience.invite, by_owner=bool(self.owner))

    def can_open(self, conversation: Conversation) -> bool:
        """A conversation closes with its invite or sign-in."""
        return not _is_bound(conversation) or view_of(conversation) == self.view

    def audience_in(self, conversation: Conversation) -> Audience:
        """It keeps the audience that it was made for."""
        return self.audience if _is_bound(conversation) else Audience()


def _is_bound(conversation: Conversation) -> bool:
    return conversation.invite is not None or conversation.by_owner


def view_of(conversation: Conversation) -> str:
    return _view_name(conversation.role, conversation.invite, by_owner=conversation.by_owner)


def _view_name(role: str, invite: str | None, *, by_owner: bool) -> str:
    """What a page was made for."""
    return "owner:" * by_owner + (invite or quote(role))


def identify(request: Request, site: Site) -> Visit:
    """A page says which view its banner shows, and is never answered from another."""
    visit, shown = _presented(request, site), request.headers.get(VIEW_HEADER)
    if shown is None or shown == visit.view:
        return replace(visit, caller=_caller_of(request, visit, site))
    if visit.lapsed and site.invites.get(shown):
        raise Problem(403, INVITE_ENDED, code="closed")
    raise Problem(409, "What you may see has changed since this page was opened. Reload it.", code="view")


def _presented(request: Request, site: Site) -> Visit:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    in_path = request.scope.get("path_params", {}).get("invite_token")
    has_bearer = scheme.lower() == "bearer" or bool(in_path)
    signed_in = "" if has_bearer else request.cookies.get(OWNER_COOKIE, "")
    if owner := site.sign_ins.find("sign-in", signed_in) if signed_in else None:
        return replace(_owners_visit(owner, site), signer=Signer(signed_in))
    token = (in_path or bearer.strip()) if has_bearer else request.cookies.get(INVITE_COOKIE, "")
    if invite := site.invites.by_token(token) if token else None:
        site.invites.note_use(invite, by_a_person=request.scope.get("method") == "POST")  # a mail scanner only reads
        return Visit(site.library, invite.audience, invite, token)
    if not has_bearer:
        return Visit(site.library, lapsed=bool(token))
    if not in_path and (owner := site.sign_ins.find("token", token)):  # an address ends up in logs
        return _owners_visit(owner, site)
    raise Problem(401, "This token is unknown, expired or revoked. Ask the site's owner for a new invite.")


def _owners_visit(owner: Credential, site: Site) -> Visit:
    kind, _, name = owner.viewing_as.partition(":")
    if kind == "invite" and (invite := site.invites.get(name)) and invite.state == "active":
        return Visit(site.library, invite.audience, invite, owner=owner)
    if kind == "role":
        return Visit(site.library, Audience(name), owner=owner)
    return Visit(site.library, Audience() if kind else OWNER, owner=owner)


def _caller_of(request: Request, visit: Visit, site: Site) -> Caller:
    """An invite has limits of its own, so that its holder's neighbours cannot lock it out."""
    if visit.owner or site.settings.rate_limit == "off":
        return Caller()
    visitor = visitor_of(request) if visitor_token(request) not in ("", NEW_TAB) else ""
    if visit.invite:
        return Caller(f"invite {visit.invite.id}", visitor, invited=True)
    return Caller(f"address {network(request.client.host if request.client else '')}", visitor)


def visitor_of(request: Request) -> str:
    return hashed(visitor_token(request))


def visitor_token(request: Request) -> str:
    return request.headers.get(TAB_HEADER) or request.cookies.get(VISITOR_COOKIE, "")


def cookie(name: str, value: str, site: Site, seconds: int = COOKIE_SECONDS) -> Cookie:
    return Cookie(name, value=value, max_age=seconds, httponly=True, samesite="lax", secure=site.settings.secure)
