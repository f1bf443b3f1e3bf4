"""A role's or an invite's own page, `askme` blocks, and the navigation."""

import re

import pytest
from bs4 import BeautifulSoup
from harness import Site, eventually, signed_in, write

from corpus_server.access.scope import Audience
from corpus_server.console.auditing.effects import require_home
from corpus_server.corpus.page_blocks import BlockError, has_whole_sentences, read_block
from corpus_server.errors import AskmeError


def block(settings):
    return f"```askme\n{settings}\n```\n\n"


NOTES = {
    "index.md": "---\ntitle: Ann Vale\n---\nWelcome.",
    "work/kiln.md": "---\ndate: 2020-01-01\ntags: [clay]\n---\nI built a kiln.",
    "work/wheel.md": "---\ndate: 2021-01-01\n---\nI built a wheel.",
    "work/glaze.md": "---\ndate: 2022-01-01\ntags: [clay]\nroles: [guest]\n---\nI mixed a glaze.",
    "cv.md": "---\nroles: [guest]\n---\n## Experience\n### Engineer, Acme Ltd, 2010 – 2020\n",
    "guests.md": "---\nroles: [guest]\n---\nFor every guest.",
    "acme.md": "---\nroles: [its-invite]\nlayout: wide\naccent: #14607A\n---\nDear Acme.\n\n"
    + block("show: chat\nstarters:\n  - Why <us>?"),
    "shop.md": "".join(
        map(
            block,
            (
                "show: list\nfolder: Work/",
                "show: cards\ntag: clay\nsort: title",
                "show: list\nnotes: [[glaze]]",
                "show: timeline",
                "Show: Actions\nactions: [message, call]",
                "show: list\ntag: #clay",
            ),
        )
    ),
}
ROLES = {"public": 'allow = ["**"]', "guest": 'home = "guests"', "other": 'home = "guests"'}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), NOTES, ROLES)
    write(site.folder, {"askme.toml": '[navigation]\nCV = "cv"\nWork = "work"\nAll = "/wiki"\nPosts = "/writings"'})
    with site.serving():
        yield site


def read(visitor, path="/"):
    return BeautifulSoup(visitor.get(path).raise_for_status().text, "lxml")


def texts(page, selector):
    return [node.text.strip() for node in page.select(selector)]


def test_a_roles_home_is_shown_under_the_owners_name(site):
    page = read(site.invited("guest"))
    assert "For every guest" in page.text
    assert texts(page, ".brand") == ["Ann Vale"]


def test_a_home_that_its_role_cannot_read_gives_way_to_the_usual_one(site):
    page = read(site.invited("other"))
    assert "guest" not in page.select_one("main").text
    assert "Welcome" in page.text
    assert "is the home of the role `other`" in site.output_of("check")


@pytest.fixture
def holder(site):
    """A guest whose invite has a page of its own."""
    return site.invited("guest", "--home", "Acme.md")


def test_an_invite_opens_on_its_page_with_one_chat(holder):
    page = read(holder)
    assert "Dear Acme" in page.text
    assert texts(page, ".starters a") == ["Why <us>?"]
    assert len(page.select(".chat")) == 1


def test_an_invites_page_has_its_own_colour(holder):
    stylesheet = read(holder).select("link[rel=stylesheet]")[-1]["href"]
    assert "#14607a" in holder.get(stylesheet).text


def test_an_invites_page_is_for_its_holder_alone(site, holder):
    neighbour = site.invited("guest")
    assert not neighbour.sees("acme")
    assert neighbour.found("Dear") == []
    assert not site.public.sees("acme")


def test_an_invite_whose_page_becomes_a_draft_opens_on_its_roles_home(tmp_path):
    with Site(tmp_path, NOTES, ROLES).serving() as site:
        holder = site.invited("guest", "--home", "acme")
        write(site.notes, {"acme.md": "---\nroles: [its-invite]\ndraft: true\n---\nDear Acme."})
        eventually(lambda: "For every guest" in holder.get("/").text)


@pytest.mark.parametrize(
    ("keys", "opens"),
    [("", True), ("roles: [its-invite]", True), ("roles: []", False), ("publish: false", False), ("draft: x", False)],
)
def test_which_notes_an_invite_can_open_on(library_of, keys, opens):
    library = library_of({"a.md": f"---\n{keys}\n---\nText."}, {"guest": "allow = []"})
    assert bool(library.scope(Audience("guest", home="a")).landing) == opens
    assert not library.scope(Audience("guest", denied=("a",), home="a")).landing
    with pytest.raises(AskmeError, match=r'deny "a"|draft'):
        require_home(library, "a", library.roles.require("guest"), ("a",))


@pytest.mark.parametrize("key", ["invite_home", "Invite-Home", "roles: [guest]\ninviteHome"])
def test_a_note_for_one_home_is_read_under_that_home_alone(library_of, key):
    library = library_of({"b.md": f"---\n{key}: a\n---\nText."}, {"guest": 'allow = ["**"]\nhome = "a"'})
    readers = [
        Audience("guest", home="a"),
        Audience("guest", home="c"),
        Audience("guest", denied=("b",), home="a"),
        Audience("guest"),
    ]
    assert [list(library.scope(reader).collection.notes) for reader in readers] == [["b"], [], [], []]


@pytest.mark.parametrize(
    ("quoted", "is_whole"),
    [
        ("I never learned .NET or wrote Haskell.", True),
        ("NET or wrote Haskell.", False),
        ("I never learned", False),
        ("I use  Socket.IO. It works.", True),
        ("我住在上海。我喜欢航海。", True),
    ],
)
def test_a_quotation_is_of_whole_sentences(library_of, quoted, is_whole):
    text = "I never learned .NET or wrote Haskell. I use Socket.IO.\nIt works.\n\n你好。我住在上海。我喜欢航海。"
    assert has_whole_sentences(library_of({"a.md": text}, {}).vault.notes["a"], quoted) == is_whole


def test_blocks_are_made_for_each_reader(site):
    for_guests = ["glaze", "wheel", "kiln", "glaze", "kiln", "glaze", "Engineer, Acme Ltd, 2010 – 2020"]
    assert texts(read(site.public, "/wiki/shop"), ".own-block a") == ["wheel", "kiln", "kiln"]
    assert texts(read(site.invited("guest"), "/wiki/shop"), ".own-block a") == for_guests


def test_a_block_shows_only_the_actions_on_offer(site):
    assert texts(read(site.public, "/wiki/shop"), "[data-action]") == ["Leave a message"]


def test_the_navigation_is_made_for_each_reader(site):
    assert texts(read(site.public), ".masthead nav a") == ["Work", "All"]
    assert texts(read(site.invited("guest")), ".masthead nav a") == ["CV", "Work", "All"]


def test_only_the_owner_sees_a_blocks_error(site):
    assert read(site.public, "/wiki/shop").select(".block-error") == []
    assert read(site.invited("guest"), "/wiki/shop").select(".block-error") == []
    assert len(read(signed_in(site), "/wiki/shop").select(".block-error")) == 1
    assert re.search(r"shop.md +line \d+: an askme block is wrong", site.output_of("check"))


def test_a_blocks_settings_are_no_text_of_the_note(site):
    assert site.public.tool("grep", pattern="show|timeline")["total"] == 0


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "needs a line `show:`"),
        ("chat", "key: value"),
        ("show: [", "not valid YAML"),
        ("show: list\nfoldr: a", "`foldr` cannot be read"),
        ("show: list\nfolder: [a, b]", "one value"),
        ("show: list\nlimit: 900", "limit"),
        ("show: fit", "needs `advert`"),
        ("show: chat\nstarters:\n - Why: us", "quote a value"),
    ],
)
def test_a_wrong_block_names_its_fault(source, cause):
    with pytest.raises(BlockError, match=cause):
        read_block(source)


def test_a_preview_of_a_section_shows_that_section(tmp_path):
    note = "At first.\n\n## Later on\n\nAt last.\n\n## End\n\nNo more."
    with Site(tmp_path, {"two.md": note}).serving() as site:
        assert site.public.get("/api/preview", params={"url": "/wiki/two#later-on"}).json()["text"] == "At last."
