"""What holds for every request: no cross-origin writes, and the headers that keep a page to itself."""

from typing import Any

from litestar.types import ASGIApp, Message, Receive, Scope, Send
from starlette.responses import JSONResponse, Response

from corpus_server.settings import Settings
from corpus_server.web.misconfiguration import Misconfiguration

PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src 'self'; "
    "font-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_DEFAULTS = [
    (b"content-security-policy", PAGE_POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"vary", b"Cookie, Authorization"),
]
# A cache must ask again each time, since a note can be taken back at any moment.
_PUBLIC = [*_DEFAULTS, (b"cache-control", b"no-cache")]
_PERSONAL = [*_DEFAULTS, (b"cache-control", b"private, no-store"), (b"x-robots-tag", b"noindex")]
_PERSONAL_PATHS = ("/api/", "/i/", "/admin", "/mcp", "/conversations/", "/calls/")
_WIDGET_PATHS = ("/api/conversations", "/api/notes", "/api/chat", "/api/requests")
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, DELETE",
    "Access-Control-Allow-Headers": "Content-Type, Idempotency-Key, Last-Event-ID, X-Askme-Tab",
    "Access-Control-Max-Age": "600",
}


def guarded(app: ASGIApp, settings: Settings, noticed: Misconfiguration) -> ASGIApp:
    """Return the app with its headers added to every reply, and with other sites' writes refused."""
    widget_origins = {origin.rstrip("/").lower() for origin in settings.widget_origins}

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        added = _PERSONAL if _is_personal(scope) else _PUBLIC

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name.lower() for name, _ in message["headers"]}
                message["headers"] = [*message["headers"], *(pair for pair in added if pair[0] not in own)]
            await send(message)

        forwarded_for = headers.get(b"x-forwarded-for")
        client = scope["client"]
        if forwarded_for and client:
            noticed.forwarded(client[0], forwarded_for.decode("latin-1"))
        handler: Any = app
        request: Any = scope
        method = request.get("method")
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        foreign = origin and not _is_own(origin, headers.get(b"host", b"").decode("latin-1"), settings)
        if foreign and origin not in widget_origins and scope["path"].startswith(_WIDGET_PATHS):
            noticed.widget_refused(origin)
        if foreign and origin in widget_origins and scope["path"].startswith(_WIDGET_PATHS):
            # Another site's page never acts with a visitor's cookies.
            request = {**scope, "headers": [pair for pair in scope["headers"] if pair[0] != b"cookie"]}
            added = [*added, (b"access-control-allow-origin", headers[b"origin"])]
            handler = Response(status_code=204, headers=_PREFLIGHT) if method == "OPTIONS" else app
        elif foreign and method not in ("GET", "HEAD"):
            detail = "This request came from another site. The settings public_url and widget_origins say which may."
            handler = JSONResponse({"detail": detail}, 403)
        elif method == "HEAD" and scope["path"] != "/admin/login":  # a link checker must not use a link up
            request = {**scope, "method": "GET"}  # the server drops the body
        await handler(request, receive, send_with_headers)

    return guard


def _is_personal(scope: Scope) -> bool:
    """Return whether the reply may be for this one asker, so that no cache may keep it."""
    for name, value in scope["headers"]:
        if name == b"authorization":
            return True
        if name == b"cookie" and (b"askme_invite" in value or b"askme_owner" in value):
            return True
    return scope["path"].startswith(_PERSONAL_PATHS)


def _is_own(origin: str, host: str, settings: Settings) -> bool:
    schemes = ("https",) if settings.secure and f"//{host}" in settings.public_url else ("http", "https")
    return origin == settings.site_url.lower() or any(origin == f"{scheme}://{host}".lower() for scheme in schemes)
