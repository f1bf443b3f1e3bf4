"""One call of a connected action. Only the `show` fields of its reply are kept, as text."""

import http.client
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import quote, urlencode, urlsplit

import msgspec
from msgspec import Struct

from corpus_server.actions.connected.network import connected_to
from corpus_server.actions.inbox import Values
from corpus_server.corpus.text import shorten
from corpus_server.errors import AskmeError
from corpus_server.settings import Connection

MAX_REPLY_BYTES = 100_000
MAX_SHOWN_CHARACTERS = 300
# The statuses with which a working service refuses a visitor's values. Others, such as 401, are the owner's to mend.
_REFUSALS_OF_VALUES = {"write": (400, 409, 422), "lookup": (400, 404, 409, 410, 422)}
_AS_WRITTEN = "%/?&=:@+,;!$'()*[]"  # the characters of the owner's URL that are not percent-encoded


class CallResult(Struct, frozen=True):
    state: str  # "sent", "failed", "unknown", "cancelled", or "pending" if it is safe to try again
    problem: str = ""  # for the owner. It never holds the service's or a library's words, which could hold the secret.
    shown: dict[str, str] = {}
    refusal: int = 0  # the status with which a working service said no to these values


def call(
    connection: Connection, values: Values, key: str, secret: str = "", begin: Callable[[], bool] = lambda: True
) -> CallResult:
    """Call the service, and return how that went.

    `key` is a write's idempotency key. `begin` is called just before anything is sent, and returns False to cancel.
    """
    if connection.secret_env and not (secret and secret.isascii() and secret.isprintable()):
        return CallResult("failed", f"{connection.secret_env} is not set, or is not one line of plain text")
    begun = False
    try:
        with connected_to(connection.url, allow_private=connection.allow_private) as http_connection:
            begun = begin()
            if not begun:
                return CallResult("cancelled")
            _send(http_connection, connection, values, key, secret)
            with http_connection.getresponse() as response:
                return _outcome(response, connection, secret)
    except AskmeError as error:
        return CallResult("failed", str(error))
    except (OSError, http.client.HTTPException, ValueError) as error:
        cause = "no whole reply came in time" if begun else "it cannot be reached"
        problem = f"{cause} ({type(error).__name__})"
        if connection.kind == "lookup":
            return CallResult("failed", problem)
        state = "unknown" if begun else "pending"
        return CallResult(state, problem)


def _send(client: http.client.HTTPConnection, connection: Connection, values: Values, key: str, secret: str) -> None:
    url = urlsplit(connection.url)
    headers = {"Accept": "application/json", "User-Agent": "askme"}
    if secret:
        headers["Authorization"] = f"Bearer {secret}"
    path = quote(url.path or "/", _AS_WRITTEN)
    query = quote(url.query, _AS_WRITTEN)
    if connection.kind == "lookup":
        query = "&".join(filter(None, [query, urlencode(values)]))
        client.request("GET", f"{path}?{query}".removesuffix("?"), headers=headers)
    else:
        headers |= {"Content-Type": "application/json", "Idempotency-Key": key}
        client.request("POST", f"{path}?{query}".removesuffix("?"), msgspec.json.encode(values), headers)


def _outcome(response: http.client.HTTPResponse, connection: Connection, secret: str) -> CallResult:
    """Return what a response means. A refusal of the visitor's values fails a write, but is an answer to a lookup."""
    is_write = connection.kind == "write"
    said = f"the service said {response.status}"
    if HTTPStatus.OK <= response.status < HTTPStatus.MULTIPLE_CHOICES:
        return _accepted(response, connection, secret)
    if not HTTPStatus.BAD_REQUEST <= response.status < HTTPStatus.INTERNAL_SERVER_ERROR:
        # A service may act, and then crash or redirect. Only a refusal says that it did not.
        state = "unknown" if is_write else "failed"
        return CallResult(state, said)
    if response.status not in _REFUSALS_OF_VALUES[connection.kind]:
        return CallResult("failed", said)
    shown = {}
    with suppress(OSError, http.client.HTTPException):
        shown = _shown(_read_json(response.read(MAX_REPLY_BYTES)), connection, secret)
    outcome = "failed" if is_write else "sent"
    return CallResult(outcome, said, shown, response.status)


def _accepted(response: http.client.HTTPResponse, connection: Connection, secret: str) -> CallResult:
    """Return the result of a 2xx response. A reply that is too long or is not JSON fails a lookup, but not a write."""
    is_write = connection.kind == "write"
    body = response.read(MAX_REPLY_BYTES + 1)
    if len(body) > MAX_REPLY_BYTES:
        state = "sent" if is_write else "failed"
        return CallResult(state, f"its reply passes the limit of {MAX_REPLY_BYTES // 1000} kB")
    if response.length:  # the bytes that Content-Length promised and that never came
        raise http.client.IncompleteRead(b"")
    reply = _read_json(body)
    if reply is None and response.headers.get_content_type() == "text/plain":
        reply = {"text": body.decode(errors="replace")}
        if not is_write and "text" not in connection.show:
            return CallResult("failed", 'its reply is not JSON. To show plain text, write show = ["text"]')
    if reply is None and not is_write:
        return CallResult("failed", "its reply is not JSON")
    return CallResult("sent", shown=_shown(reply, connection, secret))


def _read_json(body: bytes) -> object:
    """Return a body decoded, or None if it is not JSON. An empty body counts as `{}`."""
    try:
        return msgspec.json.decode(body.strip() or b"{}")
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None


def _shown(reply: object, connection: Connection, secret: str) -> dict[str, str]:
    shown = {}
    for name in connection.show:
        text = _as_text(_at(reply, name))
        if text:
            if secret:
                text = text.replace(secret, "[secret]")
            shown[name] = shorten(text, MAX_SHOWN_CHARACTERS)
    return shown


def _at(reply: object, name: str) -> object:
    """Return a field of a reply. `a.b` is the field `b` of the object `a`."""
    if not isinstance(reply, dict):
        return None
    first, _, rest = name.partition(".")
    if name in reply:
        return reply[name]
    return _at(reply.get(first), rest)


def _as_text(value: object) -> str:
    """Return a value as text. An object gives nothing, since no one has named its fields."""
    match value:
        case bool():
            return "yes" if value else "no"
        case str() | int() | float():
            return "".join(filter(str.isprintable, " ".join(str(value).split())))
        case list():
            return ", ".join(_as_text(item) for item in value if not isinstance(item, list | dict))
    return ""
