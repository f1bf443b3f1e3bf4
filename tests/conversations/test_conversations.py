import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Site, events, eventually, write
from scripted_model import Reply

ASKED = "When did you build Lantern?"
BUILT = "I built Lantern in 2019 {catalogue search I built}. "


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    limits = {"MAX_CONCURRENT_TURNS": 2, "MAX_QUEUED_TURNS": 40}
    with Site(tmp_path_factory.mktemp("site")).serving(**model.environment(), **limits) as site:
        yield site


def until(stream, name):
    return next(event for event in stream if event[1] == name)


@pytest.mark.parametrize(
    "body", [{}, {"question": " "}, {"question": 3}, {"question": "a" * 12_001}, {"question": "a" * 10**6}]
)
def test_a_bad_question_is_refused_with_a_reason(site, body):
    visitor = site.visitor().begin()
    response = visitor.post(f"{visitor.conversation}/turns", json=body)
    assert response.status_code in (400, 413)
    assert response.json()["detail"]


def test_a_conversation_opens_only_for_its_visitor(site):
    mine = site.visitor().begin()
    other = site.visitor().begin()
    assert other.get(mine.conversation).status_code == site.visitor().get(mine.conversation).status_code == 404
    assert other.post(f"{mine.conversation}/turns", json={"question": "Hi"}).status_code == 404


@pytest.mark.parametrize("origin", ["https://evil.example", "null"])
def test_a_post_from_another_origin_is_refused(site, origin):
    assert site.public.post("/api/conversations", headers={"Origin": origin}).status_code == 403
    assert site.public.post("/api/conversations", headers={"Origin": site.url}).status_code == 201


def test_a_closed_tab_loses_nothing(site, model):
    hold = threading.Event()
    model.script(Reply(BUILT * 2, hold=hold))
    visitor = site.visitor()
    with visitor.asking(ASKED) as stream:
        turn = next(stream)[2]["turn"]
        last = until(stream, "text")[0]
    assert visitor.get(visitor.conversation).json()["running"]["id"] == turn
    assert visitor.send_question("Another?").status_code == 409
    hold.set()
    eventually(visitor.turns)
    rest = visitor.get(f"{visitor.conversation}/turns/{turn}/events", headers={"Last-Event-ID": str(last)})
    assert [event[:2] for event in events(rest.text.split("\n"))] == [(last + 1, "text"), (last + 2, "answer")]


def test_stopping_cancels_the_model_call(site, model):
    model.script(Reply(BUILT * 2, hold=threading.Event()))
    visitor = site.visitor()
    with visitor.asking(ASKED) as stream:
        turn = next(stream)[2]["turn"]
        until(stream, "text")
        visitor.post(f"{visitor.conversation}/turns/{turn}/stop")
        assert until(stream, "error")[2]["code"] == "stopped"
    assert model.abandoned.wait(10)


def test_deleting_in_mid_answer_ends_the_stream_and_is_no_free_question(site, model):
    model.script(Reply(BUILT * 2, hold=threading.Event()))
    visitor = site.visitor(site.invite("recruiter", "--max-turns", 3)["token"])
    with visitor.asking(ASKED) as stream:
        until(stream, "text")
        assert visitor.delete(visitor.conversation).status_code == 204
        assert until(stream, "error")[2]["code"] == "deleted"
    assert visitor.get(visitor.conversation).status_code == 404
    assert visitor.get("/api/invite").json()["turns_left"] == 2


def test_no_refusal_speaks_of_cookies_or_patterns(site):
    visitor = site.visitor().begin()
    bad_key = visitor.send_question("Hi", own_key={"provider": "a", "key": "a b"})
    for refusal in (bad_key, site.visitor().get(visitor.conversation)):
        assert refusal.is_client_error
        assert not re.search(r"cookie|regex|\^", refusal.text)


def test_a_retried_post_makes_one_turn(site, model):
    model.script(Reply(BUILT, seconds=0.3))
    visitor = site.visitor().begin()
    with ThreadPoolExecutor(4) as pool:
        streams = list(pool.map(lambda _: visitor.events(ASKED, headers={"Idempotency-Key": "k"}), range(6)))
    assert all(stream == streams[0] for stream in streams)
    assert len(model.requests) == len(visitor.turns()) == 1


def test_five_turns_left_go_to_exactly_five_of_forty(site, model):
    model.script(BUILT)
    token = site.invite("recruiter", "--max-turns", 5)["token"]
    visitors = [site.visitor(token).begin() for _ in range(40)]
    with ThreadPoolExecutor(40) as pool:
        responses = list(pool.map(lambda visitor: visitor.send_question(ASKED), visitors))
    assert sorted(response.status_code for response in responses) == [200] * 5 + [429] * 35
    refused = next(response for response in responses if response.status_code == 429)
    assert refused.json()["code"] == "quota"
    assert "retry-after" in refused.headers


def test_turns_queue_with_invites_first_and_are_refused_past_the_limit(tmp_path, model):
    hold = threading.Event()
    model.script(Reply("Hello.", hold=hold))
    with Site(tmp_path).serving(**model.environment(), MAX_CONCURRENT_TURNS=1, MAX_QUEUED_TURNS=1) as site:
        invited = site.visitor(site.invite()["token"])
        with site.visitor().asking("first?"), site.visitor().asking("second?") as second:
            assert until(second, "progress")[2]["place"] == 1
            refused = site.visitor().send_question("third?")
            assert refused.status_code == 429
            assert refused.json()["code"] == "crowded"
            with invited.asking("invited?"):
                assert until(second, "progress")[2]["place"] == 2
                hold.set()
                until(second, "answer")
    assert [request["messages"][-1]["content"].rpartition("<question>")[2][:5] for request in model.requests] == [
        "first",
        "invit",
        "secon",
    ]


def test_a_stored_turn_follows_its_note(site, model):
    model.script("I fire a HERON kiln {HERON}.")
    write(site.notes, {"ideas/kiln.md": "I fire a HERON kiln."})
    visitor = site.visitor()
    eventually(lambda: visitor.sees("ideas/kiln"))
    turn = visitor.events("Do you have a kiln?")[0][2]["turn"]
    (site.notes / "ideas/kiln.md").rename(site.notes / "ideas/oven.md")
    eventually(lambda: visitor.sees("ideas/oven"))
    (citation,) = visitor.turns()[0]["citations"]
    assert citation["path"] == "ideas/oven"
    assert citation["quote"] == "I fire a HERON kiln."
    (site.notes / "ideas/oven.md").rename(site.notes / "journal/oven.md")
    eventually(lambda: not visitor.sees("ideas/oven"))
    assert "HERON" not in json.dumps(visitor.turns()) + visitor.get(f"{visitor.conversation}/turns/{turn}/events").text
    write(site.notes, {"ideas/kiln.md": "Rewritten."})
    eventually(lambda: visitor.sees("ideas/kiln"))
    assert visitor.turns()[0]["type"] == "withheld"


def test_concurrent_turns_cannot_overshoot_the_budget(tmp_path, model):
    hold = threading.Event()
    model.script(Reply(BUILT, hold=hold))
    budgets = {"DAILY_TOKENS": 30_000, "ROLE_DAILY_TOKENS": "friend=0"}
    with Site(tmp_path).serving(**model.environment(), **budgets) as site, ThreadPoolExecutor(10) as pool:
        assert site.visitor(site.invite("friend")["token"]).ask(ASKED)["fallback"] == "budget"
        asking = [pool.submit(site.visitor().ask, ASKED) for _ in range(10)]
        eventually(lambda: len(model.requests) + sum(one.done() for one in asking) == 10)
        assert site.sql("SELECT sum(tokens) FROM spending")[0][0] <= 30_000
        hold.set()
        assert {one.result()["fallback"] for one in asking} == {None, "budget"}
        assert site.sql("SELECT sum(tokens) FROM spending") == [(120 * len(model.requests),)]


@pytest.mark.parametrize(("proxies", "status"), [("10.9.9.9", 429), ("127.0.0.1", 200)])
def test_forwarding_headers_are_believed_only_from_configured_proxies(tmp_path, proxies, status):
    with Site(tmp_path, {"a.md": "Text."}).serving(RATE_LIMIT="on", TRUSTED_PROXIES=proxies) as site:
        first = [site.public.send_question("Hi", {"X-Forwarded-For": "192.0.2.1"}) for _ in range(31)]
        assert [response.status_code for response in first] == [200] * 30 + [429]
        assert int(first[-1].headers["retry-after"]) > 0
        assert site.public.send_question("Hi", {"X-Forwarded-For": "192.0.2.2"}).status_code == status
