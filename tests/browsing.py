"""What a visitor does in Chromium."""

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
    count = page.locator(".turn").count()
    ask(page, question)
    expect(page.locator(".turn:not([aria-busy])")).to_have_count(count + 1)
