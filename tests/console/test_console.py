"""The console's pages for invites and conversations, and viewing the site as someone else."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from bs4 import BeautifulSoup
from harness import csrf, eventually, signed_in, write


@pytest.fixture
def owner(sample):
    return signed_in(sample)


def token_in(response):
    return re.search(r"/i/([\w-]+)", response.text)[1]


def test_a_new_invite_comes_with_a_qr_code(owner):
    assert "data:image/png" in owner.post("/admin/invites", data={"role": "friend"}).text


def send_four_times_at_once(owner, path, form):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda _: owner.post(path, data=form), range(4)))


def owners_token_in(response):
    return re.search(r'typed">(.+?)<', response.text)[1]


def test_a_form_sent_again_makes_no_second_invite(sample, owner):
    form = {"role": "friend", "label": "Twice", "csrf": csrf(owner)}
    pages = send_four_times_at_once(owner, "/admin/invites", form)
    assert len(set(map(token_in, pages))) == 1
    assert len(sample.sql("SELECT id FROM invites WHERE label = 'Twice'")) == 1


def test_a_form_sent_again_makes_no_second_token(sample, owner):
    pages = send_four_times_at_once(owner, "/admin/tokens", {"label": "Twice", "csrf": csrf(owner)})
    assert len(set(map(owners_token_in, pages))) == 1
    assert len(sample.sql("SELECT id FROM credentials WHERE label = 'Twice'")) == 1


def test_only_a_new_form_makes_an_invite_in_place_of_a_revoked_one(sample, owner):
    form = {"role": "friend", "label": "Revoked", "csrf": csrf(owner)}
    token = token_in(owner.post("/admin/invites", data=form))
    ((invite,),) = sample.sql("SELECT id FROM invites WHERE label = 'Revoked'")
    owner.post(f"/admin/invites/{invite}/revoke")
    assert "is revoked" in owner.post("/admin/invites", data=form).text
    assert token_in(owner.post("/admin/invites", data=form | {"csrf": csrf(owner)})) != token


def test_a_form_sent_again_brings_no_revoked_token_back(sample, owner):
    form = {"label": "Revoked", "csrf": csrf(owner)}
    token = owners_token_in(owner.post("/admin/tokens", data=form))
    ((credential,),) = sample.sql("SELECT id FROM credentials WHERE label = 'Revoked'")
    owner.post(f"/admin/credentials/{credential}/revoke")
    owner.post("/admin/tokens", data=form)
    assert sample.visitor(token).get("/").status_code == 401


def test_a_new_invite_has_no_role_until_one_is_chosen(owner):
    assert "selected" not in owner.get("/admin/invites").text
    assert "Choose a role" in owner.post("/admin/invites", data={"role": ""}).text


def test_the_commands_print_links_to_the_port_that_is_served(sample):
    assert sample.output_of("login").startswith(f"{sample.url}/admin/login")
    assert sample.invite()["url"].startswith(f"{sample.url}/i/")


@pytest.fixture
def turn(sample, owner):
    """An answer given on a note's page, and the console's page for it."""
    answer = sample.public.ask("How did you migrate the catalogue?", about="projects/lantern")
    html = owner.get(sample.public.conversation_url.replace("/api", "/admin")).text
    return answer, BeautifulSoup(html, "lxml")


def test_a_turns_evidence_is_numbered_as_its_citations(turn):
    answer, page = turn
    for citation, marker in zip(answer["citations"], page.select("a.cite"), strict=True):
        evidence = page.find(id=marker["href"].removeprefix("#"))
        assert int(marker.text) == citation["n"]
        assert len(evidence.find_previous_siblings()) + 1 == citation["n"]
        assert citation["quote"].split("\n")[0] in evidence.text


def test_a_turn_says_when_and_where_it_was_asked(turn):
    _, page = turn
    assert re.search(r"\d\d:\d\d UTC.*asked on projects/lantern", page.select_one(".meta").text)


@pytest.fixture
def denied(sample, owner):
    """A recruiter whose invite leaves out one of the role's notes."""
    made = owner.post("/admin/invites", data={"role": "recruiter", "deny": "career/availability"})
    return sample.visitor(token_in(made))


def test_an_invites_own_denial_closes_the_note(denied):
    assert denied.sees("career/cv")
    assert not denied.sees("career/availability")


def test_an_invites_own_denial_holds_in_answers(denied, owner):
    answer = denied.ask("What is your notice period?")
    assert answer["abstained"] or answer["uncertain"]
    assert "career/availability" not in str(answer)
    assert "notice period" in owner.get("/admin/gaps").text


def test_an_invite_has_its_own_greeting(sample, owner):
    made = owner.post("/admin/invites", data={"role": "recruiter", "greeting": "Hej Kim"})
    assert "Hej Kim" in sample.visitor(token_in(made)).get("/").text


def test_an_invites_last_use_is_recorded(sample):
    invite = sample.invite()
    sample.visitor(invite["token"]).get("/")
    eventually(lambda: sample.sql("SELECT last_used > 0 FROM invites WHERE id = ?", invite["id"]) == [(1,)])


def test_a_misspelt_denial_is_refused_with_the_form_kept(owner):
    refused = owner.post("/admin/invites", data={"role": "recruiter", "deny": "carer", "greeting": "Kept"})
    assert refused.status_code == 400
    assert "matches nothing" in refused.text
    assert "Kept" in refused.text


@pytest.fixture
def outdated_invite(own_sample):
    """An invite whose role has since been given the folder `career`."""
    write(own_sample.roles, {"guest.toml": "allow = []"})
    invite = own_sample.invite("guest")
    write(own_sample.roles, {"guest.toml": 'allow = ["career"]'})
    return invite


def test_a_changed_role_is_shown_beside_its_invite(own_sample, outdated_invite):
    assert 'allow: + "career"' in own_sample.output_of("invite", "list")
    assert "allow: + &#34;career" in signed_in(own_sample).get("/admin/invites").text


def test_a_changed_role_is_taken_in_under_the_same_link(own_sample, outdated_invite):
    guest = own_sample.visitor(outdated_invite["token"])
    assert not guest.sees("career/cv")
    own_sample.output_of("invite", "refresh", outdated_invite["id"])
    assert guest.sees("career/cv")


def test_the_owners_own_conversation_is_closed_while_viewing_as_another(owner):
    assert "biscuit tin" in owner.ask("Where did you hide the resignation letter?")["content"]
    owner.post("/admin/view-as", data={"whom": "role:public"})
    assert owner.get(owner.conversation_url).status_code == 403


def test_viewing_as_the_public_closes_pages_and_answers_alike(owner):
    owner.post("/admin/view-as", data={"whom": "role:public"})
    assert not owner.sees("career/cv")
    assert not owner.sees("journal/2026-02-14")
    assert "three months" not in owner.ask("What is your notice period?")["content"]


def test_viewing_as_an_invite_opens_what_it_opens(sample, owner):
    owner.post("/admin/view-as", data={"whom": f"invite:{sample.invite()['id']}"})
    assert owner.sees("career/cv")
    assert not owner.sees("journal/2026-02-14")
    assert "three months" in owner.ask("What is your notice period?")["content"]


def test_viewing_as_an_invite_uses_none_of_its_questions(sample, owner):
    invite = sample.invite("recruiter", "--max-turns", 1)
    owner.post("/admin/view-as", data={"whom": f"invite:{invite['id']}"})
    owner.ask("What is your notice period?")
    assert sample.sql("SELECT turns_used FROM invites WHERE id = ?", invite["id"]) == [(0,)]


def page_of(visitor):
    """Return the console's address for the visitor's conversation."""
    return visitor.conversation_url.replace("/api", "/admin")


def test_a_conversation_is_found_by_its_words(sample, owner):
    sample.public.ask("Ünique Tidewatch?")
    results = owner.get("/admin/conversations?q=ünique&role=public").text
    assert re.findall(r'href="(/admin/conversations/[\w-]+)"', results) == [page_of(sample.public)]


def test_a_conversation_is_shown_as_text_with_its_tools_and_sources(sample, owner):
    sample.public.ask("<b>Bold</b> Tidewatch?")
    page = owner.get(page_of(sample.public)).text
    assert "&lt;b&gt;Bold" in page
    assert "corpus_search" in page
    assert "projects/tidewatch" in page


def test_a_conversation_that_its_visitor_deletes_leaves_the_console_and_the_export(sample, owner):
    sample.public.ask("Fleeting Tidewatch?")
    assert "Fleeting" in sample.output_of("export")
    sample.public.delete(sample.public.conversation_url)
    assert owner.get(page_of(sample.public)).status_code == 404
    assert "Fleeting" not in owner.get("/admin/export.json").text
