"""The pages of the wiki, as a reader gets them."""

import re
import unicodedata
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from harness import Site, eventually, write

NAMES = ["a b", "C# ?", "100% + more & less", "a%20b", "无人机", unicodedata.normalize("NFD", "Café"), "v1.2"]
NOTES = {
    **{f"odd/{name}.md": f"Note {number}." for number, name in enumerate(NAMES)},
    "home.md": "Welcome to my **home**.",
    "posts/one.md": "---\ndate: 2024-01-02\ntags: [a/b]\n---\nFirst <b>post</b> & more. It is about [[guide]]. End.",
    "blog/one.md": "---\ndate: 2023-01-02\n---\nAn older namesake.",
    "output/guide.md": "![[pic.svg]] [the file](data.csv) [code](x.js)",
    "output/pic.svg": "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>",
    "output/data.csv": "a,b",
    "output/x.js": "alert(1)",
    "f/f.md": "The folder's page.",
    "f/child.md": "---\npermalink: /stable/\n---\nChild.",
    "cv.md": "---\nroles: recruiter\ndate: 2025-01-01\n---\nFor recruiters.",
}
SETTINGS = """name = "Ann <Lee>"\ntagline = "Hello."\naccent = "#0055aa"\nstylesheet = "my.css"\nphoto = "me.png"
links = { Code = "https://example.com/ann" }"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), NOTES, {"public": 'allow = ["**"]', "recruiter": "allow = []"})
    write(site.folder, {"askme.toml": SETTINGS, "my.css": "h1 { color: red }", "me.png": "png"})
    with site.serving():
        yield site


def test_any_file_name_gets_an_address_that_opens(site):
    listed = re.findall(r'href="(/wiki/odd/[^"]+)"', site.public.get("/wiki/odd").text)
    opened = {re.search(r"Note (\d)\.", site.public.get(url).text)[1] for url in listed}
    assert len(opened) == len(NAMES)
    assert site.public.sees(quote(f"odd/{NAMES[5]}"))


def test_writings_have_addresses_of_their_own(site):
    assert site.public.get("/wiki/output/guide").headers["location"] == "/output/guide"
    assert "namesake" in site.public.get("/wiki/blog/one", follow_redirects=True).text
    assert "First <b>post" in site.public.get("/wiki/posts/one", follow_redirects=True).text


def test_writings_are_listed_with_their_dates(site):
    listed = site.public.get("/writings").text
    assert re.search(r"2 January 2024.*1 min read.*First post &amp; more.*2023", listed, re.S)


def test_an_output_is_listed_with_its_download(site):
    assert 'href="/files/output/data.csv" download' in site.public.get("/output").text


def test_a_note_shows_its_backlinks_with_their_sentence(site):
    assert "<p>It is about guide.</p>" in site.public.get("/output/guide").text


def test_a_folder_has_a_page(site):
    assert re.search("folder's page.*(child|renamed)", site.public.get("/wiki/f").text, re.S)


@pytest.mark.parametrize("tag", ["a", "A/b"])
def test_a_tag_has_a_page(site, tag):
    assert "First post" in site.public.get(f"/tags/{tag}").text


def test_an_unknown_tag_has_none(site):
    assert site.public.get("/tags/none").status_code == 404


def test_a_permalink_survives_a_rename(site):
    (site.notes / "f/child.md").rename(site.notes / "f/renamed.md")
    eventually(lambda: site.public.sees("f/renamed"))
    assert "Child." in site.public.get("/wiki/stable").text
    assert site.public.get("/stable").headers["location"] == "/wiki/stable"


def test_an_attachment_cannot_run_script(site):
    assert "sandbox" in site.public.get("/files/output/pic.svg").headers["content-security-policy"]
    assert site.public.get("/files/output/x.js").headers["content-type"] == "application/octet-stream"


def test_a_part_of_an_attachment_can_be_asked_for(site):
    assert site.public.get("/files/output/data.csv", headers={"Range": "bytes=0-0"}).text == "a"


def test_no_file_outside_the_notes_is_served(site):
    assert site.public.get("/files/%2e%2e/askme.toml").status_code == 404


@pytest.mark.parametrize("path", ["/sitemap.xml", "/feed.xml", "/llms.txt", "/robots.txt"])
def test_feeds_hold_public_notes_only_whoever_asks(site, path):
    invited = site.invited()
    assert invited.sees("cv")
    assert invited.get(path).raise_for_status().text == site.public.get(path).text
    assert "/cv" not in invited.get(path).text


def test_the_feed_has_each_writing(site):
    assert len(ElementTree.fromstring(site.public.get("/feed.xml").content).findall("{*}entry")) == 2


def test_the_sitemap_has_each_public_page(site):
    assert len(ElementTree.fromstring(site.public.get("/sitemap.xml").content)) == 14


@pytest.mark.parametrize(
    "part", ["<h1>Ann &lt;Lee&gt;</h1>", "<strong>home</strong>", 'src="/photo"', "example.com/ann", "og:image"]
)
def test_the_owners_settings_shape_the_front_page(site, part):
    assert part in site.public.get("/").text


def test_the_owners_colour_and_styles_need_no_inline_style(site):
    assert re.search("#0055aa.*color: red", site.public.get("/site.css").text, re.S)
    assert "unsafe" not in site.public.get("/").headers["content-security-policy"]


def test_a_page_answers_a_head_request(site):
    assert site.public.head("/").status_code == 200
