"""What the console does to notes and to the site's look, and undoing each."""

import io
import re

import pytest
from harness import ALL, Site, eventually, login_link, signed_in
from PIL import Image
from playwright.sync_api import expect

from corpus_server.console.writing.front_matter import with_readers
from corpus_server.console.writing.private_parts import with_slip_private

CV = "\ufeff---\r\ntitle: CV\r\n---\r\n## Experience\r\n\r\nCall me on 07700 900123.\r\n\r\nCooper at Oak Ltd, 2010 to 2015.\r\n"
NOTES = {"open/boat.md": "I keep a narrowboat.", "open/home.md": "See [[boat]].", "open/cv.md": CV, "shut/x.md": "X."}
ROLES = {"public": 'allow = ["open/**"]', "recruiter": 'allow = ["open/**"]'}


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path, NOTES, ROLES).serving() as served:
        yield served


@pytest.fixture
def owner(site):
    return signed_in(site)


@pytest.fixture(scope="module")
def refusing(tmp_path_factory):
    """One site for the tests whose change is refused."""
    with Site(tmp_path_factory.mktemp("site"), NOTES, ROLES).serving() as served:
        yield served


def photograph():
    exif = Image.Exif()
    stream = io.BytesIO()
    exif[0x010F] = "Telltale Cameras"
    Image.new("RGB", (40, 30), "teal").save(stream, "JPEG", exif=exif)
    return stream.getvalue()


def test_a_new_note_has_the_readers_that_were_chosen(site, owner):
    owner.post("/admin/notes", data={"title": "Bees", "folder": "shut", "text": "I keep two hives.", "roles": "public"})
    assert "two hives" in site.public.get("/wiki/shut/Bees").text


def test_a_deleted_note_can_be_put_back(site, owner):
    owner.post("/admin/note/delete?file=open/boat.md")
    assert not site.public.sees("open/boat")
    owner.post(re.search(r"/admin/notes/deleted/\w+", owner.get("/admin/notes").text)[0])
    assert "narrowboat" in site.public.get("/wiki/open/boat").text


def test_a_rename_keeps_links_and_the_old_address(site, owner):
    owner.post("/admin/note/rename?file=open/boat.md", data={"path": "open/afloat/barge"})
    assert site.public.get("/wiki/open/boat").headers["location"] == "/wiki/open/afloat/barge"
    assert 'href="/wiki/open/afloat/barge"' in site.public.get("/wiki/open/home").text


def test_a_rename_that_changes_the_readers_asks_first(refusing):
    asked = signed_in(refusing).post("/admin/note/rename?file=shut/x.md", data={"path": "open/x"})
    assert "opens open/x.md, or more of it, to everyone" in asked.text
    assert not refusing.public.sees("open/x")


def test_the_old_address_of_a_note_that_is_now_hidden_leads_nowhere(site, owner):
    address = "/admin/note/rename?file=open/boat.md"
    question = re.search(r'name="agreed" value="([^"]+)"', owner.post(address, data={"path": "shut/barge"}).text)[1]
    owner.post(address, data={"path": "shut/barge", "agreed": question})
    assert site.public.get("/wiki/open/boat").status_code == 404
    assert "barge" not in site.public.get("/wiki/open/home").text


@pytest.mark.parametrize("path", ["../out", ".hidden/x", "open/HOME", "a|b", ""])
def test_a_name_that_cannot_be_had_changes_nothing(refusing, path):
    assert signed_in(refusing).post("/admin/note/rename?file=open/boat.md", data={"path": path}).status_code == 400
    assert refusing.public.sees("open/boat")


def test_who_reads_what_covers_the_cv_by_itself(site, owner):
    assert 'name="note:open/cv"' in owner.get("/admin/start").text
    owner.post("/admin/start/readers", data={"note:open/cv": "recruiter"})
    assert not site.public.sees("open/cv")
    assert site.invited().sees("open/cv")
    owner.post("/admin/start/readers", data={"note:open/cv": "public"})
    assert (site.notes / "open/cv.md").read_bytes().decode() == CV.replace("title", "publish: true\r\ntitle")


def test_an_updated_cv_takes_the_old_ones_place(site, owner):
    page = b"<h1>Kim Lee</h1><h2>Experience</h2><p>Smith at Iron Ltd, 2016 to 2020.</p><h2>Education</h2><p>Leeds.</p>"
    draft = owner.post("/admin/import", files={"file": ("cv.html", page)}, follow_redirects=True)
    seen = re.search(r'name="draft" value="([^"]+)"', draft.text)[1]
    owner.post(draft.url, data={"draft": seen, "roles": "public", "replaces": "open/cv"})
    assert "Iron Ltd" in site.public.get("/wiki/open/cv").text
    assert not list((site.notes / "imported").iterdir())
    assert "Put it back" in owner.get("/admin/notes").text


def test_the_look_is_set(site, owner):
    look = {"name": "Kim", "tagline": "A cooper", "links": "Code: example.org/kim", "navigation": "Boat: open/boat"}
    owner.post("/admin/look", data=look)
    home = site.public.get("/").text
    assert '<a href="https://example.org/kim" rel="me">Code</a>' in home
    assert '<a href="/wiki/open/boat">Boat</a>' in home
    assert site.run("check").returncode == 0


def test_a_photo_is_served(site, owner):
    owner.post("/admin/look/photo", files={"file": ("me.jpg", photograph())})
    assert site.public.get("/photo").headers["content-type"] == "image/jpeg"
    assert site.run("check").returncode == 0


def test_a_photo_can_be_taken_away(site, owner):
    owner.post("/admin/look/photo", files={"file": ("me.jpg", photograph())})
    owner.post("/admin/look/photo")
    assert site.public.get("/photo").status_code == 404
    assert not list(site.folder.glob("photo*"))


@pytest.mark.parametrize("wrong", [{"links": "X: javascript:alert(1)"}, {"navigation": "X: none"}, {"accent": "red"}])
def test_a_look_that_is_wrong_saves_nothing(refusing, wrong):
    assert signed_in(refusing).post("/admin/look", data={"name": "Kim", **wrong}).status_code == 400
    assert not (refusing.folder / "askme.toml").exists()


def test_the_warning_about_a_phone_number_makes_it_private(site, page):
    page.goto(login_link(site))
    page.goto(f"{site.url}/admin/privacy")
    page.get_by_role("link", name="Make this part private").click()
    page.get_by_role("button", name="Save", exact=True).click()
    eventually(lambda: "900123" not in site.public.get("/wiki/open/cv").text)
    assert "Oak Ltd" in site.public.get("/wiki/open/cv").text
    assert "900123" in site.invited().get("/wiki/open/cv").text


def test_in_a_note_for_recruiters_that_warning_hides_the_number_from_them(tmp_path):
    with Site(tmp_path, NOTES, ROLES | {"public": "allow = []"}).serving() as site:
        editor = signed_in(site).get("/admin/edit", params={"file": "open/cv.md", "hide": "0770", "keep": "yes"}).text
    assert "&gt; [!private]\n&gt; Call me" in editor


@pytest.fixture
def text(site, page):
    """The editor's field for the note `open/boat`, in a browser."""
    page.goto(login_link(site))
    page.goto(f"{site.url}/admin/edit?file=open/boat.md")
    return page.get_by_label("The note, in Markdown")


def test_the_editor_makes_a_selection_private(page, text):
    text.fill("It cost a fortune.\n\nI keep a narrowboat.")
    text.evaluate("text => text.setSelectionRange(3, 7)")
    page.get_by_role("button", name="Make the selected part private").click()
    expect(text).to_have_value("> [!private]\n> It cost a fortune.\n\nI keep a narrowboat.")


def test_the_editor_says_that_a_private_part_counts_only_once_it_is_saved(page, text):
    notice = page.get_by_text("Nothing changes for readers until you save.")
    expect(notice).to_be_hidden()
    page.get_by_role("button", name="Make the selected part private").click()
    expect(notice).to_be_visible()


def test_the_editor_adds_a_picture_without_its_metadata(site, page, text):
    text.press("Control+End")
    page.locator("[type=file]").set_input_files({"name": "Boat.jpg", "mimeType": "image/jpeg", "buffer": photograph()})
    expect(text).to_have_value(re.compile(r"boat-\w+\.jpeg"))
    page.get_by_role("button", name="Save", exact=True).click()
    address = eventually(lambda: re.search(r'/files/open/boat-[^"]+', site.public.get("/wiki/open/boat").text))[0]
    assert site.public.get(address).status_code == 200
    assert b"Telltale" not in next(site.notes.rglob("*.jpeg")).read_bytes()


def test_back_and_make_the_link_gives_the_same_invite(site, page):
    page.goto(login_link(site))
    links = []
    for _ in range(2):
        page.goto(f"{site.url}/admin/start")
        page.get_by_label("Which recruiter or company?").fill("Acme")
        page.get_by_role("button", name="Make the link").click()
        links.append(page.locator("[data-link]").inner_text())
    assert links[0] == links[1]
    assert len(site.sql("SELECT * FROM invites")) == 1


@pytest.mark.parametrize("block", ["```sh\nexport KEY={key}\n```", "My key:\n{key}\nand its tail", "- a\n- {key}\n- b"])
def test_a_key_is_made_private_with_its_whole_block(public_of, block):
    text = "Before.\n\n" + block.format(key="sk-proj-" + "a1b2" * 8) + "\n\nAfter."
    shown = str(public_of({"a.md": with_slip_private(text, "sk-p", [])}).notes["a"].blocks)
    assert not re.search("sk-proj|tail", shown)
    assert "After." in shown


def test_a_move_that_opens_a_private_part_asks_first(tmp_path):
    notes = {"pay/a.md": "Open.\n\n> [!private|recruiter]\n> I earn 95k."}
    with Site(tmp_path, notes, {"public": ALL, "recruiter": f'{ALL}\ndeny = ["pay/**"]'}).serving() as site:
        assert "to recruiter" in signed_in(site).post("/admin/note/rename?file=pay/a.md", data={"path": "x/a"}).text


def test_a_deletion_that_opens_another_file_asks_first(tmp_path):
    notes = {
        "resume.md": "---\nroles: [recruiter]\n---\nMy CV.",
        "resume.json": '{"work": [{"name": "Quillon", "position": "Spy", "startDate": "2019", "endDate": "2020"}]}',
    }
    with Site(tmp_path, notes, {"public": ALL, "recruiter": ALL}).serving() as site:
        assert "opens resume.json" in signed_in(site).post("/admin/note/delete?file=resume.md").text
        assert not site.public.sees("resume")


def test_a_generator_is_told_to_skip_a_note_that_is_shut(library_of):
    library = library_of({"_config.yml": "title: Mine", "a.md": "---\npublished: true\n---\nA."})
    assert b"published: false" in with_readers(library, library.vault.notes["a"], [])


def test_a_date_of_publishing_is_kept_when_the_readers_change(library_of):
    library = library_of({"_config.yml": "title: Mine", "b.md": "---\npublished: 2023-09-09\n---\nB."})
    assert b"published: 2023-09-09" in with_readers(library, library.vault.notes["b"], ["public"])
