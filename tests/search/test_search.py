"""The same tests on both engines."""

import pytest
from harness import Site

from corpus_server.access.scope import Audience
from corpus_server.index.languages import analyse
from corpus_server.search.query import understand

DRAFT = "---\ndraft: true\n---\n"
NOTES = {
    **{f"shut/{n}.md": "Harbour harbour harbour cranes." for n in range(1500)},
    "harbour.md": "A long day, and somewhere in it a harbour, among a great many other words of no interest.",
    "shed.md": "I built a shed.\n\n## Roof\nThe roof is tin.\n\n## Door\nThe door is oak.",
    "cpp.md": "I write C++ daily.",
    "csharp.md": "I once used C# and .NET.",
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


def test_link_text_finds_its_target_unless_the_link_is_hidden(visitor):
    assert "target" in visitor.found("sourdough")
    assert visitor.found("xylophone") == visitor.found("zeppelnis") == visitor.found("cranes") == []


@pytest.mark.parametrize("query", ["<=>", "", "to be or not to be"])
def test_a_query_without_words_points_to_grep(visitor, query):
    result = visitor.tool("search", query=query)
    assert result["hits"] == []
    assert "corpus_grep" in result["notice"]


def test_search_as_you_type_completes_and_marks(visitor):
    assert visitor.get("/api/search", params={"q": "kuber"}).json()[0]["title"] == "<mark>Kubernetes</mark>"
    assert "<mark>built</mark>" in visitor.get("/search", params={"q": "build"}).text


def test_grep_is_exhaustive_and_paged(visitor):
    pages = [visitor.tool("grep", pattern=r"^row \d+", page=page) for page in (1, 2, 3)]
    assert pages[0]["total"] == len({match["line"] for page in pages for match in page["matches"]}) == 120
    assert visitor.tool("grep", pattern="<=>", fixed=True)["matches"] == [
        {"path": "Kubernetes", "line": 3, "text": "if a <=> b"}
    ]
    assert visitor.tool("grep", pattern="ROW", case_sensitive=True)["total"] == 0


@pytest.mark.parametrize("pattern", ["(", r"(a)\1", "(.{1,900}x){1,900}", r"\pL{900}"])
def test_grep_refuses_patterns_that_it_cannot_bound(visitor, pattern):
    assert visitor.post("/api/tools/corpus_grep", json={"pattern": pattern}).status_code == 400


def test_read_gives_a_section_or_pages(visitor):
    assert visitor.tool("read", path="SHED.md", heading="roof")["text"] == "## Roof\nThe roof is tin."
    first = visitor.tool("read", path="long")
    assert len(first["text"]) < 9000
    assert "Row 119 " in visitor.tool("read", path="long", page=first["pages"])["text"]


def test_the_other_tools_describe_only_what_is_visible(visitor):
    links = visitor.tool("links", path="Moonfall")
    assert links["outgoing"] == [{"path": "Ada Quill", "title": "Ada Quill"}]
    assert links["backlinks"] == []
    assert visitor.tool("list")["folders"] == []
    assert visitor.tool("map", budget=3)["total"] == len(visitor.tool("list")["notes"]) == 20
    assert [note["path"] for note in visitor.tool("resolve", name="[[ada quill#x|y]]")["notes"]] == ["Ada Quill"]
    peeked = visitor.tool("peek", paths=["shed", "bridge", "nope"])
    assert peeked["notes"][0]["headings"] == ["Roof", "Door"]
    assert peeked["missing"] == ["bridge", "nope"]


@pytest.mark.parametrize(("tool", "body", "status"), [("search", "{}", 400), ("search", "[", 400), ("nope", "{}", 404)])
def test_a_bad_call_says_what_is_wrong(visitor, tool, body, status):
    response = visitor.post(f"/api/tools/corpus_{tool}", content=body)
    assert response.status_code == status
    assert response.json()["detail"]


def test_hidden_notes_have_no_say_in_the_order_of_hits(tmp_path):
    shown = {f"{kind}{n}.md": f"I keep a {kind} here." for kind in ("goat", "mule") for n in range(450)}
    nearest = [
        Site(tmp_path / kind, shown | {f"x{n}.md": DRAFT + kind for n in range(3)}).json("ask", "Goat, mule or Zzyzx?")
        for kind in ("goat", "mule")
    ]
    assert nearest[0] == nearest[1]
    assert nearest[0]["nearest"] or nearest[0]["citations"]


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


@pytest.mark.parametrize(("text", "is_the_language"), [("I use Go and gRPC.", True), ("Go and see it.", False)])
def test_go_is_the_language_unless_it_opens_an_order(text, is_the_language):
    assert ("golang" in analyse(text, "en").split()) == is_the_language
