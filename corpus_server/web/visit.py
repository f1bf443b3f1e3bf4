"""Who a request is from."""

from functools import cached_property
from typing import Any
from urllib.parse import quote

from litestar import Request as LitestarRequest
from litestar.datastructures import Cookie
from msgspec import Struct
from msgspec.structs import replace

from corpus_server.access.invites import Invite, Invites
from corpus_server.access.scope import OWNER, Audience, Scope
from corpus_server.access.shares import Caller
from corpus_server.access.tokens import hashed
from corpus_server.console.sign_ins import Credential, SignIns
from corpus_server.conversations.runner import INVITE_ENDED
from corpus_server.conversations.store import Conversation
from corpus_server.library.library import Library
from corpus_server.settings import Settings
from corpus_server.web.problems import Problem
from corpus_server.web.rate_limits import network
from corpus_server.web.signing import Signer

Request = LitestarRequest[Any, Any, Any]
INVITE_COOKIE = "askme_invite"
VISITOR_COOKIE = "askme_visitor"
OWNER_COOKIE = "askme_owner"
TAB_HEADER = "x-askme-tab"  # stands in for the visitor cookie on other sites
NEW_TAB = "new"  # the value of that header until a token has been given out
VIEW_HEADER = "x-askme-view"  # the `Visit.view` that the calling page was made for
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow


class Visit(Struct, frozen=True, dict=True):
    """Who sent a request, and so what it may read. With no more than a library, it is a stranger's."""

    library: Library
    audience: Audience = Audience()
    invite: Invite | None = None
    invite_token: str = ""
    lapsed: bool = False  # its cookie holds an invite that has ended
    owner: Credential | None = None  # the owner's sign-in or token, also while they view the site as someone else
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
        """The name of this reader's view: an invite's id or a role, with `owner:` in front for the owner."""
        return _view_name(self.audience.role, self.audience.invite, by_owner=bool(self.owner))

    def can_open(self, conversation: Conversation) -> bool:
        """Return whether a conversation is still open. It closes with its invite or sign-in."""
        return not _is_tied_to_invite_or_owner(conversation) or view_of(conversation) == self.view

    def audience_in(self, conversation: Conversation) -> Audience:
        """Return whom a conversation answers. One that was begun by a stranger stays a stranger's."""
        return self.audience if _is_tied_to_invite_or_owner(conversation) else Audience()


def _is_tied_to_invite_or_owner(conversation: Conversation) -> bool:
    return conversation.invite is not None or conversation.by_owner


def view_of(conversation: Conversation) -> str:
    return _view_name(conversation.role, conversation.invite, by_owner=conversation.by_owner)


def _view_name(role: str, invite: str | None, *, by_owner: bool) -> str:
    """Return the name by which a page says whom it was made for."""
    name = invite or quote(role)
    return f"owner:{name}" if by_owner else name


class Gate:
    """Tells from a request's cookies and tokens who it is from."""

    def __init__(self, library: Library, invites: Invites, sign_ins: SignIns) -> None:
        self._library = library
        self._invites = invites
        self._sign_ins = sign_ins

    def identify(self, request: Request) -> Visit:
        """Return the visit, going by the request's token or cookies.

        A page's scripts send the view that the page was made for. If that has changed since, as when the owner signs in
        in another tab, the request is refused, so that no answer comes from another view than the page's banner shows.
        """
        visit = self._presented(request)
        view_of_page = request.headers.get(VIEW_HEADER)
        if view_of_page is None or view_of_page == visit.view:
            return replace(visit, caller=self._caller_of(request, visit))
        if visit.lapsed and self._invites.get(view_of_page):
            raise Problem(403, INVITE_ENDED, code="closed")
        raise Problem(409, "What you may see has changed since this page was opened. Reload it.", code="view")

    def identify_or_stranger(self, request: Request) -> Visit:
        """Return the visit for an error page, which must be shown even if identifying is what failed."""
        try:
            return self.identify(request)
        except Exception:
            return Visit(self._library)

    def _presented(self, request: Request) -> Visit:
        """Go by a token in the address, or else by one in the header, or else by the cookies."""
        in_path = request.scope.get("path_params", {}).get("invite_token")
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if in_path:  # an address ends up in logs, so the owner's token does not count there
            visit = self._under_invite(in_path, request)
        elif scheme.lower() == "bearer":
            visit = self._under_invite(bearer.strip(), request) or self._with_owners_token(bearer.strip())
        else:
            visit = self._by_cookies(request)
        if not visit:
            raise Problem(401, "This token is unknown, expired or revoked. Ask the site's owner for a new invite.")
        return visit

    def _by_cookies(self, request: Request) -> Visit:
        signed_in = request.cookies.get(OWNER_COOKIE, "")
        owner = self._sign_ins.find("sign-in", signed_in) if signed_in else None
        if owner:
            return replace(self._owners_visit(owner), signer=Signer(signed_in))
        token = request.cookies.get(INVITE_COOKIE, "")
        return self._under_invite(token, request) or Visit(self._library, lapsed=bool(token))

    def _under_invite(self, token: str, request: Request) -> Visit | None:
        """Return the visit of an invite's holder, and record that the invite was used. None if the token opens none."""
        invite = self._invites.active_by_token(token) if token else None
        if not invite:
            return None
        is_a_person = request.scope.get("method") == "POST"  # a mail scanner only reads
        self._invites.record_use(invite, by_a_person=is_a_person)
        return Visit(self._library, invite.audience, invite, token)

    def _with_owners_token(self, token: str) -> Visit | None:
        owner = self._sign_ins.find("token", token)
        return self._owners_visit(owner) if owner else None

    def _owners_visit(self, owner: Credential) -> Visit:
        """Return the owner's visit, as whomever they have chosen to view the site as."""
        if not owner.viewing_as:
            return Visit(self._library, OWNER, owner=owner)
        kind, _, name = owner.viewing_as.partition(":")
        if kind == "role":
            return Visit(self._library, Audience(name), owner=owner)
        invite = self._invites.get(name) if kind == "invite" else None
        if invite and invite.state == "active":
            return Visit(self._library, invite.audience, invite, owner=owner)
        return Visit(self._library, Audience(), owner=owner)

    def _caller_of(self, request: Request, visit: Visit) -> Caller:
        """Return whose limits apply. An invite has its own, so others at the same IP address cannot use them up."""
        if visit.owner or self._library.settings.rate_limit == "off":
            return Caller()
        visitor = "" if visitor_token(request) in ("", NEW_TAB) else visitor_of(request)
        if visit.invite:
            return Caller(f"invite {visit.invite.id}", visitor, invited=True)
        address = request.client.host if request.client else ""
        return Caller(f"address {network(address)}", visitor)


def visitor_of(request: Request) -> str:
    """Return the id under which a browser's conversations are stored, which is the hash of its token."""
    return hashed(visitor_token(request))


def visitor_token(request: Request) -> str:
    return request.headers.get(TAB_HEADER) or request.cookies.get(VISITOR_COOKIE, "")


def cookie(name: str, value: str, settings: Settings, seconds: int = COOKIE_SECONDS) -> Cookie:
    return Cookie(name, value=value, max_age=seconds, httponly=True, samesite="lax", secure=settings.secure)
