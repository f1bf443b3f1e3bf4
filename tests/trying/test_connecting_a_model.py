"""Trying a model in the console, and switching to it."""

import re

import pytest
from harness import Site, signed_in, write
from scripted_model import Reply

KEY = "sk-made-up-0123456789"
APPLES = "I only ever took apples across {apples}."


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, {"boat.md": "I keep a narrowboat."})


def try_it(owner, model):
    form = {"service": "other", "model": "scripted", "base_url": model.url, "api_key": KEY}
    return owner.post("/admin/model", data=form, follow_redirects=True)


def test_a_model_is_tried_switched_to_and_given_up_with_no_restart(site, model):
    write(site.folder, {"secrets.env": "ASKME_MEILI_KEY=another\nASKME_API_KEY=old"})
    with site.serving():
        owner = signed_in(site)
        model.script(Reply(tools=[("corpus_read", {"path": "b"})]), APPLES, "That is not in my notes.")
        tried = try_it(owner, model)
        assert tried.text.count("Without it") == 3
        assert "A full day costs" in owner.get("/admin/model?read=3&written=15").text
        assert site.public.ask("What do you keep?")["mode"] == "quote"

        trial = re.search(r'name="trial" value="([^"]+)"', tried.text)[1]
        switched = owner.post("/admin/model/switch", data={"trial": trial}, follow_redirects=True)
        model.script("I keep a narrowboat {narrowboat}.")
        assert site.public.ask("What do you keep?")["mode"] == "model"
        assert "written by an AI" in site.public.get("/wiki/boat").text
        assert KEY not in tried.text + switched.text + site.log + (site.folder / "askme.toml").read_text()
        assert (site.folder / "secrets.env").stat().st_mode & 0o777 == 0o600
        assert site.json("ask", "What do you keep?")["mode"] == "model"

        owner.post("/admin/model/switch", data={"trial": "none"})
        assert site.public.ask("What do you keep?")["mode"] == "quote"
        assert (site.folder / "secrets.env").read_text() == "ASKME_MEILI_KEY=another\n"


def test_a_refused_key_changes_nothing_and_is_not_shown(site, model):
    with site.serving():
        model.script(Reply(status=401))
        refused = try_it(signed_in(site), model)
    assert "the key was refused" in refused.text
    assert KEY not in refused.text
    assert "narrowboat" not in str(model.requests)
    assert not (site.folder / "secrets.env").exists()


def test_a_provider_that_the_host_sets_is_not_changed_here(site, model):
    with site.serving(**model.environment()):
        refused = signed_in(site).post("/admin/model/switch", data={"trial": "none"})
    assert "ASKME_PROVIDER is set where the server is started" in refused.text
