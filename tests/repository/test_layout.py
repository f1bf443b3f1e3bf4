"""Which of a repository's folders hold the notes and the roles."""

import json

import pytest
from harness import ALL, write
from repository_files import DENYING, INTO_NOTES, LINES

from corpus_server.console.auditing.held import decide, held_back
from corpus_server.console.writing.new_note import write_note


@pytest.mark.parametrize(
    ("files", "served"),
    [
        ({}, ["a"]),
        (DENYING, ["a"]),
        ({"notes/c.md": "Among a vault's folders."}, ["a", "notes/c"]),
        (DENYING | INTO_NOTES | {"README.md": "Mine."}, ["a"]),
        (DENYING | {"notes/c.md": "Mine.", "askme.toml": 'notes = "."'}, ["a", "notes/c"]),
    ],
)
def test_the_first_clone_settles_a_plain_layout(origin, settings, follow, files, served):
    origin.commit(files | {"picture.png": "x"})
    site = follow(settings)
    assert list(site.public()) == served
    assert site.library.live_settings.warnings == ()


@pytest.mark.parametrize(
    "files",
    [
        DENYING | {"notes/c.md": "A site's, or a vault's?"},
        INTO_NOTES,
        INTO_NOTES | {"roles/public.toml": ALL + '\ndeny = ["notes/journal"]'},
    ],
)
def test_an_ambiguous_layout_serves_nothing_until_it_is_named(origin, settings, follow, files):
    origin.commit(files)
    site = follow(settings)
    assert site.public() == {}
    assert "name the folder" in site.library.live_settings.warnings[0]
    write_note(site.library, "answers", "Pay", "Much.", ["public"])
    assert list(site.own()) == ["notes/answers/Pay.md"]
    origin.commit({"askme.toml": 'notes = "notes"'})
    site.look()
    assert len(site.public()) > 1


def test_a_folder_that_vanishes_is_replaced_by_no_other(origin, settings, follow):
    origin.commit(DENYING | INTO_NOTES)
    site = follow(settings)
    origin.commit(dict.fromkeys(["notes/a.md", "notes/journal/b.md"]) | {"a.md": LINES, "diary/b.md": "Secret."})
    site.look()
    assert "no longer has a folder notes" in site.library.live_settings.warnings[0]
    assert site.public() == {}
    assert follow(settings).public() == {}


def test_roles_that_come_later_are_asked_about(origin, settings, follow):
    site = follow(settings)
    origin.commit(INTO_NOTES | {"roles/public.toml": ALL, "notes/new.md": "New."})
    site.look()
    assert "which notes it is for" in site.follower.trouble
    assert list(site.public()) == ["a"]


@pytest.mark.parametrize("named", [{}, {"askme.toml": 'notes = "."'}])
def test_notes_that_move_within_the_repository_stay_hidden(origin, settings, follow, named):
    site = follow(settings)
    origin.commit(INTO_NOTES | named)
    site.look()
    assert list(site.public()) == ["notes/a"]
    assert [held.place for held in held_back(site.library, [])] == ["notes/journal"]


UNPUSHED = {
    "answers/Pay.md": "Much.",
    "a.md": f"---\nprivate: true\n---\n{LINES}",
    "(conflicted copy askme-1234567)/d.md": "Mine.",
    "roles/public.toml": ALL + '\ndeny = ["journal", "open", "E.md"]',
}


@pytest.fixture
def upgraded(origin, settings, follow):
    """A site that has started on a clone in the earlier form, with changes that were never pushed."""
    origin.commit(DENYING | {"open/c.md": "Open.", "d.md": "Theirs.", "e.md": "Denied by its file's name."})
    clone = follow(settings).follower.clone.git.folder
    (clone / "layout.json").unlink()
    write(clone / "files", UNPUSHED)
    write(clone, {"folders.json": json.dumps({"notes": ".", "roles": "roles", "files": []})})
    return follow(settings)


def test_an_upgrade_keeps_all_that_was_never_pushed(upgraded):
    changed = {f"unpushed/{name}": text for name, text in UNPUSHED.items() if name != "answers/Pay.md"}
    assert upgraded.own() == {"notes/answers/Pay.md": "Much.", **changed}


def test_what_an_unpushed_change_hid_stays_hidden_after_an_upgrade(upgraded, settings, follow):
    assert list(upgraded.public()) == ["answers/Pay"]
    assert list(follow(settings).public()) == ["answers/Pay"]


def test_what_an_upgrade_holds_back_can_be_released(upgraded):
    decide(upgraded.library, [], "d", "released")
    assert upgraded.public()["d"] == "Theirs."
