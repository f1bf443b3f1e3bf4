"""The rules by which a role sees a note."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_server.access.globs import Glob
from corpus_server.access.roles import Role, read_roles
from corpus_server.access.rules import decide
from corpus_server.access.scope import Audience
from corpus_server.corpus.parsing.views import parse_note

ROLE = Role("recruiter", allow=("open/**",), deny=("open/denied",))


@pytest.mark.parametrize(
    ("path", "front_matter", "visible", "rule"),
    [
        ("open/a", "draft: true\nroles: recruiter", False, 1),
        ("open/denied/a", "roles: recruiter\npublish: true", False, 2),
        ("shut/a", "roles: RECRUITER\npublish: false", True, 3),
        ("open/a", "roles: friend\npublish: true", False, 3),
        ("shut/a", "dg-publish: true", True, 4),
        ("open/a", "published: false", False, 4),
        ("OPEN/a", "title: x", True, 5),
        ("shut/a", "published: true", False, 6),
    ],
)
def test_the_first_rule_that_applies_decides(path, front_matter, visible, rule):
    decision = decide(parse_note(path, f"---\n{front_matter}\n---\nText".encode()), ROLE)
    assert decision.visible == visible
    assert decision.rule == rule


NAMES = st.text("abéÅ无 .[]()+", min_size=1, max_size=5).map(lambda name: f"x{name}x")
FOLDERS = st.lists(NAMES, min_size=2, max_size=4)
GLOB_FORMS = st.sampled_from(["{}", "{}/", "{}/*", "{}/**", "/{}", "./{}", "{}.md"])


@given(FOLDERS, GLOB_FORMS)
def test_a_glob_for_a_folder_covers_all_below_it(parts, form):
    assert Glob(form.format(parts[0].upper())).covers("/".join(parts))


@given(FOLDERS, GLOB_FORMS)
def test_a_glob_for_a_folder_covers_no_neighbour(parts, form):
    neighbour = [parts[0] + "z", *parts[1:]]
    assert not Glob(form.format(parts[0].upper())).covers("/".join(neighbour))


@pytest.mark.parametrize(
    ("pattern", "path"), [("**/private", "private/a"), ("cafe\u0301", "Café/a"), ("a\\b", "a/b/c")]
)
def test_globs_as_people_write_them(pattern, path):
    assert Glob(pattern).covers(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('denny = ["a"]', "unknown key `denny`"),
        ("allow = [", "public.toml"),
        ('deny = "a"', "deny"),
        ('deny\xa0= ["a"]', "no-break space"),
    ],
)
def test_a_broken_role_file_sees_nothing_until_its_named_fault_is_mended(tmp_path, text, cause):
    (tmp_path / "public.toml").write_text(text)
    roles = read_roles(tmp_path)
    assert cause in roles.errors[0]
    assert not decide(parse_note("a", b"---\npublish: true\n---\n"), roles.current("public")).visible


def test_role_files_as_people_save_them(tmp_path):
    (tmp_path / "Friend.TOML").write_bytes(b'\xef\xbb\xbfAllow = ["a"]\r\n')
    assert read_roles(tmp_path).by_name == {"public": Role("public"), "friend": Role("friend", allow=("a",))}


@pytest.fixture
def library(library_of):
    notes = dict.fromkeys(["open.md", "cv.md", "pay.md", "diary.md"], "Text.")
    return library_of(notes, {"public": 'allow = ["open"]', "guest": 'allow = ["cv", "pay"]\npersona = "Old"'})


@pytest.fixture
def invited(library):
    """An audience that holds a snapshot of the role `guest` as it first was."""
    return Audience("guest", library.roles.require("guest"))


@pytest.fixture
def role_file(library):
    return library.notes_folder.parent / "roles/guest.toml"


def test_a_snapshot_is_never_widened(library, invited, role_file):
    role_file.write_text('allow = ["**"]')
    assert set(library.scope(invited).collection.notes) == {"open", "cv", "pay"}


def test_a_snapshot_is_narrowed_at_once(library, invited, role_file):
    role_file.write_text('allow = ["**"]\ndeny = ["pay"]')
    assert set(library.scope(invited).collection.notes) == {"open", "cv"}


def test_a_snapshot_keeps_its_persona(library, invited, role_file):
    role_file.write_text('allow = ["cv", "pay"]\npersona = "New"')
    assert library.scope(invited).role.persona == "Old"


@pytest.mark.parametrize("text", ["", "denny = []"])
def test_a_snapshot_of_a_role_that_is_emptied_or_broken_opens_no_more_than_the_public(
    library, invited, role_file, text
):
    role_file.write_text(text)
    assert set(library.scope(invited).collection.notes) == {"open"}


def test_a_snapshot_of_a_deleted_role_opens_no_more_than_the_public(library, invited, role_file):
    role_file.unlink()
    assert set(library.scope(invited).collection.notes) == {"open"}


def test_an_attachment_needs_a_visible_note_and_an_undenied_path(public_of):
    files = dict.fromkeys(["ok.png", "salary.pdf", "loose.png", "shut/x.png", "far/away/x.png", "c.png", "k.pdf"], "x")
    notes = {
        "a.md": '---\npayslip: "[[k.pdf]]"\n---\n![[ok.png]] ![[x.png]] %% ![[c.png]] %%',
        "b.md": "---\ndraft: true\n---\n![[salary.pdf]] ![[far/away/x.png]]",
    }
    assert list(public_of(files | notes, {"public": 'allow = ["**"]\ndeny = ["shut"]'}).files) == ["ok.png"]


def test_odd_files_are_skipped_with_a_cause(library_of):
    odd = {
        "bin.md": b"\xff\xfe\x00",
        "empty.md": "",
        "x.sync-conflict-1.md": "a",
        "x.excalidraw.md": "a",
        "big.md": "a" * 2_000_001,
    }
    vault = library_of({**odd, "ok.MD": "Text.", ".obsidian/a.md": "a"}).vault
    causes = {problem.file: problem.cause for problem in vault.problems}
    assert list(vault.notes) == ["ok"]
    assert causes.keys() == odd.keys()
    assert "limit of 2 MB" in causes["big.md"]


def test_symbolic_links_are_skipped_with_a_cause(library_of, tmp_path):
    library = library_of({"ok.md": "Text."})
    (tmp_path / "outside.md").write_text("Secret.")
    (library.notes_folder / "link.md").symlink_to(tmp_path / "outside.md")
    (library.notes_folder / "linked").symlink_to(tmp_path)
    library.refresh()
    assert list(library.vault.notes) == ["ok"]
    assert {problem.file for problem in library.vault.problems} == {"link.md", "linked"}
