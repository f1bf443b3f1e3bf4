"""One visitor or address does its worst, with the limits on. How long others then wait is in `benchmarks/`."""

import asyncio
import random
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count

import pytest
import uvicorn
from harness import Site, eventually, signed_in, write
from proposing import HOURS, book
from scripted_model import Reply

from corpus_server import state
from corpus_server.access.scope import Audience
from corpus_server.access.shares import Caller
from corpus_server.agent.llm.budget import Budget, BudgetSpentError
from corpus_server.database import open_state
from corpus_server.tools import grep
from corpus_server.web import deadlines
from retrieval_mcp.server import ToolError
from retrieval_mcp.tools import Grep

ASKED = "When did you build Lantern?"
BUILT = "I built Lantern in 2019 {catalogue search I built}. "
ADDRESSES = (f"192.0.2.{n}" for n in count(1))


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    site = Site(tmp_path_factory.mktemp("site"))
    write(site.folder, {"askme.toml": HOURS})
    with site.serving(**model.environment(), RATE_LIMIT="on", TRUSTED_PROXIES="127.0.0.1", MAX_CONCURRENT_TURNS=4):
        yield site


def at(address, visitor):
    visitor.headers["X-Forwarded-For"] = address
    return visitor


def is_queued(stream):
    return next(event.data["step"] for event in stream if event.name == "progress") == "queue"


def test_an_office_of_fifty_asks_two_questions_each(site, model):
    model.script(BUILT)
    office = next(ADDRESSES)
    with ThreadPoolExecutor(50) as pool:
        people = [at(office, site.visitor()) for _ in range(50)]
        modes = pool.map(lambda person: [person.ask(ASKED)["mode"] for _ in range(2)], people)
        assert list(modes) == [["model"] * 2] * 50


def test_an_address_at_its_limit_locks_out_no_invite_or_owner(site, model):
    model.script(BUILT)
    office = next(ADDRESSES)
    long = "Do you ski? " * 300
    eventually(lambda: at(office, site.visitor()).send_question(long).status_code == 429, 60)
    for visitor in (site.invited(), signed_in(site)):
        assert at(office, visitor).ask(ASKED)["citations"]


def test_one_address_gets_half_the_slots_and_one_long_turn(site, model):
    hold = threading.Event()
    greedy = next(ADDRESSES)
    other = next(ADDRESSES)
    model.script(Reply(BUILT * 2, hold=hold))
    with ExitStack() as streams:

        def waits(address, question):
            return is_queued(streams.enter_context(at(address, site.visitor()).asking(question)))

        streams.callback(hold.set)
        assert [waits(greedy, question) for question in (ASKED * 20, ASKED * 20, ASKED, ASKED)] == [False, True] * 2
        assert not waits(other, ASKED)
    eventually(lambda: len(model.requests) == 5)


def test_someone_who_is_waiting_goes_before_a_neighbour_who_has_gone(site, model):
    first = threading.Event()
    rest = threading.Event()
    office = next(ADDRESSES)
    model.script(Reply(BUILT * 2, hold=first), Reply(BUILT * 2, hold=rest))
    for sent in range(1, 6):
        with at(office, site.visitor()).asking(ASKED) as stream:
            is_queued(stream)
        eventually(lambda sent=sent: len(model.requests) == min(sent, 2))
    with at(office, site.visitor()).asking("Who built Lantern?") as stream:
        assert is_queued(stream)
        first.set()
        eventually(lambda: len(model.requests) == 3)
        rest.set()
    assert "Who built" in str(model.requests[2])


def test_one_address_holds_four_calls(site):
    office = next(ADDRESSES)
    callers = [at(address, site.visitor()).begin() for address in [office] * 5 + [next(ADDRESSES)]]
    statuses = [book(visitor, email=f"n{number}@example.com").status_code for number, visitor in enumerate(callers)]
    assert statuses == [200] * 4 + [409, 200]


def test_a_query_gives_the_page_that_was_kept(site):
    assert site.public.get("/wiki/about?utm=1&page=7").text == site.public.get("/wiki/about").text


def test_a_visitor_and_an_address_each_get_a_share_of_the_days_tokens(tmp_path):
    def calls(caller):
        made = 0
        with suppress(BudgetSpentError):
            while True:
                budget.settle(budget.reserve("public", caller, 100, 100), 100)
                made += 1
        return made

    with closing(open_state(tmp_path / "state.db", state.SCHEMA)) as database:
        budget = Budget(database, 10_000, {"public": 3000})
        assert [calls(Caller("here", visitor)) for visitor in "abcde"] == [3, 3, 3, 1, 0]
        assert [calls(caller) for caller in (Caller("invite", "a", invited=True), Caller())] == [10, 10]


@pytest.mark.parametrize("pattern", ["^", "a$", "^x", "abc"])
def test_a_grep_is_exhaustive_across_stretches(library_of, monkeypatch, pattern):
    chance = random.Random(1)
    lines = ["".join(chance.choices("abcxyz", k=chance.randint(1, 40))) for _ in range(300)]
    scope = library_of({"a.md": "\n\n".join(lines)}).scope(Audience())
    monkeypatch.setattr(grep, "STRETCH_BYTES", 100)
    matching = [line for line in lines if re.search(pattern, line)]
    assert grep.grep(scope, Grep(pattern)).total == len(matching)


def test_a_grep_is_refused_past_its_time(library_of, monkeypatch):
    scope = library_of({"a.md": "A line.\n\n" * 300}).scope(Audience())
    monkeypatch.setattr(grep, "STRETCH_BYTES", 100)
    monkeypatch.setattr(grep, "MAX_SECONDS", 0)
    with pytest.raises(ToolError, match="limit of 0 seconds"):
        grep.grep(scope, Grep("a"))


HEAD = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n"


async def slow_app(scope, receive, send):
    while (await receive()).get("more_body"):
        pass
    await asyncio.sleep(0.5)
    await send({"type": "http.response.start", "status": 204})
    await send({"type": "http.response.body"})


@pytest.fixture
def reply_to(monkeypatch):
    """A function from the bytes sent to all that a slow server sends back before it hangs up."""
    monkeypatch.setattr(deadlines, "REQUEST_SECONDS", 0.2)

    async def exchange(listener, sent):
        config = uvicorn.Config(slow_app, http=deadlines.ImpatientProtocol, lifespan="off", log_config=None, ws="none")
        server = uvicorn.Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        with closing(writer):
            writer.write(sent)
            reply = await asyncio.wait_for(reader.read(), 20)
        server.should_exit = True
        await serving
        return reply

    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield lambda sent: asyncio.run(exchange(listener, sent))


@pytest.mark.parametrize(
    "sent",
    [b"", HEAD[:20], HEAD + b"{", HEAD + b"{}" + HEAD[:20]],
    ids=["nothing", "half a head", "half a body", "half a second request"],
)
def test_a_half_sent_request_is_hung_up_on(reply_to, sent):
    assert reply_to(sent) == b""


def test_a_slow_reply_is_not_cut_off(reply_to):
    assert reply_to(HEAD.removesuffix(b"\r\n") + b"Connection: close\r\n\r\n{}").startswith(b"HTTP/1.1 204")


def test_a_request_that_is_cut_off_leaves_no_traceback(site):
    for path in ("/api/tools/corpus_map", "/mcp", f"{site.visitor().begin().conversation_url}/turns"):
        with socket.create_connection(("127.0.0.1", site.port)) as connection:
            head = "Host: a\r\nAccept: application/json\r\nContent-Type: application/json\r\nContent-Length: 9"
            connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n{{".encode())
            site.public.get("/healthz")
    assert site.public.tool("map")
    assert "Traceback" not in site.log
