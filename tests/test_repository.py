"""Following a git repository, and pushing what the console writes."""

import re
import shutil
import unicodedata
from contextlib import ExitStack, closing
from unittest.mock import patch

import pytest
from git_server import TOKEN, Origin
from harness import ALL, Site, eventually, signed_in, write
from msgspec.structs import replace

from corpus_server.access.scope import Audience
from corpus_server.errors import AskmeError
from corpus_server.index.library import Library
from corpus_server.owner import following
from corpus_server.owner.following import Follower, followed_clone
from corpus_server.owner.writing import note_editing, sharing
from corpus_server.owner.writing.new_note import write_note
from corpus_server.repository import clone
from corpus_server.settings import Settings

LINES = "One.\r\n\r\nTwo.\r\n\r\nThree.\r\n"


@pytest.fixture
def origin(tmp_path):
    with Origin(tmp_path / "origin", {"a.md": LINES, "journal/b.md": "Secret."}).over_http() as served:
        yield served


@pytest.fixture
def settings(tmp_path, origin):
    write(tmp_path, {"roles/public.toml": ALL + '\ndeny = ["journal"]'})
    return Settings(roles=str(tmp_path / "roles"), data=str(tmp_path / "data"), notes_git=origin.url, git_token=TOKEN)


class Followed:
    def __init__(self, library, follower):
        self.library, self.follower = library, follower

    def look(self):
        """What is not pushed, and why."""
        self.follower.look()
        self.library.refresh()
        return {re.sub(r"askme-\w+", "", one.file): one.reason for one in self.follower.unpushed}

    def edit(self, file, old, new):
        source = note_editing.open_source(self.library, file)
        assert note_editing.save(self.library, file, source.stamp, source.text.replace(old, new, 1))

    def public(self):
        notes = self.library.scope(Audience()).collection.notes
        return {path: " ".join(block.text for block in note.blocks) for path, note in notes.items()}


@pytest.fixture
def follow(tmp_path):
    with ExitStack() as stack:

        def start(settings):
            stack.close()
            clone = stack.enter_context(followed_clone(settings))
            library = stack.enter_context(closing(Library(settings, tmp_path / "index.db")))
            library.refresh()
            return Followed(library, Follower(library, clone))

        yield start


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


def test_edits_on_both_sides_are_merged_and_other_bytes_stay(origin, settings, follow):
    (origin.checkout / "link.md").symlink_to("journal/b.md")
    origin.commit({".gitattributes": "* text eol=lf ident", "c.md": "New."})
    site = follow(settings)
    site.edit("a.md", "One", "Mine")
    origin.commit({"a.md": LINES.replace("Three", "Theirs")})
    assert (site.look(), site.public()) == ({}, {"a": "Mine. Two. Theirs.", "c": "New."})
    assert origin.files()["a.md"] == b"Mine.\r\n\r\nTwo.\r\n\r\nTheirs.\r\n"
    assert "link.md" in origin.files()


def test_in_a_clash_the_repository_counts_and_the_consoles_text_is_kept(origin, settings, follow):
    site = follow(settings)
    site.edit("a.md", "One", "Mine")
    origin.commit({"a.md": LINES.replace("One", "Theirs")})
    assert site.look() == {"(conflicted copy )/a.md": following.CLASHED}
    site = follow(settings)
    site.look()
    (kept,) = site.follower.unpushed
    assert (site.public(), site.follower.text_of(kept)[:5]) == ({"a": "Theirs. Two. Three."}, "Mine.")
    assert [site.follower.discard(kept.file, kept.blob) for _ in range(2)] == [True, False]
    assert (site.look(), list(origin.files())) == ({}, ["a.md", "journal/b.md"])


def test_a_clash_does_not_bring_back_a_note_that_the_console_hid(origin, settings, follow):
    site = follow(settings)
    site.edit("a.md", "One", "---\nprivate: true\n---\nMine")
    origin.commit({"a.md": LINES.replace("One", "Theirs")})
    site.look()
    assert site.public() == {}
    site.follower.discard(site.follower.unpushed[0].file, site.follower.unpushed[0].blob)
    assert list(site.public()) == ["a"]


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


def test_what_the_console_hid_stays_hidden_through_a_rename_and_a_clash_of_roles(origin, settings, follow):
    name = "Cafe\u0301 " + "o" * 230
    origin.commit({"roles/public.toml": 'allow = ["**"]\ndeny = []\n', f"{name}.md": "Text."})
    origin.is_read_only = True
    site = follow(settings)
    site.edit("a.md", "One", "---\nprivate: true\n---\nOne")
    site.edit(f"{unicodedata.normalize('NFC', name)}.md", "Text", "Mine")
    sharing.share(site.library, {"journal": "nobody"})
    origin.commit(
        {"a.md": None, "pay.md": LINES, f"{name}.md": "Theirs.", "roles/public.toml": 'allow = ["**"]\ndeny = ["x"]\n'}
    )
    assert (len(site.look()), site.follower.trouble, list(site.public().values())) == (3, "", ["Theirs."])
    for kept in site.follower.unpushed:
        site.follower.discard(kept.file, kept.blob)
    assert len(site.public()) == 3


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


def test_nothing_is_merged_through_a_guessed_rename_and_a_copy_follows_each_one(origin, settings, follow):
    site = follow(settings)
    site.edit("journal/b.md", "Secret.", "I plan to quit.")
    site.edit("a.md", "One", "---\nprivate: true\n---\nOne")
    origin.commit({"journal/b.md": None, "bees.md": "Secret.", "a.md": None, "pay.md": LINES})
    site.look()
    origin.commit({"pay.md": None, "salary.md": LINES})
    assert sorted(site.look()) == ["(conflicted copy )/bees.md", "(conflicted copy )/salary.md"]
    assert (site.public(), origin.files()["bees.md"]) == ({"bees": "Secret."}, b"Secret.")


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


def test_a_key_that_both_sides_added_is_a_clash_which_set_up_waits_for(origin, settings, follow):
    role = 'label = "A"\npersona = "B"\nfit = true\n'
    origin.commit({"roles/public.toml": role})
    site = follow(settings)
    sharing.share(site.library, {"a": "public"})
    origin.commit({"roles/public.toml": f'allow = ["a"]\n{role}'})
    assert (list(site.look()), list(site.public())) == (["roles/(conflicted copy )/public.toml"], ["a"])
    with pytest.raises(AskmeError, match="clashed"):
        sharing.share(site.library, {"journal": "public"})


DENYING = {"roles/public.toml": ALL + '\ndeny = ["journal"]\n'}
INTO_NOTES = {"a.md": None, "journal/b.md": None, "notes/a.md": LINES, "notes/journal/b.md": "Secret."}
HIDDEN = "---\nprivate: true\n---\n"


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


@pytest.mark.parametrize("mark", [HIDDEN, "---\ncascade: {draft: true}\n---\n"])
def test_a_clash_in_a_folders_page_leaves_its_folder_hidden(origin, settings, follow, mark):
    page = "health/index.md" if mark == HIDDEN else "health/_index.md"
    origin.commit({page: "One.\n", "health/scans/x.md": "Secret."})
    site = follow(settings)
    site.edit(page, "One", f"{mark}One")
    origin.commit({page: "Theirs.\n"})
    site.look()
    assert list(site.public()) == ["a"]


@pytest.mark.parametrize(
    ("mine", "is_served"),
    [("%% One. %%", False), ("<p hidden>One.</p>", False), ("> [!private]\n> One.", False), ("A secretary.", True)],
)
def test_a_clash_hides_a_note_only_if_the_console_hid_some_of_it(origin, settings, follow, mine, is_served):
    origin.commit({"a.md": (text := f"{LINES}<!-- more -->")})
    site = follow(settings)
    site.edit("a.md", "One.", mine)
    origin.commit({"a.md": text.replace("One.", "One. More.")})
    assert (len(site.look()), "a" in site.public()) == (1, is_served)


def test_no_new_unseen_text_goes_to_a_public_repository(origin, settings, follow):
    origin.commit({"a.md": f"{LINES}<!-- more -->"})
    origin.is_public = True
    site = follow(settings)
    site.edit("a.md", "One", "Mine")
    assert site.look() == {}
    site.edit("a.md", "Two.", ":::private\nIn debt.\n:::")
    assert (site.look(), b"debt" in origin.files()["a.md"]) == ({"a.md": following.NOT_PUBLIC}, False)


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


@pytest.mark.parametrize(
    "commits",
    [
        [{"old.md": LINES, "a.md": "Afresh."}],
        [{"old.md": f"{LINES}Four."}, {"a.md": None}],
        [{"a.md": None}, {"work/a.md": LINES}],
        [{"a.md": None, "work/a.md": LINES + "More words.\n" * 30}],
    ],
)
def test_what_the_console_hid_stays_hidden_through_a_move_that_is_no_rename(origin, settings, follow, commits):
    origin.is_read_only = True
    site = follow(settings)
    site.edit("a.md", "One", f"{HIDDEN}One")
    for files in commits:
        origin.commit(files)
        site.look()
    assert site.public() == {}


def test_a_new_note_that_a_move_leaves_behind_is_kept_and_listed(origin, settings, follow):
    origin.commit(DENYING)
    site = follow(settings)
    origin.commit(INTO_NOTES | {"askme.toml": 'notes = "notes"'})
    write_note(site.library, "answers", "Pay", "Much.", ["public"])
    assert site.look() == {"answers/Pay.md": following.OUTSIDE}


def test_a_move_that_hides_what_was_allowed_is_named(tmp_path, origin, settings, follow):
    write(tmp_path, {"roles/public.toml": 'allow = ["a"]'})
    site = follow(settings)
    origin.commit(INTO_NOTES | {"stray.md": "Left."})
    site.look()
    assert (site.public(), 'allows "a", which matches nothing' in site.library.warnings[0]) == ({}, True)


def test_in_a_clash_a_role_allows_what_both_versions_do(origin, settings, follow):
    origin.commit(DENYING | {"work/x.md": "Work."})
    site = follow(settings)
    sharing.share(site.library, {"work": "nobody"})
    origin.commit({"roles/public.toml": ALL + '\ndeny = ["journal", "x"]\n'})
    assert (len(site.look()), list(site.public())) == (1, ["a"])


def test_a_note_from_the_same_template_is_no_move(origin, settings, follow):
    origin.commit({"dune.md": f"{LINES}Sand."})
    site = follow(settings)
    site.edit("dune.md", "Sand.", "Sand. %% reread %%")
    origin.commit({"emma.md": f"{LINES}Tea."})
    assert (site.look(), "emma" in site.public()) == ({}, True)


@pytest.mark.parametrize("files", [{"h/index.md": None}, {"h/index.md": None, "h/overview.md": LINES}])
def test_a_folder_that_the_console_hid_outlasts_its_page(origin, settings, follow, files):
    origin.commit({"h/index.md": LINES, "h/x.md": "Secret."})
    site = follow(settings)
    site.edit("h/index.md", "One", f"{HIDDEN}One")
    origin.commit(files)
    site.look()
    assert list(site.public()) == ["a"]


def test_a_date_to_come_outlasts_a_clash(origin, settings, follow):
    post = "---\ndate: 2020-01-01\ntitle: New job\n---\nI am leaving."
    origin.commit({"hugo.toml": 'title = "x"', "content/job.md": post})
    site = follow(settings)
    assert "content/job" in site.public()
    site.edit("content/job.md", "2020", "2999")
    origin.commit({"content/job.md": post.replace("New job", "A new job")})
    assert (len(site.look()), "content/job" in site.public()) == (1, False)


@pytest.mark.parametrize(
    ("text", "mine", "theirs"),
    [
        (f"Hello.\n\n## Health #private\n\n{LINES}", [("Three", "In debt")], (" #private", "")),
        (f"{HIDDEN}{LINES}", [("Three", "In debt")], (HIDDEN, "")),
        ("Hello.\n\n> [!private|friend]\n> a\n> b\n> c", [("> c", "> In debt")], ("friend", "public")),
        (f"Hi.\n\n{LINES}\nEnd.", [("Hi.", "Hi. %%"), ("End.", "%% End.")], ("Two.", "%% In debt %%")),
        ("---\na: 1\nb: 2\nc: 3\n---\nIn debt", [("a:", "roles: [friend]\na:")], ("3", "3\nroles: [public]")),
    ],
)
def test_a_merge_shows_nothing_that_its_writer_hid(origin, settings, follow, text, mine, theirs):
    origin.commit({"a.md": text})
    site = follow(settings)
    for old, new in mine:
        site.edit("a.md", old, new)
    origin.commit({"a.md": text.replace(*theirs)})
    assert (list(site.look()), "debt" in str(site.public())) == (["(conflicted copy )/a.md"], False)


@pytest.mark.parametrize("mine", [f"{HIDDEN}One.", "%% One. %%", "> [!private]\n> One."])
def test_a_hiding_on_one_side_is_merged_with_an_edit_on_the_other(origin, settings, follow, mine):
    site = follow(settings)
    site.edit("a.md", "One.", mine)
    origin.commit({"a.md": LINES.replace("Three", "Theirs")})
    assert (site.look(), "One" in str(site.public()), b"Theirs" in origin.files()["a.md"]) == ({}, False, True)


def test_a_forced_push_after_a_rename_loses_nothing(origin, settings, follow):
    site = follow(settings)
    site.edit("a.md", "One", f"{HIDDEN}One")
    write_note(site.library, "answers", "Hi", "Hello.", ["public"])
    site.look()
    origin.git("pull", "origin", "main")
    origin.git("mv", "a.md", "z.md")
    origin.git("mv", "answers", "replies")
    origin.commit({}, pull=False)
    site.look()
    origin.git("push", "--force", "origin", "main~2:main")
    assert (len(site.look()), site.public()) == (2, {})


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


def test_a_new_answer_that_repeats_a_line_of_a_note_is_no_move(origin, settings, follow):
    site = follow(settings)
    write_note(site.library, "answers", "Which", "Two.", ["recruiter"])
    origin.commit({"a.md": LINES.replace("One", "Theirs"), "c.md": "Two."})
    assert (site.look(), list(site.public())) == ({}, ["a", "c"])
