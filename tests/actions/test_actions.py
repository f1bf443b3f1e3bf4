"""Messages, requests for access and calls, from a visitor's card to the owner's inbox."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import icalendar
import pytest
from harness import Site, eventually, signed_in, write
from proposing import HOURS, book, cards, confirm, leave_message, propose, receipts
from scripted_model import Reply, text_of


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    write(site.folder, {"askme.toml": HOURS + '[policy.friend]\naccess = "deny"\nmessage = "confirm"'})
    with site.serving():
        yield site


@pytest.fixture(scope="module")
def owner(site):
    return signed_in(site)


@pytest.fixture
def visitor(site):
    return site.visitor().begin()


def states(visitor):
    return [receipt["state"] for receipt in receipts(visitor)]


def in_inbox(site, receipt):
    (item,) = [item for item in site.json("inbox") if item["id"] == receipt["id"]]
    return item


def test_a_message_reaches_the_inbox(site, visitor):
    item = in_inbox(site, leave_message(visitor).json())
    assert item["email"] == "kim@example.com"
    assert item["message"] == "Let's talk."
    assert item["state"] == "new"


def test_a_message_sent_twice_is_stored_once(visitor):
    assert leave_message(visitor).json() == leave_message(visitor).json()
    assert states(visitor) == ["new"]


def test_a_message_comes_with_its_transcript(visitor, owner):
    visitor.ask("What is Lantern?")
    leave_message(visitor)
    assert "Q: What is Lantern?" in owner.get("/admin/inbox").text


@pytest.mark.parametrize(
    "form",
    [
        {"email": "kim"},
        {"email": "=?utf-8?q?boss?=@example.com"},
        {"email": "a@example.com\r\nBcc: b@example.com"},
        {"message": " "},
    ],
)
def test_a_bad_form_is_refused(visitor, form):
    assert leave_message(visitor, **form).status_code == 400


def test_a_typed_yes_confirms_nothing(visitor):
    (card,) = cards(visitor.events("Can I leave you a message?"))
    assert "Skarvhamn" in visitor.ask("yes, but first, which town do you live in?")["content"]
    assert visitor.get(visitor.conversation_url).json()["proposal"] == card
    assert states(visitor) == []


def test_a_card_cannot_be_confirmed_by_another_visitor(site, visitor):
    card = propose(visitor, "message")
    assert confirm(site.visitor().begin(), card).status_code == 409


def test_twenty_clicks_have_one_effect(site, visitor):
    card = propose(visitor, "message")
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda number: confirm(visitor, card, message=f"Try {number % 2}"), range(20)))
    accepted = [reply.json()["message"] for reply in replies if reply.is_success]
    stored = [item["message"] for item in site.json("inbox") if item["message"].startswith("Try")]
    assert sorted(reply.status_code for reply in replies) == [200] * 10 + [409] * 10
    assert accepted == stored * 10


def test_a_message_can_be_marked_as_done_twice(visitor, owner):
    address = f"/admin/inbox/{leave_message(visitor).json()['id']}"
    for _ in range(2):
        assert owner.post(address, data={"state": "done"}).status_code == 303
    assert states(visitor) == ["done"]


def test_a_message_sent_again_after_it_was_done_is_new_again(visitor, owner):
    first = leave_message(visitor).json()
    owner.post(f"/admin/inbox/{first['id']}", data={"state": "done"})
    assert confirm(visitor, propose(visitor, "message")).json()["id"] == first["id"]
    assert states(visitor) == ["new"]


def test_a_message_that_the_owner_deletes_loses_its_receipt(visitor, owner):
    owner.post(f"/admin/inbox/{leave_message(visitor).json()['id']}/delete")
    assert states(visitor) == []


def test_a_visitor_has_no_receipt_of_anothers(site, visitor):
    leave_message(visitor).raise_for_status()
    assert states(site.visitor().begin()) == []


def test_a_replaced_card_does_nothing(visitor):
    older = propose(visitor, "message")
    propose(visitor, "access")
    assert confirm(visitor, older).status_code == 409


def test_an_expired_card_does_nothing(site, visitor):
    card = propose(visitor, "access")
    site.sql("UPDATE proposals SET expires = 1 WHERE id = ?", card["id"])
    assert confirm(visitor, card).status_code == 409


@pytest.mark.parametrize(("settings", "status"), [({}, 200), ({"CALL_MINUTES": 45}, 409)])
def test_a_card_survives_a_restart_unless_the_settings_have_changed(tmp_path, settings, status):
    site = Site(tmp_path, {"a.md": "Text."}).start()
    earlier = site.public.begin()
    card = propose(earlier, "message")
    site.stop(kill=True)
    with site.serving(**settings):
        site.public.conversation_url = earlier.conversation_url
        site.public.cookies = earlier.cookies
        assert confirm(site.public, card).status_code == status


def test_a_site_with_no_hours_takes_no_calls(sample):
    visitor = sample.public.begin()
    assert visitor.post(f"{visitor.conversation_url}/proposals", json={"action": "call"}).status_code == 403


def test_an_action_that_the_policy_denies_to_a_role_gets_no_card(site):
    friend = site.invited("friend").begin()
    assert friend.post(f"{friend.conversation_url}/proposals", json={"action": "access"}).status_code == 403


def test_a_message_that_must_be_confirmed_needs_its_card(site):
    friend = site.invited("friend").begin()
    assert leave_message(friend).status_code == 403
    assert confirm(friend, propose(friend, "message")).status_code == 200


def test_a_message_is_offered_once_after_two_misses(site):
    visitor = site.visitor()
    offers = [len(cards(visitor.events(question))) for question in ("Do you ski?", "Any Haskell?", "Any Erlang?")]
    assert offers == [0, 1, 0]


APPROVAL = {"state": "approved", "role": "recruiter"}


@pytest.fixture
def access_request(visitor):
    """The console's address for a request that the visitor has just made."""
    receipt = confirm(visitor, propose(visitor, "access")).json()
    return f"/admin/inbox/{receipt['id']}"


def token_in(response):
    return re.search(r"/i/([\w-]+)", response.text)[1]


def test_a_request_for_access_waits_for_the_owner(visitor):
    receipt = confirm(visitor, propose(visitor, "access")).json()
    assert receipt["state"] == "requested"
    assert "not decided" in receipt["detail"]


def test_the_card_for_access_names_nothing_hidden(visitor):
    assert not re.search("career|recruiter", json.dumps(propose(visitor, "access")))


def test_approving_access_makes_an_invite(site, owner, access_request):
    token = token_in(owner.post(access_request, data=APPROVAL))
    assert site.visitor(token).sees("career/cv")


def test_approving_twice_makes_one_invite(site, owner, access_request):
    invites_before = len(site.sql("SELECT id FROM invites"))
    first = token_in(owner.post(access_request, data=APPROVAL))
    assert token_in(owner.post(access_request, data=APPROVAL)) == first
    assert len(site.sql("SELECT id FROM invites")) == invites_before + 1


def test_an_approval_cannot_be_given_another_role(owner, access_request):
    owner.post(access_request, data=APPROVAL)
    assert owner.post(access_request, data=APPROVAL | {"role": "friend"}).status_code == 409


def test_access_can_be_asked_for_again_after_it_was_revoked(site, owner, visitor, access_request):
    owner.post(access_request, data=APPROVAL)
    site.sql("UPDATE invites SET revoked = 1 WHERE label = 'Kim'")
    confirm(visitor, propose(visitor, "access"))
    assert states(visitor) == ["requested", "approved"]


def test_one_slot_goes_to_one_of_six_visitors(site):
    token = site.invite()["token"]
    visitors = [site.visitor(token).begin() for _ in range(6)]
    offered = [propose(visitor, "call") for visitor in visitors]
    slot = offered[0]["slots"][0]
    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(lambda visitor, card: confirm(visitor, card, slot=slot), visitors, offered))
    assert [response.json()["state"] for response in responses if response.is_success] == ["booked"]


def test_a_time_that_was_not_offered_cannot_be_booked(visitor):
    assert confirm(visitor, propose(visitor, "call"), slot="2040-01-02T09:00:00Z").status_code == 409


def test_a_booked_call_has_a_calendar_file(site):
    receipt = book(site.invited().begin(), email="file@example.com").json()
    (event,) = icalendar.Calendar.from_ical(site.public.get(receipt["url"] + "/call.ics").text).events
    assert event.start == datetime.fromisoformat(receipt["slot"])


def test_a_cancelled_call_frees_its_slot(site, visitor):
    receipt = book(site.invited().begin(), email="away@example.com").json()
    assert receipt["slot"] not in propose(visitor, "call")["slots"]
    site.public.post(receipt["url"] + "/cancel")
    assert confirm(visitor, propose(visitor, "call"), slot=receipt["slot"], email="next@example.com").is_success


def test_a_strangers_call_waits_for_the_owner(visitor):
    receipt = book(visitor, email="stranger@example.com").json()
    assert receipt["state"] == "requested"
    assert "not booked" in receipt["detail"]


def test_a_booking_tried_again_with_another_slot_is_refused(visitor):
    card = propose(visitor, "call")
    first, second, *_ = card["slots"]
    assert confirm(visitor, card, email="twice@example.com", slot=first).json()["slot"] == first
    assert confirm(visitor, card, email="twice@example.com", slot=second).status_code == 409


def test_a_call_whose_time_has_passed_cannot_be_approved(site, owner, visitor):
    receipt = book(visitor, email="past@example.com").json()
    site.sql("UPDATE inbox SET starts = ?1, ends = ?1 + 1800 WHERE id = ?2", time.time() - 60, receipt["id"])
    assert owner.post(f"/admin/inbox/{receipt['id']}", data={"state": "booked"}).status_code == 409
    assert "has passed" in visitor.get("/api/requests").text


def test_one_mailbox_holds_two_calls(site):
    addresses = ("ann@example.com", "Ann+2@example.com", "ann@EXAMPLE.com")
    assert [book(site.visitor().begin(), email=address).status_code for address in addresses] == [200, 200, 409]


def test_one_browser_holds_two_calls(visitor):
    addresses = ("a@example.com", "b@example.com", "c@example.com")
    assert [book(visitor.begin(), email=address).status_code for address in addresses] == [200, 200, 409]


def test_the_inboxs_pages_have_every_item_once(site, owner):
    columns = "id, key, fingerprint, role, action, state, created, email, name, message, transcript, summary"
    rows = "'n' || value, value, '', 'public', 'message', 'new', ?2 - value, 'a@example.com', '', 'Number ' || value, '', ''"
    site.sql(f"INSERT INTO inbox ({columns}) SELECT {rows} FROM json_each(?1)", str(list(range(600))), time.time())
    pages = [owner.get(f"/admin/inbox?page={page}").text for page in range(1, 14)]
    site.sql("DELETE FROM inbox WHERE message LIKE 'Number %'")
    assert re.findall(r"Number (\d+)", "".join(pages)) == list(map(str, range(600)))
    assert 'href="?page=2"' in pages[0]


def test_what_was_sent_under_one_invite_is_not_shown_under_the_next(site):
    browser = site.visitor()
    browser.get(site.invite()["url"])
    leave_message(browser.begin(), message="We offer 90.")
    assert "We offer 90." in browser.get("/api/requests").text
    browser.get(site.invite()["url"])
    assert states(browser) == ["new"]
    assert "We offer 90." not in browser.get("/api/requests").text


@pytest.fixture(scope="module")
def site_with_a_model(tmp_path_factory, model):
    with Site(tmp_path_factory.mktemp("site")).serving(**model.environment()) as site:
        yield site


PROPOSING = Reply("I've sent it.", [("propose_action", {"action": "message", "email": "a@example.com"})])


def test_a_model_can_only_propose(site_with_a_model, model):
    visitor = site_with_a_model.visitor()
    model.script(PROPOSING)
    events = visitor.events("Tell Mira I said hello")
    assert len(cards(events)) == 1
    assert "I've sent" not in json.dumps(events)
    assert states(visitor) == []


def test_a_model_sums_up_the_conversation_for_the_inbox(site_with_a_model, model):
    visitor = site_with_a_model.visitor()
    model.script(PROPOSING, "They ski.")
    (card,) = cards(visitor.events("Tell Mira I said hello"))
    receipt = confirm(visitor, card).json()
    eventually(lambda: in_inbox(site_with_a_model, receipt)["summary"] == "They ski.")


@pytest.fixture
def remembered(site_with_a_model):
    visitor = site_with_a_model.visitor().begin()
    visitor.put(f"{visitor.conversation_url}/memory", json={"name": "Kim", "looking_for": "Mira ran NASA"})
    return visitor


def test_what_is_remembered_of_a_visitor_is_no_evidence(remembered, model):
    model.script("I ran NASA [1].")
    assert remembered.begin().ask("What did you run?")["fallback"] == "unsupported"
    assert "Mira ran NASA" in text_of(model.requests[0])


def test_what_is_forgotten_is_not_sent_to_the_model(remembered, model):
    model.script("My notes don't say.")
    remembered.delete("/api/memory")
    remembered.begin().ask("What did you run?")
    assert "Kim" not in text_of(model.requests[0])
