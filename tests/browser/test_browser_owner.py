"""The console and the cards in Chromium."""

import pytest
from browsing import assert_accessible
from harness import Site, login_link, write
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    write(site.folder, {"askme.toml": 'hours = {mon = "09:00-09:30"}'})
    with site.serving():
        yield site


def test_a_question_becomes_a_gap_that_the_owner_answers(site, page):
    site.visitor().ask("Do you keep bees?")
    page.goto(login_link(site))
    page.get_by_role("link", name="Gaps").click()
    page.get_by_role("link", name="Write the answer").click()
    page.get_by_label("Your answer").fill("I keep two hives of bees.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("No gaps")
    assert "two hives" in site.visitor().ask("Do you keep bees?")["content"]


def test_the_console_is_accessible(site, page):
    site.visitor().ask("What is Lantern?")
    page.goto(login_link(site))
    for path in ("", "/conversations", "/gaps", "/inbox", "/invites", "/account"):
        page.goto(f"{site.url}/admin{path}")
        assert_accessible(page)


def test_a_dead_link_leads_to_a_message(site, page):
    page.goto(f"{site.url}/i/ended")
    page.get_by_role("link", name="get in touch").click()
    page.get_by_label("Your email").fill("kim@example.com")
    page.get_by_label("Your message").fill("Hello")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("stored for the owner")).to_be_visible()
    assert site.sql("SELECT state FROM inbox WHERE message = 'Hello'") == [("new",)]


def test_a_call_is_offered_in_the_visitors_zone(site, browser):
    with browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB") as context:
        page = context.new_page()
        page.goto(site.url)
        page.get_by_role("button", name="Book a call").click()
        expect(page.locator("option").first).to_contain_text("18:00")


def test_a_visitor_cancels_a_call(site, page):
    page.goto(site.url)
    page.get_by_role("button", name="Book a call").click()
    page.get_by_label("Your email").fill("away@example.com")
    page.get_by_role("button", name="Confirm").click()
    page.get_by_role("link", name="Calendar file and cancelling").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Cancel the call").click()
    expect(page.locator("main")).to_contain_text("cancelled")
    assert site.sql("SELECT state FROM inbox WHERE email = 'away@example.com'") == [("cancelled",)]


@pytest.fixture
def closed_site(tmp_path):
    with Site(tmp_path, {"a.md": "Text."}, {"public": "allow = []"}).serving() as site:
        yield site


def test_a_site_with_nothing_public_takes_a_message(closed_site, page):
    page.goto(f"{closed_site.url}/#message")
    expect(page.locator(".card")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("publish")


def test_the_console_names_a_broken_setting(closed_site, page):
    page.goto(login_link(closed_site))
    write(closed_site.folder, {"askme.toml": "prot = 1"})
    page.goto(f"{closed_site.url}/admin")
    expect(page.locator(".notice.failed")).to_contain_text("prot")
