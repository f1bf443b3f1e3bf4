"""Against a real SMTP server and an HTTP receiver, with the site killed between the steps."""

import asyncio
import email
import email.policy
import json
import re
import socket

import icalendar
import pytest
from aiosmtpd.controller import Controller
from harness import Site, eventually, signed_in, write
from standardwebhooks import Webhook
from webhook_receiver import SECRET

FORM = {"email": "kim@example.com", "name": "Kim\r\nBcc: x@example.com", "message": "Buy pills."}
HOURS = 'hours = {mon = "09:00-09:30"}'


class Mailbox:
    def __init__(self):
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


@pytest.fixture
def mailbox():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    box = Mailbox()
    controller = Controller(box, hostname="127.0.0.1", port=port, server_hostname="test")
    controller.start()
    box.settings = {"SMTP_URL": f"smtp://127.0.0.1:{port}", "NOTIFY_EMAIL": "owner@example.com"}
    yield box
    controller.stop()


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path, {"a.md": "Text."}, {"public": "allow = []", "recruiter": "allow = []"})
    yield made
    made.stop()


def leave_message(site):
    visitor = site.visitor().begin()
    visitor.post(f"{visitor.conversation}/handoff", json=FORM).raise_for_status()
    return visitor


def settles(site, *states):
    eventually(lambda: [state for (state,) in site.sql("SELECT state FROM outbox ORDER BY rowid")] == list(states))


def test_a_visitor_gets_mail_only_on_the_owners_approval(site, mailbox):
    visitor = site.start(**mailbox.settings).visitor().begin()
    card = visitor.post(f"{visitor.conversation}/proposals", json={"action": "access"}).json()
    receipt = visitor.post(f"{visitor.conversation}/proposals/{card['id']}/confirm", json=FORM).json()
    settles(site, "sent")
    signed_in(site).post(f"/admin/inbox/{receipt['id']}", data={"state": "approved", "role": "recruiter"})
    settles(site, "sent", "sent")
    (to_owner, notice), (to_visitor, reply) = mailbox.received
    assert to_owner == ["owner@example.com"]
    assert to_visitor == ["kim@example.com"]
    assert notice["Bcc"] is None
    assert "Buy pills" in notice.get_content()
    assert "Buy pills" not in reply.get_content()
    assert site.visitor(re.search(r"/i/([\w-]+)", reply.get_content())[1]).get("/").status_code == 200
    assert "Given the role recruiter" in signed_in(site).get("/admin/inbox").text
    assert site.sql("SELECT DISTINCT link FROM outbox") == [("",)]


def test_every_decision_reaches_both_sides_and_the_webhook_with_a_calendar_file(site, mailbox, receiver):
    write(site.folder, {"askme.toml": 'name = "Åsa Lind"\nhours = {mon = "09:00-12:00"}'})
    owner = signed_in(site.start(**mailbox.settings, **receiver.settings))

    def request(action):
        visitor = site.visitor().begin()
        card = visitor.post(f"{visitor.conversation}/proposals", json={"action": action}).json()
        form = FORM | {"slot": next(iter(card["slots"]), None)}
        return visitor.post(f"{visitor.conversation}/proposals/{card['id']}/confirm", json=form).json()

    call = request("call")
    download = site.public.get(f"{call['url']}/call.ics")
    assert download.headers["content-type"] == "text/calendar; method=REQUEST; charset=utf-8"
    assert "Åsa Lind" in download.text
    assert "owner@" not in download.text
    owner.post(f"/admin/inbox/{call['id']}", data={"state": "booked"})
    site.public.post(f"{call['url']}/cancel")
    owner.post(f"/admin/inbox/{request('access')['id']}", data={"state": "declined"})
    settles(site, *["sent"] * 12)
    told = [json.loads(body)["type"] for _, _, body in receiver.received]
    assert told == ["call.requested", "call.booked", "call.cancelled", "access.requested", "access.declined"]
    files = {"owner@example.com": [], "kim@example.com": []}
    for (to,), message in mailbox.received:
        for part in message.iter_attachments():
            calendar = icalendar.Calendar.from_ical(part.get_content())
            (event,) = calendar.events
            assert part.get_param("method") == calendar["method"]
            assert part.get_content_charset() == "utf-8"
            assert event["organizer"] == "mailto:no-reply@127.0.0.1"
            assert f"mailto:{to}" in event["attendee"]
            files[to].append((calendar["method"], event["sequence"]))
    assert files["owner@example.com"] == [("REQUEST", 0), *files["kim@example.com"]]
    assert files["kim@example.com"] == [("REQUEST", 1), ("CANCEL", 2)]
    assert mailbox.received[-1][0] == ["kim@example.com"]
    assert "declined" in mailbox.received[-1][1].get_content()


def test_mail_survives_a_kill_at_each_step_and_is_repeated_only_on_the_owners_word(site, mailbox):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        leave_message(site.start(**mailbox.settings | {"SMTP_URL": f"smtp://127.0.0.1:{unlistening.getsockname()[1]}"}))
        site.stop(kill=True)
    for step in ("connected", "delivered"):
        mailbox.stall_at = step
        site.start(**mailbox.settings)
        eventually(lambda step=step: step in mailbox.reached)
        site.stop(kill=True)
    mailbox.stall_at = None
    owner = signed_in(site.start(**mailbox.settings))
    settles(site, "unknown")
    assert len(mailbox.received) == 1
    owner.post(re.search(r'action="(/admin/deliveries/[^"]+)"', owner.get("/admin/inbox").text)[1])
    settles(site, "sent")
    assert mailbox.received[0][1]["Message-ID"] == mailbox.received[1][1]["Message-ID"]


def test_a_webhook_is_signed_retried_under_one_key_and_never_redirected(site, receiver):
    receiver.statuses = [503, 200, 307, "drop", "stall"]
    leave_message(site.start(**receiver.settings))
    settles(site, "sent")
    (_, first, _), (_, second, body) = receiver.received
    assert first["Idempotency-Key"] == second["Idempotency-Key"]
    assert Webhook(SECRET.encode()).verify(body, second)["data"]["message"] == "Buy pills."
    assert Webhook(SECRET).verify(body, second)
    assert json.loads(body)["type"] == "message.new"
    for _ in range(3):
        leave_message(site)
    eventually(lambda: len(receiver.received) == 5)
    site.stop(kill=True)
    site.start(**receiver.settings)
    settles(site, "sent", "failed", "unknown", "unknown")
    assert "3 deliveries have not surely arrived" in signed_in(site).get("/admin").text
    write(site.folder, {"busy.ics": "<html>Sign in</html>"})
    mend = re.findall(r"MEND +(\w+)", site.run("doctor", BUSY_CALENDAR="busy.ics", **receiver.settings).stdout)
    assert mend[-2:] == ["calendar", "deliveries"]
    assert [path for path, _, _ in receiver.received] == ["/hook"] * 5


def test_a_message_is_delivered_without_its_transcript_once_its_conversation_is_deleted(site, receiver):
    receiver.statuses = [503]
    visitor = site.start(**receiver.settings).visitor()
    visitor.ask("Do you own a submarine?")
    visitor.post(f"{visitor.conversation}/handoff", json=FORM).raise_for_status()
    eventually(lambda: receiver.received)
    assert signed_in(site).post(f"/admin/inbox/{site.sql('SELECT id FROM inbox')[0][0]}/delete").status_code == 409
    visitor.delete(visitor.conversation)
    settles(site, "sent")
    data = json.loads(receiver.received[-1][2])["data"]
    assert data["message"] == "Buy pills."
    assert data["transcript"] == ""


def book(site, **form):
    visitor = site.visitor(site.invite()["token"]).begin()
    card = visitor.post(f"{visitor.conversation}/proposals", json={"action": "call"}).json()
    form = FORM | {"slot": card["slots"][0], **form}
    return visitor.post(f"{visitor.conversation}/proposals/{card['id']}/confirm", json=form).json()


def events_told(receiver):
    return [(event["sequence"], event["type"]) for event in (json.loads(body) for _, _, body in receiver.received)]


def test_no_event_overtakes_an_earlier_one_after_an_outage(site, receiver):
    write(site.folder, {"askme.toml": HOURS})
    receiver.statuses = [503]
    call = book(site.start(**receiver.settings))
    site.public.post(f"{call['url']}/cancel")
    settles(site, "sent", "sent")
    assert events_told(receiver) == [(1, "call.booked"), (1, "call.booked"), (2, "call.cancelled")]


def test_an_old_event_that_is_sent_again_is_followed_by_the_last(site, receiver):
    write(site.folder, {"askme.toml": HOURS})
    receiver.statuses = [400]
    call = book(site.start(**receiver.settings))
    site.public.post(f"{call['url']}/cancel")
    settles(site, "failed", "sent")
    signed_in(site).post(f"/admin/deliveries/{site.sql('SELECT id FROM outbox ORDER BY rowid')[0][0]}/repeat")
    settles(site, "sent", "sent", "sent")
    assert events_told(receiver)[-2:] == [(1, "call.booked"), (3, "call.cancelled")]


def test_a_visitors_mail_has_their_zone_the_owner_and_how_the_call_takes_place(site, mailbox):
    settings = 'name = "Åsa Lind"\ncall_place = "Room 7 online"\npolicy.recruiter.call = "ask"\n'
    write(site.folder, {"askme.toml": settings + HOURS})
    call = book(site.start(**mailbox.settings), timezone="Asia/Tokyo")
    owner = signed_in(site)
    assert "Room 7" not in site.public.get(call["url"]).text + site.public.get(f"{call['url']}/call.ics").text
    assert "waits for you" in owner.get("/admin/inbox?kind=message").text
    assert "Buy pills" not in owner.get("/admin/inbox?kind=message").text
    owner.post(f"/admin/inbox/{call['id']}", data={"state": "booked"})
    settles(site, "sent", "sent", "sent")
    (message,) = [message for to, message in mailbox.received if to == ["kim@example.com"]]
    text = message.get_body().get_content()
    assert "18:00 (Asia/Tokyo)" in text
    assert "Åsa Lind" in text
    assert "Room 7 online" in text


def test_a_mail_servers_reason_for_a_refusal_is_shown(site, mailbox):
    mailbox.reply = "550 5.7.1 Verify your sender's domain first"
    leave_message(site.start(**mailbox.settings))
    settles(site, "failed")
    assert "domain first" in signed_in(site).get("/admin/inbox").text
