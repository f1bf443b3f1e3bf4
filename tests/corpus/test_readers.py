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
    assert re.search(
        r"2 January 2024.*1 min read.*First post &amp; more.*2023", site.public.get("/writings").text, re.S
    )


def test_an_output_is_listed_with_its_download(site):
    assert 'href="/files/output/data.csv" download' in site.public.get("/output").text


def test_a_note_shows_its_backlinks_with_their_sentence(site):
    assert "<p>It is about guide.</p>" in site.public.get("/output/guide").text


def test_folders_and_tags_have_pages(site):
    assert re.search("folder's page.*child", site.public.get("/wiki/f").text, re.S)
    assert all("First post" in site.public.get(f"/tags/{tag}").text for tag in ("a", "A/b"))
    assert site.public.get("/tags/none").status_code == 404


def test_a_permalink_survives_a_rename(site):
    (site.notes / "f/child.md").rename(site.notes / "f/renamed.md")
    eventually(lambda: site.public.sees("f/renamed"))
    assert "Child." in site.public.get("/wiki/stable").text
    assert site.public.get("/stable").headers["location"] == "/wiki/stable"


def test_attachments_cannot_run_script_or_leave_the_folder(site):
    assert "sandbox" in site.public.get("/files/output/pic.svg").headers["content-security-policy"]
    assert site.public.get("/files/output/x.js").headers["content-type"] == "application/octet-stream"
    assert site.public.get("/files/output/data.csv", headers={"Range": "bytes=0-0"}).text == "a"
    assert site.public.get("/files/%2e%2e/askme.toml").status_code == 404


def test_feeds_hold_public_notes_only_whoever_asks(site):
    invited = site.visitor(site.invite()["token"])
    assert invited.sees("cv")
    for path in ("/sitemap.xml", "/feed.xml", "/llms.txt", "/robots.txt"):
        assert invited.get(path).raise_for_status().text == site.public.get(path).text
        assert "/cv" not in invited.get(path).text
    assert len(ElementTree.fromstring(site.public.get("/feed.xml").content).findall("{*}entry")) == 2
    assert len(ElementTree.fromstring(site.public.get("/sitemap.xml").content)) == 14


def test_the_owners_settings_shape_the_site(site):
    home = site.public.get("/")
    for part in ("<h1>Ann &lt;Lee&gt;</h1>", "<strong>home</strong>", 'src="/photo"', "example.com/ann", "og:image"):
        assert part in home.text
    assert "unsafe" not in home.headers["content-security-policy"]
    assert re.search("#0055aa.*color: red", site.public.get("/site.css").text, re.S)
    assert site.public.head("/").status_code == 200
