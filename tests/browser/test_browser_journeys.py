"""Journeys with a reload, Back, a double click or a second tab, in Chromium."""

import re
import threading

import pytest
from browsing import PHONE, answered, ask, button
from harness import Site, eventually, login_link, write
from playwright.sync_api import expect
from proposing import HOURS
from scripted_model import Reply

BUILT = "I built Lantern in 2019 {catalogue search I built}. "


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    site = Site(tmp_path_factory.mktemp("site"))
    provider = f'[visitor_providers.Claude]\nprovider = "anthropic"\nmodel = "m"\nbase_url = "{model.url}"'
    write(site.folder, {"askme.toml": HOURS + provider})
    with site.serving():
        yield site


def second_tab(page, url):
    tab = page.context.new_page()
    tab.goto(url)
    return tab


def use_own_key(page):
    button(page, "Use my own key").click()
    page.get_by_label("API key").fill("visitors-key")
    button(page, "Use this key").click()


def test_typed_words_outlast_new_cards_and_a_second_tab_cannot_lose_a_message(site, page):
    page.goto(site.url)
    button(page, "Leave a message").dblclick()
    page.wait_for_load_state("networkidle")
    page.get_by_label("Your email").fill("kim@example.com")
    page.get_by_label("Your message").fill("First words")
    button(page, "Ask for access").click()
    expect(page.get_by_label("Who you are")).to_have_value("First words")
    page.reload()
    tab = second_tab(page, site.url)
    tab.get_by_label("Your email").fill("kim@example.com")
    tab.get_by_label("Who you are").fill("Other words")
    button(tab, "Confirm").dblclick()
    expect(tab.locator(".receipt")).to_contain_text("Other words")
    button(page, "Confirm").click()
    expect(page.get_by_text("this was not sent")).to_be_visible()
    button(page, "Start again").click()
    expect(button(page, "Start again")).to_have_count(0)
    button(page, "Confirm").click()
    expect(page.locator(".panel.receipt")).to_contain_text("First words")
    assert [item["message"] for item in site.json("inbox")] == ["First words", "Other words"]


def test_a_call_is_found_after_a_reload_in_the_visitors_zone(site, browser):
    with browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB") as context:
        page = context.new_page()
        page.goto(site.url)
        button(page, "Book a call").click()
        page.get_by_label("Your email").fill("tokyo@example.com")
        (slot,) = page.get_by_label("Time, in").select_option(index=3)
        site.sql("UPDATE proposals SET expires = 1")
        button(page, "Confirm").click()
        button(page, "Start again").click()
        expect(button(page, "Start again")).to_have_count(0)
        expect(page.get_by_label("Time, in")).to_have_value(slot)
        button(page, "Confirm").click()
        when = re.search(r"Call on (.*GMT\+9)", page.locator(".receipt").inner_text())[1]
        page.reload()
        expect(page.locator(".own .receipt")).to_contain_text(when)
        page.get_by_role("link", name="Calendar file and cancelling").click()
        expect(page.locator("time")).to_have_text(when)


def test_earlier_conversations_are_opened_and_deleted_and_a_notes_page_deletes_only_its_own(site, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(site.url)
    tab = second_tab(page, site.url)
    answered(page, "What is Cairn?")
    answered(tab, "What is Tidewatch?")
    page.goto(f"{site.url}/wiki/projects/lantern")
    answered(page, "What would you change?")
    button(page, "Delete these questions").click()
    expect(page.locator(".turn")).to_have_count(0)
    page.goto(site.url)
    expect(page.locator(".asked")).to_have_text(["What is Tidewatch?"])
    page.get_by_text("Earlier conversations (1)").click()
    button(page, "What is Cairn?").click()
    expect(page.locator(".asked")).to_have_text(["What is Cairn?"])
    expect(button(page, "What is Tidewatch?")).to_be_visible()
    button(page, "Delete").click()
    expect(page.get_by_text("Earlier conversations (1)")).to_have_count(0)
    assert len(page.request.get(f"{site.url}/api/conversations").json()) == 1
    ask(tab, "What is Gangway?")
    expect(tab.locator(".asked")).to_have_text(["What is Gangway?"])


def test_back_keeps_the_place_and_a_vote_that_fails_says_so(site, page):
    page.set_viewport_size(PHONE)
    page.goto(f"{site.url}/i/{site.invite()['token']}")
    for question in ("What is Cairn?", "What is Tidewatch?", "What is Lantern?", "What is your notice period?"):
        answered(page, question)
    page.locator(".turn").nth(2).locator(".cite").first.click()
    link = page.locator(".quotation a")
    link.scroll_into_view_if_needed()
    place = link.bounding_box()["y"]
    link.click()
    page.wait_for_url("**/wiki/**")
    page.go_back()
    eventually(lambda: abs(link.bounding_box()["y"] - place) < 2)
    page.route("**/vote", lambda route: route.abort())
    button(page, "Helpful").first.click()
    expect(page.get_by_text("Your vote was not saved")).to_be_visible()
    expect(page.locator(".votes [aria-pressed=true]")).to_have_count(0)


@pytest.mark.parametrize("asked_before", [False, True])
def test_an_invite_that_ends_under_an_open_page_says_so(site, page, asked_before):
    invite = site.invite()
    page.goto(f"{site.url}/i/{invite['token']}")
    if asked_before:
        answered(page, "What is Cairn?")
    site.printed("invite", "revoke", invite["id"])
    answered(page, "What is your notice period?")
    expect(page.locator(".turn").last).to_contain_text("Your invite has ended")
    expect(page.locator(".banner")).to_have_text(re.compile("^Your invite has ended"))
    button(page, "Go on without it").first.click()
    expect(page.get_by_label("Your question")).to_have_value("What is your notice period?")
    expect(page.locator(".banner")).to_contain_text("you see the public notes")


def test_with_an_own_key_the_notice_is_true_stop_stays_in_sight_and_deleting_clears_the_page(site, model, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.set_viewport_size(PHONE)
    model.script(BUILT, Reply((BUILT + "\n\n") * 15, hold=threading.Event()))
    page.goto(site.url)
    use_own_key(page)
    expect(button(page, "Using your Claude key")).to_be_focused()
    answered(page, "When did you build Lantern?")
    page.reload()
    expect(page.locator(".chat > .fine")).to_contain_text("written by an AI")
    use_own_key(page)
    page.get_by_label("Your question").fill("When was Lantern built?")
    button(page, "Ask").dblclick()
    expect(page.locator("[aria-busy] .reply p")).to_have_count(14)
    for part in (button(page, "Stop"), page.locator("[aria-busy] .reply p").last):
        expect(part).to_be_in_viewport(ratio=1)
    button(page, "Delete this conversation").click()
    expect(page.locator(".turn, .notice.failed:visible")).to_have_count(0)
    expect(button(page, "Ask")).to_be_visible()


def test_remember_me_shows_its_state_and_closes(site, page):
    page.goto(site.url)
    button(page, "Remember me").click()
    page.get_by_label("Your name").fill("Kim")
    button(page, "Remember this").click()
    expect(page.locator(".preference")).to_have_count(0)
    page.reload()
    button(page, "Remembered as Kim").click()
    button(page, "Close").click()
    expect(page.locator(".preference")).to_have_count(0)


def test_a_title_in_the_graph_opens_its_own_note(site, page):
    page.add_init_script(
        "const draw = CanvasRenderingContext2D.prototype.fillText; window.titles = {};"
        "CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {"
        "titles[text] = [x + this.measureText(text).width - 3, y - 4]; draw.call(this, text, x, y) }"
    )
    page.goto(f"{site.url}/graph")
    canvas = page.wait_for_selector("[data-settled]")
    page.evaluate("titles = {}")
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("() => Object.keys(titles).length")
    title, (x, y) = max(page.evaluate("titles").items(), key=lambda drawn: len(drawn[0]))
    canvas.click(position={"x": x, "y": y})
    expect(page.locator("h1")).to_contain_text(title.rstrip("…"))


def test_an_owner_is_offered_an_invites_view_which_every_tab_follows_and_can_leave(site, page):
    page.goto(login_link(site))
    tab = second_tab(page, site.url)
    page.goto(site.invite("recruiter", "--label", "Acme")["url"])
    button(page, "See the site as they do").click()
    expect(tab.locator(".banner")).to_contain_text("Viewing as Acme")
    page.goto(f"{site.url}/admin")
    expect(page.locator("[name=whom] :checked")).to_have_text("The invite Acme")
    button(tab, "Back to your own view").click()
    expect(tab.locator(".banner")).to_contain_text("every note")
    expect(page.locator(".banner")).to_contain_text("changed in another tab")


def test_an_answer_saved_after_the_sign_in_ended_is_given_back_and_revoking_asks_first(site, page):
    site.visitor().ask("Do you keep bees?")
    page.goto(login_link(site))
    page.goto(f"{site.url}/admin/gaps")
    page.get_by_role("link", name="Write the answer").first.click()
    page.get_by_label("Your answer").fill("I keep <two> hives.\n\nBoth are blue.")
    site.sql("DELETE FROM credentials")
    button(page, "Save as a new note").click()
    expect(page.get_by_label("text")).to_have_value("I keep <two> hives.\n\nBoth are blue.")
    second_tab(page, login_link(site))
    button(page, "Send it again").click()
    expect(page.get_by_text("an earlier sign-in")).to_be_visible()
    button(page, "Send it again").click()
    expect(page.get_by_text("You wrote")).to_be_visible()
    assert ["Both are blue" in file.read_text() for file in (site.notes / "answers").iterdir()].count(True) == 1
    invite = site.invite()
    page.goto(f"{site.url}/admin/invites")
    with page.expect_event("dialog", lambda dialog: dialog.dismiss() or True):
        button(page, "Revoke").first.click()
    assert site.visitor(invite["token"]).sees("career/cv")


def test_after_two_misses_a_message_is_offered_in_one_line_and_a_long_one_is_not_cut(site, page):
    page.set_viewport_size(PHONE)
    page.goto(site.url)
    answered(page, "Do you own a submarine?")
    answered(page, "Which saxophone do you play?")
    page.reload()
    expect(page.locator("form.card")).to_have_count(0)
    button(page, "Not finding it? Ask in a message").click()
    page.get_by_label("Your message").fill("x" * 5010)
    expect(page.locator(".card [role=alert]").first).to_contain_text("10 characters over")
    answered(page, "What is Lantern?")
    button(page, "Go on: Leave a message").click()
    expect(page.get_by_label("Your message")).to_have_value("x" * 5010)


def test_a_remembered_name_fills_a_restored_card_and_forgetting_empties_it(site, page):
    page.goto(site.url)
    button(page, "Leave a message").click()
    page.get_by_label("Your email").fill("kim@example.com")
    button(page, "Remember me").click()
    page.locator(".preference").get_by_label("Your name").fill("Kim")
    button(page, "Remember this").click()
    expect(button(page, "Remembered as Kim")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Your name")).to_have_value("Kim")
    button(page, "Remembered as Kim").click()
    button(page, "Forget it").click()
    expect(page.get_by_label("Your email")).to_have_value("")
    assert "kim@" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_question_says_on_which_note_it_was_asked_and_deleting_is_confirmed(site, page):
    page.goto(f"{site.url}/wiki/projects/lantern")
    answered(page, "When did you build it?")
    page.goto(site.url)
    expect(page.locator(".turn")).to_contain_text("Asked on Lantern")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete this conversation").click()
    expect(page.get_by_text("The conversation was deleted.")).to_be_visible()


def test_a_recap_has_each_quotation_once_and_what_went_unanswered(site):
    visitor = site.visitor()
    quote = visitor.ask("What is Lantern?")["citations"][0]["quote"]
    visitor.ask("Do you own a submarine?")
    printed = visitor.get(visitor.conversation.removeprefix("/api") + "/recap").text
    assert printed.count(quote[:30]) == 1
    assert "submarine" in printed


def test_a_preview_of_a_section_shows_that_section(site):
    write(
        site.notes,
        {"ideas/two.md": "---\npublish: true\n---\nAt first.\n\n## Later on\n\nAt last.\n\n## End\n\nNo more."},
    )
    eventually(lambda: site.public.sees("ideas/two"))
    assert site.public.get("/api/preview", params={"url": "/wiki/ideas/two#later-on"}).json()["text"] == "At last."


def test_a_fit_report_opens_for_a_colleague_on_the_same_invite_alone(site):
    token = site.invite()["token"]
    asker = site.visitor(token)
    turn = asker.events("Requirements:\n- Python\n- PostgreSQL\n- Leading a team")[0][2]["turn"]
    conversation = asker.conversation.rpartition("/")[2]
    forwarded = site.visitor().get(f"/i/{token}?report={conversation}/{turn}", follow_redirects=True)
    assert "PostgreSQL" in forwarded.text
    assert site.visitor(site.invite()["token"]).get(forwarded.url).status_code == 404
    assert site.public.get(forwarded.url).status_code == 404


def test_a_recap_that_names_a_page_is_withheld_once_that_is_hidden(site):
    write(site.notes, {"ideas/leaving.md": "---\npublish: true\ntitle: Leaving Acme\n---\nIt is time."})
    eventually(lambda: site.public.sees("ideas/leaving"))
    visitor = site.visitor()
    visitor.ask("What is Lantern?")
    visitor.ask("Do you own a submarine?", about="ideas/leaving")
    visitor.ask("Summarise this conversation")
    (site.notes / "ideas/leaving.md").unlink()
    eventually(lambda: not site.public.sees("ideas/leaving"))
    assert "Leaving Acme" not in str(visitor.turns())
