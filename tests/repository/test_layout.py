"""Where a repository's notes and roles begin, and what is hidden while that is unclear."""

import pytest
from git_server import Origin
from harness import ALL, write
from msgspec.structs import replace
from repository_files import DENYING, HIDDEN, INTO_NOTES

from corpus_server.access.scope import Audience
from corpus_server.errors import AskmeError
from corpus_server.owner.writing.new_note import write_note


def test_a_wrong_look_is_named_and_named_folders_are_remembered(tmp_path, origin, settings, follow):
    look = 'notes = "content"\naccent = 5\nphoto = "../reached"\nname = "Ada"'
    origin.commit({"askme.toml": look, "content/c.md": "Open.", "content/journal/d.md": "Secret."})
    site = follow(settings)
    assert (len(site.library.warnings), site.library.settings.name, site.library.settings.photo) == (2, "Ada", "")
    origin.commit({"askme.toml": None})
    site.look()
    assert list(site.public()) == list(follow(settings).public()) == ["c"]
    other = Origin(tmp_path / "other", {"e.md": "Elsewhere."})
    assert list(follow(replace(settings, notes_git=str(other.bare), git_token="")).public()) == ["e"]


def test_a_vault_that_gains_a_notes_folder_shows_nothing_new_and_asks(origin, settings, follow):
    role = 'allow = ["a"]\ndeny = ["journal"]'
    origin.commit({"roles/public.toml": role, "journal/b.md": "---\npublish: true\n---\nSecret."})
    site = follow(settings)
    origin.commit({"notes/a.md": "Another."})
    site.look()
    assert (list(site.public()), "was followed as a vault" in site.library.warnings[0]) == (["a"], True)
    origin.commit({"askme.toml": 'notes = "."'})
    site.look()
    assert (site.public(), site.library.warnings) == ({"a": "One. Two. Three."}, ())
    origin.commit({"askme.toml": 'notes = "."\nroles = "Roles"'})
    site.look()
    assert site.public() == follow(settings).public() == {}


@pytest.mark.parametrize(("roles", "public"), [(DENYING, []), ({}, ["notes/a"])])
def test_a_denial_outlasts_a_move_into_notes_that_leaves_a_file_behind(origin, settings, follow, roles, public):
    origin.commit(roles | {"journal/today.md": "Today."})
    site = follow(settings)
    origin.commit(INTO_NOTES)
    site.look()
    assert list(site.public()) == list(follow(settings).public()) == public


def test_a_doubt_hides_its_files_and_stops_no_later_commit(tmp_path, origin, settings, follow):
    site = follow(settings)
    origin.commit({"notes/journal/c.md": "Secret.", "notes/journal/c.png": "Secret.", "a.md": f"{HIDDEN}One."})
    site.look()
    assert (site.public(), site.follower.trouble, list(site.library.vault.withheld_files)) == (
        {},
        "",
        ["notes/journal/c.png"],
    )
    assert "Until then notes/journal/c.md is hidden, with 1 more." in site.library.warnings[0]
    write(tmp_path, {"roles/public.toml": ALL + '\ndeny = ["journal", "notes/journal"]'})
    assert follow(settings).library.warnings == ()


@pytest.mark.parametrize("first", [{"README.md": "Mine.", "LICENSE.md": "Free."}, DENYING])
def test_a_repository_with_no_notes_yet_may_become_a_site(tmp_path, settings, follow, first):
    origin = Origin(tmp_path / "other", first)
    site = follow(replace(settings, notes_git=str(origin.bare), git_token=""))
    origin.commit(DENYING | {"notes/a.md": "Open.", "private/pay.md": "Secret."})
    site.look()
    assert site.public() == {"a": "Open."}
    origin.commit({"notes/a.md": None})
    site.look()
    assert (site.public(), "has no folder notes" in site.library.warnings[-1]) == ({}, True)


@pytest.mark.parametrize(("roles", "public"), [(DENYING, ["CV"]), ({}, [])])
def test_a_note_named_in_capitals_makes_a_repository_a_vault(tmp_path, settings, follow, roles, public):
    origin = Origin(tmp_path / "other", roles | {"CV.md": "Mine."})
    site = follow(replace(settings, notes_git=str(origin.bare), git_token=""))
    origin.commit(DENYING | {"notes/a.md": "Open.", "private/pay.md": "Secret."})
    site.look()
    assert sorted(site.public()) == public
    assert "was followed as a vault" in site.library.warnings[-1]


@pytest.mark.parametrize(
    ("files", "denied", "folder", "then_denied"),
    [
        (INTO_NOTES, "journal", ".", "notes/journal"),
        ({"site/journal/c.md": "Secret.", "site/d.md": "Open."}, "{site/,}journal", "site", "journal"),
        ({"journal/b.md": None, "site/journal/c.md": "Secret."}, "site/journal", "site", "journal"),
    ],
)
def test_a_remembered_folder_never_outlives_its_denial(origin, settings, follow, files, denied, folder, then_denied):
    origin.commit(files | {"roles/public.toml": f'{ALL}\ndeny = ["{denied}"]'})
    site = follow(settings)
    origin.commit({"askme.toml": f'notes = "{folder}"', "roles/public.toml": f'{ALL}\ndeny = ["{then_denied}"]'})
    site.look()
    origin.commit({"askme.toml": None, "roles/public.toml": f'{ALL}\ndeny = ["{denied}"]'})
    site.look()
    assert "Secret." not in site.public().values()
    assert "unclear where the notes begin" in site.library.warnings[0]


@pytest.mark.parametrize("in_repository", [True, False])
def test_a_public_role_that_goes_missing_takes_no_denial_away(tmp_path, origin, settings, follow, in_repository):
    origin.commit({"journal/b.md": "---\npublish: true\n---\nSecret."})
    site = follow(settings)
    assert list(site.public()) == ["a"]
    if in_repository:
        origin.commit({"roles/friend.toml": ALL})
    else:
        (tmp_path / "roles/public.toml").unlink()
    site.look()
    assert (site.public(), "public.toml is missing" in site.library.roles.errors[0]) == ({}, True)


def test_a_move_that_hides_what_was_allowed_is_named(tmp_path, origin, settings, follow):
    write(tmp_path, {"roles/public.toml": 'allow = ["a"]'})
    site = follow(settings)
    origin.commit(INTO_NOTES | {"stray.md": "Left."})
    site.look()
    assert (site.public(), 'allows "a", which matches nothing' in site.library.warnings[0]) == ({}, True)


SHUT_NOTES = {"notes/index.md": f"{HIDDEN}Mine.", "notes/therapy.md": "Secret.", "private/pay.md": "Secret."}


@pytest.mark.parametrize(("commits", "public"), [([DENYING, SHUT_NOTES], ["a"]), ([SHUT_NOTES, DENYING], [])])
def test_a_vault_that_comes_to_look_like_a_site_shows_nothing_that_either_would_hide(
    origin, settings, follow, commits, public
):
    origin.commit(commits[0])
    site = follow(settings)
    origin.commit(commits[1])
    site.look()
    assert list(site.public()) == public
    site = follow(settings)
    assert list(site.public()) == public
    origin.commit(dict.fromkeys(SHUT_NOTES))
    site.look()
    assert (list(site.public()), bool(site.library.warnings)) == (public, not public)


@pytest.mark.parametrize(
    ("then", "public"),
    [
        ({"work/pay.md": "Secret."}, ["a", "work/c"]),
        ({"notes/d.md": None, "content/d.md": "Open."}, ["a", "work/c"]),
        ({"roles/public.toml": ALL}, []),
        ({"roles/public.toml": ALL, "notes/d.md": None}, []),
    ],
)
def test_a_vault_in_doubt_serves_only_what_it_did_and_takes_no_new_note(origin, settings, follow, then, public):
    origin.commit(DENYING | {"work/c.md": "Open."})
    site = follow(settings)
    for files in ({"notes/d.md": "Open."}, then):
        origin.commit(files)
        site.look()
    with pytest.raises(AskmeError, match="name the folder"):
        write_note(site.library, "answers", "Why?", "Because.", ["public"])
    assert sorted(site.public()) == public
    with origin.over_ssh():
        assert (
            sorted(follow(replace(settings, notes_git=origin.url, git_token="", git_key=origin.key)).public()) == public
        )


@pytest.mark.parametrize(
    ("before", "after", "denied", "left"),
    [
        (".", "site", "/Site/pay", {"c"}),
        (".", "site", "site", set()),
        (".", "site", "site/", set()),
        ("site", ".", "pay", {"c"}),
        ("site", "site", "site/", {"c", "pay"}),
    ],
)
def test_an_invites_own_denial_follows_when_the_notes_begin_elsewhere(
    origin, settings, follow, before, after, denied, left
):
    files = {"site/pay.md": "Secret.", "site/c.md": "Open.", "roles/public.toml": "", "roles/guest.toml": ALL}
    origin.commit(files | {"askme.toml": f'notes = "{before}"'})
    site = follow(settings)
    origin.commit({"askme.toml": f'notes = "{after}"\n'})
    site.look()
    names = {note.name for note in site.library.scope(Audience("guest", denied=(denied,))).collection.notes.values()}
    assert names & {"c", "pay"} == left


def test_another_repository_inherits_neither_folders_nor_a_doubt(tmp_path, origin, settings, follow):
    site = follow(settings)
    origin.commit(DENYING | {"notes/d.md": "Open."})
    site.look()
    other = Origin(tmp_path / "other", {"a.md": "Another.", "z.md": "Open."})
    site = follow(replace(settings, notes_git=str(other.bare), git_token=""))
    assert (sorted(site.public()), site.library.warnings) == (["a", "z"], ())
