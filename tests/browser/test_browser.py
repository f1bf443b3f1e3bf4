"""Journeys in Chromium."""

import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import ask
from harness import Site
from playwright.sync_api import expect
from scripted_model import Reply


def test_a_visitor_asks_follows_a_citation_and_comes_back(sample, page):
    page.goto(sample.url)
    page.wait_for_selector("[data-ready]")
    page.get_by_text("How did you migrate the catalogue").click()
    page.get_by_role("button", name="Source 1").click()
    expect(page.locator(".quotation")).to_contain_text("side by side")
    page.get_by_role("link", name="Open in Lantern").click()
    expect(page.locator(":target")).to_contain_text("side by side")
    ask(page, "What would you change?")
    expect(page.locator(".turn")).to_contain_text("screen-reader")
    page.goto(sample.url)
    expect(page.locator(".turn")).to_have_count(2)
    ask(page, "<img src=x> What is your notice period?")
    expect(page.locator(".turn").last).to_contain_text("Nothing was found")
    expect(page.locator(".turn img")).to_have_count(0)


def test_a_recruiter_opens_an_invite_and_runs_out_of_turns(sample, page):
    token = sample.invite("recruiter", "--label", "Acme", "--max-turns", 1)["token"]
    page.goto(f"{sample.url}/i/{token}")
    assert page.url == sample.url + "/"
    expect(page.locator(".banner")).to_contain_text("Recruiter invite for Acme")
    page.get_by_text("Copy my link").click()
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == f"{sample.url}/i/{token}"
    ask(page, "What is your notice period?")
    expect(page.locator(".reply")).to_contain_text("three months")
    expect(page.locator(".banner")).to_contain_text("0 questions left")
    ask(page, "And your salary?")
    expect(page.locator(".turn .notice.failed")).to_contain_text("used up")


def test_a_models_answer_streams_resumes_offers_options_and_stops(tmp_path, model, page):
    hold = threading.Event()
    built = "I built Lantern in 2019 {catalogue search I built}. "
    which = Reply(tools=[("ask_visitor", {"question": "Which do you mean?", "options": ["Lantern", "Something else"]})])
    model.script(which, Reply(built * 2, hold=hold), Reply(built * 2, hold=threading.Event()))
    with Site(tmp_path).serving(**model.environment()) as site:
        page.goto(site.url)
        expect(page.locator(".fine")).to_contain_text("written by an AI")
        ask(page, "When was Lantern?")
        page.get_by_role("button", name="Lantern", exact=True).click()
        expect(page.locator("[aria-busy] .reply")).to_contain_text("2019")
        page.reload()
        expect(page.locator("[aria-busy] .reply")).to_contain_text("2019")
        hold.set()
        expect(page.locator(".cite")).to_have_count(2)
        ask(page, "When did you build Lantern?")
        expect(page.locator("[aria-busy] .reply")).to_contain_text("2019")
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".turn .notice.failed")).to_contain_text("You stopped")


def test_search_and_previews_work_by_keyboard_and_pointer(sample, page):
    page.goto(f"{sample.url}/wiki/about")
    page.wait_for_selector("[data-ready]")
    page.locator("article").get_by_role("link", name="Cairn").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Cairn")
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


PAGES = "/ /wiki /writings /output /search?q=ferry /tags /tags/ideas /graph /wiki/projects /wiki/ideas/slack-in-queues /wiki/ideas/safe-to-repeat /wiki/ideas/reversible-steps /missing"


@pytest.mark.parametrize(("width", "scheme"), [(1440, "light"), (375, "dark")])
def test_pages_are_accessible_fit_the_screen_and_load_nothing_foreign(sample, page, width, scheme):
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    for path in PAGES.split():
        page.goto(sample.url + path)
        if path == "/":
            ask(page, "What is Lantern?")
            page.locator(".cite").first.click()
        results = Axe().run(page, options={"resultTypes": ["violations"], "iframes": False, "preload": False})
        assert results.violations_count == 0, path + results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
    assert all(url.startswith((sample.url, "data:")) for url in loaded)
