"""Webhooks, against a receiver on loopback."""

import json
import re
from base64 import b64encode

import pytest
from delivering import FORM, ask_for, book_and_cancel, emptied, leave_message, settles, site_in
from harness import eventually, signed_in, write
from standardwebhooks import Webhook
from webhook_receiver import SECRET


@pytest.fixture(scope="module")
def served(tmp_path_factory, webhook_server):
    with site_in(tmp_path_factory.mktemp("site")).serving(**webhook_server.settings) as site:
        yield site


@pytest.fixture
def site(served, receiver):
    return emptied(served)


def events_told(receiver):
    events = [json.loads(body) for _, _, body in receiver.received]
    return [(event["sequence"], event["type"]) for event in events]


def test_every_decision_reaches_the_webhook(site, receiver):

    book_and_cancel(site)
    access = ask_for(site.visitor(), "access")
    signed_in(site).post(f"/admin/inbox/{access['id']}", data={"state": "declined"})
    settles(site, *["sent"] * 5)
    told = [kind for _, kind in events_told(receiver)]
    assert told == ["call.requested", "call.booked", "call.cancelled", "access.requested", "access.declined"]


@pytest.mark.parametrize("secret", [SECRET, SECRET.encode()], ids=["as text", "as bytes"])
def test_a_webhook_is_signed(site, receiver, secret):
    leave_message(site)
    settles(site, "sent")
    ((_, headers, body),) = receiver.received
    event = Webhook(secret).verify(body, headers)
    assert event["type"] == "message.new"
    assert event["data"]["message"] == "Buy pills."


def test_a_webhooks_address_may_have_a_password_and_no_path(tmp_path, receiver):
    address = f"http://kim:a%40b@127.0.0.1:{receiver.server_port}?list=7"
    with site_in(tmp_path).serving(**receiver.settings | {"WEBHOOK_URL": address}) as site:
        leave_message(site)
        settles(site, "sent")
    ((path, headers, _),) = receiver.received
    assert path == "/?list=7"
    assert headers["Authorization"] == f"Basic {b64encode(b'kim:a@b').decode()}"


def test_a_webhook_is_retried_under_one_key(site, receiver):
    receiver.statuses = [503]
    leave_message(site)
    settles(site, "sent")
    first, second = [headers["Idempotency-Key"] for _, headers, _ in receiver.received]
    assert first == second


@pytest.mark.parametrize(("status", "state"), [(307, "failed"), ("drop", "unknown")])
def test_a_webhook_that_is_redirected_or_dropped_is_left_to_the_owner(site, receiver, status, state):
    receiver.statuses = [status]
    leave_message(site)
    settles(site, state)
    assert [path for path, _, _ in receiver.received] == ["/hook"]
    assert "not surely arrived" in signed_in(site).get("/admin").text


def test_a_webhook_cut_off_by_a_kill_is_not_sent_again(tmp_path, receiver):
    receiver.statuses = ["stall"]
    site = site_in(tmp_path).start(**receiver.settings)
    leave_message(site)
    eventually(lambda: receiver.received)
    site.stop(kill=True)
    with site.serving(**receiver.settings):
        settles(site, "unknown")
    assert len(receiver.received) == 1


def test_doctor_names_an_unreadable_calendar_and_a_failed_delivery(site, receiver):
    receiver.statuses = [307]
    leave_message(site)
    settles(site, "failed")
    write(site.folder, {"busy.ics": "<html>Sign in</html>"})
    report = site.run("doctor", BUSY_CALENDAR="busy.ics", **receiver.settings).stdout
    assert re.findall(r"MEND +(\w+)", report)[-2:] == ["calendar", "deliveries"]


def test_a_message_is_delivered_without_its_transcript_once_its_conversation_is_deleted(site, receiver):
    receiver.statuses = [503]
    visitor = site.visitor()
    visitor.ask("Do you own a submarine?")
    visitor.post(f"{visitor.conversation_url}/handoff", json=FORM).raise_for_status()
    eventually(lambda: receiver.received)
    assert signed_in(site).post(f"/admin/inbox/{site.sql('SELECT id FROM inbox')[0][0]}/delete").status_code == 409
    visitor.delete(visitor.conversation_url)
    settles(site, "sent")
    data = json.loads(receiver.received[-1][2])["data"]
    assert data["message"] == "Buy pills."
    assert data["transcript"] == ""


def test_no_event_overtakes_an_earlier_one_after_an_outage(site, receiver):

    receiver.statuses = [503]
    call = ask_for(site.invited(), "call")
    site.public.post(f"{call['url']}/cancel")
    settles(site, "sent", "sent")
    assert events_told(receiver) == [(1, "call.booked"), (1, "call.booked"), (2, "call.cancelled")]


def test_an_old_event_that_is_sent_again_is_followed_by_the_last(site, receiver):

    receiver.statuses = [400]
    call = ask_for(site.invited(), "call")
    site.public.post(f"{call['url']}/cancel")
    settles(site, "failed", "sent")
    signed_in(site).post(f"/admin/deliveries/{site.sql('SELECT id FROM outbox ORDER BY rowid')[0][0]}/repeat")
    settles(site, "sent", "sent", "sent")
    assert events_told(receiver)[-2:] == [(1, "call.booked"), (3, "call.cancelled")]
