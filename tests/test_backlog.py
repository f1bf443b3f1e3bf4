"""Slow work, much work at once, and work that fails."""

import asyncio
import time
from contextlib import AsyncExitStack

import msgspec
from harness import ROOT

from corpus_server import background
from corpus_server.access.scope import Audience
from corpus_server.inference.networks import Reranker
from corpus_server.settings import Settings
from corpus_server.site import open_site
from corpus_server.tools import sandbox
from corpus_server.tools.handlers import Tools
from corpus_server.tools.results import SearchResult
from retrieval_mcp.tools import Search


def opened(tmp_path, **settings):
    return open_site(Settings(str(ROOT / "notes"), str(ROOT / "roles"), str(tmp_path), search="sqlite", **settings))


async def first_hits(site, count):
    calls = (site.sandbox.call(Audience(), Search("What is Lantern?")) for _ in range(count))
    return {msgspec.json.decode(reply, type=SearchResult).hits[0].path for reply in await asyncio.gather(*calls)}


def test_a_slow_tool_call_is_not_a_dead_sandbox(tmp_path, monkeypatch, caplog):
    run = Tools.run
    monkeypatch.setattr(sandbox, "CHECK_SECONDS", 1)
    monkeypatch.setattr(Tools, "run", lambda *arguments: time.sleep(0.4) or run(*arguments))

    async def crowd():
        async with opened(tmp_path, local_models=False) as site:
            return await first_hits(site, 24)

    assert asyncio.run(crowd()) == {"projects/lantern"}
    assert "tool process" not in caplog.text


def test_under_a_backlog_fewer_candidates_are_reranked_and_none_fails(tmp_path, monkeypatch):
    reranked, score = [], Reranker.score
    monkeypatch.setattr(
        Reranker, "score", lambda self, asked, texts: reranked.extend(texts) or score(self, asked, texts)
    )

    async def alone_then_crowd():
        async with opened(tmp_path) as site:
            await first_hits(site, 1)
            return len(reranked), await first_hits(site, 16)

    alone, found = asyncio.run(alone_then_crowd())
    assert found == {"projects/lantern"}
    assert alone < len(reranked) < alone * 12


def test_a_background_task_that_raises_is_logged_and_started_again(monkeypatch, caplog):
    monkeypatch.setattr(background, "FIRST_PAUSE_SECONDS", 0.01)
    faults, recovered = [OSError("no room")], asyncio.Event()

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
