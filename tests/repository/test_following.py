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


@pytest.fixture
def following(origin):
    """The settings of a server that follows the repository closely, with the token in its address."""
    return {"NOTES_GIT": origin.url.replace("//", f"//owner:{TOKEN}@"), "GIT_SECONDS": 0.2}


@pytest.fixture
def served(tmp_path, origin, following):
    look = 'name = "Ada Wren"\naccent = "#123456"\nbase_url = "http://127.0.0.1:1"'
    origin.commit({"roles/public.toml": 'allow = ["a", "c"]', "askme.toml": look})
    with Site(tmp_path / "site", {"local.md": "Not these."}).serving(**following) as site:
        yield site


def test_the_repositorys_notes_and_roles_are_used(served, following):
    assert served.public.sees("a")
    assert not served.public.sees("journal/b")
    assert not served.public.sees("local")
    assert "journal/b" in served.run("check", "--role", "public", **following).stdout


def test_the_repository_cannot_set_the_providers_address(served):
    assert "base_url has no effect" in signed_in(served).get("/admin").text


def test_a_push_changes_the_notes_and_the_look(served, origin):
    origin.commit({"c.md": "I keep bees.", "askme.toml": 'name = "Ada Lark"\naccent = "#654321"'})
    eventually(lambda: served.public.found("bees") == ["c"])
    assert "Ada Lark" in served.public.get("/wiki/a").text
    assert "654321" in served.public.get("/site.css").text


def test_a_name_that_is_set_in_the_console_is_pushed(served, origin):
    signed_in(served).post("/admin/start/name", data={"name": "Ada Finch"})
    eventually(lambda: b"Ada Finch" in origin.files()["askme.toml"])


def test_an_edit_while_the_origin_is_away_is_given_back(served, origin):
    owner = signed_in(served)
    stamp = re.search(r'name="stamp" value="(\w+)"', owner.get("/admin/edit?file=a.md").text)[1]
    origin.is_away = True
    refused = owner.post("/admin/edit?file=a.md", data={"stamp": stamp, "text": "I keep <b>wasps</b>."})
    assert re.search("Nothing was saved.*503.*I keep &lt;b&gt;wasps", refused.text, re.S)


@pytest.fixture
def cut_off(served, origin, following):
    """A site that was given a new answer while its origin was away, and that serves all its notes after a restart."""
    origin.is_away = True
    owner = signed_in(served)
    owner.post("/admin/interview/1", data={"text": "I keep <b>hornets</b>.", "roles": "public"})
    assert "not in your repository: answers/" in owner.get("/admin").text
    assert "of-the-owner" not in served.log
    served.stop()
    owner = signed_in(served.start(**following))
    assert served.public.sees("a")
    assert served.public.found("hornets")
    eventually(lambda: "has not followed" in owner.get("/admin").text)
    return served


def test_only_the_owner_is_told_since_when_and_what_is_unpushed(cut_off):
    page = signed_in(cut_off).get("/admin/repository").text
    assert re.search(r"has not followed its repository since \d+ \w+ 20\d\d.*503.*&lt;b&gt;hornets", page, re.S)
    assert cut_off.public.get("/admin/repository").status_code == 303


def test_what_is_unpushed_can_be_pushed_once_the_origin_is_back(cut_off, origin):
    owner = signed_in(cut_off)
    origin.is_away = False
    eventually(lambda: "has not followed" not in owner.get("/admin").text)
    name = re.search('value="(notes/[^"]+)"', owner.get("/admin/repository").text)[1]
    owner.post("/admin/repository/push", data={"name": name})
    assert b"hornets" in b"".join(origin.files().values())
    assert "not in your repository" not in owner.get("/admin").text


def test_the_token_is_neither_shown_nor_stored(cut_off):
    assert "of-the-owner" not in signed_in(cut_off).get("/admin/repository").text
    cut_off.stop()
    assert "of-the-owner" not in cut_off.log
    assert b"of-the-owner" not in b"".join(file.read_bytes() for file in cut_off.data.rglob("*") if file.is_file())


def test_a_first_clone_that_fails_names_the_cause_but_no_secret(tmp_path, origin):
    done = Site(tmp_path / "site", {}).run("check", NOTES_GIT=origin.url, GIT_TOKEN="a-wrong-token")
    assert re.fullmatch(r"askme: http\S+ cannot be fetched: Authentication failed.*git_token.*\n", done.stderr)
    assert "a-wrong-token" not in done.stderr


@pytest.mark.parametrize("line_end", ["\r\n", " ", "\\n"])
def test_a_deploy_key_works_however_it_was_pasted(tmp_path, settings, follow, line_end):
    with Origin(tmp_path / "other", {"a.md": "One."}).over_ssh() as origin:
        site = follow(replace(settings, notes_git=origin.url, git_token="", git_key=origin.key.replace("\n", line_end)))
        site.edit("a.md", "One", "Two")
        assert origin.files() == {"a.md": b"Two."}


@pytest.fixture
def only_ssh(tmp_path):
    """A repository with a hidden note, on a server where nobody can check whether strangers may read it."""
    with Origin(tmp_path / "other", {"journal/b.md": "Secret."}).over_ssh() as origin:
        yield origin


def test_a_secret_is_not_pushed_to_a_repository_that_cannot_be_checked(only_ssh, settings, follow):
    site = follow(replace(settings, notes_git=only_ssh.url, git_token="", git_key=only_ssh.key))
    with pytest.raises(AskmeError, match="git_is_private"):
        site.edit("journal/b.md", "Secret", "Darker secret")
    assert only_ssh.files() == {"journal/b.md": b"Secret."}


def test_the_owner_can_vouch_for_a_repository_that_cannot_be_checked(only_ssh, settings, follow):
    site = follow(replace(settings, notes_git=only_ssh.url, git_token="", git_key=only_ssh.key, git_is_private=True))
    site.edit("journal/b.md", "Secret", "Darker secret")
    assert only_ssh.files() == {"journal/b.md": b"Darker secret."}


def test_a_repository_in_a_folder_counts_as_private(origin, settings, follow):
    follow(replace(settings, notes_git=str(origin.bare), git_token="")).edit("journal/b.md", "Secret", "Darker secret")
    assert origin.files()["journal/b.md"] == b"Darker secret."


def test_the_owners_word_does_not_count_for_a_repository_that_strangers_can_read(origin, settings, follow):
    origin.is_public = True
    site = follow(replace(settings, git_is_private=True))
    with pytest.raises(AskmeError, match="anyone may be able to read it"):
        site.edit("journal/b.md", "Secret", "Darker secret")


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
def test_an_edit_of_a_file_that_has_changed_there_is_never_merged(origin, settings, follow, theirs):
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
    site.output_of("backup", tmp_path / "backup.db")
    shutil.rmtree(site.data)
    site.output_of("restore", tmp_path / "backup.db")
    assert "answers/Pay" in site.output_of("check")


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


def test_a_role_that_is_deleted_from_the_repository_stays_closed(origin, settings, follow):
    origin.commit({"roles/public.toml": ALL + '\ndeny = ["journal"]'})
    site = follow(settings)
    origin.commit({"roles/public.toml": None})
    site.look()
    assert site.public() == {}
    assert follow(settings).public() == {}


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
    assert list(site.public()) == ["a"]
    assert list(follow(settings).public()) == ["a"]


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
