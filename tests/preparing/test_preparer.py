"""Runs of the preparer that are stopped or that fail."""

import asyncio
import threading
import time

import pytest
from harness import Site, eventually, signed_in
from scripted_model import Reply

from corpus_server.preparing.preparer import MAX_TRIES, PreparingRun
from corpus_server.settings import Settings
from corpus_server.site import open_site


@pytest.fixture
def site(tmp_path):
    notes = {"garden.md": "I keep two hives behind the old shed.", "work.md": "I repair harpsichords by the canal."}
    return Site(tmp_path, notes)


def test_a_run_that_is_stopped_while_it_waits_for_another_never_starts(site, model):
    hold = threading.Event()
    model.script(Reply("NONE", hold=hold))
    with site.serving(**model.environment()):
        owner = signed_in(site)
        owner.post("/admin/prepared", data={"notes": "public"})
        eventually(lambda: model.requests)
        for form in ({"stop": "yes"}, {"notes": "public"}, {"stop": "yes"}):
            owner.post("/admin/prepared", data=form)
        hold.set()
        eventually(lambda: site.sql("SELECT * FROM prepared_views"))
        time.sleep(1)  # in which a second run would send the other note
        assert len(model.requests) == 1


def test_a_run_that_skips_a_failed_note_still_says_why(site, model):
    model.script("Certainly!")
    places = {"notes": str(site.notes), "roles": str(site.roles), "data": str(site.data)}
    provider = {"provider": "anthropic", "base_url": model.url, "api_key": "scripted-key"}

    async def third_run():
        async with open_site(Settings(**places, **provider, search="sqlite", local_models=False)) as opened:
            for _ in range(3):
                run = PreparingRun(["public"])
                await opened.preparer.run(run)
            return run

    assert "its reply could not be read" in asyncio.run(third_run()).problem
    assert len(model.requests) == 2 * MAX_TRIES
