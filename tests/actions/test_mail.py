"""Mail to the owner and to visitors, against a real SMTP server."""

import asyncio
import email
import email.policy
import re
import socket

import icalendar
import pytest
from aiosmtpd.controller import Controller
from delivering import ask_for, book_and_cancel, emptied, leave_message, settles, site_in
from harness import eventually, signed_in


class Mailbox:
    """An SMTP handler that keeps what it receives, and stalls at the step `stall_at`."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.received = []
        self.reached = set()
        self.stall_at = None
        self.reply = "250 OK"

    async def step(self, name):
        self.reached.add(name)
        for _ in range(600):
            if self.stall_at == name:
                await asyncio.sleep(0.05)

    async def handle_RCPT(self, server, session, envelope, address, options):
        await self.step("connected")
        envelope.rcpt_tos.append(address)
        return self.reply

    async def handle_DATA(self, server, session, envelope):
        self.received.append(
            (envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default))
        )
        await self.step("delivered")
        return "250 OK"


@pytest.fixture(scope="module")
def mail_server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    box = Mailbox()
    controller = Controller(box, hostname="127.0.0.1", port=port, server_hostname="test")
    controller.start()
    box.settings = {"SMTP_URL": f"smtp://127.0.0.1:{port}", "NOTIFY_EMAIL": "owner@example.com"}
    yield box
    controller.stop()


@pytest.fixture
def mailbox(mail_server):
    mail_server.reset()
    return mail_server


@pytest.fixture(scope="module")
def served(tmp_path_factory, mail_server):
    with site_in(tmp_path_factory.mktemp("site")).serving(**mail_server.settings) as site:
        yield site


@pytest.fixture
def site(served, mailbox):
    return emptied(served)


@pytest.fixture
def own_site(tmp_path):
    """A site that the test starts and kills."""
    site = site_in(tmp_path)
    yield site
    site.stop()


def mail_to(mailbox, address):
    return [message for recipients, message in mailbox.received if recipients == [address]]


@pytest.fixture
def access_request(site, mailbox):
    """The console's address for a request for access, of which the owner has had mail."""
    receipt = ask_for(site.visitor(), "access")
    settles(site, "sent")
    return f"/admin/inbox/{receipt['id']}"


def approve(site, address):
    signed_in(site).post(address, data={"state": "approved", "role": "recruiter"})
    settles(site, "sent", "sent")


def test_a_request_is_mailed_to_the_owner_alone(mailbox, access_request):
    ((recipients, notice),) = mailbox.received
    assert recipients == ["owner@example.com"]
    assert notice["Bcc"] is None
    assert "Buy pills" in notice.get_content()


def test_an_approval_mails_the_link_with_none_of_the_visitors_words(site, mailbox, access_request):
    approve(site, access_request)
    (reply,) = mail_to(mailbox, "kim@example.com")
    token = re.search(r"/i/([\w-]+)", reply.get_content())[1]
    assert site.visitor(token).get("/").status_code == 200
    assert "Buy pills" not in reply.get_content()


def test_once_the_link_is_mailed_only_its_role_is_kept(site, access_request):
    approve(site, access_request)
    assert "Given the role recruiter" in signed_in(site).get("/admin/inbox").text
    assert site.sql("SELECT DISTINCT link FROM outbox") == [("",)]


def calendar_files(mailbox, address):
    """Return the method and sequence of each calendar file mailed to the address, having checked its form."""
    files = []
    for message in mail_to(mailbox, address):
        for part in message.iter_attachments():
            calendar = icalendar.Calendar.from_ical(part.get_content())
            (event,) = calendar.events
            assert part.get_param("method") == calendar["method"]
            assert part.get_content_charset() == "utf-8"
            assert event["organizer"] == "mailto:no-reply@127.0.0.1"
            assert f"mailto:{address}" in event["attendee"]
            files.append((calendar["method"], event["sequence"]))
    return files


def test_a_calls_file_has_the_owners_name_but_not_their_address(site, mailbox):

    call = ask_for(site.visitor(), "call")
    settles(site, "sent")
    download = site.public.get(f"{call['url']}/call.ics")
    assert download.headers["content-type"] == "text/calendar; method=REQUEST; charset=utf-8"
    assert "Åsa Lind" in download.text
    assert "owner@" not in download.text


def test_each_change_to_a_call_mails_a_calendar_file(site, mailbox):

    book_and_cancel(site)
    settles(site, *["sent"] * 5)
    assert calendar_files(mailbox, "owner@example.com") == [("REQUEST", 0), ("REQUEST", 1), ("CANCEL", 2)]
    assert calendar_files(mailbox, "kim@example.com") == [("REQUEST", 1), ("CANCEL", 2)]


def test_a_refusal_is_mailed_to_the_visitor(site, mailbox, access_request):
    signed_in(site).post(access_request, data={"state": "declined"})
    settles(site, "sent", "sent")
    (reply,) = mail_to(mailbox, "kim@example.com")
    assert "declined" in reply.get_content()


def kill_while(site, mailbox, step):
    """Kill the site when the mail server has reached this step."""
    eventually(lambda: step in mailbox.reached)
    site.stop(kill=True)
    mailbox.stall_at = None


def test_mail_that_could_not_be_sent_survives_a_kill(own_site, mailbox):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        nowhere = {"SMTP_URL": f"smtp://127.0.0.1:{unlistening.getsockname()[1]}"}
        leave_message(own_site.start(**mailbox.settings | nowhere))
        own_site.stop(kill=True)
    own_site.start(**mailbox.settings)
    settles(own_site, "sent")


def test_mail_is_sent_after_a_kill_before_its_text_went_out(own_site, mailbox):
    mailbox.stall_at = "connected"
    leave_message(own_site.start(**mailbox.settings))
    kill_while(own_site, mailbox, "connected")
    own_site.start(**mailbox.settings)
    settles(own_site, "sent")
    assert len(mailbox.received) == 1


def test_mail_that_may_have_arrived_is_repeated_only_on_the_owners_word(own_site, mailbox):
    mailbox.stall_at = "delivered"
    leave_message(own_site.start(**mailbox.settings))
    kill_while(own_site, mailbox, "delivered")
    owner = signed_in(own_site.start(**mailbox.settings))
    settles(own_site, "unknown")
    assert len(mailbox.received) == 1
    owner.post(re.search(r'action="(/admin/deliveries/[^"]+)"', owner.get("/admin/inbox").text)[1])
    settles(own_site, "sent")
    first, second = mail_to(mailbox, "owner@example.com")
    assert first["Message-ID"] == second["Message-ID"]


@pytest.fixture
def waiting_call(site):
    """The receipt of a call from Tokyo that waits for the owner, who has had mail of it."""
    receipt = ask_for(site.visitor(), "call", timezone="Asia/Tokyo")
    settles(site, "sent")
    return receipt


def test_where_a_call_takes_place_is_not_told_before_it_is_booked(site, waiting_call):
    assert "Room 7" not in site.public.get(waiting_call["url"]).text
    assert "Room 7" not in site.public.get(f"{waiting_call['url']}/call.ics").text


def test_a_filtered_inbox_says_that_something_else_waits(site, waiting_call):
    messages = signed_in(site).get("/admin/inbox?kind=message").text
    assert "waits for you" in messages
    assert "Buy pills" not in messages


def test_the_mail_for_a_booked_call_says_when_with_whom_and_where(site, mailbox, waiting_call):
    signed_in(site).post(f"/admin/inbox/{waiting_call['id']}", data={"state": "booked"})
    settles(site, "sent", "sent", "sent")
    (message,) = mail_to(mailbox, "kim@example.com")
    text = message.get_body().get_content()
    assert "18:00 (Asia/Tokyo)" in text
    assert "Åsa Lind" in text
    assert "Room 7 online" in text


def test_a_mail_servers_reason_for_a_refusal_is_shown(site, mailbox):
    mailbox.reply = "550 5.7.1 Verify your sender's domain first"
    leave_message(site)
    settles(site, "failed")
    assert "domain first" in signed_in(site).get("/admin/inbox").text
