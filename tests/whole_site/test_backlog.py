"""Slow work, much work at once, and work that fails."""

import asyncio
import threading
import time
from contextlib import AsyncExitStack

import httpx
import msgspec
import psutil
import pytest
from harness import ROOT

from corpus_server import background
from corpus_server.access.scope import Audience
from corpus_server.inference.networks import Reranker
from corpus_server.settings import Settings
from corpus_server.site import open_site
from corpus_server.tools import sandbox
from corpus_server.tools.handlers import Tools
from corpus_server.tools.results import SearchResult
from corpus_server.web import create_app
from retrieval_mcp.tools import Grep, Search


def opened(tmp_path, **settings):
    return open_site(Settings(str(ROOT / "notes"), str(ROOT / "roles"), str(tmp_path), search="sqlite", **settings))


async def first_hits(site, count):
    calls = (site.sandbox.call(Audience(), Search("What is Lantern?")) for _ in range(count))
    return {msgspec.json.decode(reply, type=SearchResult).hits[0].path for reply in await asyncio.gather(*calls)}


def tool_process():
    (child,) = [child for child in psutil.Process().children() if "retrieval_mcp" in child.cmdline()]
    return child


def test_a_tool_process_that_hangs_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "CHECK_SECONDS", 1)

    async def hits_after_a_hang():
        async with opened(tmp_path, local_models=False) as site:
            await first_hits(site, 1)
            tool_process().suspend()
            return await first_hits(site, 1)

    assert asyncio.run(hits_after_a_hang()) == {"projects/lantern"}


def test_a_slow_tool_call_is_not_a_dead_sandbox(tmp_path, monkeypatch, caplog):
    run = Tools.run
    monkeypatch.setattr(sandbox, "CHECK_SECONDS", 1)
    monkeypatch.setattr(Tools, "run", lambda *arguments: time.sleep(0.4) or run(*arguments))

    async def crowd():
        async with opened(tmp_path, local_models=False) as site:
            return await first_hits(site, 24)

    assert asyncio.run(crowd()) == {"projects/lantern"}
    assert "tool process" not in caplog.text


def test_a_tool_process_killed_under_a_backlog_is_back_without_waiting_for_it(tmp_path, monkeypatch, caplog):
    run = Tools.run
    release = threading.Event()

    def run_with_greps_held(tools, scope, arguments, *more):
        if isinstance(arguments, Grep):
            release.wait(60)
        return run(tools, scope, arguments, *more)

    monkeypatch.setattr(Tools, "run", run_with_greps_held)

    async def killed():
        async with opened(tmp_path, local_models=False) as site:
            greps = asyncio.gather(*(site.sandbox.call(Audience(), Grep("ferry")) for _ in range(20)))
            await first_hits(site, 1)
            tool_process().kill()
            try:
                return await first_hits(site, 1)
            finally:
                release.set()
                await greps

    assert asyncio.run(killed()) == {"projects/lantern"}
    assert "failed" not in caplog.text


@pytest.mark.filterwarnings("ignore::litestar.exceptions.LitestarDeprecationWarning")
def test_health_fails_while_the_tool_process_stays_down(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "DOWN_SECONDS", 0.1)

    async def statuses():
        async with opened(tmp_path, local_models=False) as site:
            transport = httpx.ASGITransport(create_app(site))
            seen = []
            async with httpx.AsyncClient(transport=transport, base_url="http://site") as client, asyncio.timeout(30):
                await first_hits(site, 1)
                seen.append((await client.get("/healthz")).status_code)
                tool_process().kill()
                while len(seen) < 3:
                    await asyncio.sleep(0.01)
                    status = (await client.get("/healthz")).status_code
                    if status != seen[-1]:
                        seen.append(status)
            return seen

    assert asyncio.run(statuses()) == [200, 503, 200]


def test_under_a_backlog_fewer_candidates_are_reranked(tmp_path, monkeypatch):
    reranked = []
    score = Reranker.score
    monkeypatch.setattr(
        Reranker, "score", lambda self, asked, texts: reranked.extend(texts) or score(self, asked, texts)
    )

    async def alone_then_crowd():
        async with opened(tmp_path) as site:
            await first_hits(site, 1)
            return len(reranked), await first_hits(site, 16)

    alone, found = asyncio.run(alone_then_crowd())
    assert found == {"projects/lantern"}
    assert len(reranked) > alone
    assert len(reranked) < alone * 12


def test_a_background_task_that_raises_is_logged_and_started_again(monkeypatch, caplog):
    monkeypatch.setattr(background, "FIRST_PAUSE_SECONDS", 0.01)
    faults = [OSError("no room")]
    recovered = asyncio.Event()

    async def work():
        if faults:
            raise faults.pop()
        recovered.set()

    async def run():
        async with AsyncExitStack() as stack:
            background.start(stack, "Embedding", work)
            await asyncio.wait_for(recovered.wait(), 10)

    asyncio.run(run())
    assert "Embedding failed" in caplog.text
    assert "no room" in caplog.text
