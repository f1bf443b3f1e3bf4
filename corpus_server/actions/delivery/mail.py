"""Handing one message to the mail server."""

import re
import smtplib
import ssl
from base64 import b64encode
from collections.abc import Callable
from contextlib import closing
from email.message import EmailMessage
from urllib.parse import urlsplit

from corpus_server.settings import MailServer, Settings

TIMEOUT_SECONDS = 20
# SMTP's reply codes.
SIGNED_IN = 235
FIRST_REFUSAL = 400
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def send(message: EmailMessage, settings: Settings, begin: Callable[[], None]) -> None:
    """Send a message. `begin` is called at the point from which it may have arrived."""
    server = MailServer.at(settings.smtp_url)
    with closing(_connect(server, _own_name(settings))) as client:
        client.ehlo_or_helo_if_needed()
        if not server.implicit_tls and (server.host not in _LOOPBACK or client.has_extn("starttls")):
            client.starttls(context=_for_starttls(server))
            client.ehlo()
        if server.user:
            _sign_in(client, server)
        _require_accepted(client.mail(message["From"]))
        _require_accepted(client.rcpt(message["To"]))
        begin()
        _require_accepted(client.data(message.as_bytes(policy=message.policy.clone(linesep="\r\n"))))


def _connect(server: MailServer, own_name: str | None) -> smtplib.SMTP:
    if server.implicit_tls:
        context = ssl.create_default_context()
        return smtplib.SMTP_SSL(server.host, server.port, own_name, timeout=TIMEOUT_SECONDS, context=context)
    return smtplib.SMTP(server.host, server.port, own_name, timeout=TIMEOUT_SECONDS)


def _sign_in(client: smtplib.SMTP, server: MailServer) -> None:
    """Sign in, by hand if the name or password is not ASCII, since smtplib would name the letter in its error."""
    credentials = f"\0{server.user}\0{server.password}"
    if credentials.isascii():
        client.login(server.user, server.password)
        return
    status, reason = client.docmd("AUTH", f"PLAIN {b64encode(credentials.encode()).decode()}")
    if status != SIGNED_IN:
        raise smtplib.SMTPAuthenticationError(status, reason)


def _own_name(settings: Settings) -> str | None:
    """Return the site's full host name, which strict servers want. With None, smtplib gives the machine's."""
    host = urlsplit(settings.public_url).hostname or ""
    if not re.search(r"\.\D[^.:]*$", host):  # an IP address, or a name with no dot, such as `localhost`
        return None
    return host.encode("idna").decode()


def _for_starttls(server: MailServer) -> ssl.SSLContext:
    """Return the TLS settings. A server on this machine may sign its own certificate, since no one is in between."""
    context = ssl.create_default_context()
    if server.host in _LOOPBACK:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _require_accepted(reply: tuple[int, bytes]) -> None:
    status, reason = reply
    if status >= FIRST_REFUSAL:
        raise smtplib.SMTPResponseException(status, reason)
