"""Edits in the console and in the repository at once, which must lose nothing and show nothing hidden."""

import unicodedata

import pytest
from harness import ALL
from repository_files import DENYING, HIDDEN, LINES

from corpus_server.errors import AskmeError
from corpus_server.owner import following
from corpus_server.owner.writing import sharing
from corpus_server.owner.writing.new_note import write_note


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


def test_nothing_is_merged_through_a_guessed_rename_and_a_copy_follows_each_one(origin, settings, follow):
    site = follow(settings)
    site.edit("journal/b.md", "Secret.", "I plan to quit.")
    site.edit("a.md", "One", "---\nprivate: true\n---\nOne")
    origin.commit({"journal/b.md": None, "bees.md": "Secret.", "a.md": None, "pay.md": LINES})
    site.look()
    origin.commit({"pay.md": None, "salary.md": LINES})
    assert sorted(site.look()) == ["(conflicted copy )/bees.md", "(conflicted copy )/salary.md"]
    assert (site.public(), origin.files()["bees.md"]) == ({"bees": "Secret."}, b"Secret.")


def test_a_key_that_both_sides_added_is_a_clash_which_set_up_waits_for(origin, settings, follow):
    role = 'label = "A"\npersona = "B"\nfit = true\n'
    origin.commit({"roles/public.toml": role})
    site = follow(settings)
    sharing.share(site.library, {"a": "public"})
    origin.commit({"roles/public.toml": f'allow = ["a"]\n{role}'})
    assert (list(site.look()), list(site.public())) == (["roles/(conflicted copy )/public.toml"], ["a"])
    with pytest.raises(AskmeError, match="clashed"):
        sharing.share(site.library, {"journal": "public"})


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


def test_a_new_answer_that_repeats_a_line_of_a_note_is_no_move(origin, settings, follow):
    site = follow(settings)
    write_note(site.library, "answers", "Which", "Two.", ["recruiter"])
    origin.commit({"a.md": LINES.replace("One", "Theirs"), "c.md": "Two."})
    assert (site.look(), list(site.public())) == ({}, ["a", "c"])
