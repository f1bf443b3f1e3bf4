"""Markdown, with what Obsidian adds to it, from a file's text to its page."""

import re
from html import unescape
from html.parser import HTMLParser

import pytest
from harness import Site
from hypothesis import given
from hypothesis import strategies as st

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing.views import parse_note
from corpus_server.corpus.rendering.render import render_note
from corpus_server.corpus.urls import Sections


def read(source):
    """Return the note that the text makes, and its page without the blocks' anchors."""
    note = parse_note("n", source.encode())
    page = render_note(note, Collection({"n": note}, {}, {}, Sections()))
    return note, re.sub(r' id="p-\w+"', "", page)


@pytest.mark.parametrize(
    "source",
    [
        "Seen %% SECRET %% too.",
        "Seen <!-- SECRET --> too.",
        "Seen %% one\n\n# SECRET\n\n[[SECRET]] #SECRET\n\n%% too.",
        "Seen <!-- one\n\nSECRET\n\n--> too.",
        "Seen too.\n\n%% never closed\n\nSECRET",
        "Seen\n\n%%\n```\nSECRET %% SECRET\n```\nSECRET\n%%\n\ntoo.",
        "Seen\n\n%%\n```\n%%\n\n%% SECRET %% too.",
        "- Seen ` tick\n- %% SECRET %% too ` tick",
        "> [!note] Seen %% SECRET %%\n> too",
        "| Seen | %% SECRET %% |\n|-|-|\n| too | <!-- SECRET --> |",
        "<div>Seen <!-- SECRET --> too</div>",
        "Seen ![%% SECRET %%](a.png) too[^1]\n\n[^1]: %% SECRET %%",
        "Seen too\n\n\t%% SECRET %%",
        "<div>Seen too\n\n    <!-- SECRET -->\n\n</div>",
        "## Seen `a\ntoo %% SECRET `b` %%",
        "| Seen | too |\n|-|-|\n| ` | %% SECRET `x` %% |",
        "---\ntitle: T %% SECRET %%\ndescription: d <!-- SECRET -->\n---\nSeen too",
        "Seen <script>SECRET</script> too",
    ],
)
def test_comments_leave_no_trace(source):
    note, page = read(source)
    assert "secret" not in f"{note.blocks}{note.links}{note.tags}{note.meta}{page}".lower()
    assert "Seen" in page
    assert "too" in page


@pytest.mark.parametrize("source", ["```\na %% 2\nb %% 3\n```", "    a %% 2\n    b %% 3", "`a %% 2` and `b %% 3`"])
def test_percent_signs_in_code_are_code(source):
    assert re.search("a %% 2.*b %% 3", read(source)[1], re.S)


def test_links_and_tags_in_code_are_code():
    note, page = read("`[[x]] #tag`\n\n```\n[[y]] #tag\n```")
    assert note.links == ()
    assert note.tags == ()
    assert "[[x]] #tag" in page


def test_tags_nest():
    assert read("#Work/Go")[0].tags == ("work/go",)


@pytest.mark.parametrize("source", ["issue #12", "C# and", "http://example.com/#top"])
def test_not_every_hash_is_a_tag(source):
    assert read(source)[0].tags == ()


def test_prices_are_text():
    assert "<math" not in read("from $90 to $120, or $5-$10")[1]


def test_formulas_are_mathematics():
    assert read("$e^{i\\pi}$ and\n$$\na \\\\\n\nb\n$$")[1].count("<math") == 2


CALLOUTS = "> [!tip]- Outer **title**\n> > A quote\n>\n> > [!note]+ Inner [[n|link]]\n> > Mine"


def test_folding_callouts_nest_with_their_titles():
    _, page = read(CALLOUTS)
    assert re.search(
        r"<details[^>]*>\s*<summary[^>]*>Outer <strong>title.*<blockquote>.*<details[^>]* open", page, re.S
    )
    assert page.count("</details>") == 2


def test_a_callout_is_the_owners_words_unless_it_holds_a_quotation():
    note, _ = read(CALLOUTS)
    assert [block.text for block in note.blocks if block.quoted] == ["A quote"]
    assert [block.text for block in note.blocks if not block.quoted] == ["Outer title", "Inner link", "Mine"]


@pytest.mark.parametrize(
    ("source", "markup"),
    [
        ("==a *b*==", "<mark>a <em>b</em></mark>"),
        ("- [x] done", 'checked=""'),
        ("a[^1]\n\n[^1]: b", 'href="#fn1"'),
        ("```python\ndef f(): pass\n```", '<span class="k">def</span>'),
        ("```dataview\nLIST FROM #x\n```", "LIST FROM #x"),
        ("```mermaid\ngraph TD\n```", "graph TD"),
        ("one\ntwo", "one<br>"),
        ("see https://example.com.", 'href="https://example.com"'),
        ("![far](https://example.com/a.png)", '<a class="external" href="https://example.com/a.png">'),
        ("| a |\n|--:|\n| 1 |", 'class="align-right"'),
    ],
)
def test_syntax_is_rendered(source, markup):
    assert markup in read(source)[1]


def test_a_passage_ends_at_a_heading_or_another_voice():
    note, _ = read("# T\nOne.\n\n## A\nTwo.\n\n> Theirs.")
    passages = [(passage.heading, note.text_of(passage)) for passage in note.passages]
    assert passages == [("", "One."), ("A", "Two."), ("A", "Theirs.")]


def test_a_long_paragraph_is_cut_into_passages_between_sentences():
    note, _ = read("## A\n\n### B\n" + "A sentence of some length. " * 200)
    assert len(note.passages) > 1
    for passage in note.passages:
        assert passage.heading == "A › B"
        assert len(note.text_of(passage)) <= 1500
        assert note.text_of(passage).endswith(".")


class Audit(HTMLParser):
    """Fails if a page has anything that could run script or load from elsewhere. Collects its ids."""

    def __init__(self, page):
        super().__init__()
        self.ids = set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "style", "object", "form", "svg", "link", "meta", "base")
        for name, value in attributes:
            assert not name.startswith("on")
            assert name != "style"
            assert name != "src" or value.startswith("/files/")
            assert name != "href" or not value.lower().startswith(("javascript:", "data:"))
        self.ids.add(dict(attributes).get("id"))


PIECES = [
    *"[[ ]] ![[n]] [[n#a|b]] | $ $$ == # ^a ` ``` > - [x] [!note]- [^1] [^1]: * \\ a word ( ) [ ] --- %% <!-- -->".split(),
    *("\n", "\n\n", " ", "    ", "# ", "> ", "- ", "<script>x</script>", "<img src=x onerror=a>", "<svg onload=a>"),
    *("[a](javascript:b)", "$\\href{javascript:a}{b}$", "$\\text{<script>a</script>}$", "<iframe src=//a>", "|-|"),
    *("<img src='https://example.com/a'>", "<a href=javascript:a>", "<p style=a>", "<form>"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_renders_harmlessly_or_is_refused(source):
    try:
        _, page = read("Start.\n\n" + source)
    except UnreadableError:
        return
    Audit(page)
    assert "Start." in page


def test_every_block_has_an_anchor_on_the_page():
    note = parse_note("n", b"# T\n\nA\n\n- b\n  - c\n\n| d |\n|-|\n| e |\n\n```\nf\n```\n\n$$g$$\n\n<div>h</div>\n\nA")
    page = render_note(note, Collection({"n": note}, {}, {}, Sections()))
    assert len({block.anchor for block in note.blocks}) == 10
    assert {block.anchor for block in note.blocks} <= Audit(page).ids


@pytest.mark.parametrize(
    ("source", "standing"),
    [
        ("I live in ~~Berlin~~ Lisbon.", ["I live in Lisbon."]),
        ("It costs <del>300</del> 500, or <S class=x>less</S>.", ["It costs 500, or."]),
        ("~~I want a **job** at [[Acme]].~~\n\n- [ ] ~~Resign~~\n\nKept.", ["Kept."]),
        ("<del>\n\nOld.\n\n```\ncode\n```\n\n</del>\n\nNew.", ["New."]),
        ("<div>Rate: <strike>300</strike> 500</div>", ["Rate: 500"]),
        ("`~~code~~` and <span>plain</span>", ["~~code~~ and plain"]),
    ],
)
def test_struck_words_are_no_part_of_a_notes_text(public_of, source, standing):
    assert [block.text for block in public_of({"a.md": source}).notes["a"].blocks] == standing


def test_an_embed_tells_headings_apart_by_their_punctuation(public_of):
    notes = public_of({"o.md": "## C\nOld.\n## C++\nLarge.\n## C#\nSharp.", "a.md": "![[o#C++]]", "b.md": "![[o#C#]]"})
    found = [re.findall("Old|Large|Sharp", render_note(notes.notes[name], notes)) for name in "ab"]
    assert found == [["Large"], ["Sharp"]]


@pytest.mark.parametrize("words", ["List<String>", "make <target name>", "a bare <textarea>", "Map<K, V>", "a <title>"])
def test_angle_brackets_in_prose_are_words(words):
    note, page = read(f"I use {words} daily.\n\nThe **rest** is here.")
    assert note.blocks[0].text == f"I use {words} daily."
    assert "<strong>rest</strong>" in page


def test_a_tag_may_hold_an_emoji():
    assert read("Soon #⚙️/todo")[0].tags == ("⚙️/todo",)


@pytest.mark.parametrize(("formula", "shown"), [(r"\mathbf v", "𝐯"), (r"\mathcal P", "𝒫"), (r"\text{\# of}", ">#")])
def test_a_formula_is_set_in_full(formula, shown):
    page = unescape(re.sub(r"(?s)<annotation.*?</annotation>", "", read(f"So ${formula}$.")[1]))
    assert shown in page
    assert "\\" not in re.sub("<[^>]*>", "", page)


def test_a_formula_is_set_wherever_its_sentence_is_shown(tmp_path):
    with Site(tmp_path, {"a.md": "A kite's lift grows with $v^2$ in steady wind."}).serving() as site:
        shown = [
            site.public.get("/api/preview", params={"url": "/wiki/a"}).json()["html"],
            site.public.get("/search", params={"q": "lift"}).text,
            site.public.ask("What does a kite's lift grow with?")["citations"][0]["html"],
        ]
    for html in shown:
        assert "<msup>" in html
        assert "$v^2$" not in html
