"""Making notes from PDF, Word, HTML and feeds."""

import io
import re

import docx
import pytest
from docx.enum.text import WD_COLOR_INDEX
from docx.shared import RGBColor
from harness import Site, eventually, signed_in, write
from made_files import DEEDS, JOBS, SKILLS, cv_docx, cv_html, printed, saved
from PIL import Image

from corpus_server.access.scope import OWNER, Audience
from corpus_server.console.writing import editing
from corpus_server.console.writing.drafts import write_drafts
from corpus_server.errors import AskmeError
from corpus_server.importing import isolation
from corpus_server.importing.isolation import read_file
from corpus_server.profile.profile import profile_of

FEED = """<?xml version="1.0"?><rss version="2.0" xmlns:wp="http://wordpress.org/export/1.2/"
xmlns:blogger="http://schemas.google.com/blogger/2018"
xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>{}</channel></rss>"""


def item(title, text, more="", author="Ada"):
    return f"""<item><title>{title}</title><guid>{title}</guid><dc:creator>{author}</dc:creator>{more}
    <pubDate>Tue, 05 Mar 2024 10:00:00 GMT</pubDate><content:encoded><![CDATA[{text}]]></content:encoded></item>"""


@pytest.fixture
def imported(library_of):
    """A function that imports a file's content and returns the new notes. Its `library` is where they go."""
    library = library_of({}, name="Ada Wren")

    def bring(name, content):
        result = write_drafts(library, name, read_file(name, content))
        return [library.vault.notes[path] for path in result.written]

    bring.library = library
    return bring


def texts_of(note):
    return [block.text for block in note.blocks]


def assert_is_the_cv(note, library):
    assert note.title == "Ada Wren"
    assert note.meta.hidden_by == "draft"
    assert {block.text for block in note.headings if block.level == 2} == {"Experience", "Education", "Skills"}
    assert [block.prose for block in note.blocks if block.kind == "item"][:3] == DEEDS
    assert set(SKILLS) <= {block.text for block in note.blocks}
    assert "SECRET" not in (library.notes_folder / note.file).read_text()
    entries = profile_of(library.scope(OWNER)).entries
    expected = [("BSc Horticulture", "Wye College"), *(job[:2] for job in reversed(JOBS))]
    assert [(entry.title, entry.employer) for entry in entries] == expected
    assert [entry.period.start.year for entry in entries] == [2008, 2011, 2014, 2019]


@pytest.mark.parametrize(("dates", "sidebar"), [("flex", True), ("float", False), ("left", False)])
def test_a_pdf_gives_the_cv_as_a_reader_sees_it(imported, page, dates, sidebar):
    styles = ("color:white", "background:black", "font-size:2px", "text-decoration:line-through")
    unseen = "".join(f'<p><span style="{style}">SECRET</span></p>' for style in styles)
    (note,) = imported("cv.PDF", printed(page, cv_html(dates, sidebar=sidebar, more=unseen)))
    assert_is_the_cv(note, imported.library)


def test_a_sections_name_may_stand_in_the_margin(imported, page):
    job = "<b>Tolland Abbey</b><br><i>Head Gardener</i>, 2019 – 2023"
    rows = [
        ("Kitchen<br>Experience", job),
        ("Education", "BSc Horticulture, Wye College, 2011"),
        ("Referees", "On request"),
    ]
    cells = "".join(f"<tr valign=top><td width=120 height=70><b>{label}</b><td>{text}" for label, text in rows)
    (note,) = imported("cv.pdf", printed(page, f'<meta charset="utf-8"><h1>Ada Wren</h1><table>{cells}</table>'))
    assert [heading.text for heading in note.headings if heading.level == 2] == [
        "Kitchen Experience",
        "Education",
        "Referees",
    ]
    assert [entry.employer for entry in profile_of(imported.library.scope(OWNER)).entries] == [
        "Wye College",
        "Tolland Abbey",
    ]


def test_a_sentence_goes_on_over_a_page_without_its_running_lines(imported, page):
    words = " ".join(f"word{number}" for number in range(1100))
    running = {
        "header_template": '<p style="font-size:9px">Ada</p>',
        "footer_template": '<p style="font-size:9px">Page <span class="pageNumber"></span></p>',
    }
    (note,) = imported("long.pdf", printed(page, f"<p>{words}</p>", display_header_footer=True, **running))
    assert (imported.library.notes_folder / note.file).read_text().endswith(f"---\n\n{words}\n")


def test_word_is_read_as_with_its_changes_accepted(imported):
    (note,) = imported("cv.docx", cv_docx())
    assert_is_the_cv(note, imported.library)


def test_a_page_loses_its_navigation_and_what_its_styles_hide(imported):
    more = "<style>.x{display:none}</style><nav>SECRET</nav><p class=x>SECRET<p hidden>SECRET</p><del>SECRET</del><!-- SECRET -->"
    (note,) = imported("cv.html", ("\ufeff" + cv_html(more=more)).encode())
    assert_is_the_cv(note, imported.library)


def test_imported_words_stay_words(imported):
    lines = [
        "We were #1 at #private, 50%% [[sure]] of $x$ and ==y== {{ z }}",
        "1. Not a list",
        "> no quote",
        "a_b *c* <d>",
    ]
    html = "".join(f"<p>{line.replace('<', '&lt;')}</p>" for line in lines)
    (note,) = imported("a.html", html.encode())
    assert [(block.kind, block.text) for block in note.blocks] == [("text", line) for line in lines]
    assert note.tags == ()
    assert note.links == ()


POSTS = [
    item("Clay", '<p>I dig <b>clay</b>.</p><p style="display:none">SECRET</p>'),
    item("Moss", "One.[private]SECRET[/private]\n\nTwo.", "<wp:status>publish</wp:status>"),
    item("Guest", "<p>I am Bo.</p>", author="Bo"),
    item("SECRET", "SECRET", "<wp:status>private</wp:status>"),
    item("SECRET 2", "SECRET", "<wp:post_password>x</wp:post_password>"),
    item("SECRET 3", "SECRET", "<blogger:status>DRAFT</blogger:status>"),
    item("SECRET 4", "SECRET", "<blogger:type>COMMENT</blogger:type>"),
    item("SECRET 5", "SECRET", "<category>http://schemas.google.com/blogger/2008/kind#comment</category>"),
]


def test_a_feed_gives_its_published_posts(imported):
    notes = imported("feed.xml", FEED.format("".join(POSTS)).encode())
    assert [note.path for note in notes] == ["writings/Clay", "writings/Moss", "writings/Guest"]
    assert [note.meta.date for note in notes] == ["2024-03-05"] * 3
    assert [note.meta.author for note in notes] == ["", "", "Bo"]
    assert list(map(texts_of, notes)) == [["I dig clay."], ["One.", "Two."], ["I am Bo."]]


def test_a_later_feed_gives_only_its_new_posts_even_after_a_rename(imported):
    imported("feed.xml", FEED.format("".join(POSTS)).encode())
    folder = imported.library.notes_folder
    (folder / "writings/Clay.md").rename(folder / "moved.md")
    later = imported("feed", FEED.format(item("New", "<p>New.</p>") + "".join(POSTS)).encode())
    assert [note.title for note in later] == ["New"]


def test_the_busiest_author_of_a_shared_feed_is_not_taken_for_the_owner(imported):
    items = [
        item(title, "<p>Words.</p>", author=author)
        for title, author in zip("ABC", ("Bo", "Bo", "adawren"), strict=True)
    ]
    assert [note.meta.author for note in imported("a.rss", FEED.format("".join(items)).encode())] == ["Bo", "Bo", ""]


def test_words_that_were_painted_over_are_gone(imported, page):
    cover = '<div style="position:absolute;top:0;width:400px;background:{}">{}</div>'.format
    lines = [f"Dismissed from Acme {cover('white', 'Took a long sabbatical')}", f"Kept bees {cover('#ff05', '&nbsp;')}"]
    html = "".join(f'<div style="position:relative;margin:2em">{line}</div>' for line in lines)
    (note,) = imported("a.pdf", printed(page, html))
    assert texts_of(note) == ["Took a long sabbatical", "Kept bees"]


SIDEWAYS = '<p style="writing-mode:vertical-rl">Open to relocation</p>'


def test_text_that_stands_sideways_is_said_to_be_left_out(page):
    contents = read_file("a.pdf", printed(page, f"<p>Kept bees</p>{SIDEWAYS}"))
    assert contents.left_out == "text that stands sideways on page 1"


def test_a_pdf_with_only_such_text_is_not_called_a_scan(page):
    with pytest.raises(AskmeError, match="sideways"):
        read_file("a.pdf", printed(page, SIDEWAYS))


def test_a_number_near_a_pages_edge_is_not_taken_for_its_number(imported, page):
    page.set_content("<table>" + "".join(f"<tr><td width=300>Bed no{at}<td>{at}" for at in range(10, 110)))
    (note,) = imported("a.pdf", page.pdf(format="A4"))
    assert len(re.findall(r"Bed no\d+", str(texts_of(note)))) == 100


def test_a_small_i_is_mended_only_in_a_line_of_capitals(imported, page):
    (note,) = imported("a.pdf", printed(page, "<p>SOFTWARE ENGiNEER</p><ul><li>I ran ESXi and iSCSI.</ul>"))
    assert note.title == "SOFTWARE ENGINEER"
    assert texts_of(note) == ["I ran ESXi and iSCSI."]


@pytest.mark.parametrize("kind", ["pdf", "html", "docx"])
def test_a_raised_digit_does_not_join_its_number(imported, page, kind):
    html = "<p>I sowed 10<sup>6</sup> seeds.</p>"
    document = docx.Document()
    line = document.add_paragraph("I sowed 10")
    line.add_run("6").font.superscript = True
    line.add_run(" seeds.")
    (note,) = imported(f"a.{kind}", {"pdf": printed(page, html), "html": html.encode(), "docx": saved(document)}[kind])
    assert texts_of(note) == ["I sowed 10⁶ seeds."]


def test_word_keeps_a_grids_meaning(imported):
    document = docx.Document()
    rows = [("Skill", "Beginner", "Expert"), ("Grafting", "yes", ""), ("Pruning", "", "yes")]
    for row, texts in zip(document.add_table(3, 3).rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    (note,) = imported("a.docx", saved(document))
    assert texts_of(note)[-2:] == ["Grafting · Beginner: yes", "Pruning · Expert: yes"]


def test_word_keeps_another_persons_voice(imported):
    document = docx.Document()
    document.add_paragraph("I hired Ada.", "Quote")
    (note,) = imported("a.docx", saved(document))
    assert [(block.text, block.quoted) for block in note.blocks] == [("I hired Ada.", True)]


def test_words_that_are_blacked_out_in_word_are_gone(imported):
    document = docx.Document()
    masked = document.add_paragraph("Seen.").add_run(" SECRET").font
    masked.color.rgb = RGBColor(38, 38, 38)
    masked.highlight_color = WD_COLOR_INDEX.BLACK
    (note,) = imported("a.docx", saved(document))
    assert texts_of(note) == ["Seen."]


@pytest.mark.parametrize(
    "style",
    [
        ".x {height: 0; overflow: hidden}",
        "div {color: #222} .x {background: #202020}",
        "div { .x {display: none} }",
        "@media screen, print { .x {display: none} }",
        "@media not print { .x {display: none} }",
    ],
)
def test_more_ways_for_a_page_to_hide_words(imported, style):
    html = f"<style>{style} @media print {{ p {{display: none}} }}</style><div><p>Seen.<p class=x>A<p class=d-none>B"
    (note,) = imported("a.html", html.encode())
    assert texts_of(note) == ["Seen."]


def test_a_bar_in_a_cell_makes_no_new_cell(imported):
    (note,) = imported("a.html", b"<table><tr><th>Plant<th>Soil<tr><td>Rose | vine<td>Clay</table>")
    assert "Clay" in note.blocks[-1].text


def test_a_comment_in_code_is_no_title(imported):
    (note,) = imported("a.html", b"<title>Tools</title><pre>\n# never\nrm -r beds</pre>")
    assert note.title == "Tools"
    assert note.blocks[0].text == "# never\nrm -r beds"


def scan():
    file = io.BytesIO()
    Image.effect_noise((200, 300), 60).save(file, "PDF")
    return file.getvalue()


def encrypted():
    keys = b"/Filter/Standard/V 1/R 2/P -44/O<%s>/U<%s>" % (b"ab" * 32, b"cd" * 32)
    return scan().replace(b"/Root", b"/Encrypt<<" + keys + b">>/ID[<00><00>]/Root")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", scan(), "a scan"),
        ("a.pdf", encrypted(), "encrypted"),
        ("a.pdf", scan()[:300], "damaged"),
        ("a.pdf", b"Hello", "not a PDF"),
        ("a.docx", cv_docx()[:2000], "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xml", FEED.format(item("A", "B")).encode()[:-30], "breaks off"),
        ("a.pages", b"PK", "Save it as"),
        ("a.html", b"", "empty"),
        ("a.html", b"x" * 20_000_001, "20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(name, content, cause):
    with pytest.raises(AskmeError, match=f"{name} was not imported: .*{cause}"):
        read_file(name, content, must_be_confined=True)


def test_reading_is_stopped_at_its_time_limit(monkeypatch):
    monkeypatch.setattr(isolation, "MAX_SECONDS", 0.01)
    with pytest.raises(AskmeError, match="seconds"):
        read_file("a.html", b"<p>Hello")


@pytest.fixture
def site_with_a_docx(tmp_path):
    write(tmp_path, {"cv.docx": cv_docx()})
    return Site(tmp_path, {"old/cv.md": "Mine."})


def test_the_command_never_overwrites(site_with_a_docx):
    assert site_with_a_docx.run("import", "cv.docx", "--into", "old").stdout == "notes/old/cv 2.md\n"
    assert (site_with_a_docx.notes / "old/cv.md").read_text() == "Mine."


def test_the_command_goes_on_past_each_file_that_it_leaves_out(site_with_a_docx):
    done = site_with_a_docx.run("import", "missing.pdf", "cv.docx", "cv.docx")
    assert done.returncode == 1
    assert done.stdout == "notes/imported/cv.md\n"
    assert re.search("(?s)missing.pdf cannot be read.*3 hidden or deleted words.*imported before", done.stderr)


def test_init_from_a_file_that_cannot_be_read_leaves_no_folder(tmp_path):
    assert "is not a PDF" in Site(tmp_path, {"x.pdf": "x"}).run("init", "new", "--from", "notes/x.pdf").stderr
    assert not (tmp_path / "new").exists()


def test_on_a_jekyll_site_what_is_not_public_is_kept_from_jekyll_too(library_of):
    library = library_of({"_config.yml": ""}, {"public": 'allow = ["**"]', "recruiter": "allow = []"})
    (path,) = write_drafts(library, "a.html", read_file("a.html", b"<p>Hello")).written
    file = library.notes_folder / f"{path}.md"
    file.write_bytes(editing.published(library, library.vault.notes[path], ["recruiter"]))
    library.refresh()
    assert "published: false" in file.read_text()
    assert path not in library.scope(Audience()).collection.notes
    assert path in library.scope(Audience("recruiter")).collection.notes


def test_the_owner_is_warned_of_a_tool_that_would_publish_it_all_the_same(tmp_path):
    files = {"quartz.config.ts": "", "content/cv.md": "---\nroles: [recruiter]\npublished: false\n---\nWords."}
    assert "Quartz knows nothing of roles" in Site(tmp_path, files).run("check").stdout


def test_publish_true_does_not_silence_that_warning(tmp_path):
    files = {"_config.yml": "title: Mine", "cv.md": "---\nroles: [recruiter]\npublish: true\n---\nWords."}
    assert "knows nothing of roles" in Site(tmp_path, files).run("check").stdout


@pytest.fixture
def empty_site(tmp_path):
    with Site(tmp_path, {}, {"public": "allow = []", "recruiter": "allow = []"}).serving() as site:
        yield site


@pytest.fixture
def owner(empty_site):
    return signed_in(empty_site)


@pytest.fixture
def review(owner):
    """The address at which an uploaded page waits as a draft. It is larger than any other form may be."""
    return owner.post("/admin/import", files={"file": ("../a.html", "<p>Hello." + " " * 300_000)}).headers["location"]


def as_seen(owner, review):
    """Return the form's field that names the draft as it is now."""
    return {"draft": re.search(r'name="draft" value="([^"]+)', owner.get(review).text)[1]}


def test_only_the_owner_uploads(empty_site):
    response = empty_site.public.post("/admin/import", files={"file": ("a.html", "<p>Hi")})
    assert response.headers["location"] == "/admin/login"


def test_an_upload_that_cannot_be_read_names_the_cause(owner):
    assert "a scan" in owner.post("/admin/import", files={"file": ("a.pdf", scan())}).text


def test_a_draft_is_published_only_as_it_was_seen(empty_site, owner, review):
    form = as_seen(owner, review) | {"roles": "public"}
    file = empty_site.notes / "imported/a.md"
    file.write_text(file.read_text() + "More.")
    assert "has changed" in owner.post(review, data=form).text
    assert not empty_site.public.sees("imported/a")


def test_a_draft_is_published_only_once(empty_site, owner, review):
    form = as_seen(owner, review) | {"roles": "recruiter"}
    assert [owner.post(review, data=form).status_code for _ in range(2)] == [303, 303]
    for other_choice in ({"roles": "public"}, {"discard": "yes"}):
        assert owner.post(review, data=form | other_choice).status_code == 400
    assert not empty_site.public.sees("imported/a")
    assert empty_site.invited().sees("imported/a")


def test_from_a_pdf_to_a_recruiters_cited_answer(tmp_path, page):
    site = Site(tmp_path / "first", {})
    (tmp_path / "cv.pdf").write_bytes(printed(page, cv_html(sidebar=True)))
    assert site.run("init", tmp_path / "me", "--from", tmp_path / "cv.pdf").returncode == 0
    site.folder = tmp_path / "me"
    with site.serving():
        page.goto(eventually(lambda: re.search(r"http\S+token=\S+", site.log))[0])
        page.get_by_role("button", name="Save", exact=True).click()
        page.get_by_role("link", name="Look over").click()
        assert "Head Gardener at Tolland Abbey" in page.locator(".timeline").inner_text()
        page.get_by_role("button", name="Publish").click()
        page.get_by_label("Which recruiter").fill("Kew")
        page.get_by_role("button", name="Make the link").click()
        recruiter = site.visitor(page.locator("[data-link]").inner_text().rpartition("/")[2])
        answer = recruiter.ask("How long were you at Fernhill Studio?")
        assert [citation["path"] for citation in answer["citations"]] == ["imported/cv"]
        assert "<h1>Ada Wren</h1>" in site.public.get("/").text
        assert not site.public.sees("imported/cv")
    assert 'name = "Ada Wren"' in (site.folder / "askme.toml").read_text()


def feed_of(*items):
    body = "".join(f"<item>{item}</item>" for item in items)
    return f'<rss version="2.0"><channel>{body}</channel></rss>'.encode()


def test_posts_that_share_an_id_are_each_imported_once(library_of):
    posts = [
        f"<title>{name}</title><link>https://a.example/{name}</link><guid>1</guid><description>{name}.</description>"
        for name in "AB"
    ]
    library = library_of({"a.md": "A."})
    assert len(write_drafts(library, "a.xml", read_file("a.xml", feed_of(*posts))).written) == 2
    assert write_drafts(library, "a.xml", read_file("a.xml", feed_of(*posts))).written == []


def test_a_teaser_is_left_out_and_named():
    onward = '&lt;p&gt;We moved to…&lt;/p&gt;&lt;a href="https://a.example/1"&gt;Continue reading on Medium »&lt;/a&gt;'
    teaser = f"<title>Paid</title><link>https://a.example/1</link><description>{onward}</description>"
    contents = read_file("a.xml", feed_of(teaser, "<title>Free</title><description>Bees.</description>"))
    assert [post.title for post in contents.documents] == ["Free"]
    assert "“Paid”, of which it has only a teaser" in contents.left_out


def test_mediums_page_gives_its_date_and_no_footer():
    footer = '<footer><time class="dt-published" datetime="2018-08-11T11:23:34Z">x</time><p>Exported from Medium</p></footer>'
    (page,) = read_file("a.html", f"<article><h1>Bees</h1><p>Two hives.</p>{footer}</article>".encode()).documents
    assert page.date == "2018-08-11"
    assert page.markdown == "# Bees\n\nTwo hives."
