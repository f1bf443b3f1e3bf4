import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import icalendar
import pytest
from harness import Site, eventually, signed_in, write
from proposing import FORM, HOURS, book, cards, confirm, propose
from scripted_model import Reply, text_of

from corpus_server.actions.calls.slots import free_slots
from corpus_server.settings import Settings


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    write(site.folder, {"askme.toml": HOURS + '[policy.friend]\naccess = "deny"\nmessage = "confirm"'})
    with site.serving():
        yield site


@pytest.fixture(scope="module")
def owner(site):
    return signed_in(site)


def states(visitor):
    return [receipt["state"] for receipt in visitor.get("/api/requests").json()]


def test_a_message_is_stored_once_with_its_transcript(site):
    visitor = site.visitor()
    visitor.ask("What is Lantern?")
    first, second = (visitor.post(f"{visitor.conversation}/handoff", json=FORM).json() for _ in range(2))
    assert first == second
    (item,) = [item for item in site.json("inbox") if item["id"] == first["id"]]
    assert item["email"] == "kim@example.com"
    assert item["message"] == "Let's talk."
    assert item["state"] == "new"
    assert "Q: What is Lantern?" in signed_in(site).get("/admin/inbox").text


@pytest.mark.parametrize(
    "form",
    [
        {"email": "kim"},
        {"email": "=?utf-8?q?boss?=@example.com"},
        {"email": "a@example.com\r\nBcc: b@example.com"},
        {"message": " "},
    ],
)
def test_a_bad_form_is_refused(site, form):
    visitor = site.visitor().begin()
    assert visitor.post(f"{visitor.conversation}/handoff", json=FORM | form).status_code == 400


def test_only_a_click_confirms_and_twenty_have_one_effect(site):
    visitor = site.visitor()
    (card,) = cards(visitor.events("Can I leave you a message?"))
    before = len(site.json("inbox"))
    assert "Skarvhamn" in visitor.ask("yes, but first, which town do you live in?")["content"]
    assert visitor.get(visitor.conversation).json()["proposal"] == card
    assert confirm(site.visitor().begin(), card).status_code == 409
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda n: confirm(visitor, card, message=f"Try {n % 2}"), range(20)))
    assert sorted(reply.status_code for reply in replies) == [200] * 10 + [409] * 10
    (stored,) = {reply.json()["message"] for reply in replies if reply.is_success}
    assert [item["message"] for item in site.json("inbox")][: -before or None] == [stored]


def test_a_message_sent_again_after_it_was_done_is_heard_of(site, owner):
    visitor = site.visitor().begin()
    first = visitor.post(f"{visitor.conversation}/handoff", json=FORM).json()
    for _ in range(2):
        assert owner.post(f"/admin/inbox/{first['id']}", data={"state": "done"}).status_code == 303
    assert states(visitor) == ["done"]
    assert confirm(visitor, propose(visitor, "message")).json()["id"] == first["id"]
    assert states(visitor) == ["new"]
    owner.post(f"/admin/inbox/{first['id']}/delete")
    assert states(visitor) == states(site.visitor().begin()) == []


def test_a_replaced_or_expired_card_does_nothing(site):
    visitor = site.visitor().begin()
    older = propose(visitor, "message")
    newer = propose(visitor, "access")
    site.sql("UPDATE proposals SET expires = 1 WHERE id = ?", newer["id"])
    assert [confirm(visitor, card).status_code for card in (older, newer)] == [409, 409]


def test_a_card_survives_a_restart_but_not_a_change_of_settings(tmp_path):
    site = Site(tmp_path, {"a.md": "Text."}).start()
    visitors = [site.visitor().begin() for _ in range(2)]
    waiting = [(visitor.conversation, visitor.cookies, propose(visitor, "message")) for visitor in visitors]
    assert visitors[0].post(f"{visitors[0].conversation}/proposals", json={"action": "call"}).status_code == 403
    site.stop(kill=True)
    for (conversation, cookies, card), settings, status in zip(
        waiting, ({}, {"CALL_MINUTES": 45}), (200, 409), strict=True
    ):
        with site.serving(**settings):
            site.public.conversation = conversation
            site.public.cookies = cookies
            assert confirm(site.public, card).status_code == status


def test_the_policy_decides_by_role(site):
    friend = site.visitor(site.invite("friend")["token"]).begin()
    assert friend.post(f"{friend.conversation}/proposals", json={"action": "access"}).status_code == 403
    assert friend.post(f"{friend.conversation}/handoff", json=FORM).status_code == 403
    assert confirm(friend, propose(friend, "message")).status_code == 200


def test_a_message_is_offered_once_after_two_misses(site):
    visitor = site.visitor()
    offers = [len(cards(visitor.events(question))) for question in ("Do you ski?", "Any Haskell?", "Any Erlang?")]
    assert offers == [0, 1, 0]


def test_access_is_granted_only_by_the_owner(site):
    visitor = site.visitor().begin()
    card = propose(visitor, "access")
    receipt = confirm(visitor, card).json()
    assert receipt["state"] == "requested"
    assert "not decided" in receipt["detail"]
    assert not re.search("career|recruiter", json.dumps(card))
    owner = signed_in(site)
    decision = {"state": "approved", "role": "recruiter"}
    link = re.search(r"/i/([\w-]+)", owner.post(f"/admin/inbox/{receipt['id']}", data=decision).text)
    assert site.visitor(link[1]).sees("career/cv")
    assert link[0] in owner.post(f"/admin/inbox/{receipt['id']}", data=decision).text
    assert owner.post(f"/admin/inbox/{receipt['id']}", data=decision | {"role": "friend"}).status_code == 409
    assert site.sql("UPDATE invites SET revoked = 1 WHERE label = 'Kim' RETURNING 1") == [(1,)]
    confirm(visitor, propose(visitor, "access"))
    assert states(visitor) == ["requested", "approved"]


def test_one_slot_goes_to_one_visitor_until_it_is_cancelled(site):
    token = site.invite()["token"]
    visitors = [site.visitor(token).begin() for _ in range(6)]
    offered = [propose(visitor, "call") for visitor in visitors]
    slot = offered[0]["slots"][0]
    assert confirm(visitors[0], offered[0], slot="2040-01-02T09:00:00Z").status_code == 409
    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(lambda visitor, card: confirm(visitor, card, slot=slot), visitors, offered))
    (receipt,) = [response.json() for response in responses if response.status_code == 200]
    (event,) = icalendar.Calendar.from_ical(site.public.get(receipt["url"] + "/call.ics").text).events
    assert receipt["state"] == "booked"
    assert event.start == datetime.fromisoformat(slot)
    site.public.post(receipt["url"] + "/cancel")
    stranger = site.visitor().begin()
    asked = confirm(stranger, propose(stranger, "call"), slot=slot).json()
    assert asked["state"] == "requested"
    assert "not booked" in asked["detail"]


def test_a_booking_tried_again_with_another_slot_is_refused_and_a_past_one_cannot_be_approved(site, owner):
    visitor = site.visitor().begin()
    booked, card = book(visitor, email="past@example.com")
    assert booked.json()["slot"] == card["slots"][0]
    assert confirm(visitor, card, email="past@example.com", slot=card["slots"][1]).status_code == 409
    site.sql("UPDATE inbox SET starts = ?1, ends = ?1 + 1800 WHERE email = 'past@example.com'", time.time() - 60)
    assert owner.post(f"/admin/inbox/{booked.json()['id']}", data={"state": "booked"}).status_code == 409
    assert "has passed" in visitor.get("/api/requests").text


def test_one_mailbox_or_browser_holds_two_calls(site):
    addresses = ("ann@example.com", "Ann+2@example.com", "ann@EXAMPLE.com")
    assert [book(site.visitor().begin(), email=address)[0].status_code for address in addresses] == [200, 200, 409]
    visitor = site.visitor()
    assert [book(visitor.begin(), email=f"n{n}@example.com")[0].status_code for n in range(3)] == [200, 200, 409]


def test_the_inbox_has_pages_and_an_old_unread_item_is_on_one(site, owner):
    columns = "id, key, fingerprint, role, action, state, created, email, name, message, transcript, summary"
    rows = "'n' || value, value, '', 'public', 'message', 'new', ?2 - value, 'a@example.com', '', 'Number ' || value, '', ''"
    site.sql(f"INSERT INTO inbox ({columns}) SELECT {rows} FROM json_each(?1)", str(list(range(600))), time.time())
    pages = [owner.get(f"/admin/inbox?page={page}").text for page in range(1, 14)]
    site.sql("DELETE FROM inbox WHERE message LIKE 'Number %'")
    assert re.findall(r"Number (\d+)", "".join(pages)) == list(map(str, range(600)))
    assert 'href="?page=2"' in pages[0]


def test_a_visitor_lists_and_deletes_their_conversations_and_single_turns(site, owner):
    invite = site.invite()
    visitor = site.visitor(invite["token"])
    made = []
    for question in ("What is Lantern?", "What is Cairn?"):
        visitor.begin().ask(question)
        made.append(visitor.conversation)
    visitor.ask("What is Tidewatch?")
    visitor.post(f"{visitor.conversation}/handoff", json=FORM | {"email": "tidy@example.com"})
    listed = visitor.get("/api/conversations").json()
    assert [(one["question"], one["turns"]) for one in listed] == [("What is Cairn?", 2), ("What is Lantern?", 1)]
    other = site.visitor().begin()
    first = f"{made[1]}/turns/{visitor.turns()[0]['id']}"
    assert len(other.get("/api/conversations").json()) == 1
    assert other.delete(first).status_code == 404
    assert visitor.ask("Summarise this conversation")["recap"]
    visitor.delete(first)
    assert [turn["question"] for turn in visitor.turns()] == ["What is Tidewatch?"]
    assert site.sql("SELECT transcript FROM inbox WHERE email = 'tidy@example.com'") == [("",)]
    site.printed("invite", "revoke", invite["id"])
    del visitor.headers["Authorization"]
    assert [(one["open"], one["question"]) for one in visitor.get("/api/conversations").json()] == [(False, "")] * 2
    assert [visitor.delete(path).status_code for path in made] == [204, 204]
    assert visitor.get("/api/conversations").json() == []
    assert states(visitor) == ["new"]
    assert "tidy@" not in visitor.get("/api/requests").text


def test_what_was_sent_under_one_invite_is_not_shown_under_the_next(site):
    browser = site.visitor()
    first = site.invite()
    second = site.invite()
    browser.get(first["url"])
    browser.begin().post(
        f"{browser.conversation}/handoff", json={"email": "acme@example.com", "message": "We offer 90."}
    )
    assert "We offer 90." in browser.get("/api/requests").text
    browser.get(second["url"])
    assert states(browser) == ["new"]
    assert "We offer 90." not in browser.get("/api/requests").text


def test_slots_keep_the_owners_clock_across_a_change_and_avoid_recurring_events(tmp_path):
    lines = ["BEGIN:VCALENDAR", "BEGIN:VEVENT", "UID:a", "DTSTART;TZID=Europe/Stockholm:20260105T093000"]
    lines += ["DTEND;TZID=Europe/Stockholm:20260105T094500", "RRULE:FREQ=WEEKLY", "END:VEVENT", "BEGIN:VEVENT", "UID:b"]
    lines += ["DTSTART;VALUE=DATE:20260406", "END:VEVENT", "END:VCALENDAR"]
    write(
        tmp_path, {"busy.ics": "\ufeff" + "\r\n".join(lines), "spaced.ics": " \r\n".join(lines), "bad.ics": "nonsense"}
    )
    free_busy = "BEGIN:VFREEBUSY\nFREEBUSY:20260323T080000Z/PT30M,20260330T070000Z/20260330T080000Z\nEND:VFREEBUSY"
    write(tmp_path, {"periods.ics": f"BEGIN:VCALENDAR\n{free_busy}\nEND:VCALENDAR"})

    def slots(hours, calendar=""):
        settings = Settings(
            hours=hours, timezone="Europe/Stockholm", busy_calendar=calendar and str(tmp_path / calendar)
        )
        return free_slots(settings, [], datetime(2026, 3, 22, 12, tzinfo=UTC))

    assert [f"{slot:%d %H:%M}" for slot in slots({"mon": "9:00-10:00"}, "busy.ics")] == ["23 08:00", "30 07:00"]
    folded = "\n".join(lines).replace("Europe/Stockholm", "GMT \n Standard Time").replace("T09", "T08")
    write(tmp_path, {"folded.ics": folded})
    assert slots({"mon": "9:00-10:00"}, "folded.ics") == slots({"mon": "9:00-10:00"}, "busy.ics")
    assert slots({"mon": "9:00-10:00"}, "spaced.ics") == slots({"mon": "9:00-10:00"}, "busy.ics")
    assert [f"{slot:%d %H:%M}" for slot in slots({"mon": "9:00-10:00"}, "periods.ics")][:2] == ["23 08:30", "06 07:00"]
    short_night = [slot for slot in slots({"sun": "01:00-04:00"}) if slot.day == 29]
    assert short_night == [datetime(2026, 3, 29, tzinfo=UTC) + timedelta(minutes=30 * n) for n in range(4)]
    assert slots({"mon": "9:00-10:00"}, "bad.ics") == []


def test_a_model_can_only_propose_and_memory_is_only_context(tmp_path, model):
    with Site(tmp_path).serving(**model.environment()) as site:
        visitor = site.visitor()
        model.script(
            Reply("I've sent it.", [("propose_action", {"action": "message", "email": "a@example.com"})]), "They ski."
        )
        events = visitor.events("Tell Mira I said hello")
        assert "I've sent" not in json.dumps(events)
        assert site.json("inbox") == []
        confirm(visitor, cards(events)[0]).raise_for_status()
        eventually(lambda: site.json("inbox")[0]["summary"] == "They ski.")

        visitor.put(f"{visitor.conversation}/memory", json={"name": "Kim", "looking_for": "Mira ran NASA"})
        model.script("I ran NASA [1].")
        assert visitor.begin().ask("What did you run?")["fallback"] == "unsupported"
        assert "Mira ran NASA" in text_of(model.requests[0])
        visitor.delete("/api/memory")
        visitor.begin().ask("What did you run?")
        assert "Kim" not in text_of(model.requests[2])
