"""What holds for every request: no cross-origin writes, and the headers for security and caching."""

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
_COMMON_HEADERS = [
    (b"content-security-policy", PAGE_POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"vary", b"Cookie, Authorization"),
]
# A cache must ask again each time, since a note can be taken back at any moment.
_PUBLIC_HEADERS = [*_COMMON_HEADERS, (b"cache-control", b"no-cache")]
_PERSONAL_HEADERS = [*_COMMON_HEADERS, (b"cache-control", b"private, no-store"), (b"x-robots-tag", b"noindex")]
_PERSONAL_PATHS = ("/api/", "/i/", "/admin", "/mcp", "/conversations/", "/calls/")
_WIDGET_PATHS = ("/api/conversations", "/api/notes", "/api/chat", "/api/requests")
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, DELETE",
    "Access-Control-Allow-Headers": "Content-Type, Idempotency-Key, Last-Event-ID, X-Askme-Tab",
    "Access-Control-Max-Age": "600",
}


def guarded(app: ASGIApp, settings: Settings, misconfiguration: Misconfiguration) -> ASGIApp:
    """Return the app with its headers added to every reply, and with other sites' writes refused."""
    widget_origins = {origin.rstrip("/").lower() for origin in settings.widget_origins}

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        added = _PERSONAL_HEADERS if _is_personal(scope) else _PUBLIC_HEADERS

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                already_set = {name.lower() for name, _ in message["headers"]}
                missing = [(name, value) for name, value in added if name not in already_set]
                message["headers"] = [*message["headers"], *missing]
            await send(message)

        forwarded_for = headers.get(b"x-forwarded-for")
        client = scope["client"]
        if forwarded_for and client:
            misconfiguration.forwarded(client[0], forwarded_for.decode("latin-1"))

        handler: Any = app
        request: Any = scope
        method = request.get("method")
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        host = headers.get(b"host", b"").decode("latin-1")
        is_foreign = bool(origin) and not _is_own(origin, host, settings)
        is_from_a_widget = is_foreign and scope["path"].startswith(_WIDGET_PATHS)
        if is_from_a_widget and origin not in widget_origins:
            misconfiguration.widget_refused(origin)
        if is_from_a_widget and origin in widget_origins:
            # Another site's page never acts with a visitor's cookies.
            request = {**scope, "headers": [(name, value) for name, value in scope["headers"] if name != b"cookie"]}
            added = [*added, (b"access-control-allow-origin", headers[b"origin"])]
            handler = Response(status_code=204, headers=_PREFLIGHT) if method == "OPTIONS" else app
        elif is_foreign and method not in ("GET", "HEAD"):
            detail = "This request came from another site. The settings public_url and widget_origins say which may."
            handler = JSONResponse({"detail": detail}, 403)
        elif method == "HEAD" and scope["path"] != "/admin/login":
            # HEAD is served as GET, and the server drops the body. A GET would use up a sign-in link, which a link
            # checker must not do.
            request = {**scope, "method": "GET"}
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
    """Return whether an origin is this site's address, or the host that the request was sent to."""
    is_https_only = settings.secure and f"//{host}" in settings.public_url
    schemes = ("https",) if is_https_only else ("http", "https")
    return origin == settings.site_url.lower() or any(origin == f"{scheme}://{host}".lower() for scheme in schemes)
