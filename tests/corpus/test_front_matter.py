"""The keys at the top of a note, as people write them."""

import pytest

from corpus_server.corpus.note import UnreadableError
from corpus_server.corpus.parsing.views import parse_note


def meta(lines):
    return parse_note("n", f"---\n{lines}\n---\nText.".encode()).meta


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff---\ndraft: true\ntitle: T\n---\nText.",
        "---\r\ndraft: true\r\ntitle: T\r\n---\r\nText.",
        "---\rdraft: true\rtitle: T\r---\rText.",
        "\n\n  \n---\ndraft: true\ntitle: T\n---\nText.",
        "--- \nDraft: Yes\nTITLE: T\n...\nText.",
        '+++\ndraft = true\ntitle = "T"\n+++\nText.',
        "---\ndraft: true\ndraft: false\ntitle: T\n---\nText.",
    ],
)
def test_a_file_as_people_save_it_keeps_its_privacy_keys(saved):
    note = parse_note("n", saved.encode())
    assert note.meta.hidden_by == "draft"
    assert note.title == "T"
    assert [block.text for block in note.blocks] == ["Text."]


@pytest.mark.parametrize("key", ["draft", "private"])
@pytest.mark.parametrize("value", ['"false"', "no", "", "~"])
def test_a_false_or_empty_mark_hides_nothing(key, value):
    assert not meta(f"{key}: {value}").hidden_by


@pytest.mark.parametrize("key", ["draft", "private"])
@pytest.mark.parametrize("value", ["maybe", "[a]"])
def test_a_mark_with_any_other_value_hides(key, value):
    assert meta(f"{key}: {value}").hidden_by


@pytest.mark.parametrize(
    ("lines", "key", "value"),
    [
        ("roles: Recruiter", "roles", ("recruiter",)),
        ("role: a, b", "roles", ("a", "b")),
        ("roles:", "roles", ()),
        ("tags: a, b", "tags", ("a", "b")),
        ('tags: "#a"', "tags", ("a",)),
        ("tags:", "tags", ()),
        ("title: 2024", "title", "2024"),
        ("alias: Bee", "aliases", ("Bee",)),
        ("aliases:\n  - [[Bee]]\n  - [[Wasp]]", "aliases", ("Bee", "Wasp")),
        ("date: 3 March 2024", "date", "2024-03-03"),
        ("date: March 4th, 2024", "date", "2024-03-04"),
        ("date: 2024/03/04", "date", "2024-03-04"),
        ("date: 04.03.2024", "date", "2024-03-04"),
        ("date: 2024年3月4日", "date", "2024-03-04"),
        ("date: 2024-03-04T10:00:00Z", "date", "2024-03-04"),
        ("date: March 2024", "date", "2024-03"),
        ("publish: true\ndg-publish: false", "publish", False),
        ("publish:", "publish", False),
        ("published: false", "publish", False),
        ("published: 2024-01-01", "publish", None),
    ],
)
def test_values_are_read_as_meant(lines, key, value):
    assert getattr(meta(lines), key) == value


@pytest.mark.parametrize("written", ["\n  - [[Bee]]\n  - [[Wasp]]", " [[[Bee]], [[Wasp]]]", ' ["[[Bee]]", "[[Wasp]]"]'])
def test_wikilinks_in_a_list_are_links_with_or_without_quotes(written):
    note = parse_note("n", f"---\nrelated:{written}\n---\nText.".encode())
    assert [link.target for link in note.links] == ["Bee", "Wasp"]


def test_an_ambiguous_date_is_not_guessed():
    read = meta("date: 01/02/2024")
    assert read.date == ""
    assert "ambiguous" in read.warnings[0]


def test_keys_that_are_not_for_display_are_dropped():
    assert "120" not in repr(meta('salary: 120\nboss: "[[Ann|earns 120]]"'))


BOMB = "a0: &a0 [x, x, x]\n" + "\n".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(40))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("---\ntitle: ok\nbad: a: b\n---\nText", "line 3: .* not valid YAML"),
        ("\n---\ndraft: true\nText", "line 2: .* never closed"),
        ("---\ndraft:true\n---\nText", "key: value"),
        (f"---\n{BOMB}\n---\n", "limit of 5000 values"),
        ("---\na: " + "[" * 30 + "]" * 30 + "\n---\n", "limit of 20 levels"),
        (">" * 10_000 + " deep", "limit of 60 levels"),
        ("<!-- c -->\n---\ndraft: true\n---\nText", "must come first"),
        ("---\na: b\n---\n---\ndraft: true\n---\nText", "second block"),
        ("![[" * 30_000, "limit of 2000 brackets"),
        ("", "empty"),
        ("a\0b", "not UTF-8"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        parse_note("n", content.encode())
