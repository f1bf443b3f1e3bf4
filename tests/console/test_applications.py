"""From an advert to an opened link."""

import re

import pytest
from browsing import PHONE, answered, assert_accessible, button
from harness import Site, eventually, login_link, mentions, signed_in, write
from playwright.sync_api import expect

ADVERT = """Staff engineer ```
%% #private \x0c<script>

What we're looking for
- You have hired engineers
- Experience with Kubernetes
- Experience with Terraform
- Python and SQL"""
HIRED = "I have hired five engineers since 2023, and all five are still on the team."


@pytest.fixture
def owner(own_sample):
    return signed_in(own_sample)


def begun(owner, company, point="Go"):
    """Begin an application whose advert asks for hiring and one more point, and return the address of its steps."""
    form = {"company": company, "role": "recruiter", "advert": f"Requirements:\n- You have hired engineers\n- {point}"}
    return owner.post("/admin/applications", data=form).headers["location"]


def linked(site, owner, steps):
    """Draft an application's page, make its link, and return a visitor who has it."""
    owner.post(f"{steps}/page")
    return site.visitor(re.search(r"/i/([\w-]+)", owner.post(f"{steps}/link").text)[1])


def finished_page(visitor, path="/"):
    """Return the first view of a page with all its blocks worked out. The next may not be, if a note was embedded."""

    def finished():
        text = visitor.get(path).text
        return "data-pending" not in text and text

    return eventually(finished, 60)


def begin_on_a_phone(site, page, company):
    page.set_viewport_size(PHONE)
    page.goto(login_link(site))
    page.get_by_role("link", name="Applications").click()
    page.wait_for_url("**/applications")
    if not page.get_by_label("The company").is_visible():
        page.get_by_text("New application").click()
    page.get_by_label("The company").fill(company)
    page.get_by_label("The role").select_option("recruiter")
    page.get_by_label("The advert").fill(ADVERT)
    button(page, "See the fit").dblclick()


def test_answering_one_point_keeps_what_was_typed_for_another(own_sample, page):
    begin_on_a_phone(own_sample, page, "Typist")
    forms = {}
    for name in ("Terraform", "Kubernetes"):
        forms[name] = page.locator("details:not(.verdicts)", has=page.locator("summary", has_text=name))
        forms[name].locator("summary").click()
        forms[name].locator("textarea").fill(f"Yes. I ran our systems on {name} for two years.")
    forms["Kubernetes"].get_by_role("button").click()
    expect(page.locator("section.met")).to_contain_text("on Kubernetes")
    expect(forms["Terraform"].locator("textarea")).to_have_value("Yes. I ran our systems on Terraform for two years.")


def test_an_owner_goes_from_an_advert_to_a_link_on_a_phone(own_sample, page):
    begin_on_a_phone(own_sample, page, "Volt/away")
    hiring = page.locator(".verdicts", has=page.locator("summary", has_text="hired"))
    hiring.locator("summary").click()
    hiring.get_by_label("Met", exact=True).check()
    hiring.get_by_label("I have hired five engineers").check()
    hiring.get_by_role("button", name="Save the verdict").click()
    expect(page.locator("section.met")).to_contain_text("I have hired five engineers")
    assert_accessible(page)

    button(page, "Draft the page").dblclick()
    text = page.get_by_label("The note, in Markdown")
    expect(text).to_have_value(re.compile("text: I have hired five engineers"))
    text.fill(text.input_value().replace("## What I would bring", "## Dear all"))
    button(page, "Preview").click()
    expect(page.locator("#_preview")).to_contain_text("Dear all")
    assert_accessible(page)
    button(page, "Save").dblclick()
    expect(page.get_by_text("Saved.")).to_be_visible()

    page.get_by_role("link", name="On to the link").click()
    button(page, "Make the link").click()
    link = page.locator("[data-link]").inner_text()
    page.reload()
    expect(page.locator("[data-link]")).to_have_text(link)
    assert "Dear all" in own_sample.visitor().get(link, follow_redirects=True).text


def test_an_applications_page_is_closed_to_other_invites(own_sample, owner):
    assert linked(own_sample, owner, begun(owner, "Puffin")).sees("applications/Puffin")
    assert not own_sample.invited().sees("applications/Puffin")


@pytest.fixture
def recruiter(request, own_sample, owner, page):
    """A phone that has opened the link of an application with one point met. The parameter names the company."""
    steps = begun(owner, request.param)
    owner.post(f"{steps}/verdict", data={"point": "You have hired engineers", "verdict": "met", "words": HIRED})
    owner.post(f"{steps}/page")
    link = re.search(r"/i/[\w-]+", owner.post(f"{steps}/link", data={"notify": "yes"}).text)[0]
    page.set_viewport_size(PHONE)
    page.goto(own_sample.url + link)
    expect(page.locator("section.met")).to_contain_text("I have hired five engineers")
    return page


@pytest.mark.parametrize("recruiter", ["Heron"], indirect=True)
def test_an_applications_page_works_on_a_phone(recruiter):
    assert_accessible(recruiter)
    answered(recruiter, "How many engineers have you hired?")
    expect(recruiter.locator(".sources")).to_contain_text("How I lead teams")
    recruiter.locator("[data-action=message]").click()
    expect(recruiter.get_by_label("Your name")).to_be_in_viewport()


@pytest.mark.parametrize("recruiter", ["Tern"], indirect=True)
def test_a_link_counts_as_opened_once_the_pointer_moves(own_sample, recruiter):
    assert own_sample.sql("SELECT opened FROM invites WHERE label = 'Tern'") == [(None,)]
    recruiter.mouse.move(50, 50)
    eventually(lambda: own_sample.sql("SELECT state FROM inbox WHERE name = 'Tern'") == [("opened",)])


def test_the_list_of_applications_says_when_a_link_was_opened_and_what_was_asked(own_sample, owner, page):
    linked(own_sample, owner, begun(owner, "Gannet")).ask("How many engineers have you hired?")
    eventually(lambda: own_sample.sql("SELECT opened > 0 FROM invites WHERE label = 'Gannet'") == [(1,)])
    page.goto(login_link(own_sample))
    page.goto(f"{own_sample.url}/admin/applications")
    expect(page.locator(".records > li", has_text="Gannet")).to_have_text(
        re.compile(r"opened \d.*How many engineers", re.S)
    )


def test_the_samples_page_has_no_wrong_block(sample):
    page = finished_page(signed_in(sample), "/wiki/applications/fjordspaar")
    assert page.count('class="own-block') == 6
    assert "block-error" not in page


@pytest.fixture
def site_with_a_webhook(tmp_path, receiver):
    with Site(tmp_path, {"a.md": "Text."}, {"guest": "allow = []"}).serving(**receiver.settings) as site:
        yield site


def test_the_owner_hears_once_that_a_person_opened_a_link(site_with_a_webhook, receiver):
    site = site_with_a_webhook
    invite = site.invite("guest", "--notify")
    for _ in range(2):
        site.visitor(invite["token"]).ask("Hello")
        eventually(lambda: receiver.received)
    assert b'"invite.opened"' in receiver.received[0][2]
    assert len(site.sql("SELECT id FROM outbox")) == 1


def test_the_owner_does_not_hear_of_a_scanner(site_with_a_webhook):
    site = site_with_a_webhook
    site.visitor().get(site.invite("guest", "--notify")["url"], follow_redirects=True)
    eventually(lambda: site.sql("SELECT count(last_used) FROM invites") == [(1,)])
    assert site.sql("SELECT opened FROM invites") == [(None,)]
    assert site.json("inbox") == []


def test_the_owner_does_not_hear_of_an_opened_link_unless_they_asked_to(site_with_a_webhook):
    site = site_with_a_webhook
    site.invited("guest").ask("Hello")
    eventually(lambda: site.sql("SELECT count(opened) FROM invites") == [(1,)])
    assert site.json("inbox") == []


def test_a_drafted_page_loses_a_quotation_whose_note_is_hidden(own_sample, owner):
    words = "I have mentored nine apprentices over the years."
    write(own_sample.notes, {"career/mentoring.md": f"---\ntitle: My apprentices\n---\n{words}"})
    eventually(lambda: owner.sees("career/mentoring"))
    steps = begun(owner, "Kestrel", "You have mentored")
    owner.post(f"{steps}/verdict", data={"point": "You have mentored", "verdict": "met", "words": words})
    recruiter = linked(own_sample, owner, steps)
    assert words in recruiter.get("/").text.partition("point by point")[0]

    write(own_sample.notes, {"career/mentoring.md": f"---\ntitle: My apprentices\nprivate: true\n---\n{words}"})
    eventually(lambda: not recruiter.sees("career/mentoring"))
    assert mentions(recruiter.get("/").text, "My apprentices", words) == []


def test_a_new_page_never_takes_the_place_of_one_that_a_link_has_lost(own_sample, owner):
    linked(own_sample, owner, begun(owner, "Merlin"))
    (own_sample.notes / "applications/Merlin.md").unlink()
    eventually(lambda: "The link for Merlin has lost its page" in owner.get("/admin").text)
    steps = begun(owner, "Merlin", "Rust")
    assert "Merlin+2.md" in owner.post(f"{steps}/page").headers["location"]


def test_an_answer_for_one_company_is_said_to_no_other(own_sample, owner):
    point = "You are excited about our mission"
    other = linked(own_sample, owner, begun(owner, "Betbright", point))
    steps = begun(owner, "Northwind", point)
    answer = "Yes, I am excited about your mission to revive zeppelins."
    owner.post(f"{steps}/answer", data={"title": point, "text": answer})
    theirs = linked(own_sample, owner, steps)
    assert "zeppelins" in finished_page(theirs)
    assert "zeppelins" in theirs.ask(f"{point}?")["content"]
    assert "zeppelins" not in finished_page(other)
    assert "zeppelins" not in other.ask(f"{point}?")["content"]


def test_an_answer_for_one_company_is_a_note_of_its_own(own_sample, owner):
    steps = begun(owner, "Southwind", "You love airships")
    owner.post(f"{steps}/answer", data={"title": "You love airships", "text": "Yes, I love airships and blimps."})
    linked(own_sample, owner, steps)
    assert "Only you and the invite Southwind can" in owner.get("/admin/edit?file=answers/You love airships.md").text
    assert "blimps" not in (own_sample.notes / "applications/Southwind.md").read_text()


def test_a_shared_answer_must_not_name_the_company(owner):
    steps = begun(owner, "Eastwind Rail AB")
    form = {"title": "Eastwind's Zephyr", "text": "I have flown gliders.", "shared": "yes"}
    assert "Leave “Eastwind” out" in owner.post(f"{steps}/answer", data=form).text


def test_a_shared_answer_is_for_the_whole_role(own_sample, owner):
    steps = begun(owner, "Westwind Rail AB")
    form = {"title": "Flying", "text": "I have flown gliders, and gone by rail.", "shared": "yes"}
    owner.post(f"{steps}/answer", data=form)
    assert own_sample.invited().sees("answers/Flying")
    assert not own_sample.public.sees("answers/Flying")


def test_no_application_takes_the_page_of_another(own_sample, owner):
    first = begun(owner, "Hays", "Experience with Alphaclient")
    alpha = linked(own_sample, owner, first)
    (own_sample.notes / "applications/Hays.md").unlink()
    eventually(lambda: "The link has lost its page" in owner.get(first).text)
    beta = linked(own_sample, owner, begun(owner, "Hays", "Experience with Betaclient"))
    owner.post(f"{first}/page")
    assert mentions(finished_page(alpha), "Alphaclient", "Betaclient") == ["Alphaclient"]
    assert mentions(finished_page(beta), "Alphaclient", "Betaclient") == ["Betaclient"]


def test_no_application_takes_the_answers_of_a_deleted_one(own_sample, owner):
    deleted = begun(owner, "Reed")
    owner.post(f"{deleted}/answer", data={"title": "Go", "text": "Yes, at the velodrome."})
    owner.post(f"{deleted}/delete")
    later = linked(own_sample, owner, begun(owner, "Reed", "Rust"))
    assert owner.sees("answers/Go")
    assert not later.sees("answers/Go")


def test_an_owner_whose_notes_another_tool_publishes_is_warned(tmp_path):
    notes = {"quartz.config.ts": "export default {}", "content/index.md": "Hello."}
    with Site(tmp_path, notes, {"recruiter": "allow = []"}).serving() as site:
        owner = signed_in(site)
        assert "Quartz makes a site of your notes too" in owner.get(begun(owner, "Acme", "Go")).text


@pytest.fixture(scope="module")
def page_of_blocks(own_sample):
    """A page with a comment in an advert, a quotation of half a sentence, and a quotation of two whole ones."""
    blocks = {
        "Fit": "show: fit\nadvert: |\n  Requirements:\n  - Python %% ask for 90k %%\n  - SQL\n  - Docker",
        "Cleared": "show: quote\nnote: vetting\ntext: I hold a clearance.",
        "Lapsed": "show: quote\nnote: vetting\ntext: It lapsed. I let it.",
        "More": "show: timeline",
    }
    page = "".join(f"## {name}\n\n```askme\n{block}\n```\n\n" for name, block in blocks.items())
    texts = {"blocks.md": page, "vetting.md": "It is no longer true that I hold a clearance. It lapsed.\nI let it."}
    write(own_sample.notes, {name: f"---\nroles: [recruiter]\n---\n{text}" for name, text in texts.items()})
    recruiter = own_sample.invited()
    eventually(lambda: recruiter.sees("vetting") and recruiter.sees("blocks"))
    return finished_page(recruiter, "/wiki/blocks")


def test_a_comment_in_an_advert_is_not_shown(page_of_blocks):
    assert "Docker" in page_of_blocks
    assert "90k" not in page_of_blocks


def test_only_whole_sentences_can_be_quoted_on_a_page(page_of_blocks):
    assert "I let it" in page_of_blocks
    assert "clearance" not in page_of_blocks


def test_an_empty_block_loses_its_heading(page_of_blocks):
    assert '"#lapsed"' in page_of_blocks
    assert "Cleared" not in page_of_blocks


def test_the_owners_own_note_at_the_pages_path_is_never_linked(own_sample, owner):
    steps = begun(owner, "Acme", "Go")
    owner.post(f"{steps}/answer", data={"title": "Go at Acme", "text": "Yes, for a year."})
    write(own_sample.notes, {"applications/Acme.md": "My floor is 70k."})
    eventually(lambda: "lies where this application" in owner.get(steps).text)
    assert [owner.post(f"{steps}/{step}").status_code for step in ("page", "link")] == [400, 400]


def open_gap(site, page, words):
    page.goto(f"{site.url}/admin/gaps")
    page.locator("li", has_text=words).get_by_role("link", name="Write").click()


def test_a_gaps_form_shows_one_companys_wording_at_a_time(own_sample, owner, page):
    earlier = "Which of our llama farms would you visit ?"
    linked(own_sample, owner, begun(owner, "Alpaca")).ask(earlier)
    linked(own_sample, owner, begun(owner, "Vicuna")).ask("Which of our llama farms would you visit?")
    page.goto(login_link(own_sample))
    open_gap(own_sample, page, "llama farms")
    expect(page.get_by_label("Vicuna alone")).to_be_checked()
    expect(page.get_by_label("recruiter")).to_be_hidden()
    assert earlier not in page.content()

    page.get_by_role("link", name="Alpaca").click()
    expect(page.get_by_label("Alpaca alone")).to_be_checked()
    expect(page.get_by_label("Title")).to_have_value(earlier)
    page.go_back()
    expect(page.get_by_label("Vicuna alone")).to_be_checked()


def test_a_gap_answered_for_one_company_stays_open_for_the_next(own_sample, owner, page):
    question = "Which of our zebra sanctuaries would you visit?"
    other = linked(own_sample, owner, begun(owner, "Okapi"))
    asker = linked(own_sample, owner, begun(owner, "Quagga"))
    other.ask(question)
    asker.ask(question)
    page.goto(login_link(own_sample))
    open_gap(own_sample, page, "zebra sanctuaries")
    page.get_by_label("Your answer").fill("The one in Karoo.")
    button(page, "Save as a new note").click()
    expect(page.get_by_text("the invite Quagga")).to_be_visible()
    assert "Karoo" in asker.ask(question)["content"]
    assert "Karoo" not in other.ask(question)["content"]

    own_sample.sql("UPDATE invites SET expires = 1 WHERE label IN ('Okapi', 'Quagga')")
    open_gap(own_sample, page, "zebra sanctuaries")
    expect(page.get_by_label("Okapi alone")).to_be_checked()
    expect(page.get_by_text("Quagga")).to_have_count(0)


def test_a_gap_names_every_link_that_its_answer_would_reach(own_sample):
    write(own_sample.notes, {"shared-page.md": "---\nroles: [its-invite, recruiter]\nunlisted: true\n---\nWelcome."})
    eventually(lambda: signed_in(own_sample).sees("shared-page"))
    invites = [own_sample.invite("recruiter", "--home", "shared-page", "--label", name) for name in ("Acme", "Globex")]
    own_sample.visitor(invites[0]["token"]).ask("Would you polish our submarines?")
    owner = signed_in(own_sample)
    form = owner.get(re.search(r'submarines.*?href="(/admin/gaps/\w+)"', owner.get("/admin/gaps").text, re.S)[1]).text
    assert set(re.search(r"checked> (\w+) and (\w+) alone", form).groups()) == {"Acme", "Globex"}


VERDICT = {"point": "Knows Ansible", "verdict": "partly", "words": "I have reviewed our Ansible playbooks."}


def judged(site, owner, company):
    """Give a verdict in a new application. Return the address for verdicts, and a visitor with its link."""
    steps = begun(owner, company)
    owner.post(f"{steps}/verdict", data=VERDICT)
    return f"{steps}/verdict", linked(site, owner, steps)


def verdict_for(visitor):
    return visitor.ask("Requirements:\n- Knows Ansible\n- Knows SQL")["fit"][0]["verdict"]


def test_a_verdict_in_the_owners_favour_needs_their_words(owner):
    assert owner.post(f"{begun(owner, 'Buzzard')}/verdict", data=VERDICT | {"words": ""}).status_code == 400


def test_the_owners_verdict_is_for_one_application(own_sample, owner):
    _, theirs = judged(own_sample, owner, "Osprey")
    assert verdict_for(theirs) == "partly"
    assert verdict_for(own_sample.invited()) == "unknown"


def test_the_owners_verdict_can_be_changed(own_sample, owner):
    address, theirs = judged(own_sample, owner, "Harrier")
    owner.post(address, data=VERDICT | {"verdict": "unmet", "words": ""})
    assert verdict_for(theirs) == "unmet"


def test_the_owners_verdict_can_be_taken_back(own_sample, owner):
    address, theirs = judged(own_sample, owner, "Kite")
    owner.post(address, data=VERDICT | {"drop": "yes"})
    assert verdict_for(theirs) == "unknown"
