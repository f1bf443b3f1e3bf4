"""The console, the cards and the widget in Chromium."""

import gzip
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import ask
from harness import Site, login_link, signed_in, write
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def other_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, server.server_port
        server.shutdown()


@pytest.fixture(scope="module")
def site(tmp_path_factory, other_site):
    site = Site(tmp_path_factory.mktemp("site"))
    write(site.folder, {"askme.toml": 'hours = {mon = "09:00-09:30"}'})
    with site.serving(WIDGET_ORIGINS=f"http://localhost:{other_site[1]}"):
        yield site


def test_a_question_becomes_a_gap_and_then_an_answer(site, page):
    site.visitor().ask("Do you keep bees?")
    page.goto(login_link(site))
    page.get_by_role("link", name="Gaps").click()
    page.get_by_role("link", name="Write the answer").click()
    page.get_by_label("Your answer").fill("I keep two hives of bees.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("No gaps")
    assert "two hives" in site.visitor().ask("Do you keep bees?")["content"]
    for path in ("", "/conversations", "/gaps", "/inbox", "/invites", "/account"):
        page.goto(f"{site.url}/admin{path}")
        results = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert results.violations_count == 0, path + results.generate_report()


def test_a_dead_link_leads_to_a_message_and_a_call_is_offered_in_the_visitors_zone(site, browser):
    with browser.new_context(timezone_id="Asia/Tokyo", locale="en-GB") as context:
        page = context.new_page()
        page.goto(f"{site.url}/i/ended")
        page.get_by_role("link", name="get in touch").click()
        page.get_by_label("Your email").fill("kim@example.com")
        page.get_by_label("Your message").fill("Hello")
        page.get_by_role("button", name="Confirm").click()
        expect(page.get_by_text("stored for the owner")).to_be_visible()
        page.get_by_role("button", name="Book a call").click()
        expect(page.locator("option").first).to_contain_text("18:00")
        page.get_by_label("Your email").fill("kim@example.com")
        page.get_by_role("button", name="Confirm").click()
        page.get_by_role("link", name="Calendar file and cancelling").click()
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Cancel the call").click()
        expect(page.locator("main")).to_contain_text("cancelled")
    assert [item["state"] for item in site.json("inbox")] == ["new", "cancelled"]


def test_the_widget_works_from_a_listed_origin_only_and_without_cookies(site, other_site, page):
    folder, port = other_site
    tag = f'<script src="{site.url}/widget.js"></script>'
    notes = '<askme-notes subtree="writings" sort="title" limit="2"></askme-notes>'
    write(folder, {"chat.html": f"<html style='font-size: 62.5%'><body>{tag}", "notes.html": f"<body>{tag}{notes}"})
    write(folder, {"bad.html": f'<body>{tag}<askme-notes limit="many"></askme-notes>'})
    assert len(gzip.compress(site.public.get("/widget.js").content)) < 15_000
    page.goto(f"http://localhost:{port}/chat.html")
    assert page.evaluate("document.querySelector('askme-chat').shadowRoot") is None
    page.add_init_script(
        "const attach = Element.prototype.attachShadow;"
        "Element.prototype.attachShadow = function () { return attach.call(this, {mode: 'open'}) }"
    )
    page.reload()
    ask(page, "What is Lantern?")
    page.get_by_role("button", name="Source 1").click()
    assert page.locator(".quotation a").get_attribute("href").startswith(f"{site.url}/wiki/projects/lantern#")
    page.reload()
    expect(page.locator(".turn")).to_have_count(1)
    expect(page.locator(".fine")).to_have_css("font-size", "12.8px")
    assert page.context.cookies() == []
    assert page.evaluate(f"sessionStorage['askme-tab:{site.url}']") not in str(site.sql("SELECT * FROM conversations"))
    page.goto(f"http://localhost:{port}/notes.html")
    expect(page.locator(".notes li")).to_have_count(2)
    with page.expect_console_message(lambda line: "was refused. limit" in line.text):
        page.goto(f"http://localhost:{port}/bad.html")
    page.goto(f"http://127.0.0.1:{port}/chat.html")
    expect(page.get_by_role("link", name="Open my notes")).to_be_visible()
    assert f"refused on http://127.0.0.1:{port}" in signed_in(site).get("/admin").text


def test_a_site_with_nothing_public_takes_a_message_and_names_a_broken_setting(tmp_path, page):
    with Site(tmp_path, {"a.md": "Text."}, {"public": "allow = []"}).serving() as empty:
        page.goto(f"{empty.url}/#message")
        expect(page.locator(".card")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("publish")
        page.goto(login_link(empty))
        write(tmp_path, {"askme.toml": "prot = 1"})
        page.goto(f"{empty.url}/admin")
        expect(page.locator(".notice.failed")).to_contain_text("prot")


HOST = """<body style="text-transform: uppercase; letter-spacing: 4px; white-space: pre">
<script>addEventListener("keydown", (event) => event.key === "s" && event.preventDefault())</script>"""


def test_the_widget_keeps_its_own_type_and_keys_and_a_call_outlasts_the_tab(site, other_site, page):
    folder, port = other_site
    write(folder, {"host.html": f'{HOST}<script src="{site.url}/widget.js"></script>'})
    page.context.add_init_script(
        "const attach = Element.prototype.attachShadow;"
        "Element.prototype.attachShadow = function () { return attach.call(this, {mode: 'open'}) }"
    )
    page.emulate_media(color_scheme="dark")
    page.goto(f"http://localhost:{port}/host.html")
    page.get_by_label("Your question").press_sequentially("sails")
    expect(page.get_by_label("Your question")).to_have_value("sails")
    expect(page.locator(".fine")).to_have_css("text-transform", "none")
    expect(page.locator(".widget")).to_have_css("background-color", "rgb(252, 250, 246)")

    page.get_by_role("button", name="Book a call").click()
    page.get_by_label("Your email").fill("kim@example.com")
    page.get_by_role("button", name="Confirm").click()
    page.wait_for_function("() => localStorage.length")
    later = page.context.new_page()
    later.goto(page.url)
    expect(later.get_by_role("link", name="Calendar file and cancelling")).to_be_visible()
