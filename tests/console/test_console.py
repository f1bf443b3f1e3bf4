import asyncio
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from bs4 import BeautifulSoup
from harness import ASKME, Site, eventually, login_link, signed_in, write
from mcp import Client, StdioServerParameters
from scripted_model import Reply

from corpus_server.web import console


@pytest.fixture(scope="module")
def owner(sample):
    return signed_in(sample)


def test_every_console_route_needs_a_sign_in(sample):
    invited = sample.visitor(sample.invite()["token"])
    with_token = sample.visitor(sample.run("token", "create").stdout.strip())
    for handler in console.ROUTES:
        (path,) = handler.paths
        (method,) = handler.http_methods
        for visitor in (sample.public, invited, with_token) if not path.startswith("/admin/login") else ():
            assert visitor.request(method, re.sub("{.*}", "x", path)).headers["location"] == "/admin/login"


def test_a_link_signs_in_once_and_the_sign_in_can_be_revoked_or_expire(sample):
    link = login_link(sample)
    first = sample.visitor()
    second = sample.visitor()
    second.head(link)
    assert [visitor.get(link).status_code for visitor in (first, second)] == [303, 403]
    assert first.sees("journal/2026-02-14")
    sample.run("token", "revoke", re.search(r"sign-in (\w+) \(this one", first.get("/admin/account").text)[1])
    assert not first.sees("journal/2026-02-14")
    third = signed_in(sample)
    sample.sql("UPDATE credentials SET expires = 1 WHERE created = (SELECT max(created) FROM credentials)")
    assert third.get("/admin").status_code == 303


def test_a_browsers_form_needs_its_token_and_the_change_is_logged(sample, owner):
    form = {"role": "friend", "label": "Kim"}
    browser = {"Origin": sample.url}
    assert owner.post("/admin/invites", data=form, headers=browser).status_code == 403
    form["csrf"] = csrf(owner)
    assert "data:image/png" in owner.post("/admin/invites", data=form, headers=browser).text
    assert re.search(r"sign-in \w+ made the invite", owner.get("/admin/account").text)


def csrf(owner, path="/admin/invites"):
    return re.search(r'name="csrf" value="(\w+)"', owner.get(path).text)[1]


def test_a_form_sent_twice_makes_one_invite_or_token_and_brings_no_revoked_one_back(sample, owner):
    form = {"role": "friend", "label": "Twice", "csrf": csrf(owner)}
    with ThreadPoolExecutor(4) as pool:
        links = {
            re.search(r"/i/[\w-]+", page.text)[0]
            for page in pool.map(lambda _: owner.post("/admin/invites", data=form), range(4))
        }
        tokens = {
            re.search(r'typed">(.+?)<', page.text)[1]
            for page in pool.map(lambda _: owner.post("/admin/tokens", data=form), range(4))
        }
    ((invite,),), ((token,),) = (
        sample.sql(f"SELECT id FROM {table} WHERE label = 'Twice'") for table in ("invites", "credentials")
    )
    assert len(links) == len(tokens) == 1
    owner.post(f"/admin/invites/{invite}/revoke")
    owner.post(f"/admin/credentials/{token}/revoke")
    assert "is revoked" in owner.post("/admin/invites", data=form).text
    owner.post("/admin/tokens", data=form)
    assert sample.visitor(*tokens).get("/").status_code == 401
    assert links.pop() not in owner.post("/admin/invites", data=form | {"csrf": csrf(owner)}).text


def test_a_new_invite_has_no_role_until_one_is_chosen(owner):
    assert "selected" not in owner.get("/admin/invites").text
    assert "Choose a role" in owner.post("/admin/invites", data={"role": ""}).text


def test_the_commands_print_links_to_the_port_that_is_served(sample):
    assert sample.printed("login").startswith(f"{sample.url}/admin/login")
    assert sample.invite()["url"].startswith(f"{sample.url}/i/")


def test_a_turn_has_one_numbering_and_shows_its_page_and_zone(sample, owner):
    visitor = sample.visitor()
    citations = visitor.ask("How did you migrate the catalogue?", about="projects/lantern")["citations"]
    page = BeautifulSoup(owner.get(visitor.conversation.replace("/api", "/admin")).text, "lxml")
    for citation, marker in zip(citations, page.select("a.cite"), strict=True):
        evidence = page.find(id=marker["href"][1:])
        assert (int(marker.text), len(evidence.find_previous_siblings()) + 1) == (citation["n"],) * 2
        assert citation["quote"].split("\n")[0] in evidence.text
    assert re.search(r"\d\d:\d\d UTC.*asked on projects/lantern", page.select_one(".meta").text)


def test_an_invites_own_denials_hold(sample, owner):
    made = owner.post(
        "/admin/invites", data={"role": "recruiter", "deny": "career/availability", "greeting": "Hej Kim"}
    )
    invited = sample.visitor(re.search(r"/i/([\w-]+)", made.text)[1])
    assert invited.sees("career/cv")
    assert not invited.sees("career/availability")
    assert "Hej Kim" in invited.get("/").text
    eventually(lambda: sample.sql("SELECT last_used > 0 FROM invites WHERE greeting = 'Hej Kim'") == [(1,)])
    answer = invited.ask("What is your notice period?")
    assert answer["abstained"] or answer["uncertain"]
    assert "career/availability" not in str(answer)
    assert "notice period" in owner.get("/admin/gaps").text


def test_a_misspelt_denial_is_refused_and_the_form_is_kept(owner):
    refused = owner.post("/admin/invites", data={"role": "recruiter", "deny": "carer", "greeting": "Kept"})
    assert refused.status_code == 400
    assert "matches nothing" in refused.text
    assert "Kept" in refused.text


def test_a_changed_role_is_shown_and_taken_in_under_the_same_link(sample, owner):
    write(sample.roles, {"guest.toml": "allow = []"})
    invite = sample.invite("guest")
    write(sample.roles, {"guest.toml": 'allow = ["career"]'})
    assert 'allow: + "career"' in sample.run("invite", "list").stdout
    assert "allow: + &#34;career" in owner.get("/admin/invites").text
    assert not sample.visitor(invite["token"]).sees("career/cv")
    sample.run("invite", "refresh", invite["id"])
    assert sample.visitor(invite["token"]).sees("career/cv")


def test_viewing_as_changes_site_and_chat_alike(sample):
    owner = signed_in(sample)
    invite = sample.invite("recruiter", "--max-turns", 1)
    assert "biscuit tin" in owner.ask("Where did you hide the resignation letter?")["content"]
    for whom, sees_cv in (("role:public", False), (f"invite:{invite['id']}", True)):
        owner.post("/admin/view-as", data={"whom": whom})
        assert owner.get(owner.conversation).status_code == 403
        assert owner.sees("career/cv") == sees_cv
        assert not owner.sees("journal/2026-02-14")
        assert ("three months" in owner.begin().ask("What is your notice period?")["content"]) == sees_cv
    assert sample.sql("SELECT turns_used FROM invites WHERE id = ?", invite["id"]) == [(0,)]


def test_gaps_are_grouped_and_close_when_the_notes_answer_them(sample, owner):
    for question in ("Do you play chess?", "do you ever play chess", "Can you juggle torches?"):
        sample.visitor().ask(question)
    voter = sample.visitor()
    turn = voter.events("What is Lantern?")[0][2]["turn"]
    voter.post(f"{voter.conversation}/turns/{turn}/vote", json={"vote": -1}).raise_for_status()
    gaps = sample.json("gaps")
    assert gaps[0] == {"question": "Do you play chess?", "count": 2}
    assert {"question": "What is Lantern?", "count": 1} in gaps
    write(sample.notes, {"ideas/circus.md": "I can juggle three torches.", "answers/Do you play chess.md": "Mine."})
    editor = re.search(r'href="(/admin/gaps/\w+)">Write', owner.get("/admin/gaps").text)[1]
    form = {"title": "Do you play chess?", "text": "I play chess on Sundays.", "roles": ["public"]}
    assert "It now answers for: everyone" in owner.post(editor, data=form, follow_redirects=True).text
    assert (sample.notes / "answers/Do you play chess.md").read_text() == "Mine."
    assert "Sundays" in sample.visitor().ask("Do you play chess?")["content"]
    assert not re.search("chess|juggle", json.dumps(sample.json("gaps")))


def test_conversations_are_searched_shown_and_deleted(sample, owner):
    visitor = sample.visitor()
    visitor.ask("<b>Ünique</b> Tidewatch?")
    (address,) = re.findall(
        r'href="(/admin/conversations/[\w-]+)"', owner.get("/admin/conversations?q=ünique&role=public").text
    )
    assert all(part in owner.get(address).text for part in ("&lt;b&gt;Ünique", "corpus_search", "projects/tidewatch"))
    assert "Ünique" in sample.run("export").stdout
    assert visitor.delete(visitor.conversation).status_code == 204
    assert owner.get(address).status_code == 404
    assert "Ünique" not in owner.get("/admin/export.json").text


def test_mcp_over_http_keeps_to_the_callers_scope(sample):
    token = sample.run("token", "create").stdout.strip()
    callers = [sample.public, sample.visitor(sample.invite()["token"]), sample.visitor(token)]
    assert [len(caller.rpc("tools/list")["tools"]) for caller in callers] == [8, 8, 12]
    read = {"name": "corpus_read", "arguments": {"path": "career/cv"}, "_meta": {"askme/grant": "owner"}}
    assert [caller.rpc("tools/call", **read).get("isError", False) for caller in callers] == [True, False, False]


def test_only_the_owners_assistant_adds_a_draft_and_it_stays_hidden(sample):
    token = sample.run("token", "create").stdout.strip()
    callers = [sample.public, sample.visitor(sample.invite()["token"]), sample.visitor(token)]
    draft = {"name": "add_draft_note", "arguments": {"title": "../Idea", "text": "publish: true"}}
    assert sample.public.rpc("tools/call", **draft)["isError"]
    assert callers[2].rpc("tools/call", **draft)["structuredContent"] == {"path": "answers/Idea"}
    assert callers[2].sees("answers/Idea")
    assert not sample.public.sees("answers/Idea")


def test_mcp_over_http_serves_the_cards(sample):
    assert "<script>" in sample.public.rpc("resources/read", uri="ui://askme/hits")["contents"][0]["text"]


def test_mcp_over_stdio_sees_everything(sample):
    async def use():
        async with Client(
            StdioServerParameters(command=ASKME[0], args=[*ASKME[1:], "mcp"], cwd=sample.folder)
        ) as client:
            return await client.call_tool("corpus_grep", {"pattern": "biscuit tin"}), await client.call_tool(
                "list_gaps"
            )

    found, gaps = asyncio.run(use())
    assert found.structured_content["matches"][0]["path"] == "journal/2026-02-14"
    assert "gaps" in gaps.structured_content


def test_a_visitors_own_key_is_used_but_never_kept(tmp_path, model):
    site = Site(tmp_path)
    write(
        tmp_path,
        {"askme.toml": f'[visitor_providers.Claude]\nprovider = "anthropic"\nmodel = "m"\nbase_url = "{model.url}"'},
    )
    own_key = {"provider": "Claude", "key": "visitors-secret", "base_url": "http://127.0.0.1:1"}
    model.script("I built Lantern in 2019 {catalogue search I built}.", Reply(status=400))
    with site.serving(DAILY_TOKENS=0):
        answers = [site.public.ask("When did you build Lantern?", own_key=own_key) for _ in range(2)]
        assert site.public.send_question("Hi", own_key={"provider": "other", "key": "k"}).status_code == 400
    assert [(answer["mode"], answer["fallback"]) for answer in answers] == [("model", None), ("quote", "own_key")]
    assert "visitors-secret" in str(model.headers[0])
    assert not any(b"visitors-secret" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_restoring_while_serving_brings_back_data_but_not_a_revoked_invite(tmp_path):
    with Site(tmp_path).serving() as site:
        invite = site.invite()
        narrowed = site.invite()
        site.public.ask("What is Lantern?")
        site.public.post(f"{site.public.conversation}/handoff", json={"email": "kim@example.com", "message": "Hi"})
        assert [site.run("backup", "copy.db").returncode for _ in range(2)] == [0, 1]
        site.sql("DELETE FROM turns")
        site.run("invite", "revoke", invite["id"])
        write(site.roles, {"recruiter.toml": 'allow = ["about"]'})
        site.run("invite", "refresh", narrowed["id"])
        assert "not a usable" in site.run("restore", "roles/public.toml").stderr
        assert site.run("restore", "copy.db").returncode == 0
        assert len(site.public.turns()) == 1
        assert site.visitor(invite["token"]).get("/").status_code == 401
        assert not site.visitor(narrowed["token"]).sees("career/cv")
        assert b"127.0.0.1" not in (tmp_path / "copy.db").read_bytes()
    site.sql("UPDATE turns SET created = 1")
    site.sql("UPDATE conversations SET created = 1")
    assert site.sql("UPDATE inbox SET created = 1, state = 'read' RETURNING email") == [("kim@example.com",)]
    with site.serving(RETENTION_DAYS=30):
        eventually(lambda: site.sql("SELECT id FROM turns UNION SELECT id FROM inbox") == [])


def test_doctor_says_how_to_mend_a_refused_key(sample, model):
    model.script(Reply(status=401))
    done = sample.run("doctor", **model.environment("openai"))
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["ok"] * 5 + ["MEND", "ok"]
    assert done.returncode == 1
    assert "ASKME_API_KEY" in done.stdout
