"""Following a git repository, and pushing what the console writes."""

import re
import shutil

import pytest
from git_server import TOKEN, Origin
from harness import ALL, Site, eventually, signed_in, write
from msgspec.structs import replace
from repository_files import LINES

from corpus_server.console.writing.new_note import write_note
from corpus_server.errors import AskmeError, ConflictError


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
        assert "Ada Lark" in site.public.get("/wiki/a").text
        assert "654321" in site.public.get("/site.css").text
        owner.post("/admin/start/name", data={"name": "Ada Finch"})
        eventually(lambda: b"Ada Finch" in origin.files()["askme.toml"])
        assert "journal/b" in site.run("check", "--role", "public", **given).stdout
        origin.is_away = True
        stamp = re.search(r'name="stamp" value="(\w+)"', owner.get("/admin/edit?file=c.md").text)[1]
        refused = owner.post("/admin/edit?file=c.md", data={"stamp": stamp, "text": "I keep <b>wasps</b>."})
        assert re.search("Nothing was saved.*503.*I keep &lt;b&gt;wasps", refused.text, re.S)
        owner.post("/admin/interview/1", data={"text": "I keep <b>hornets</b>.", "roles": "public"})
        assert "not in your repository: answers/" in owner.get("/admin").text
        log = site.log
    with site.serving(**given):
        owner = signed_in(site)
        assert site.public.found("bees") == ["c"]
        assert site.public.found("hornets")
        eventually(lambda: "has not followed" in owner.get("/admin").text)
        page = owner.get("/admin/repository").text
        assert re.search(r"has not followed its repository since \d+ \w+ 20\d\d.*503.*&lt;b&gt;hornets", page, re.S)
        assert site.public.get("/admin/repository").status_code == 303
        origin.is_away = False
        eventually(lambda: "has not followed" not in owner.get("/admin").text)
        owner.post("/admin/repository/push", data={"name": re.search('value="(notes/[^"]+)"', page)[1]})
        assert any(b"hornets" in content for content in origin.files().values())
        assert "not in your repository" not in owner.get("/admin").text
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
        assert origin.files() == {"a.md": b"Two."}


def test_the_token_goes_with_the_first_request(origin, settings, follow):
    origin.limits_strangers = True
    assert list(follow(settings).public()) == ["a"]


def test_a_repository_that_redirects_is_followed(origin, settings, follow):
    origin.is_moved = True
    assert list(follow(replace(settings, notes_git=origin.url.replace("/vault", "/old/vault"))).public()) == ["a"]


def test_an_edit_is_pushed_on_top_of_commits_to_other_files(origin, settings, follow):
    site = follow(settings)
    origin.commit({"c.md": "New."})
    site.edit("a.md", "One", "Mine")
    assert origin.files()["a.md"] == LINES.replace("One", "Mine").encode()
    assert site.public() == {"a": "Mine. Two. Three.", "c": "New."}


@pytest.mark.parametrize("theirs", [{"a.md": LINES.replace("Three", "Theirs")}, {"a.md": None, "moved.md": LINES}])
def test_an_edit_of_a_file_that_has_changed_there_is_refused_and_never_merged(origin, settings, follow, theirs):
    site = follow(settings)
    origin.commit(theirs)
    before = origin.files()
    with pytest.raises(ConflictError):
        site.edit("a.md", "One", "Mine")
    assert origin.files() == before
    assert "Mine" not in str(site.public())


def test_an_edit_that_cannot_be_pushed_changes_nothing(origin, settings, follow):
    site = follow(settings)
    origin.is_read_only = True
    with pytest.raises(AskmeError, match="403"):
        site.edit("a.md", "One", "Mine")
    assert site.public() == {"a": "One. Two. Three."}


def test_what_a_forced_push_purged_never_goes_back(origin, settings, follow):
    origin.commit({"oops.md": "A password."})
    site = follow(settings)
    origin.git("push", "--force", "origin", "main~1:main")
    site.edit("a.md", "One", "Mine")
    assert b"password" not in origin.git("--git-dir", origin.bare, "log", "-p", "main")
    assert list(site.public()) == ["a"]


def test_the_files_are_always_those_of_the_commit(origin, settings, follow):
    site = follow(settings)
    shutil.rmtree(site.library.notes_folder)
    write(site.library.notes_folder, {"stray.md": "Left by a killed checkout."})
    site.look()
    assert list(site.public()) == ["a"]


@pytest.mark.parametrize(
    ("folder", "role", "aliases"),
    [
        ("answers", "recruiter", ()),
        ("answers", "public", ["As Acme put it?"]),
        ("local", "public", ()),
    ],
)
def test_a_new_note_that_must_not_or_cannot_be_pushed_is_the_sites_own(origin, settings, follow, folder, role, aliases):
    origin.commit({".gitignore": "local/"})
    origin.is_public = True
    site = follow(settings)
    write_note(site.library, folder, "Pay", "Much.", [role], aliases)
    site.look()
    assert list(site.own()) == [f"notes/{folder}/Pay.md"]
    assert f"{folder}/Pay" in site.library.vault.notes
    assert not [name for name in origin.files() if "Pay" in name]


@pytest.mark.parametrize(("is_public", "role"), [(True, "public"), (False, "recruiter")])
def test_any_other_new_note_is_pushed(origin, settings, follow, is_public, role):
    origin.is_public = is_public
    site = follow(settings)
    write_note(site.library, "answers", "Pay", "Much.", [role])
    assert "answers/Pay.md" in origin.files()
    assert site.own() == {}


def test_a_new_repository_gets_its_first_commit_from_the_console(tmp_path, settings, follow):
    empty = Origin(tmp_path / "empty")
    site = follow(replace(settings, notes_git=str(empty.bare), git_token=""))
    write_note(site.library, "answers", "Först", "Hello.", ["public"])
    assert list(empty.files()) == ["answers/Först.md"]


def test_the_sites_own_notes_are_in_the_backup(tmp_path):
    site = Site(tmp_path / "site", {"a.md": "One."})
    write(site.data, {"notes/answers/Pay.md": "Much."})
    site.printed("backup", tmp_path / "backup.db")
    shutil.rmtree(site.data)
    site.printed("restore", tmp_path / "backup.db")
    assert "answers/Pay" in site.printed("check")


def test_notes_and_roles_that_move_in_one_commit_never_show_apart(origin, settings, follow):
    origin.commit({"roles/public.toml": ALL + '\ndeny = ["journal"]'})
    site = follow(settings)
    seen = []
    read = site.library._reader.read
    site.library._reader.read = lambda *given, **more: seen.append(list(site.public())) or read(*given, **more)
    moved = {"a.md": None, "journal/b.md": None, "c.md": "Moved.", "diary/b.md": "Secret."}
    origin.commit(moved | {"roles/public.toml": ALL + '\ndeny = ["diary"]'})
    site.look()
    assert seen == [["a"], ["c"]]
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
    origin.commit(files | {"notes/x/y.md": "Secret."})
    site.look()
    assert said in site.follower.trouble
    assert list(site.public()) == list(follow(settings).public()) == ["a"]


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
    assert "too long" in site.follower.trouble
    assert list(site.public()) == ["a"]
    assert list(follow(settings).public()) == ["a"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("a.md", "Two.", ":::private\nIn debt.\n:::"),
        ("a.md", "Two.", "Two. %% In debt. %%"),
        ("a.md", "Two.", "> [!private]\n> In debt."),
        ("a.md", "One.", "---\nmoney: in debt\n---\nOne."),
        ("a.md", "One.", "---\ntitle: One # in debt\n---\nOne."),
        ("journal/b.md", "Secret.", "In debt."),
    ],
)
def test_nothing_goes_to_a_public_repository_that_the_public_page_would_not_show(
    origin, settings, follow, file, old, new
):
    origin.is_public = True
    with pytest.raises(AskmeError, match="anyone may be able to read it"):
        follow(settings).edit(file, old, new)
    assert b"debt" not in origin.files()[file]


@pytest.mark.parametrize("new", ["Mine.", "---\ntitle: Mine\n---\nOne.", "---\nprivate: true\n---\nOne."])
def test_a_public_repository_takes_public_words_and_a_mark(origin, settings, follow, new):
    origin.commit({"a.md": "One.\n\n<!-- more -->"})
    origin.is_public = True
    follow(settings).edit("a.md", "One.", new)
    assert origin.files()["a.md"].startswith(new.encode())
