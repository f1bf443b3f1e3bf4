"""The widget on another site's pages, in Chromium."""

import gzip
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browsing import answered
from harness import Site, signed_in, write
from playwright.sync_api import expect

HOST_PAGES = {
    "chat.html": "<html style='font-size: 62.5%'><body>SCRIPT",
    "notes.html": '<body>SCRIPT<askme-notes subtree="writings" sort="title" limit="2"></askme-notes>',
    "bad.html": '<body>SCRIPT<askme-notes limit="many"></askme-notes>',
    "styled.html": '<body style="text-transform: uppercase; letter-spacing: 4px; white-space: pre">SCRIPT',
    "shortcut.html": """<body><script>
        addEventListener("keydown", (event) => event.key === "s" && event.preventDefault())
    </script>SCRIPT""",
}
OPEN_SHADOW_ROOTS = """
    const attach = Element.prototype.attachShadow;
    Element.prototype.attachShadow = function () { return attach.call(this, {mode: 'open'}) }
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """The other site. Its origin is listed under the name `localhost`, and not under its IP address."""
    folder = tmp_path_factory.mktemp("host")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        server.folder = folder
        server.listed = f"http://localhost:{server.server_port}"
        server.unlisted = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def site(tmp_path_factory, host):
    site = Site(tmp_path_factory.mktemp("site"))
    write(site.folder, {"askme.toml": 'hours = {mon = "09:00-09:30"}'})
    with site.serving(WIDGET_ORIGINS=host.listed):
        script = f'<script src="{site.url}/widget.js"></script>'
        write(host.folder, {name: html.replace("SCRIPT", script) for name, html in HOST_PAGES.items()})
        yield site


@pytest.fixture
def embedding(site, page):
    """A page in which a test can look inside the widget."""
    page.context.add_init_script(OPEN_SHADOW_ROOTS)
    return page


def test_the_script_is_small(site):
    assert len(gzip.compress(site.public.get("/widget.js").content)) < 15_000


def test_the_host_page_cannot_look_inside(site, host, page):
    page.goto(f"{host.listed}/chat.html")
    assert page.evaluate("document.querySelector('askme-chat').shadowRoot") is None


def test_a_citation_leads_to_the_site(site, host, embedding):
    embedding.goto(f"{host.listed}/chat.html")
    answered(embedding, "What is Lantern?")
    embedding.get_by_role("button", name="Source 1").click()
    assert embedding.locator(".quotation a").get_attribute("href").startswith(f"{site.url}/wiki/projects/lantern#")


def test_a_conversation_outlasts_a_reload_without_cookies(site, host, embedding):
    embedding.goto(f"{host.listed}/chat.html")
    answered(embedding, "What is Lantern?")
    embedding.reload()
    expect(embedding.locator(".turn")).to_have_count(1)
    assert embedding.context.cookies() == []


def test_a_tabs_secret_is_not_stored(site, host, embedding):
    embedding.goto(f"{host.listed}/chat.html")
    answered(embedding, "What is Lantern?")
    secret = embedding.evaluate(f"sessionStorage['askme-tab:{site.url}']")
    assert secret not in str(site.sql("SELECT * FROM conversations"))


def test_a_list_of_notes_is_shown(host, embedding):
    embedding.goto(f"{host.listed}/notes.html")
    expect(embedding.locator(".notes li")).to_have_count(2)


def test_a_bad_attribute_is_named_in_the_browsers_console(host, embedding):
    with embedding.expect_console_message(lambda line: "was refused. limit" in line.text):
        embedding.goto(f"{host.listed}/bad.html")


def test_an_unlisted_origin_gets_only_a_link_of_which_the_owner_is_told(site, host, embedding):
    embedding.goto(f"{host.unlisted}/chat.html")
    expect(embedding.get_by_role("link", name="Open my notes")).to_be_visible()
    assert f"refused on {host.unlisted}" in signed_in(site).get("/admin").text


@pytest.mark.parametrize(
    ("name", "style", "value"), [("chat.html", "font-size", "12.8px"), ("styled.html", "text-transform", "none")]
)
def test_the_widget_keeps_its_own_type(host, embedding, name, style, value):
    embedding.goto(f"{host.listed}/{name}")
    expect(embedding.locator(".fine")).to_have_css(style, value)


def test_the_widget_is_light_on_a_light_page_in_a_dark_browser(host, embedding):
    embedding.emulate_media(color_scheme="dark")
    embedding.goto(f"{host.listed}/styled.html")
    expect(embedding.locator(".widget")).to_have_css("background-color", "rgb(252, 250, 246)")


def test_the_hosts_shortcuts_take_no_keys(host, embedding):
    embedding.goto(f"{host.listed}/shortcut.html")
    embedding.get_by_label("Your question").press_sequentially("sails")
    expect(embedding.get_by_label("Your question")).to_have_value("sails")


def test_a_call_outlasts_the_tab(host, embedding):
    embedding.goto(f"{host.listed}/chat.html")
    embedding.get_by_role("button", name="Book a call").click()
    embedding.get_by_label("Your email").fill("kim@example.com")
    embedding.get_by_role("button", name="Confirm").click()
    embedding.wait_for_function("() => localStorage.length")
    later = embedding.context.new_page()
    later.goto(embedding.url)
    expect(later.get_by_role("link", name="Calendar file and cancelling")).to_be_visible()
