"""TLS and sign-in, against a real SMTP server that is as strict as a provider's."""

import smtplib
import socket
import ssl
import subprocess
from contextlib import contextmanager
from email.message import EmailMessage

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from corpus_server.actions.delivery import mail
from corpus_server.errors import AskmeError
from corpus_server.settings import MailServer, Settings

HOST = "127.0.0.2"  # on loopback, but not under a name for which a certificate goes unchecked
USER = "me@example.com"
PASSWORD = "a/b#c?d@e:f"
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


class Strict:
    def __init__(self):
        self.received = []

    async def handle_EHLO(self, server, session, envelope, name, responses):
        session.host_name = name
        return responses if "." in name else ["504 need fully-qualified hostname"]

    async def handle_DATA(self, server, session, envelope):
        self.received.append((session.host_name, session.authenticated))
        return "250 OK"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert"
    )
    subprocess.run(
        [*command.split(), "-addext", f"subjectAltName=IP:{HOST}"], cwd=folder, check=True, capture_output=True
    )
    return folder


@contextmanager
def serving(certificate, scheme, host=HOST):
    def sign_in(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (USER.encode(), PASSWORD.encode()), handled=False)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate / "cert", certificate / "key")
    options = {
        "smtp": {"tls_context": context, "require_starttls": True},
        "smtps": {"ssl_context": context, "auth_require_tls": False},
        "plain": {},
    }[scheme]
    with socket.create_server((host, 0)) as probe:
        port = probe.getsockname()[1]
    controller = Controller(Strict(), host, port, server_hostname="test", authenticator=sign_in, **options)
    controller.start()
    try:
        yield controller.handler.received, f"{host}:{port}"
    finally:
        controller.stop()


def send(url, **settings):
    message = EmailMessage()
    message["From"] = message["To"] = USER
    mail.send(message, Settings(smtp_url=url, **settings), lambda: None)


@pytest.fixture
def trusted(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate / "cert"))
    return certificate


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_server_that_is_not_trusted_is_refused(certificate, scheme):
    with serving(certificate, scheme) as (_, place), pytest.raises(ssl.SSLCertVerificationError):
        send(f"{scheme}://{USER}:{PASSWORD}@{place}")


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_wrong_password_is_an_error(trusted, scheme):
    with serving(trusted, scheme) as (_, place), pytest.raises(smtplib.SMTPAuthenticationError):
        send(f"{scheme}://{USER}:wrong@{place}")


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_it_signs_in_over_tls_under_the_sites_full_name(trusted, scheme):
    with serving(trusted, scheme) as (received, place):
        send(f"{scheme}://{USER}:{PASSWORD}@{place}", public_url="https://ask.example.com")
    assert received == [("ask.example.com", True)]


def test_a_user_and_password_may_be_percent_encoded(trusted):
    with serving(trusted, "smtp") as (received, place):
        send(f"smtp://me%40example.com:a%2Fb%23c%3Fd%40e%3Af@{place}/")
    assert [signed_in for _, signed_in in received] == [True]


def test_no_password_is_sent_to_another_machine_without_tls(certificate):
    with serving(certificate, "plain") as (_, place), pytest.raises(smtplib.SMTPNotSupportedError, match="STARTTLS"):
        send(f"smtp://{USER}:{PASSWORD}@{place}")


def test_a_server_on_this_machine_may_sign_its_own_certificate(certificate):
    with serving(certificate, "smtp", "127.0.0.1") as (received, place):
        send(f"smtp://{USER}:{PASSWORD}@{place}")
    assert received[0][1]


def test_a_password_may_have_any_letters(certificate, monkeypatch):
    monkeypatch.setitem(globals(), "PASSWORD", "lösen/ord")
    with serving(certificate, "smtp", "127.0.0.1") as (received, place):
        send(f"smtp://{USER}:{PASSWORD}@{place}")
        with pytest.raises(smtplib.SMTPAuthenticationError):
            send(f"smtp://{USER}:fel-lösen@{place}")
    assert [signed_in for _, signed_in in received] == [True]


@pytest.mark.parametrize("port", ["port", "0", "65536"])
def test_an_unreadable_address_is_refused_without_being_repeated(port):
    with pytest.raises(AskmeError) as refusal:
        MailServer.at(f"smtp://me:hunter2@mail.example.com:{port}")
    assert "hunter2" not in str(refusal.value)
