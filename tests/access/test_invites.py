import pytest
from harness import Site


def test_a_link_sets_a_lasting_cookie_and_leads_home(sample):
    invite = sample.invite("recruiter", "--max-turns", 3)
    visitor = sample.visitor()
    response = visitor.get(f"/i/{invite['token']}")
    assert response.status_code == 303
    assert response.headers["location"] == "/"
    assert {"httponly", "samesite=lax", "max-age=34560000"} <= set(response.headers["set-cookie"].lower().split("; "))


def test_opening_a_link_uses_no_question_up(sample):
    invite = sample.invite("recruiter", "--max-turns", 3)
    visitor = sample.visitor()
    visitor.get(f"/i/{invite['token']}")
    page = visitor.get("/wiki/career/cv")
    assert "3 questions left" in page.text


def test_an_invites_pages_are_kept_from_search_engines_and_caches(sample):
    invite = sample.invite("recruiter", "--max-turns", 3)
    visitor = sample.visitor()
    visitor.get(f"/i/{invite['token']}")
    page = visitor.get("/wiki/career/cv")
    assert page.headers["x-robots-tag"] == "noindex"
    assert page.headers["cache-control"] == "private, no-store"


def test_a_links_token_is_stored_nowhere(sample):
    invite = sample.invite("recruiter", "--max-turns", 3)
    visitor = sample.visitor()
    visitor.get(f"/i/{invite['token']}")
    page = visitor.get("/wiki/career/cv")
    stored = b"".join(file.read_bytes() for file in sample.data.iterdir() if file.is_file())
    assert invite["token"] not in stored.decode("latin-1") + sample.log + page.text


def test_revoking_closes_the_link_its_notes_and_its_conversations(sample):
    invite = sample.invite()
    browser = sample.visitor()
    browser.get(f"/i/{invite['token']}")
    assert "three months" in browser.ask("What is your notice period?")["content"]
    assert sample.run("invite", "revoke", invite["id"]).returncode == 0
    assert not browser.sees("career/cv")
    assert browser.get(browser.conversation).status_code == browser.send_question("Hi").status_code == 403
    assert "Your invite has ended" in browser.get("/").text
    assert sample.visitor(invite["token"]).get("/wiki/about").status_code == 401
    assert "revoked" in sample.run("invite", "list").stdout


def test_a_dead_link_gets_a_friendly_page(sample):
    for token in ("unknown", sample.invite("friend", "--expires", "0s")["token"]):
        response = sample.public.get(f"/i/{token}")
        assert response.status_code == 410
        assert "in touch" in response.text
        assert sample.visitor(token).post("/api/conversations").status_code == 401


def test_creating_one_shows_what_it_opens(sample):
    assert "career/ 3 3 not public" in " ".join(sample.run("invite", "create", "--role", "recruiter").stdout.split())
    assert sample.invite().keys() == {"id", "token", "url"}


@pytest.mark.parametrize(
    "path", ["/wiki/career/cv", "/writings/against-dashboards", "/journal/2026-02-14", "/files/about.md"]
)
def test_a_hidden_note_answers_exactly_as_a_missing_one(sample, path):
    hidden = sample.public.get(path)
    missing = sample.public.get(path + "x")
    assert hidden.status_code == 404
    assert hidden.text == missing.text


def test_an_https_site_has_secure_cookies_and_public_links(tmp_path):
    with Site(tmp_path).serving(PUBLIC_URL="https://ask.example.com") as site:
        invite = site.json("invite", "create", "--role", "friend", PUBLIC_URL="https://ask.example.com")
        assert invite["url"] == f"https://ask.example.com/i/{invite['token']}"
        assert "Secure" in site.public.get(f"/i/{invite['token']}").headers["set-cookie"]
        assert '<link rel="canonical" href="https://ask.example.com/wiki/about">' in site.public.get("/wiki/about").text
