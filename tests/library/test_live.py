"""Editing while serving, on both engines."""

import shutil

import pytest
from harness import ALL, Site, eventually, write


@pytest.fixture(scope="module", params=["sqlite", "meilisearch"])
def site(request, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), {"stay.md": "Anchors hold."}).serving(SEARCH=request.param) as site:
        yield site


def published(site, path, word):
    """Write a note of one word, and wait until it is found."""
    write(site.notes, {f"{path}.md": f"{word}."})
    eventually(lambda: site.public.found(word) == [path])


def test_a_new_note_shows(site):
    published(site, "new/a", "Walrus")
    assert "Walrus" in site.public.get("/wiki/new/a").text


def test_a_save_by_way_of_a_swap_file_shows(site):
    published(site, "saved/a", "Beluga")
    write(site.notes, {"saved/.a.swp": "Narwhal."})
    (site.notes / "saved/.a.swp").replace(site.notes / "saved/a.md")
    eventually(lambda: "Narwhal" in site.public.get("/wiki/saved/a").text)
    assert site.public.found("beluga") == []
    assert site.public.found("narwhal") == ["saved/a"]


def test_a_renamed_folder_shows(site):
    published(site, "old/a", "Dugong")
    (site.notes / "old").rename(site.notes / "moved")
    eventually(lambda: site.public.found("dugong") == ["moved/a"])


def test_a_note_that_is_made_private_leaves_the_search(site):
    published(site, "shy", "Manatee")
    write(site.notes, {"shy.md": "---\nprivate: true\n---\nManatee."})
    eventually(lambda: not site.public.sees("shy"))
    assert site.public.found("manatee") == []
    assert site.public.tool("grep", pattern="manatee")["matches"] == []


def test_search_is_never_empty_while_a_thousand_files_change(site):
    for word in ("first", "second"):
        pulled = {f"pull/{number}.md": f"Pulled {word}." for number in range(1000)}
        write(site.notes, {"stay.md": f"Anchors hold {word}.", **pulled})

        def caught_up(word=word):
            assert site.public.found("anchors") == ["stay"]
            return site.public.tool("grep", pattern=f"Pulled {word}")["total"] == 1000

        eventually(caught_up)
    shutil.rmtree(site.notes / "pull")
    eventually(lambda: site.public.found("pulled") == [])


def test_a_role_file_applies_at_once(site):
    write(site.roles, {"public.toml": f'{ALL}\ndeny = ["stay"]'})
    assert not site.public.sees("stay")
    write(site.roles, {"public.toml": ALL})
    assert site.public.sees("stay")


def test_a_broken_role_file_never_widens(site):
    write(site.roles, {"public.toml": f'{ALL}\ndeny = ["stay"]'})
    assert not site.public.sees("stay")
    write(site.roles, {"public.toml": f'{ALL}\ndenny = ["stay"]'})
    assert not site.public.sees("stay")
    assert "unknown key `denny`" in site.log
    write(site.roles, {"public.toml": ALL})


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
