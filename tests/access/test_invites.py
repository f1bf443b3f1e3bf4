"""Invite links, from their making to their end."""

import re
from contextlib import closing

import pytest
from harness import Site

from corpus_server import state
from corpus_server.access.invites import Invites
from corpus_server.access.roles import Role
from corpus_server.database import open_state


@pytest.fixture
def invite(sample):
    return sample.invite("recruiter", "--max-turns", 3)


@pytest.fixture
def recruiter(sample, invite):
    """A browser that has opened the invite's link."""
    visitor = sample.visitor()
    visitor.get(f"/i/{invite['token']}")
    return visitor


def test_a_link_leads_home(sample, invite):
    response = sample.visitor().get(f"/i/{invite['token']}")
    assert response.status_code == 303
    assert response.headers["location"] == "/"


def test_a_link_sets_a_lasting_cookie(sample, invite):
    cookie = sample.visitor().get(f"/i/{invite['token']}").headers["set-cookie"]
    assert {"httponly", "samesite=lax", "max-age=34560000"} <= set(cookie.lower().split("; "))


def test_opening_a_link_uses_no_question_up(recruiter):
    assert "3 questions left" in recruiter.get("/wiki/career/cv").text


def test_an_invites_pages_are_kept_from_search_engines_and_caches(recruiter):
    headers = recruiter.get("/wiki/career/cv").headers
    assert headers["x-robots-tag"] == "noindex"
    assert headers["cache-control"] == "private, no-store"


def test_a_links_token_is_stored_nowhere(sample, invite, recruiter):
    page = recruiter.get("/wiki/career/cv").text
    stored = b"".join(file.read_bytes() for file in sample.data.iterdir() if file.is_file())
    assert invite["token"].encode() not in stored
    assert invite["token"] not in sample.log
    assert invite["token"] not in page


def test_revoking_closes_the_invites_notes(sample, invite, recruiter):
    assert recruiter.sees("career/cv")
    sample.output_of("invite", "revoke", invite["id"])
    assert not recruiter.sees("career/cv")
    assert "Your invite has ended" in recruiter.get("/").text


def test_revoking_closes_the_invites_conversations(sample, invite, recruiter):
    assert "three months" in recruiter.ask("What is your notice period?")["content"]
    sample.output_of("invite", "revoke", invite["id"])
    assert recruiter.get(recruiter.conversation_url).status_code == 403
    assert recruiter.send_question("Hi").status_code == 403


def test_a_revoked_token_is_refused(sample, invite):
    sample.output_of("invite", "revoke", invite["id"])
    assert sample.visitor(invite["token"]).get("/wiki/about").status_code == 401


def test_a_revoked_invite_is_listed_as_such(sample, invite):
    sample.output_of("invite", "revoke", invite["id"])
    assert re.search(f"{invite['id']}.*revoked", sample.output_of("invite", "list"))


def test_a_dead_link_gets_a_friendly_page(sample):
    for token in ("unknown", sample.invite("friend", "--expires", "0s")["token"]):
        response = sample.public.get(f"/i/{token}")
        assert response.status_code == 410
        assert "in touch" in response.text
        assert sample.visitor(token).post("/api/conversations").status_code == 401


def test_making_an_invite_shows_what_it_opens(sample):
    printed = sample.output_of("invite", "create", "--role", "recruiter")
    assert "career/ 3 3 not public" in " ".join(printed.split())


def test_an_invite_as_json_has_three_fields(invite):
    assert invite.keys() == {"id", "token", "url"}


@pytest.mark.parametrize(
    "path", ["/wiki/career/cv", "/writings/against-dashboards", "/journal/2026-02-14", "/files/about.md"]
)
def test_a_hidden_note_answers_exactly_as_a_missing_one(sample, path):
    hidden = sample.public.get(path)
    missing = sample.public.get(path + "x")
    assert hidden.status_code == 404
    assert hidden.text == missing.text


@pytest.fixture(scope="module")
def https_site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")).serving(PUBLIC_URL="https://ask.example.com") as site:
        yield site


def test_a_link_has_the_public_address(https_site):
    invite = https_site.json("invite", "create", "--role", "friend", PUBLIC_URL="https://ask.example.com")
    assert invite["url"] == f"https://ask.example.com/i/{invite['token']}"


def test_an_https_site_has_secure_cookies(https_site):
    response = https_site.visitor().get(f"/i/{https_site.invite()['token']}")
    assert "Secure" in response.headers["set-cookie"]


def test_a_pages_canonical_link_has_the_public_address(https_site):
    page = https_site.public.get("/wiki/about").text
    assert '<link rel="canonical" href="https://ask.example.com/wiki/about">' in page


def test_an_opening_that_could_not_be_stored_is_told_at_the_next_try(tmp_path):
    told = []
    with closing(open_state(tmp_path / "state.db", state.SCHEMA)) as database:
        invites = Invites(database)
        invite, _ = invites.create(Role("recruiter"), label="Acme", notify=True)
        invites.record_use(invite, by_a_person=True)
        database.db.execute("PRAGMA query_only = ON")
        invites.store_uses(told.append)
        assert told == []
        database.db.execute("PRAGMA query_only = OFF")
        invites.store_uses(told.append)
    assert [invite.label for invite in told] == ["Acme"]
