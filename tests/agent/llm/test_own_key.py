"""A visitor who pays for the model with their own key."""

import pytest
from harness import Site, write
from scripted_model import Reply

ASKED = "Which boat?"
OWN_KEY = {"provider": "Claude", "key": "visitors-secret"}


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    site = Site(tmp_path_factory.mktemp("site"), {"boat.md": "I restore a wooden rowing boat."})
    listed = f'[visitor_providers.Claude]\nprovider = "anthropic"\nmodel = "m"\nbase_url = "{model.url}"'
    write(site.folder, {"askme.toml": listed})
    with site.serving(DAILY_TOKENS=0):
        yield site


def test_the_key_goes_only_to_the_address_that_the_owner_lists(site, model):
    model.script("I restore a wooden rowing boat {rowing}.")
    answer = site.visitor().ask(ASKED, own_key=OWN_KEY | {"base_url": "http://127.0.0.1:1"})
    assert answer["mode"] == "model"
    assert "visitors-secret" in str(model.headers[0])


def test_a_provider_that_is_not_listed_is_refused(site):
    assert site.visitor().send_question(ASKED, own_key={"provider": "other", "key": "k"}).status_code == 400


@pytest.mark.parametrize("reply", ["I restore a wooden rowing boat {rowing}.", Reply(status=400)])
def test_the_key_is_never_kept(site, model, reply):
    model.script(reply)
    site.visitor().ask(ASKED, own_key=OWN_KEY)
    files = [file for file in site.folder.rglob("*") if file.is_file()]
    assert [file for file in files if b"visitors-secret" in file.read_bytes()] == []


@pytest.mark.parametrize(
    ("status", "fallback"), [(400, "own_key"), (401, "own_key"), (429, "own_provider"), (500, "own_provider")]
)
def test_only_a_refusal_is_blamed_on_the_visitors_key(site, model, status, fallback):
    model.script(Reply(status=status))
    answer = site.visitor().ask(ASKED, own_key=OWN_KEY)
    assert answer["mode"] == "quote"
    assert answer["fallback"] == fallback
