"""Editing while serving, on both engines."""

import shutil

import pytest
from harness import Site, eventually, write


@pytest.fixture(scope="module", params=["sqlite", "meilisearch"])
def site(request, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), {"stay.md": "Anchors hold."}).serving(SEARCH=request.param) as site:
        yield site


def test_a_save_a_rename_and_a_change_of_mind_all_show(site):
    visitor = site.public
    write(site.notes, {"new/a.md": "Walrus."})
    eventually(lambda: visitor.found("walrus") == ["new/a"])
    assert "Walrus" in visitor.get("/wiki/new/a").text
    write(site.notes, {"new/.a.swp": "Narwhal."})
    (site.notes / "new/.a.swp").replace(site.notes / "new/a.md")
    eventually(lambda: "Narwhal" in visitor.get("/wiki/new/a").text)
    assert visitor.found("walrus") == []
    assert visitor.found("narwhal") == ["new/a"]
    (site.notes / "new").rename(site.notes / "moved")
    eventually(lambda: visitor.found("narwhal") == ["moved/a"])
    write(site.notes, {"moved/a.md": "---\nprivate: true\n---\nNarwhal."})
    eventually(lambda: not visitor.sees("moved/a"))
    assert visitor.found("narwhal") == visitor.tool("grep", pattern="narwhal")["matches"] == []


def test_search_is_never_empty_while_a_thousand_files_change(site):
    for word in ("first", "second"):
        write(
            site.notes, {"stay.md": f"Anchors hold {word}.", **{f"pull/{n}.md": f"Pulled {word}." for n in range(1000)}}
        )

        def caught_up(word=word):
            assert site.public.found("anchors") == ["stay"]
            return site.public.tool("grep", pattern=f"Pulled {word}")["total"] == 1000

        eventually(caught_up)
    shutil.rmtree(site.notes / "pull")
    eventually(lambda: site.public.found("pulled") == [])


def test_a_role_file_applies_at_once_and_a_broken_one_never_widens(site):
    for text, visible in [
        ('allow = ["**"]\ndeny = ["stay"]', False),
        ('allow = ["**"]\ndenny = ["stay"]', False),
        ('allow = ["**"]', True),
    ]:
        write(site.roles, {"public.toml": text})
        assert site.public.sees("stay") == visible
    assert "unknown key `denny`" in site.log


def test_only_what_changed_is_parsed_again(library_of):
    library = library_of({"a.md": "One.", "b.md": "Two."})
    write(library.notes_folder, {"b.md": "Three."})
    parsed = []
    library.refresh(lambda files: parsed.extend(files) or files)
    assert parsed == ["b.md"]


def test_a_long_parse_does_not_delay_hiding(library_of):
    library = library_of({f"{n}.md": "One." for n in range(60)})
    write(library.notes_folder, {f"{n}.md": "Two." for n in range(60)} | {"7.md": "---\ndraft: true\n---\n"})
    meanwhile = []
    library.refresh(lambda files: meanwhile.extend(library.vault.notes) or files)
    assert set(meanwhile) == {str(n) for n in range(60)} - {"7"}
