"""Journeys in Chromium."""

import threading

import pytest
from browsing import answered, ask, assert_accessible
from harness import Site
from playwright.sync_api import expect
from scripted_model import Reply


def test_a_citation_leads_to_its_sentence_in_the_note(sample, page):
    page.goto(sample.url)
    page.wait_for_selector("[data-ready]")
    page.get_by_text("How did you migrate the catalogue").click()
    page.get_by_role("button", name="Source 1").click()
    expect(page.locator(".quotation")).to_contain_text("side by side")
    page.get_by_role("link", name="Open in Lantern").click()
    expect(page.locator(":target")).to_contain_text("side by side")


def test_a_question_on_a_notes_page_joins_the_conversation(sample, page):
    page.goto(sample.url)
    answered(page, "What is Lantern?")
    page.goto(f"{sample.url}/wiki/projects/lantern")
    ask(page, "What would you change?")
    expect(page.locator(".turn")).to_contain_text("screen-reader")
    page.goto(sample.url)
    expect(page.locator(".turn")).to_have_count(2)


def test_markup_in_a_question_stays_text(sample, page):
    page.goto(sample.url)
    ask(page, "<img src=x> What is your notice period?")
    expect(page.locator(".turn")).to_contain_text("Nothing was found")
    expect(page.locator(".turn img")).to_have_count(0)


def test_an_invites_link_leaves_the_address_bar_but_can_be_copied(sample, page):
    link = sample.invite("recruiter", "--label", "Acme")["url"]
    page.goto(link)
    assert page.url == sample.url + "/"
    expect(page.locator(".banner")).to_contain_text("Recruiter invite for Acme")
    page.get_by_text("Copy my link").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == link


def test_a_recruiter_runs_out_of_questions(sample, page):
    page.goto(sample.invite("recruiter", "--max-turns", 1)["url"])
    ask(page, "What is your notice period?")
    expect(page.locator(".reply")).to_contain_text("three months")
    expect(page.locator(".banner")).to_contain_text("0 questions left")
    ask(page, "And your salary?")
    expect(page.locator(".turn .notice.failed")).to_contain_text("used up")


BUILT = "I built Lantern in 2019 {catalogue search I built}. "


@pytest.fixture(scope="module")
def site_with_a_model(tmp_path_factory, model):
    with Site(tmp_path_factory.mktemp("site")).serving(**model.environment()) as site:
        yield site


def test_a_page_says_that_a_model_writes_the_answers(site_with_a_model, page):
    page.goto(site_with_a_model.url)
    expect(page.locator(".fine")).to_contain_text("written by an AI")


def test_a_models_question_is_answered_with_a_click(site_with_a_model, model, page):
    asking = ("ask_visitor", {"question": "Which do you mean?", "options": ["Lantern", "Something else"]})
    model.script(Reply(tools=[asking]), BUILT)
    page.goto(site_with_a_model.url)
    ask(page, "When was Lantern?")
    page.get_by_role("button", name="Lantern", exact=True).click()
    expect(page.locator(".reply").last).to_contain_text("2019")


def test_an_answer_goes_on_streaming_after_a_reload(site_with_a_model, model, page):
    hold = threading.Event()
    model.script(Reply(BUILT * 2, hold=hold))
    page.goto(site_with_a_model.url)
    ask(page, "When did you build Lantern?")
    expect(page.locator("[aria-busy] .reply")).to_contain_text("2019")
    page.reload()
    expect(page.locator("[aria-busy] .reply")).to_contain_text("2019")
    hold.set()
    expect(page.locator(".cite")).to_have_count(2)


def test_an_answer_can_be_stopped(site_with_a_model, model, page):
    model.script(Reply(BUILT * 2, hold=threading.Event()))
    page.goto(site_with_a_model.url)
    ask(page, "When did you build Lantern?")
    expect(page.locator("[aria-busy] .reply")).to_contain_text("2019")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".turn .notice.failed")).to_contain_text("You stopped")


def test_a_link_under_the_pointer_shows_a_preview(sample, page):
    page.goto(f"{sample.url}/wiki/about")
    page.wait_for_selector("[data-ready]")
    page.locator("article").get_by_role("link", name="Cairn").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Cairn")


def test_search_works_by_keyboard(sample, page):
    page.goto(f"{sample.url}/wiki/about")
    page.wait_for_selector("[data-ready]")
    page.keyboard.press("/")
    page.keyboard.type("tidew")
    expect(page.get_by_role("option").first.locator("b mark")).to_have_text("Tidewatch")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Tidewatch")


def test_diagrams_are_drawn(tmp_path, page):
    note = "```mermaid\ngraph TD; A-->B\n```\n\n```tikz\n\\begin{tikzpicture}\\draw (0,0) circle (1) node {$x$};\\end{tikzpicture}\n```"
    with Site(tmp_path, {"d.md": note}).serving() as site:
        page.goto(f"{site.url}/wiki/d")
        expect(page.locator(".diagram img")).to_have_count(2)
        for image in page.locator(".diagram img").all():
            image.evaluate("image => image.decode()")
            assert image.evaluate("image => image.naturalWidth") > 20


PAGES = [
    "/wiki",
    "/writings",
    "/output",
    "/search?q=ferry",
    "/tags",
    "/tags/ideas",
    "/graph",
    "/wiki/projects",
    "/wiki/ideas/slack-in-queues",
    "/wiki/ideas/safe-to-repeat",
    "/wiki/ideas/reversible-steps",
    "/missing",
]


def tour(site, page):
    """Open the front page with an answer and its quotation, and then each kind of page. Yield at each."""
    page.goto(site.url)
    ask(page, "What is Lantern?")
    page.locator(".cite").first.click()
    yield
    for path in PAGES:
        page.goto(site.url + path)
        yield


@pytest.mark.parametrize(("width", "scheme"), [(1440, "light"), (375, "dark")])
def test_pages_are_accessible(sample, page, width, scheme):
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    for _ in tour(sample, page):
        assert_accessible(page)


def test_pages_load_nothing_from_another_site(sample, page):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    list(tour(sample, page))
    assert len(loaded) > len(PAGES)
    assert [url for url in loaded if not url.startswith((sample.url, "data:"))] == []
