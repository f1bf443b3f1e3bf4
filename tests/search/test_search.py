"""The same tests on both engines."""

from itertools import product

import pytest
from harness import Site

from corpus_server.access.scope import Audience
from corpus_server.search.query import understand

DRAFT = "---\ndraft: true\n---\n"
NOTES = {
    **{f"shut/{n}.md": "Harbour harbour harbour cranes." for n in range(1500)},
    "harbour.md": "A long day, and somewhere in it a harbour, among a great many other words of no interest.",
    "shed.md": "I built a shed.\n\n## Roof\nThe roof is tin.\n\n## Door\nThe door is oak.",
    "cpp.md": "I write C++ daily.",
    "csharp.md": "I once used C# and .NET.",
    "degrees.md": "I have a Ph.D. and a BSc, by J.Doe.",
    "c.md": "Plain C, and a fishing net.",
    "de.md": "Ich habe zwei Häuser gebaut, und sie sind für die Kinder und das Stahlrad.",
    "ru.md": "Я читал интересные книги о лошадях.",
    "es.md": "Yo escribí las canciones para los niños de la escuela.",
    "zh.md": "我做无人机。我有猫。",
    "scattered.md": "无论什么人都有机会。",
    "ja.md": "私は東京でカメラを買いました。",
    "Moonfall.md": "Moonfall is a film directed by [[Ada Quill]]. See [[bridge]].",
    "Ada Quill.md": "Raised in Perth.",
    "bridge.md": DRAFT + "Moonfall. [[island|xylophone]] zeppelins",
    "island.md": "Sand.",
    "pointer.md": "Try [[target|sourdough recipe]].",
    "target.md": "Flour and water.",
    "tools.md": "The gateway is written in Go.",
    "walks.md": "We go up the hill, and then we go down.",
    "Kubernetes.md": "Clusters.\n\nif a <=> b",
    "long.md": "\n\n".join(f"Row {n} of the ledger. " + "Padding words here. " * 20 for n in range(120)),
}


@pytest.fixture(scope="module", params=["sqlite", "meilisearch"])
def visitor(request, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), NOTES, {"public": 'allow = ["**"]\ndeny = ["shut"]'})
    with site.serving(SEARCH=request.param):
        yield site.public
        assert site.public.get("/healthz").json()["search"] == request.param
        assert "failed" not in site.log


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("What did you build?", "shed"),
        ("C++", "cpp"),
        ("C#", "csharp"),
        (".NET", "csharp"),
        ("PhD", "degrees"),
        ("B.Sc.", "degrees"),
        ("Doe", "degrees"),
        ("Haus bauen", "de"),
        ("Wo ist das Rad?", "de"),
        ("книга", "ru"),
        ("canción", "es"),
        ("无人机", "zh"),
        ("猫", "zh"),
        ("カメラ", "ja"),
        ("kuberentes", "Kubernetes"),
        ("harbour", "harbour"),
        ('harbour" OR * NEAR( -x', "harbour"),
    ],
)
def test_a_query_finds_its_note_alone(visitor, query, path):
    assert visitor.found(query, limit=3) == [path]


def test_go_the_language_is_not_the_verb(visitor):
    assert visitor.found("Anything in Go?") == ["tools"]
    assert {"tools", "walks"} <= set(visitor.found("go"))


def test_a_linked_note_is_a_hit_but_a_hidden_note_is_no_bridge(visitor):
    hits = visitor.tool("search", query="Where is the director of Moonfall from?")["hits"]
    assert [(hit["path"], hit.get("via")) for hit in hits] == [("Moonfall", None), ("Ada Quill", "Moonfall")]


def test_link_text_finds_its_target(visitor):
    assert "target" in visitor.found("sourdough")


@pytest.mark.parametrize("query", ["xylophone", "zeppelnis", "cranes"], ids=["link text", "misspelt", "plain"])
def test_a_hidden_notes_words_find_nothing(visitor, query):
    assert visitor.found(query) == []


@pytest.mark.parametrize("query", ["<=>", "", "to be or not to be"])
def test_a_query_without_words_points_to_grep(visitor, query):
    result = visitor.tool("search", query=query)
    assert result["hits"] == []
    assert "corpus_grep" in result["notice"]


def test_search_as_you_type_completes_a_word(visitor):
    assert visitor.get("/api/search", params={"q": "kuber"}).json()[0]["title"] == "<mark>Kubernetes</mark>"


def test_another_form_of_a_word_is_marked(visitor):
    assert "<mark>built</mark>" in visitor.get("/search", params={"q": "build"}).text


def test_greps_pages_have_every_match(visitor):
    lines = set()
    for number in (1, 2, 3):
        page = visitor.tool("grep", pattern=r"^row \d+", page=number)
        assert page["total"] == 120
        lines.update(match["line"] for match in page["matches"])
    assert len(lines) == 120


def test_grep_takes_a_fixed_string(visitor):
    (match,) = visitor.tool("grep", pattern="<=>", fixed=True)["matches"]
    assert match == {"path": "Kubernetes", "line": 3, "text": "if a <=> b"}


def test_grep_can_mind_the_case(visitor):
    assert visitor.tool("grep", pattern="ROW", case_sensitive=True)["total"] == 0


@pytest.mark.parametrize("pattern", ["(", r"(a)\1", "(.{1,900}x){1,900}", r"\pL{900}"])
def test_grep_refuses_patterns_that_it_cannot_bound(visitor, pattern):
    assert visitor.post("/api/tools/corpus_grep", json={"pattern": pattern}).status_code == 400


def test_read_gives_a_section(visitor):
    assert visitor.tool("read", path="SHED.md", heading="roof")["text"] == "## Roof\nThe roof is tin."


def test_read_gives_a_long_note_in_pages(visitor):
    first = visitor.tool("read", path="long")
    assert len(first["text"]) < 9000
    assert "Row 119 " in visitor.tool("read", path="long", page=first["pages"])["text"]


def test_links_has_only_what_is_visible(visitor):
    links = visitor.tool("links", path="Moonfall")
    assert links["outgoing"] == [{"path": "Ada Quill", "title": "Ada Quill"}]
    assert links["backlinks"] == []


def test_list_has_only_what_is_visible(visitor):
    listing = visitor.tool("list")
    assert listing["folders"] == []
    assert len(listing["notes"]) == 21


def test_map_counts_only_what_is_visible(visitor):
    assert visitor.tool("map", budget=3)["total"] == 21


def test_resolve_reads_a_wikilink(visitor):
    assert [note["path"] for note in visitor.tool("resolve", name="[[ada quill#x|y]]")["notes"]] == ["Ada Quill"]


def test_peek_takes_a_hidden_note_for_a_missing_one(visitor):
    peeked = visitor.tool("peek", paths=["shed", "bridge", "nope"])
    assert peeked["notes"][0]["headings"] == ["Roof", "Door"]
    assert peeked["missing"] == ["bridge", "nope"]


@pytest.mark.parametrize(("tool", "body", "status"), [("search", "{}", 400), ("search", "[", 400), ("nope", "{}", 404)])
def test_a_bad_call_says_what_is_wrong(visitor, tool, body, status):
    response = visitor.post(f"/api/tools/corpus_{tool}", content=body)
    assert response.status_code == status
    assert response.json()["detail"]


def test_hidden_notes_have_no_say_in_the_order_of_hits(tmp_path):
    shown = {}
    for animal, number in product(("goat", "mule"), range(450)):
        shown[f"{animal}{number}.md"] = f"I keep a {animal} here."

    def answer_beside_drafts_about(animal):
        drafts = {f"x{number}.md": DRAFT + animal for number in range(3)}
        return Site(tmp_path / animal, shown | drafts).json("ask", "Goat, mule or Zzyzx?")

    answer = answer_beside_drafts_about("goat")
    assert answer["nearest"] or answer["citations"]
    assert answer == answer_beside_drafts_about("mule")


def test_an_acronym_is_spelled_out_if_just_one_visible_name_has_those_initials(library_of):
    library = library_of(
        {
            "metrics.md": "I distrust the Net Promoter Score. Current Working with Children Check.",
            "two.md": "I joined Acme Box Company and left Alpine Bike Club.",
            "secret.md": "---\nprivate: true\n---\nThe Secret Merger Plan, and a New Pay Scale.",
        }
    )
    lexicon = library.words.lexicon(library.scope(Audience()).collection)
    assert understand("NPS, WWCC, ABC or SMP?", lexicon).text == (
        "Net Promoter Score, Working with Children Check, ABC or SMP?"
    )
