"""Links, backlinks, embeds and attachments."""

import re
import unicodedata

import pytest

from corpus_server.corpus.rendering.render import render_note


def page(collection, path="A"):
    return render_note(collection.notes[path], collection)


def hrefs(collection, path="A"):
    return re.findall(r'href="([^"]+)"', page(collection, path))


@pytest.mark.parametrize(
    ("files", "link", "target"),
    [
        (["Rust"], "[[rust]]", "Rust"),
        (["Rust", "x/rust"], "[[rust]]", "x/rust"),
        (["N", "here/N"], "[[N]]", "N"),
        (["a/N", "here/N"], "[[N]]", "here/N"),
        (["a/b/N", "z/N"], "[[N]]", "z/N"),
        (["a/b/N", "z/N"], "[[b/N]]", "a/b/N"),
        (["api.v2"], "[[api.v2]]", "api.v2"),
        (["My Note"], "[text](../My%20Note.md)", "My Note"),
        (["My Note"], "[text](<../My Note.md>)", "My Note"),
        (["thoughts/play"], "[text](thoughts/play)", "thoughts/play"),
        (["N", "here/N"], "[text](N.md)", "here/N"),
        (["p/index"], "[text](/p/)", "p/index"),
        (["C# tips"], "[[C# tips]]", "C# tips"),
        (["N"], '<a href="../N">text</a>', "N"),
        ([unicodedata.normalize("NFD", "Café")], "[[café]]", "Café"),
    ],
)
def test_a_link_joins_two_notes_both_ways(public_of, files, link, target):
    notes = public_of({"here/A.md": link, **{f"{name}.md": "Text." for name in files}})
    assert hrefs(notes, "here/A") == [notes.url(notes.notes[target])]
    assert [edge.source.path for edge in notes.incoming(notes.notes[target])] == ["here/A"]


@pytest.mark.parametrize("key", ["aliases: [Bee]", "alias: Bee"])
def test_an_alias_is_a_link(public_of, key):
    notes = public_of({"A.md": "[[Bee]]", "B.md": f"---\n{key}\n---\nText."})
    assert hrefs(notes) == ["/wiki/B"]
    assert notes.neighbours(notes.notes["B"]) == {"A"}


@pytest.mark.parametrize("key", ["unlisted: true", "permalink: b"])
def test_no_two_notes_share_an_address(public_of, key):
    notes = public_of({"a.md": "---\npermalink: b\n---\nA.", "b.md": f"---\n{key}\n---\nB."})
    assert [notes.page_at(notes.url(note)).path for note in notes.pages.values()] == ["a", "b"]


@pytest.mark.parametrize("value", ['"[[B]]"', "[[B]]", '\n  - "[[B|label]]"'])
def test_a_wikilink_in_the_front_matter_is_a_backlink(public_of, value):
    notes = public_of({"A.md": f"---\nup: {value}\n---\nText.", "B.md": "Text."})
    assert notes.neighbours(notes.notes["B"]) == {"A"}


JOBS = "## Past Jobs\nOne. ^a1\n\n### Pay\nTwo.\n\n## Now\n### Pay\nThree.\n\n- x\n- y\n\n^list\n"


def test_fragments_are_ids_on_the_target_page(public_of):
    notes = public_of({"A.md": "[[N#Past Jobs]] [[N#^a1]] [[N#Now#Pay]] [x](N#past-jobs) [[N#^list]]", "N.md": JOBS})
    fragments = [href.partition("#")[2] for href in hrefs(notes)]
    assert fragments == ["past-jobs", "b-a1", "pay-1", "past-jobs", "b-list"]
    assert set(fragments) <= set(re.findall(r' id="([^"]+)"', page(notes, "N")))
    assert "^" not in page(notes, "N")


@pytest.mark.parametrize("pipe", ["|", "\\|"])
def test_a_labelled_link_is_one_table_cell(public_of, pipe):
    notes = public_of({"A.md": f"| a | b |\n|-|-|\n| [[N{pipe}label]] | c |", "N.md": "Text."})
    assert re.findall("<td>(.*?)</td>", page(notes)) == ['<a class="internal" href="/wiki/N">label</a>', "c"]


@pytest.mark.parametrize(
    ("embed", "shown"),
    [("N#Past Jobs", "One Two"), ("N#^a1", "One"), ("N#Now#Pay", "Three"), ("N#Nope", ""), ("N", "One Two Three")],
)
def test_an_embed_shows_just_its_part(public_of, embed, shown):
    assert re.findall("One|Two|Three", page(public_of({"A.md": f"![[{embed}]]", "N.md": JOBS}))) == shown.split()


def test_a_cycle_of_embeds_stops(public_of):
    assert page(public_of({"A.md": "Once ![[A]]"})).count("Once") == 1


def test_two_sections_of_one_note_are_no_cycle(public_of):
    notes = public_of({"A.md": "![[N#Past Jobs]]\n\n![[N#Now]]", "N.md": JOBS})
    assert re.findall("One|Three", page(notes)) == ["One", "Three"]


def test_embeds_that_fan_out_stop_at_a_named_limit(public_of):
    notes = public_of({f"{n}.md": f"![[{n + 1}]]\n\n" * 30 for n in range(12)})
    assert page(notes, "0").count('class="embed"') == 200
    assert "limit of 200 embeds" in page(notes, "0")


def test_attachments_are_shown_as_what_they_are(public_of):
    files = dict.fromkeys(["a.jpg", "img/photo.png", "banner.svg", "s.mp3", "d.pdf", "a.jpg.md"], "x")
    shown = page(
        public_of({"A.md": '![[a.jpg]] ![[photo.png|300]] <img src="./banner.svg"> ![[s.mp3]] ![[d.pdf]]', **files})
    )
    assert re.findall(r'<(\w+) (?:alt="" )?src="/files/([^"]+)"( width="\d+")?', shown) == [
        ("img", "a.jpg", ""),
        ("img", "img/photo.png", ' width="300"'),
        ("img", "banner.svg", ""),
        ("audio", "s.mp3", ""),
        ("iframe", "d.pdf", ""),
    ]


def test_a_hidden_note_reads_exactly_as_a_missing_one(public_of):
    source = {"A.md": "[[H]] ![[H]] [[H#Part|label]] [text](H.md) [[Alias]]"}
    hidden = {"H.md": "---\ndraft: true\ntitle: Secret\naliases: [Alias]\n---\n## Part\nSecret."}
    assert page(public_of(source | hidden)) == page(public_of(source))
    assert "H  label text Alias" in page(public_of(source))
