"""Trying a model in the console, and switching to it."""

import re

import pytest
from harness import Site, signed_in, write
from scripted_model import Reply

from corpus_server.masking import masked
from corpus_server.settings import Settings
from corpus_server.trying.switching import candidate

KEY = "sk-made-up-0123456789"
APPLES = "I only ever took apples across {apples}."


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, {"boat.md": "I keep a narrowboat."})


def try_it(owner, model):
    form = {"service": "other", "model": "scripted", "base_url": model.url, "api_key": KEY}
    return owner.post("/admin/model", data=form, follow_redirects=True)


def try_successfully(owner, model):
    """Try the model, and return the page that shows the trial."""
    model.script(Reply(tools=[("corpus_read", {"path": "b"})]), APPLES, "That is not in my notes.")
    return try_it(owner, model).text


def switch(owner, model):
    """Try the model and switch to it. Return the pages that the owner saw."""
    tried = try_successfully(owner, model)
    trial = re.search(r'name="trial" value="([^"]+)"', tried)[1]
    return tried + owner.post("/admin/model/switch", data={"trial": trial}, follow_redirects=True).text


def mode_of(site, model):
    model.script("I keep a narrowboat {narrowboat}.")
    return site.public.ask("What do you keep?")["mode"]


def test_a_trial_is_shown_to_the_owner_alone(site, model):
    with site.serving():
        owner = signed_in(site)
        assert try_successfully(owner, model).count("Without it") == 3
        assert "A full day costs" in owner.get("/admin/model?read=3&written=15").text
        assert mode_of(site, model) == "quote"


@pytest.fixture(scope="module")
def switched(tmp_path_factory, model):
    """A site whose owner has switched to a model. `pages` is what they saw on the way."""
    with Site(tmp_path_factory.mktemp("site"), {"boat.md": "I keep a narrowboat."}).serving() as site:
        site.pages = switch(signed_in(site), model)
        yield site


def test_a_switch_counts_with_no_restart(switched, model):
    assert mode_of(switched, model) == "model"
    assert "written by an AI" in switched.public.get("/wiki/boat").text


def test_a_switch_is_kept_for_the_next_start(switched, model):
    model.script("I keep a narrowboat {narrowboat}.")
    assert switched.json("ask", "What do you keep?")["mode"] == "model"


def test_the_key_is_only_in_a_file_that_no_one_else_reads(switched):
    assert KEY not in switched.pages
    assert KEY not in switched.log
    assert KEY not in (switched.folder / "askme.toml").read_text()
    assert (switched.folder / "secrets.env").stat().st_mode & 0o777 == 0o600


def test_a_key_is_masked_from_the_moment_that_it_is_tried():
    candidate(Settings(), "claude", "", "", "sk-only-tried-0123")
    assert masked("A library says sk-only-tried-0123.") == "A library says [secret]."


def test_giving_a_model_up_deletes_just_its_key(site, model):
    write(site.folder, {"secrets.env": "ASKME_MEILI_KEY=another\nASKME_API_KEY=old"})
    with site.serving():
        owner = signed_in(site)
        switch(owner, model)
        owner.post("/admin/model/switch", data={"trial": "none"})
        assert mode_of(site, model) == "quote"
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
