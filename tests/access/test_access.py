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


@given(st.lists(NAMES, min_size=2, max_size=4), st.sampled_from(["{}", "{}/", "{}/*", "{}/**", "/{}", "./{}", "{}.md"]))
def test_a_glob_for_a_folder_covers_all_below_it_and_no_neighbour(parts, form):
    glob = Glob(form.format(parts[0].upper()))
    assert glob.covers("/".join(parts))
    assert not glob.covers("/".join([parts[0] + "z", *parts[1:]]))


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
def test_a_broken_role_file_is_named_and_sees_nothing(tmp_path, text, cause):
    (tmp_path / "public.toml").write_text(text)
    roles = read_roles(tmp_path)
    assert cause in roles.errors[0]
    assert not decide(parse_note("a", b"---\npublish: true\n---\n"), roles.current("public")).visible


def test_role_files_as_people_save_them(tmp_path):
    (tmp_path / "Friend.TOML").write_bytes(b'\xef\xbb\xbfAllow = ["a"]\r\n')
    assert read_roles(tmp_path).by_name == {"public": Role("public"), "friend": Role("friend", allow=("a",))}


def test_a_snapshot_is_never_widened_but_is_narrowed_at_once(library_of):
    notes = dict.fromkeys(["open.md", "cv.md", "pay.md", "diary.md"], "Text.")
    library = library_of(notes, {"public": 'allow = ["open"]', "r": 'allow = ["cv", "pay"]\npersona = "Old"'})
    invited = Audience("r", library.roles.require("r"))
    role_file = library.notes_folder.parent / "roles/r.toml"
    role_file.write_text('allow = ["**"]\ndeny = ["pay"]\npersona = "New"')
    scope = library.scope(invited)
    assert set(scope.collection.notes) == {"open", "cv"}
    assert scope.role.persona == "Old"
    for break_it in (lambda: role_file.write_text(""), lambda: role_file.write_text("denny = []"), role_file.unlink):
        break_it()
        assert set(library.scope(invited).collection.notes) == {"open"}


def test_an_attachment_needs_a_visible_note_and_an_undenied_path(public_of):
    files = dict.fromkeys(["ok.png", "salary.pdf", "loose.png", "shut/x.png", "far/away/x.png", "c.png", "k.pdf"], "x")
    notes = {
        "a.md": '---\npayslip: "[[k.pdf]]"\n---\n![[ok.png]] ![[x.png]] %% ![[c.png]] %%',
        "b.md": "---\ndraft: true\n---\n![[salary.pdf]] ![[far/away/x.png]]",
    }
    assert list(public_of(files | notes, {"public": 'allow = ["**"]\ndeny = ["shut"]'}).files) == ["ok.png"]


def test_odd_files_are_skipped_with_a_cause_and_the_rest_is_read(library_of, tmp_path):
    odd = {"bin.md": b"\xff\xfe\x00", "empty.md": "", "x.sync-conflict-1.md": "a", "x.excalidraw.md": "a"}
    library = library_of({**odd, "ok.MD": "Text.", ".obsidian/a.md": "a", "big.md": "a" * 2_000_001})
    (tmp_path / "outside.md").write_text("Secret.")
    (library.notes_folder / "link.md").symlink_to(tmp_path / "outside.md")
    (library.notes_folder / "linked").symlink_to(tmp_path)
    library.refresh()
    assert list(library.vault.notes) == ["ok"]
    causes = {problem.file: problem.cause for problem in library.vault.problems}
    assert causes.keys() == {*odd, "big.md", "link.md", "linked"}
    assert "limit of 2 MB" in causes["big.md"]
