"""Editing a note's text in the console."""

import re
from codecs import BOM_UTF8

import pytest
from browsing import button
from harness import Site, login_link, signed_in, write
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from corpus_server.console.writing.note_editing import EditedFile

OPEN = "---\npublish: true\n---\nOpen."
SHUT = "---\nprivate: true\n---\nShut."
# As some editors save it: with a byte-order mark, mixed line ends, a combining accent and trailing white space.
UNTIDY = BOM_UTF8 + "\r\nCafe\u0301  \r\nTwo\nThree\t".encode()
EDITOR = "/admin/edit?file=a.md"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    notes = {"a.md": OPEN, "broken.md": "---\na: b: c\n---\nText.", "picture.svg": "<svg/>"}
    with Site(tmp_path_factory.mktemp("site"), notes).serving() as site:
        yield site


@pytest.fixture
def owner(site):
    return signed_in(site)


@pytest.fixture
def file(site):
    """The note that is edited, in its untidy form."""
    write(site.notes, {"a.md": UNTIDY})
    return site.notes / "a.md"


@pytest.fixture
def text(site, page):
    """The editor's field, in a browser, for a note that is public."""
    write(site.notes, {"a.md": OPEN})
    page.goto(login_link(site))
    page.goto(site.url + EDITOR)
    return page.get_by_label("The note, in Markdown")


def stamp(owner):
    """Open the editor, and return its stamp of the file as it is now."""
    return re.search(r'name="stamp" value="(\w+)"', owner.get(EDITOR).text)[1]


def test_a_save_keeps_every_other_byte(owner, file):
    owner.post(EDITOR, data={"stamp": stamp(owner), "text": "\r\nCafe\u0301  \r\nNew\r\nTwo\r\nThree\t"})
    assert file.read_bytes() == UNTIDY.replace(b"Two", b"New\r\nTwo")


def test_the_same_save_can_be_sent_twice(owner, file):
    form = {"stamp": stamp(owner), "text": "Mine."}
    assert [owner.post(EDITOR, data=form).status_code for _ in range(2)] == [303, 303]


def test_a_save_after_another_change_is_refused_with_its_text(owner, file):
    form = {"stamp": stamp(owner), "text": "My <other> words"}
    file.write_text("Changed elsewhere.")
    refused = owner.post(EDITOR, data=form)
    assert refused.status_code == 409
    assert "My &lt;other&gt; words</textarea>" in refused.text
    assert file.read_text() == "Changed elsewhere."


def test_after_that_refusal_the_owner_can_replace_the_other_change(site, owner, file):
    form = {"stamp": stamp(owner), "text": "Mine."}
    file.write_text("Changed elsewhere.")
    replacing = re.search(r'name="replacing" value="(\w+)"', owner.post(EDITOR, data=form).text)[1]
    owner.post(EDITOR, data=form | {"replacing": replacing})
    assert "Mine." in site.public.get("/wiki/a").text


def test_a_save_that_would_break_the_note_is_refused_with_its_text(owner, file):
    refused = owner.post(EDITOR, data={"stamp": stamp(owner), "text": "---\nprivate: true\nKept"})
    assert refused.status_code == 400
    assert "Kept</textarea>" in refused.text
    assert file.read_bytes() == UNTIDY


def test_a_note_that_is_broken_can_be_opened(owner):
    assert owner.get("/admin/edit?file=broken.md").is_success


def test_back_never_pairs_old_text_with_a_new_stamp(site, page, text):
    text.fill("Still open.")
    button(page, "Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    write(site.notes, {"a.md": SHUT})
    page.go_back()
    text.press_sequentially(" ")
    with page.expect_navigation():
        button(page, "Save").click()
    assert "private: true" in (site.notes / "a.md").read_text()


def test_typing_that_was_undone_leaves_no_unsaved_text(site, page, text):
    text.press_sequentially("x")
    text.press("Backspace")
    write(site.notes, {"a.md": SHUT})
    page.reload(wait_until="networkidle")
    expect(text).to_have_value(SHUT)


def test_text_that_was_typed_before_the_script_arrived_is_kept(site, page, text):
    def type_first(route):
        text.fill("Early words.")
        route.continue_()

    page.route("**/editor.js", type_first, times=1)
    page.reload()
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(text).to_have_value("Early words.")


@pytest.fixture
def lost_save(site, page, text):
    """The editor is open again after a save that never arrived, and the file has since changed."""
    url = site.url + EDITOR
    text.fill("New words.")
    page.route(url, lambda route: route.abort() if route.request.is_navigation_request() else route.continue_())
    with page.expect_event("framenavigated"):
        button(page, "Save").click()
    page.unroute(url)
    write(site.notes, {"a.md": SHUT})
    page.goto(url)


def test_a_save_that_never_arrives_loses_no_text(text, lost_save):
    expect(text).to_have_value("New words.")


def test_text_that_is_given_back_undoes_no_later_change(page, text, lost_save):
    expect(text).to_have_value("New words.")
    button(page, "Save").click()
    expect(page.get_by_text("has changed since you opened it")).to_be_visible()


def test_text_that_is_given_back_can_be_discarded(page, text, lost_save):
    button(page, "Discard it").click()
    expect(page.get_by_text("Your unsaved text is back")).to_be_hidden()
    expect(text).to_have_value(SHUT)


@pytest.mark.parametrize("name", ["../roles/public.toml", "picture.svg", "missing.md", "/etc/x.md"])
def test_only_notes_can_be_edited(owner, name):
    assert owner.get("/admin/edit", params={"file": name}).status_code == 404
    assert owner.post("/admin/edit", params={"file": name}, data={"text": "x"}).status_code == 409


@given(st.text("ab é\r\n\u2028\x0c\ufeff"), st.integers(0, 30))
def test_an_edit_of_one_line_changes_only_that(text, at):
    source = EditedFile("a.md", text.encode())
    lines = source.text.split("\n")
    assert source.edited("\r\n".join(lines)) == source.content
    lines[at % len(lines)] += "Z"
    assert source.edited("\r\n".join(lines)).replace(b"Z", b"") == source.content
