"""What holds for every request: no cross-origin writes, and the headers that keep a page to itself."""

from typing import Any
from urllib.parse import urlsplit

from litestar.types import ASGIApp, Message, Receive, Scope, Send
from starlette.responses import JSONResponse

from corpus_server.settings import Settings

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
_PERSONAL_PATHS = ("/api/", "/i/", "/admin", "/mcp", "/conversations/")


def guarded(app: ASGIApp, settings: Settings) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        cookies = headers.get(b"cookie", b"")
        credentials = b"authorization" in headers or b"askme_invite" in cookies or b"askme_owner" in cookies
        defaults = _PERSONAL if credentials or scope["path"].startswith(_PERSONAL_PATHS) else _PUBLIC

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name.lower() for name, _ in message["headers"]}
                message["headers"] = [*message["headers"], *(pair for pair in defaults if pair[0] not in own)]
            await send(message)

        handler: Any = app
        origin = headers.get(b"origin", b"").decode("latin-1")
        writes = scope.get("method") not in ("GET", "HEAD")
        if origin and writes and not _is_own(origin, headers.get(b"host", b"").decode("latin-1"), settings):
            detail = "This request came from another site. If it is this one's address, set ASKME_PUBLIC_URL."
            handler = JSONResponse({"detail": detail}, 403)
        elif scope.get("method") == "HEAD":
            scope = {**scope, "method": "GET"}  # type: ignore[assignment]  # the server drops the body
        await handler(scope, receive, send_with_headers)

    return guard


def _is_own(origin: str, host: str, settings: Settings) -> bool:
    if (
        settings.secure
        and not origin.startswith("https://")
        and origin.endswith("//" + urlsplit(settings.public_url).netloc)
    ):
        return False
    return origin.lower() in (f"http://{host}".lower(), f"https://{host}".lower(), settings.site_url.lower())
