"""A connection to the configured host and no other: looked up once, checked, and cut off at a deadline."""

import http.client
import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import urlsplit

from corpus_server.errors import AskmeError

DEADLINE_SECONDS = 10.0
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")  # the last four bytes of such an address are an IPv4 address
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")


@contextmanager
def connected_to(url: str, *, allow_private: bool) -> Iterator[http.client.HTTPConnection]:
    """Yield an open connection on which nothing has been sent. http.client follows no redirect and uses no proxy."""
    parts = urlsplit(url)
    deadline = time.monotonic() + DEADLINE_SECONDS
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    with ExitStack() as stack:
        connection = stack.enter_context(closing(kind(parts.hostname or "", parts.port or kind.default_port)))
        found = socket.getaddrinfo(connection.host, connection.port, type=socket.SOCK_STREAM)
        addresses = [str(place[0]) for *_, place in found]
        if not (allow_private or all(map(is_public, addresses))):
            raise AskmeError(f"{connection.host} is not at a public address. `allow_private = true` would allow it")
        connection.sock = _first_to_answer(addresses, connection.port, deadline)
        # A socket's own timeout begins anew with each byte, so a slow reply could last for ever.
        # The timer gets a duplicate, which still works after TLS has taken the original over.
        duplicate = stack.enter_context(connection.sock.dup())
        timer = threading.Timer(deadline - time.monotonic(), _cut, [duplicate])
        stack.callback(timer.cancel)
        timer.start()
        if parts.scheme == "https":
            connection.sock = ssl.create_default_context().wrap_socket(connection.sock, server_hostname=connection.host)
        yield connection


def is_public(text: str) -> bool:
    """Return whether an IP address is on the public internet. An IPv6 address that wraps an IPv4 one goes by that."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        inner = address.ipv4_mapped or address.sixtofour or translated
        if inner:
            return is_public(str(inner))
        return address.is_global and address in _GLOBAL_UNICAST
    return address.is_global and not address.is_multicast


def _first_to_answer(addresses: list[str], port: int, deadline: float) -> socket.socket:
    """Connect to the first address that answers. Half of the time that is left goes to each but the last."""
    for address in addresses[:-1]:
        with suppress(OSError):
            connection = socket.create_connection((address, port), _left(deadline) / 2)
            connection.settimeout(DEADLINE_SECONDS)
            return connection
    return socket.create_connection((addresses[-1], port), _left(deadline))


def _left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
