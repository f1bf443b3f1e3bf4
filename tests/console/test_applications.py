"""From an advert to an opened link, and the editor on the way."""

import re
from codecs import BOM_UTF8

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import PHONE, answered, button
from harness import Site, eventually, login_link, signed_in, write
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from corpus_server.console.writing.note_editing import EditedFile

ADVERT = """Staff engineer ```
%% #private \x0c<script>

What we're looking for
- You have hired engineers
- Experience with Kubernetes
- Experience with Terraform
- Python and SQL"""
HIRED = "I have hired five engineers since 2023, and all five are still on the team."


def is_accessible(page):
    results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
    assert results.violations_count == 0, results.generate_report()
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_an_owner_goes_from_an_advert_to_an_opened_link_on_a_phone(sample, page, browser):
    page.set_viewport_size(PHONE)
    page.goto(login_link(sample))
    page.get_by_role("link", name="Applications").click()
    page.get_by_label("The company").fill("Volt/away")
    page.get_by_label("The role").select_option("recruiter")
    page.get_by_label("The advert").fill(ADVERT)
    button(page, "See the fit").dblclick()
    missing = page.locator("details:not(.verdicts)")
    for name in ("Terraform", "Kubernetes"):
        missing.locator("summary", has_text=name).click()
        missing.filter(has=page.locator("summary", has_text=name)).locator("textarea").fill(
            f"Yes. I ran our systems on {name} for two years."
        )
    missing.filter(has=page.locator("summary", has_text="Kubernetes")).get_by_role("button").click()
    expect(page.locator("section.met")).to_contain_text("on Kubernetes")
    typed = missing.filter(has=page.locator("summary", has_text="Terraform")).locator("textarea")
    expect(typed).to_have_value("Yes. I ran our systems on Terraform for two years.")
    hiring = page.locator(".verdicts", has=page.locator("summary", has_text="hired"))
    hiring.locator("summary").click()
    hiring.get_by_label("Met", exact=True).check()
    hiring.get_by_label("I have hired five engineers").check()
    hiring.get_by_role("button", name="Save the verdict").click()
    expect(page.locator("section.met")).to_contain_text("I have hired five engineers")
    assert is_accessible(page)
    button(page, "Draft the page").dblclick()
    text = page.get_by_label("The note, in Markdown")
    expect(text).to_have_value(re.compile("text: I have hired five engineers"))
    text.fill(text.input_value().replace("## What I would bring", "## Dear all"))
    button(page, "Preview").click()
    expect(page.locator("#_preview")).to_contain_text("Dear all")
    assert is_accessible(page)
    button(page, "Save").dblclick()
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.get_by_role("link", name="On to the link").click()
    button(page, "Make the link").click()
    link = page.locator("[data-link]").inner_text()
    page.reload()
    expect(page.locator("[data-link]")).to_have_text(link)
    assert not sample.visitor(sample.invite()["token"]).sees("applications/Volt away")

    with browser.new_context(viewport=PHONE) as context:
        recruiter = context.new_page()
        recruiter.goto(link)
        expect(recruiter.locator("section.met")).to_contain_text("on Kubernetes")
        expect(recruiter.get_by_role("heading", name="Dear all")).to_be_visible()
        assert is_accessible(recruiter)
        assert sample.sql("SELECT opened FROM invites WHERE label = 'Volt/away'") == [(None,)]
        recruiter.mouse.move(50, 50)
        eventually(lambda: sample.sql("SELECT name FROM inbox WHERE state = 'opened'") == [("Volt/away",)])
        answered(recruiter, "How many engineers have you hired?")
        expect(recruiter.locator(".sources")).to_contain_text("How I lead teams")
        recruiter.locator("[data-action=message]").click()
        expect(recruiter.get_by_label("Your name")).to_be_in_viewport()
    page.goto(f"{sample.url}/admin/applications")
    expect(page.locator(".records > li")).to_have_text([re.compile(r"opened \d.*How many engineers", re.S)])


def test_the_samples_page_has_no_wrong_block(sample):
    owner = signed_in(sample)
    eventually(lambda: "data-pending" not in owner.get("/wiki/applications/fjordspaar").text)
    page = owner.get("/wiki/applications/fjordspaar").text
    assert page.count('class="own-block') == 6
    assert "block-error" not in page


def test_the_owner_hears_once_of_a_person_and_never_of_a_scanner(tmp_path, receiver):
    with Site(tmp_path, {"a.md": "Text."}, {"guest": "allow = []"}).serving(**receiver.settings) as site:
        quiet, invite = (site.invite("guest", "--label", "Acme", *flags) for flags in ((), ["--notify"]))
        site.visitor().get(invite["url"], follow_redirects=True)
        site.visitor(quiet["token"]).ask("Hello")
        eventually(lambda: site.sql("SELECT count(opened), count(last_used) FROM invites") == [(1, 2)])
        assert site.json("inbox") == []
        for _ in range(2):
            site.visitor(invite["token"]).ask("Hello")
            eventually(lambda: receiver.received)
        assert b'"invite.opened"' in receiver.received[0][2]
        assert len(site.sql("SELECT id FROM outbox")) == 1


def opened(owner, file):
    return re.search(r'name="stamp" value="(\w+)"', owner.get("/admin/edit", params={"file": file}).text)[1]


def test_a_save_keeps_every_other_byte_and_is_refused_after_a_change_or_if_it_breaks_the_note(sample):
    original = BOM_UTF8 + "\r\nCafe\u0301  \r\nTwo\nThree\t".encode()
    write(sample.notes, {"ideas/e.md": original, "ideas/broken.md": "---\na: b: c\n---\nText."})
    owner = signed_in(sample)
    file = sample.notes / "ideas/e.md"
    eventually(lambda: owner.get("/admin/edit?file=ideas/broken.md").is_success and owner.sees("ideas/e"))
    form = {"stamp": opened(owner, "ideas/e.md"), "text": "\r\nCafe\u0301  \r\nNew\r\nTwo\r\nThree\t"}
    assert [owner.post("/admin/edit?file=ideas/e.md", data=form).status_code for _ in range(2)] == [303, 303]
    assert file.read_bytes() == (saved := original.replace(b"Two", b"New\r\nTwo"))
    stale = owner.post("/admin/edit?file=ideas/e.md", data=form | {"text": "My <other> words"})
    assert stale.status_code == 409
    assert "My &lt;other&gt; words</textarea>" in stale.text
    broken = {"stamp": opened(owner, "ideas/e.md"), "text": "---\nprivate: true\nKept"}
    refused = owner.post("/admin/edit?file=ideas/e.md", data=broken)
    assert refused.status_code == 400
    assert "Kept</textarea>" in refused.text
    assert file.read_bytes() == saved
    replacing = re.search(r'name="replacing" value="(\w+)"', stale.text)[1]
    owner.post("/admin/edit?file=ideas/e.md", data=form | {"text": "Mine.", "replacing": replacing})
    assert "Mine." in sample.public.get("/wiki/ideas/e").text


@pytest.mark.parametrize(
    "file", ["../roles/public.toml", "output/files/migration-stages.svg", "missing.md", "/etc/x.md"]
)
def test_only_notes_can_be_edited(sample, file):
    owner = signed_in(sample)
    assert owner.get("/admin/edit", params={"file": file}).status_code == 404
    assert owner.post("/admin/edit", params={"file": file}, data={"text": "x"}).status_code == 409


@given(st.text("ab é\r\n\u2028\x0c\ufeff"), st.integers(0, 30))
def test_an_edit_of_one_line_changes_only_that(text, at):
    source = EditedFile("a.md", text.encode())
    lines = source.text.split("\n")
    assert source.edited("\r\n".join(lines)) == source.content
    lines[at % len(lines)] += "Z"
    assert source.edited("\r\n".join(lines)).replace(b"Z", b"") == source.content


def test_back_in_the_editor_never_pairs_old_text_with_a_new_stamp(sample, page):
    write(sample.notes, {"back.md": "---\npublish: true\n---\nOpen."})
    eventually(lambda: sample.public.sees("back"))
    page.goto(login_link(sample))
    page.goto(f"{sample.url}/admin/edit?file=back.md")
    page.get_by_label("The note, in Markdown").fill("Still open.")
    button(page, "Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    write(sample.notes, {"back.md": "---\nprivate: true\n---\nShut."})
    page.go_back()
    page.get_by_label("The note, in Markdown").press_sequentially(" ")
    with page.expect_navigation():
        button(page, "Save").click()
    assert "private: true" in (sample.notes / "back.md").read_text()


def test_a_drafted_page_loses_what_is_hidden_and_never_takes_an_old_links_place(sample):
    owner = signed_in(sample)

    def drafted():
        form = {"company": "Kestrel", "role": "recruiter", "advert": ADVERT}
        steps = owner.post("/admin/applications", data=form).headers["location"]
        owner.post(f"{steps}/verdict", data={"point": "You have hired engineers", "verdict": "met", "words": HIRED})
        return owner.post(f"{steps}/page").headers["location"]

    drafted()
    recruiter = sample.visitor(sample.invite("recruiter", "--home", "applications/Kestrel", "--label", "Kes")["token"])
    assert "I have hired five engineers" in recruiter.get("/").text.partition("point by point")[0]
    source = sample.notes / "career/leading-teams.md"
    source.write_text(source.read_text().replace("---\n", "---\nprivate: true\n", 1))
    eventually(lambda: not recruiter.sees("career/leading-teams"))
    assert not re.search("hired five engineers since|How I lead teams", recruiter.get("/").text)
    (sample.notes / "applications/Kestrel.md").unlink()
    eventually(lambda: "The link for Kes has lost its page" in owner.get("/admin").text)
    assert "Kestrel+2.md" in drafted()


def begun(owner, company, point):
    form = {"company": company, "role": "recruiter", "advert": f"{ADVERT}\n- {point}"}
    return owner.post("/admin/applications", data=form).headers["location"]


def linked(site, owner, steps):
    owner.post(f"{steps}/page")
    return site.visitor(re.search(r"/i/([\w-]+)", owner.post(f"{steps}/link").text)[1])


def with_its_fit(visitor):
    return eventually(lambda: "data-pending" not in (page := visitor.get("/").text) and page)


def test_an_answer_for_one_company_is_said_to_no_other_unless_it_is_shared(sample):
    owner = signed_in(sample)
    point = "You are excited about our mission"
    other = linked(sample, owner, begun(owner, "Betbright", point))
    steps = begun(owner, "Northwind Rail AB", point)
    owner.post(
        f"{steps}/answer", data={"title": point, "text": "Yes, I am excited about your mission to revive zeppelins."}
    )
    named = {"title": "Northwind's Zephyr", "text": "I have flown gliders, and gone by rail.", "shared": "yes"}
    assert "Leave “Northwind” out" in owner.post(f"{steps}/answer", data=named).text
    owner.post(f"{steps}/answer", data=named | {"title": "Flying"})
    own = linked(sample, owner, steps)
    assert "Only you and the invite Northwind Rail AB can" in owner.get(f"/admin/edit?file=answers/{point}.md").text
    assert "zeppelins" not in (sample.notes / "applications/Northwind Rail AB.md").read_text()
    assert ["zeppelins" in with_its_fit(one) for one in (own, other)] == [True, False]
    assert ["zeppelins" in one.ask(f"{point}?")["content"] for one in (own, other)] == [True, False]
    assert [one.sees("answers/Flying") for one in (own, other, sample.public)] == [True, True, False]


def test_no_application_takes_the_page_or_the_answers_of_another(sample):
    owner = signed_in(sample)
    deleted = begun(owner, "Hays", "Go")
    first = begun(owner, "Hays", "Experience with Alphaclient")
    owner.post(f"{deleted}/answer", data={"title": "Go", "text": "Yes, at the velodrome."})
    owner.post(f"{deleted}/delete")
    alpha = linked(sample, owner, first)
    (sample.notes / "applications/Hays 2.md").unlink()
    eventually(lambda: "The link has lost its page" in owner.get(first).text)
    beta = linked(sample, owner, begun(owner, "Hays", "Experience with Betaclient"))
    owner.post(f"{first}/page")
    assert [set(re.findall("(Alpha|Beta)client", with_its_fit(one))) for one in (alpha, beta)] == [{"Alpha"}, {"Beta"}]
    assert [one.sees("answers/Go") for one in (owner, alpha, beta)] == [True, False, False]


def test_an_owner_whose_notes_another_tool_publishes_is_warned(tmp_path):
    notes = {"quartz.config.ts": "export default {}", "content/index.md": "Hello."}
    with Site(tmp_path, notes, {"recruiter": "allow = []"}).serving() as site:
        owner = signed_in(site)
        assert "Quartz makes a site of your notes too" in owner.get(begun(owner, "Acme", "Go")).text


def test_a_page_shows_no_comment_no_part_of_a_sentence_and_no_heading_of_an_empty_block(sample):
    blocks = {
        "Fit": "show: fit\nadvert: |\n  Requirements:\n  - Python %% ask for 90k %%\n  - SQL\n  - Docker",
        "Cleared": "show: quote\nnote: vetting\ntext: I hold a clearance.",
        "Lapsed": "show: quote\nnote: vetting\ntext: It lapsed. I let it.",
        "More": "show: timeline",
    }
    page = "".join(f"## {name}\n\n```askme\n{block}\n```\n\n" for name, block in blocks.items())
    texts = {"blocks.md": page, "vetting.md": "It is no longer true that I hold a clearance. It lapsed.\nI let it."}
    write(sample.notes, {name: f"---\nroles: [recruiter]\n---\n{text}" for name, text in texts.items()})
    recruiter = sample.visitor(sample.invite()["token"])
    eventually(lambda: recruiter.sees("vetting") and recruiter.sees("blocks"))
    shown = eventually(lambda: "data-pending" not in (text := recruiter.get("/wiki/blocks").text) and text)
    assert set(re.findall(r'Docker|90k|clearance|I let it|Cleared|"#lapsed"', shown)) == {
        "Docker",
        "I let it",
        '"#lapsed"',
    }


def test_a_save_that_never_arrives_loses_no_text_and_undoes_no_later_change(sample, page):
    write(sample.notes, {"away.md": "---\npublish: true\n---\nOpen."})
    eventually(lambda: sample.public.sees("away"))
    page.goto(login_link(sample))
    url = f"{sample.url}/admin/edit?file=away.md"
    page.goto(url)
    text = page.get_by_label("The note, in Markdown")
    text.press_sequentially("x")
    text.press("Backspace")
    later = "---\npublish: true\n---\nLater."
    write(sample.notes, {"away.md": later})
    page.reload(wait_until="networkidle")
    expect(text).to_have_value(later)
    text.fill("New words.")
    page.route(url, lambda route: route.abort() if route.request.is_navigation_request() else route.continue_())
    with page.expect_event("framenavigated"):
        button(page, "Save").click()
    page.unroute(url)
    changed = "---\nprivate: true\n---\nShut."
    write(sample.notes, {"away.md": changed})
    page.goto(url)
    expect(text).to_have_value("New words.")
    button(page, "Save").click()
    expect(page.get_by_text("has changed since you opened it")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(url)
    button(page, "Discard it").click()
    expect(page.get_by_text("Your unsaved text is back")).to_be_hidden()
    expect(text).to_have_value(changed)


def test_the_owners_own_note_at_the_pages_path_is_never_linked(sample):
    owner = signed_in(sample)
    steps = begun(owner, "Acme", "Go")
    owner.post(f"{steps}/answer", data={"title": "Go at Acme", "text": "Yes, for a year."})
    write(sample.notes, {"applications/Acme.md": "My floor is 70k."})
    eventually(lambda: "lies where this application" in owner.get(steps).text)
    assert [owner.post(f"{steps}/{step}").status_code for step in ("page", "link")] == [400, 400]


def test_a_gap_is_answered_for_the_company_that_asked_and_stays_open_for_the_next(sample, page):
    owner = signed_in(sample)
    question = "Which of our zebra sanctuaries would you visit?"
    other, asker = (linked(sample, owner, begun(owner, name, "Go")) for name in ("Okapi", "Quagga"))
    worded_by_other = question.replace("?", " ?")
    other.ask(worded_by_other)
    asker.ask(question)
    page.goto(login_link(sample))
    page.goto(f"{sample.url}/admin/gaps")
    gap = page.locator("li", has_text="zebra sanctuaries")
    gap.get_by_role("link", name="Write").click()
    expect(page.get_by_label("Quagga alone")).to_be_checked()
    expect(page.get_by_label("recruiter")).to_be_hidden()
    assert worded_by_other not in page.content()
    page.get_by_role("link", name="Okapi").click()
    expect(page.get_by_label("Okapi alone")).to_be_checked()
    expect(page.get_by_label("Title")).to_have_value(worded_by_other)
    page.go_back()
    page.get_by_label("Your answer").fill("The one in Karoo.")
    button(page, "Save as a new note").click()
    expect(page.get_by_text("the invite Quagga")).to_be_visible()
    expect(gap).to_have_count(1)
    assert ["Karoo" in one.ask(question)["content"] for one in (asker, other)] == [True, False]

    sample.sql("UPDATE invites SET expires = 1 WHERE label IN ('Okapi', 'Quagga')")
    gap.get_by_role("link", name="Write").click()
    expect(page.get_by_label("Okapi alone")).to_be_checked()
    expect(page.get_by_text("Quagga")).to_have_count(0)


def test_a_gap_names_every_link_that_its_answer_would_reach(sample):
    write(sample.notes, {"shared-page.md": "---\nroles: [its-invite, recruiter]\nunlisted: true\n---\nWelcome."})
    eventually(lambda: signed_in(sample).sees("shared-page"))
    invites = [sample.invite("recruiter", "--home", "shared-page", "--label", name) for name in ("Acme", "Globex")]
    sample.visitor(invites[0]["token"]).ask("Would you polish our submarines?")
    owner = signed_in(sample)
    form = owner.get(re.search(r'submarines.*?href="(/admin/gaps/\w+)"', owner.get("/admin/gaps").text, re.S)[1]).text
    assert set(re.search(r"checked> (\w+) and (\w+) alone", form).groups()) == {"Acme", "Globex"}


def test_the_owners_verdict_is_changed_and_taken_back_and_is_for_one_application(sample):
    owner = signed_in(sample)
    steps = owner.post("/admin/applications", data={"company": "Osprey", "role": "recruiter", "advert": ADVERT})
    steps = steps.headers["location"]
    form = {"point": "Knows Ansible", "verdict": "partly", "words": "I have reviewed our Ansible playbooks."}
    assert owner.post(f"{steps}/verdict", data=form | {"words": ""}).status_code == 400
    owner.post(f"{steps}/verdict", data=form)
    owner.post(f"{steps}/page")
    theirs = sample.visitor(sample.invite("recruiter", "--home", "applications/Osprey")["token"])

    def verdict_for(visitor):
        return visitor.ask("Requirements:\n- Knows Ansible\n- Knows SQL")["fit"][0]["verdict"]

    assert verdict_for(theirs) == "partly"
    assert verdict_for(sample.visitor(sample.invite()["token"])) == "unknown"
    owner.post(f"{steps}/verdict", data=form | {"verdict": "unmet", "words": ""})
    assert verdict_for(theirs) == "unmet"
    owner.post(f"{steps}/verdict", data=form | {"drop": "yes"})
    assert verdict_for(theirs) == "unknown"
