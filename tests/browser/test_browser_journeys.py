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


def start_again(page):
    button(page, "Start again").click()
    expect(button(page, "Start again")).to_have_count(0)


def test_typed_words_outlast_a_new_card(site, page):
    page.goto(site.url)
    button(page, "Leave a message").dblclick()
    page.wait_for_load_state("networkidle")
    page.get_by_label("Your message").fill("First words")
    button(page, "Ask for access").click()
    expect(page.get_by_label("Who you are")).to_have_value("First words")


def test_a_second_tab_cannot_lose_a_message(site, page):
    page.goto(site.url)
    button(page, "Ask for access").click()
    page.get_by_label("Your email").fill("kim@example.com")
    page.get_by_label("Who you are").fill("First words")
    page.reload()

    tab = second_tab(page, site.url)
    tab.get_by_label("Your email").fill("kim@example.com")
    tab.get_by_label("Who you are").fill("Other words")
    button(tab, "Confirm").dblclick()
    expect(tab.locator(".receipt")).to_contain_text("Other words")

    button(page, "Confirm").click()
    expect(page.get_by_text("this was not sent")).to_be_visible()
    start_again(page)
    button(page, "Confirm").click()
    expect(page.locator(".panel.receipt")).to_contain_text("First words")
    assert [item["message"] for item in site.json("inbox")][:2] == ["First words", "Other words"]


@pytest.fixture
def page_in_tokyo(browser):
    with browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB") as context:
        yield context.new_page()


def test_an_expired_card_is_started_again_with_its_time(site, page):
    page.goto(site.url)
    button(page, "Book a call").click()
    page.get_by_label("Your email").fill("late@example.com")
    (slot,) = page.get_by_label("Time, in").select_option(index=3)
    site.sql("UPDATE proposals SET expires = 1")
    button(page, "Confirm").click()
    start_again(page)
    expect(page.get_by_label("Time, in")).to_have_value(slot)
    button(page, "Confirm").click()
    expect(page.locator(".receipt")).to_contain_text("Call on")


def test_a_call_is_found_after_a_reload_in_the_visitors_zone(site, page_in_tokyo):
    page = page_in_tokyo
    page.goto(site.url)
    button(page, "Book a call").click()
    page.get_by_label("Your email").fill("tokyo@example.com")
    button(page, "Confirm").click()
    when = re.search(r"Call on (.*GMT\+9)", page.locator(".receipt").inner_text())[1]
    page.reload()
    expect(page.locator(".own .receipt")).to_contain_text(when)
    page.get_by_role("link", name="Calendar file and cancelling").click()
    expect(page.locator("time")).to_have_text(when)


def test_a_notes_page_deletes_only_its_own_questions(site, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(site.url)
    answered(page, "What is Cairn?")
    page.goto(f"{site.url}/wiki/projects/lantern")
    answered(page, "What would you change?")
    button(page, "Delete these questions").click()
    expect(page.locator(".turn")).to_have_count(0)
    page.goto(site.url)
    expect(page.locator(".asked")).to_have_text(["What is Cairn?"])


@pytest.fixture
def other_tab(site, page):
    """A tab with the later of two conversations. `page` shows the same, with the earlier one in its list."""
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(site.url)
    tab = second_tab(page, site.url)
    answered(page, "What is Cairn?")
    answered(tab, "What is Tidewatch?")
    page.goto(site.url)
    expect(page.locator(".asked")).to_have_text(["What is Tidewatch?"])
    page.get_by_text("Earlier conversations (1)").click()
    return tab


def test_an_earlier_conversation_changes_places_with_the_open_one(page, other_tab):
    button(page, "What is Cairn?").click()
    expect(page.locator(".asked")).to_have_text(["What is Cairn?"])
    expect(button(page, "What is Tidewatch?")).to_be_visible()


def test_a_tab_whose_conversation_was_deleted_in_another_begins_a_new_one(site, page, other_tab):
    button(page, "What is Cairn?").click()
    expect(button(page, "What is Tidewatch?")).to_be_visible()
    button(page, "Delete").click()
    expect(page.get_by_text("Earlier conversations (1)")).to_have_count(0)
    assert len(page.request.get(f"{site.url}/api/conversations").json()) == 1
    ask(other_tab, "What is Gangway?")
    expect(other_tab.locator(".asked")).to_have_text(["What is Gangway?"])


def test_back_keeps_the_place(site, page):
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


def test_a_vote_that_fails_says_so(site, page):
    page.goto(site.url)
    answered(page, "What is Cairn?")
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
    site.output_of("invite", "revoke", invite["id"])
    answered(page, "What is your notice period?")
    expect(page.locator(".turn").last).to_contain_text("Your invite has ended")
    expect(page.locator(".banner")).to_have_text(re.compile("^Your invite has ended"))
    button(page, "Go on without it").first.click()
    expect(page.get_by_label("Your question")).to_have_value("What is your notice period?")
    expect(page.locator(".banner")).to_contain_text("you see the public notes")


def test_an_answer_under_an_own_key_is_still_marked_as_a_models_after_a_reload(site, model, page):
    model.script(BUILT)
    page.goto(site.url)
    use_own_key(page)
    expect(button(page, "Using your Claude key")).to_be_focused()
    answered(page, "When did you build Lantern?")
    page.reload()
    expect(page.locator(".chat > .fine")).to_contain_text("written by an AI")


@pytest.fixture
def streaming(site, model, page):
    """A phone's page, in the middle of a long answer that was asked for with a double click."""
    page.set_viewport_size(PHONE)
    model.script(Reply((BUILT + "\n\n") * 15, hold=threading.Event()))
    page.goto(site.url)
    use_own_key(page)
    page.get_by_label("Your question").fill("When was Lantern built?")
    button(page, "Ask").dblclick()
    expect(page.locator("[aria-busy] .reply p")).to_have_count(14)
    return page


def test_stop_and_the_latest_words_stay_in_sight(streaming):
    expect(button(streaming, "Stop")).to_be_in_viewport(ratio=1)
    expect(streaming.locator("[aria-busy] .reply p").last).to_be_in_viewport(ratio=1)


def test_deleting_in_mid_answer_clears_the_page(streaming):
    streaming.on("dialog", lambda dialog: dialog.accept())
    button(streaming, "Delete this conversation").click()
    expect(streaming.locator(".turn, .notice.failed:visible")).to_have_count(0)
    expect(button(streaming, "Ask")).to_be_visible()


def test_remember_me_shows_its_state_after_a_reload(site, page):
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


def test_every_tab_follows_the_owner_into_an_invites_view_and_out_again(site, page):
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


def test_an_answer_saved_after_the_sign_in_ended_is_given_back(site, page):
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
    saved = [file for file in (site.notes / "answers").iterdir() if "Both are blue" in file.read_text()]
    assert len(saved) == 1


def test_revoking_asks_first(site, page):
    invite = site.invite()
    page.goto(login_link(site))
    page.goto(f"{site.url}/admin/invites")
    with page.expect_event("dialog", lambda dialog: dialog.dismiss() or True):
        button(page, "Revoke").first.click()
    assert site.visitor(invite["token"]).sees("career/cv")


def test_after_two_misses_a_message_is_offered_in_one_line(site, page):
    page.set_viewport_size(PHONE)
    page.goto(site.url)
    answered(page, "Do you own a submarine?")
    answered(page, "Which saxophone do you play?")
    page.reload()
    expect(page.locator("form.card")).to_have_count(0)
    button(page, "Not finding it? Ask in a message").click()
    expect(page.get_by_label("Your message")).to_be_visible()


def test_a_message_that_is_too_long_is_not_cut(site, page):
    page.goto(site.url)
    button(page, "Leave a message").click()
    page.get_by_label("Your message").fill("x" * 5010)
    expect(page.locator(".card [role=alert]").first).to_contain_text("10 characters over")
    answered(page, "What is Lantern?")
    button(page, "Go on: Leave a message").click()
    expect(page.get_by_label("Your message")).to_have_value("x" * 5010)


@pytest.fixture
def remembered(site, page):
    """A reloaded page with a half-filled card, whose visitor is remembered as Kim."""
    page.goto(site.url)
    button(page, "Leave a message").click()
    page.get_by_label("Your email").fill("kim@example.com")
    button(page, "Remember me").click()
    page.locator(".preference").get_by_label("Your name").fill("Kim")
    button(page, "Remember this").click()
    expect(button(page, "Remembered as Kim")).to_be_visible()
    page.reload()
    return page


def test_a_remembered_name_fills_a_restored_card(remembered):
    expect(remembered.get_by_label("Your name")).to_have_value("Kim")


def test_forgetting_empties_the_card(remembered):
    expect(remembered.get_by_label("Your name")).to_have_value("Kim")
    button(remembered, "Remembered as Kim").click()
    button(remembered, "Forget it").click()
    expect(remembered.get_by_label("Your email")).to_have_value("")
    assert "kim@" not in remembered.evaluate("JSON.stringify(sessionStorage)")


def test_a_question_says_on_which_note_it_was_asked(site, page):
    page.goto(f"{site.url}/wiki/projects/lantern")
    answered(page, "When did you build it?")
    page.goto(site.url)
    expect(page.locator(".turn")).to_contain_text("Asked on Lantern")


def test_deleting_a_conversation_is_confirmed(site, page):
    page.goto(site.url)
    answered(page, "What is Cairn?")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete this conversation").click()
    expect(page.get_by_text("The conversation was deleted.")).to_be_visible()
