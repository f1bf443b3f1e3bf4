"""Turns over HTTP: who may ask, streams that are left or stopped, and the limits."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from harness import Site, events, eventually, write
from proposing import leave_message
from scripted_model import Reply, text_of

ASKED = "When did you build Lantern?"
BUILT = "I built Lantern in 2019 {catalogue search I built}. "


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    limits = {"MAX_CONCURRENT_TURNS": 2, "MAX_QUEUED_TURNS": 40}
    with Site(tmp_path_factory.mktemp("site")).serving(**model.environment(), **limits) as site:
        yield site


def until(stream, name):
    """Read the stream up to the first event of this name, and return it."""
    return next(event for event in stream if event.name == name)


@pytest.mark.parametrize(
    "body", [{}, {"question": " "}, {"question": 3}, {"question": "a" * 12_001}, {"question": "a" * 10**6}]
)
def test_a_bad_question_is_refused_with_a_reason(site, body):
    visitor = site.visitor().begin()
    response = visitor.post(f"{visitor.conversation_url}/turns", json=body)
    assert response.status_code in (400, 413)
    assert response.json()["detail"]


def test_a_conversation_opens_only_for_its_visitor(site):
    mine = site.visitor().begin()
    other = site.visitor().begin()
    assert other.get(mine.conversation_url).status_code == 404
    assert site.visitor().get(mine.conversation_url).status_code == 404
    assert other.post(f"{mine.conversation_url}/turns", json={"question": "Hi"}).status_code == 404


@pytest.mark.parametrize("origin", ["https://evil.example", "null"])
def test_a_post_from_another_origin_is_refused(site, origin):
    assert site.public.post("/api/conversations", headers={"Origin": origin}).status_code == 403
    assert site.public.post("/api/conversations", headers={"Origin": site.url}).status_code == 201


@pytest.fixture
def left_turn(site, model):
    """A turn whose visitor left after its first sentence. It goes on when `hold` is set."""
    hold = threading.Event()
    model.script(Reply(BUILT * 2, hold=hold))
    visitor = site.visitor()
    with visitor.asking(ASKED) as stream:
        turn = next(stream).data["turn"]
        last_event = until(stream, "text").id
    yield SimpleNamespace(id=turn, visitor=visitor, last_event=last_event, hold=hold)
    hold.set()
    eventually(visitor.turns)


def test_a_turn_goes_on_when_its_tab_is_closed(left_turn):
    visitor = left_turn.visitor
    assert visitor.get(visitor.conversation_url).json()["running"]["id"] == left_turn.id


def test_a_conversation_has_one_turn_at_a_time(left_turn):
    assert left_turn.visitor.send_question("Another?").status_code == 409


def test_a_stream_is_resumed_after_its_last_event(left_turn):
    visitor = left_turn.visitor
    last = left_turn.last_event
    left_turn.hold.set()
    eventually(visitor.turns)
    rest = visitor.get(f"{visitor.conversation_url}/turns/{left_turn.id}/events", headers={"Last-Event-ID": str(last)})
    resumed = [(event.id, event.name) for event in events(rest.text.split("\n"))]
    assert resumed == [(last + 1, "text"), (last + 2, "answer")]


def test_stopping_cancels_the_model_call(site, model):
    model.script(Reply(BUILT * 2, hold=threading.Event()))
    visitor = site.visitor()
    with visitor.asking(ASKED) as stream:
        turn = next(stream).data["turn"]
        until(stream, "text")
        visitor.post(f"{visitor.conversation_url}/turns/{turn}/stop")
        assert until(stream, "error").data["code"] == "stopped"
    assert model.abandoned.wait(10)


def test_deleting_in_mid_answer_ends_the_stream(site, model):
    model.script(Reply(BUILT * 2, hold=threading.Event()))
    visitor = site.visitor()
    with visitor.asking(ASKED) as stream:
        until(stream, "text")
        assert visitor.delete(visitor.conversation_url).status_code == 204
        assert until(stream, "error").data["code"] == "deleted"
    assert visitor.get(visitor.conversation_url).status_code == 404


def test_deleting_in_mid_answer_is_no_free_question(site, model):
    model.script(Reply(BUILT * 2, hold=threading.Event()))
    visitor = site.invited("recruiter", "--max-turns", 3)
    with visitor.asking(ASKED) as stream:
        until(stream, "text")
        visitor.delete(visitor.conversation_url)
        until(stream, "error")
    assert visitor.get("/api/invite").json()["turns_left"] == 2


def test_no_refusal_speaks_of_cookies_or_patterns(site):
    visitor = site.visitor().begin()
    bad_key = visitor.send_question("Hi", own_key={"provider": "a", "key": "a b"})
    for refusal in (bad_key, site.visitor().get(visitor.conversation_url)):
        assert refusal.is_client_error
        assert not re.search(r"cookie|regex|\^", refusal.text)


def test_a_retried_post_makes_one_turn(site, model):
    model.script(Reply(BUILT, seconds=0.3))
    visitor = site.visitor().begin()
    with ThreadPoolExecutor(4) as pool:
        streams = list(pool.map(lambda _: visitor.events(ASKED, headers={"Idempotency-Key": "k"}), range(6)))
    assert streams == [streams[0]] * 6
    assert len(model.requests) == 1
    assert len(visitor.turns()) == 1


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


@pytest.fixture
def queue(tmp_path, model):
    """A site with room for one turn and one waiting, both taken. They go on when `hold` is set."""
    hold = threading.Event()
    model.script(Reply("Hello.", hold=hold))
    site = Site(tmp_path)
    with (
        site.serving(**model.environment(), MAX_CONCURRENT_TURNS=1, MAX_QUEUED_TURNS=1),
        site.visitor().asking("first?"),
        site.visitor().asking("second?") as waiting,
    ):
        assert until(waiting, "progress").data["place"] == 1
        yield SimpleNamespace(site=site, waiting=waiting, hold=hold)
        hold.set()


def test_a_turn_past_the_queues_limit_is_refused(queue):
    refused = queue.site.visitor().send_question("third?")
    assert refused.status_code == 429
    assert refused.json()["code"] == "crowded"


def test_an_invite_goes_ahead_in_the_queue(queue, model):
    with queue.site.invited().asking("invited?"):
        assert until(queue.waiting, "progress").data["place"] == 2
        queue.hold.set()
        until(queue.waiting, "answer")
    assert re.findall(r"<question>(\w+\?)", text_of(model.requests)) == ["first?", "invited?", "second?"]


@pytest.fixture
def citing(site, model):
    """A visitor with one turn, which cites the note `ideas/kiln`."""
    model.script("I fire a HERON kiln {HERON}.")
    write(site.notes, {"ideas/kiln.md": "I fire a HERON kiln."})
    visitor = site.visitor()
    eventually(lambda: "HERON" in visitor.get("/wiki/ideas/kiln").text and visitor.found("HERON") == ["ideas/kiln"])
    visitor.ask("Do you have a kiln?")
    yield visitor
    for file in [*site.notes.glob("*/kiln.md"), *site.notes.glob("*/oven.md")]:
        file.unlink()
    eventually(lambda: visitor.found("HERON") == [])


def test_a_stored_turn_follows_its_note_to_a_new_name(site, citing):
    (site.notes / "ideas/kiln.md").rename(site.notes / "ideas/oven.md")
    eventually(lambda: citing.sees("ideas/oven"))
    (citation,) = citing.turns()[0]["citations"]
    assert citation["path"] == "ideas/oven"
    assert citation["quote"] == "I fire a HERON kiln."


def test_a_stored_turn_is_withheld_once_its_note_is_hidden(site, citing):
    (site.notes / "ideas/kiln.md").rename(site.notes / "journal/oven.md")
    eventually(lambda: not citing.sees("ideas/kiln"))
    (turn,) = citing.turns()
    assert "HERON" not in json.dumps(turn)
    assert "HERON" not in citing.get(f"{citing.conversation_url}/turns/{turn['id']}/events").text


def test_another_note_at_the_old_path_does_not_bring_a_withheld_turn_back(site, citing):
    (site.notes / "ideas/kiln.md").rename(site.notes / "journal/oven.md")
    eventually(lambda: not citing.sees("ideas/kiln"))
    write(site.notes, {"ideas/kiln.md": "Rewritten."})
    eventually(lambda: citing.sees("ideas/kiln"))
    assert citing.turns()[0]["type"] == "withheld"


def test_a_role_with_no_budget_gets_quotations(tmp_path, model):
    with Site(tmp_path).serving(**model.environment(), ROLE_DAILY_TOKENS="friend=0") as site:
        assert site.invited("friend").ask(ASKED)["fallback"] == "budget"


def test_concurrent_turns_cannot_overshoot_the_budget(tmp_path, model):
    hold = threading.Event()
    model.script(Reply(BUILT, hold=hold))
    with Site(tmp_path).serving(**model.environment(), DAILY_TOKENS=30_000) as site, ThreadPoolExecutor(10) as pool:
        turns = [pool.submit(site.visitor().ask, ASKED) for _ in range(10)]
        eventually(lambda: len(model.requests) + sum(turn.done() for turn in turns) == 10)
        ((reserved,),) = site.sql("SELECT sum(tokens) FROM spending")
        assert reserved <= 30_000
        hold.set()
        assert {turn.result()["fallback"] for turn in turns} == {None, "budget"}
        assert site.sql("SELECT sum(tokens) FROM spending") == [(120 * len(model.requests),)]


def test_old_turns_and_read_messages_are_deleted_after_the_retention_period(tmp_path):
    with Site(tmp_path, {"a.md": "Text."}).serving() as site:
        site.public.ask("What is Lantern?")
        leave_message(site.public).raise_for_status()
    site.sql("UPDATE turns SET created = 1")
    site.sql("UPDATE conversations SET created = 1")
    site.sql("UPDATE inbox SET created = 1, state = 'read'")
    with site.serving(RETENTION_DAYS=30):
        eventually(lambda: site.sql("SELECT id FROM turns UNION SELECT id FROM inbox") == [])


@pytest.mark.parametrize(("proxies", "status"), [("10.9.9.9", 429), ("127.0.0.1", 200)])
def test_forwarding_headers_are_believed_only_from_configured_proxies(tmp_path, proxies, status):
    with Site(tmp_path, {"a.md": "Text."}).serving(RATE_LIMIT="on", TRUSTED_PROXIES=proxies) as site:
        first = [site.public.send_question("Hi", {"X-Forwarded-For": "192.0.2.1"}) for _ in range(31)]
        assert [response.status_code for response in first] == [200] * 30 + [429]
        assert int(first[-1].headers["retry-after"]) > 0
        assert site.public.send_question("Hi", {"X-Forwarded-For": "192.0.2.2"}).status_code == status
