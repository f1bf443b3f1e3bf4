"""Following a git repository, and pushing what the console writes."""

import re
import shutil
from unittest.mock import patch

import pytest
from git_server import TOKEN, Origin
from harness import ALL, Site, eventually, signed_in, write
from msgspec.structs import replace
from repository_files import DENYING, INTO_NOTES, LINES

from corpus_server.errors import AskmeError
from corpus_server.owner import following
from corpus_server.owner.writing.new_note import write_note
from corpus_server.repository import clone


def test_a_served_site_follows_pushes_and_outlasts_its_origin(tmp_path, origin):
    look = 'name = "Ada Wren"\naccent = "#123456"\nbase_url = "http://127.0.0.1:1"'
    origin.commit({"roles/public.toml": 'allow = ["a", "c"]', "askme.toml": look})
    site = Site(tmp_path / "site", {"local.md": "Not these."})
    given = {"NOTES_GIT": origin.url.replace("//", f"//owner:{TOKEN}@"), "GIT_SECONDS": 0.2}
    with site.serving(**given):
        owner = signed_in(site)
        assert [site.public.sees(path) for path in ("a", "journal/b", "local")] == [True, False, False]
        assert "base_url has no effect" in owner.get("/admin").text
        origin.commit({"c.md": "I keep bees.", "askme.toml": 'name = "Ada Lark"\naccent = "#654321"'})
        eventually(lambda: site.public.found("bees") == ["c"])
        assert ("Ada Lark" in site.public.get("/wiki/a").text, "654321" in site.public.get("/site.css").text) == (
            True,
            True,
        )
        owner.post("/admin/start/name", data={"name": "Ada Finch"})
        eventually(lambda: b"Ada Finch" in origin.files()["askme.toml"])
        assert "journal/b" in site.printed("check", "--notes", site.data / "git/files")
        origin.is_away = True
        stamp = re.search(r'name="stamp" value="(\w+)"', owner.get("/admin/edit?file=c.md").text)[1]
        owner.post("/admin/edit?file=c.md", data={"stamp": stamp, "text": "I keep <b>wasps</b>."})
        eventually(lambda: "not in your repository: c.md" in owner.get("/admin").text)
        log = site.log
    with site.serving(**given):
        owner = signed_in(site)
        assert site.public.found("wasps") == ["c"]
        page = eventually(lambda: (text := owner.get("/admin/repository").text) and "wasps" in text and text)
        assert re.search(r"has not followed its repository since \d+ \w+ 20\d\d.*503.*&lt;b&gt;wasps", page, re.S)
        assert site.public.get("/admin/repository").status_code == 303
        origin.is_away = False
        eventually(lambda: origin.files()["c.md"] == b"I keep <b>wasps</b>.")
        eventually(lambda: "has not followed" not in owner.get("/admin").text)
    stored = b"".join(file.read_bytes() for file in site.data.rglob("*") if file.is_file())
    assert "of-the-owner" not in log + site.log + page + stored.decode(errors="ignore")


def test_a_first_clone_that_fails_names_the_cause_and_no_secret(tmp_path, origin):
    done = Site(tmp_path / "site", {}).run("check", NOTES_GIT=origin.url, GIT_TOKEN="a-wrong-token")
    assert re.fullmatch(r"askme: http\S+ cannot be fetched: Authentication failed.*git_token.*\n", done.stderr)
    assert "a-wrong-token" not in done.stderr


@pytest.mark.parametrize("line_end", ["\r\n", " ", "\\n"])
def test_a_deploy_key_works_however_it_was_pasted(tmp_path, settings, follow, line_end):
    with Origin(tmp_path / "other", {"a.md": "One."}).over_ssh() as origin:
        site = follow(replace(settings, notes_git=origin.url, git_token="", git_key=origin.key.replace("\n", line_end)))
        site.edit("a.md", "One", "Two")
        assert (site.look(), origin.files()) == ({}, {"a.md": b"Two."})


def test_a_forced_push_is_followed_and_what_it_purged_never_goes_back(origin, settings, follow):
    origin.commit({"oops.md": "A password."})
    site = follow(settings)
    write_note(site.library, "answers", "Pushed", "Early.", ["public"])
    site.look()
    write_note(site.library, "answers", "Waiting", "Late.", ["public"])
    site.edit("oops.md", "password", "new password")
    origin.commit({"oops.md": None, "c.md": "New."}, pull=False, amend=True)
    assert list(site.look()) == ["(conflicted copy )/oops.md", "answers/(conflicted copy )/Pushed.md"]
    assert sorted(site.public()) == ["a", "answers/Waiting", "c"]
    assert b"password" not in origin.git("--git-dir", origin.bare, "log", "-p", "main")
    assert "answers/Waiting.md" in origin.files()


def test_a_push_does_not_undo_a_rewind_that_came_after_the_fetch(origin, settings, follow):
    origin.commit({"oops.md": "A password."})
    site = follow(settings)
    site.edit("a.md", "One", "Mine")
    origin.git("push", "--force", "origin", "main~1:main")
    with pytest.raises(AskmeError, match="stale"):
        site.follower.clone.push(site.follower.clone.merge())
    assert (site.look(), list(origin.files())) == ({}, ["a.md", "journal/b.md"])


def test_lost_files_are_put_back_and_only_a_discarded_draft_is_deleted(origin, settings, follow):
    origin.commit({"cv.md": "---\nimported: abc\ndraft: true\n---\nDraft."})
    site = follow(settings)
    shutil.rmtree(site.library.notes_folder)
    assert (site.look(), list(site.public()), len(origin.files())) == ({}, ["a"], 3)
    (site.library.notes_folder / "cv.md").unlink()
    assert (site.look(), list(origin.files())) == ({}, ["a.md", "journal/b.md"])


def test_what_must_not_or_cannot_be_pushed_is_kept_with_the_reason(origin, settings, follow):
    (origin.checkout / "linked").symlink_to("journal")
    origin.commit({".gitignore": "local/"})
    origin.is_public = True
    site = follow(settings)
    for folder, role in (("answers", "recruiter"), ("local", "public"), ("linked", "public"), ("open", "public")):
        write_note(site.library, folder, "Pay", "Much.", [role])
    reasons = {"answers": following.NOT_PUBLIC, "linked": following.IN_THE_WAY, "local": following.IGNORED}
    assert site.look() == {f"{folder}/Pay.md": reason for folder, reason in reasons.items()}
    origin.is_public, origin.is_read_only = False, True
    assert "403" in site.look()["answers/Pay.md"]
    assert [name for name in origin.files() if "Pay" in name] == ["open/Pay.md"]


def test_a_new_repository_gets_its_first_commit_from_the_console(tmp_path, settings, follow):
    empty = Origin(tmp_path / "empty")
    site = follow(replace(settings, notes_git=str(empty.bare), git_token=""))
    write_note(site.library, "answers", "Först", "Hello.", ["public"])
    assert (site.look(), list(empty.files())) == ({}, ["answers/Först.md"])


def test_notes_and_roles_that_move_in_one_commit_never_show_apart(origin, settings, follow):
    origin.commit({"roles/public.toml": ALL + '\ndeny = ["journal"]'})
    site, seen = follow(settings), []
    read = site.library._reader.read
    site.library._reader.read = lambda *given, **more: seen.append(list(site.public())) or read(*given, **more)
    moved = {"a.md": None, "journal/b.md": None, "notes/a.md": "Moved.", "notes/diary/b.md": "Secret."}
    origin.commit(moved | {"roles/public.toml": ALL + '\ndeny = ["diary"]', "README.md": "Mine."})
    site.look()
    assert (seen, site.public()) == ([["a"], ["a"]], {"a": "Moved."})
    origin.commit({"roles/public.toml": None})
    site.look()
    assert site.public() == follow(settings).public() == {}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"askme.toml": 'notes = "../.."'}, "within the repository"),
        ({"askme.toml": 'notes = "notes'}, "repository's askme.toml"),
    ],
)
def test_a_commit_whose_settings_cannot_be_used_is_not_served(origin, settings, follow, files, said):
    site = follow(settings)
    site.edit("a.md", "One", "Mine")
    origin.commit(files | {"notes/x/y.md": "Secret."})
    assert (list(site.look()), said in site.follower.trouble, list(site.public())) == (["a.md"], True, ["a"])
    assert follow(settings).public() == {"a": "Mine. Two. Three."}


def test_a_checkout_that_was_killed_is_never_taken_for_the_consoles_writing(origin, settings, follow):
    site = follow(settings)
    site.edit("a.md", "One", "Mine")
    origin.commit({"oops.md": "A password.", "journal/b.md": "Changed."})
    site.follower.clone.fetch()
    with patch.object(clone, "arranged", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        site.follower.clone.merge()
    origin.git("push", "--force", "origin", "main~1:main")
    assert follow(settings).look() == {}
    assert origin.files() == {"a.md": LINES.replace("One", "Mine").encode(), "journal/b.md": b"Secret."}


def test_new_bytes_are_not_served_under_old_roles(origin, settings, follow):
    origin.commit({"pic.png": "old"})
    site = follow(settings)
    place = site.library.vault.files["pic.png"]
    with site.library.changing():
        write(site.library.notes_folder, {"pic.png": "new"})
        assert site.library.is_being_replaced(place)
    assert not site.library.is_being_replaced(place)


def test_a_commit_that_cannot_be_written_out_changes_nothing(origin, settings, follow):
    site = follow(settings)
    write(origin.checkout, {"new.md": "Secret."})
    blob = origin.git("hash-object", "-w", "new.md").decode().strip()
    for name in ("new.md", "o" * 300):
        origin.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}")
    origin.git("commit", "-m", "Edit")
    origin.git("push", "origin", "main")
    site.look()
    assert ("too long" in site.follower.trouble, list(site.public()), list(follow(settings).public())) == (
        True,
        ["a"],
        ["a"],
    )


def test_no_new_unseen_text_goes_to_a_public_repository(origin, settings, follow):
    origin.commit({"a.md": f"{LINES}<!-- more -->"})
    origin.is_public = True
    site = follow(settings)
    site.edit("a.md", "One", "Mine")
    assert site.look() == {}
    site.edit("a.md", "Two.", ":::private\nIn debt.\n:::")
    assert (site.look(), b"debt" in origin.files()["a.md"]) == ({"a.md": following.NOT_PUBLIC}, False)


def test_a_new_note_that_a_move_leaves_behind_is_kept_and_listed(origin, settings, follow):
    origin.commit(DENYING)
    site = follow(settings)
    origin.commit(INTO_NOTES | {"askme.toml": 'notes = "notes"'})
    write_note(site.library, "answers", "Pay", "Much.", ["public"])
    assert site.look() == {"answers/Pay.md": following.OUTSIDE}
