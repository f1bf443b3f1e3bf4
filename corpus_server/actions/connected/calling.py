"""One call of a connected action. Of its reply only the `show` fields go on, as text."""

import http.client
import os
from collections.abc import Callable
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
_AS_WRITTEN = "%/?&=:@+,;!$'()*[]"


class Outcome(Struct, frozen=True):
    state: str  # "sent", "failed", "unknown", or "pending" if surely nothing was sent
    problem: str = ""  # for the owner. It never holds the service's or a library's words, which could hold the secret.
    shown: dict[str, str] = {}


def call(connection: Connection, values: Values, key: str, begin: Callable[[], bool] = lambda: True) -> Outcome:
    """`begin` is asked just before anything is sent."""
    secret = os.environ.get(connection.secret_env, "").strip()
    if connection.secret_env and not (secret and secret.isascii() and secret.isprintable()):
        return Outcome("failed", f"{connection.secret_env} is not set, or is not one line of plain text")
    begun = False
    try:
        with connected_to(connection.url, allow_private=connection.allow_private) as http_connection:
            if not (begun := begin()):
                return Outcome("cancelled")
            _send(http_connection, connection, values, key, secret)
            with http_connection.getresponse() as response:
                return _outcome(response, connection, secret)
    except AskmeError as error:
        return Outcome("failed", str(error))
    except (OSError, http.client.HTTPException, ValueError) as error:
        problem = f"{'no whole reply came in time' if begun else 'it cannot be reached'} ({type(error).__name__})"
        if connection.kind == "lookup":
            return Outcome("failed", problem)
        return Outcome("unknown" if begun else "pending", problem)


def _send(client: http.client.HTTPConnection, connection: Connection, values: Values, key: str, secret: str) -> None:
    url, headers = urlsplit(connection.url), {"Accept": "application/json", "User-Agent": "askme"}
    headers |= {"Authorization": f"Bearer {secret}"} if secret else {}
    path, query = quote(url.path or "/", _AS_WRITTEN), quote(url.query, _AS_WRITTEN)
    if connection.kind == "lookup":
        query = "&".join(filter(None, [query, urlencode(values)]))
        client.request("GET", f"{path}?{query}".removesuffix("?"), headers=headers)
    else:
        headers |= {"Content-Type": "application/json", "Idempotency-Key": key}
        client.request("POST", f"{path}?{query}".removesuffix("?"), msgspec.json.encode(values), headers)


def _outcome(response: http.client.HTTPResponse, connection: Connection, secret: str) -> Outcome:
    is_write = connection.kind == "write"
    if not HTTPStatus.OK <= response.status < HTTPStatus.MULTIPLE_CHOICES:
        # A service may act, and then crash or redirect. Only a refusal says that it did not.
        is_refused = HTTPStatus.BAD_REQUEST <= response.status < HTTPStatus.INTERNAL_SERVER_ERROR
        state = "unknown" if is_write and not is_refused else "failed"
        return Outcome(state, f"the service said {response.status}")
    body, unreadable = response.read(MAX_REPLY_BYTES + 1), "sent" if is_write else "failed"
    if len(body) > MAX_REPLY_BYTES:
        return Outcome(unreadable, f"its reply passes the limit of {MAX_REPLY_BYTES // 1000} kB")
    if response.length:
        raise http.client.IncompleteRead(b"")
    try:
        reply = msgspec.json.decode(body.strip() or b"{}")
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return Outcome(unreadable, "its reply is not JSON")
    texts = ((name, _as_text(_at(reply, name))) for name in connection.show)
    hidden = ((name, text.replace(secret, "[secret]") if secret else text) for name, text in texts if text)
    return Outcome("sent", shown={name: shorten(text, MAX_SHOWN_CHARACTERS) for name, text in hidden})


def _at(reply: object, name: str) -> object:
    """`a.b` is the field `b` of the object `a`."""
    if not isinstance(reply, dict):
        return None
    first, _, rest = name.partition(".")
    return reply[name] if name in reply else _at(reply.get(first), rest)


def _as_text(value: object) -> str:
    """An object is not shown, since no one has named its fields."""
    match value:
        case bool():
            return "yes" if value else "no"
        case str() | int() | float():
            return "".join(filter(str.isprintable, " ".join(str(value).split())))
        case list():
            return ", ".join(_as_text(one) for one in value if not isinstance(one, list | dict))
    return ""
