"""What a visitor does in Chromium."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

expect.set_options(timeout=20_000)


def ask(page, question):
    page.wait_for_selector("[data-ready]")
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")


PHONE = {"width": 375, "height": 600}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def answered(page, question):
    """Ask, and wait for the whole answer."""
    count = page.locator(".turn").count()
    ask(page, question)
    expect(page.locator(".turn:not([aria-busy])")).to_have_count(count + 1)


def assert_accessible(page):
    """Fail if axe finds a fault in the page, or it is wider than the screen."""
    results = Axe().run(page, options={"resultTypes": ["violations"], "iframes": False, "preload": False})
    assert results.violations_count == 0, page.url + results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
