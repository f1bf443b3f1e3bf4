"""What was hidden stays hidden through renames, moves, role edits and restarts."""

import random
import shutil
from contextlib import ExitStack, closing
from itertools import product

import pytest
from harness import ALL, Site, eventually, signed_in, write

from corpus_server import state
from corpus_server.access.invites import Invites
from corpus_server.access.scope import Audience
from corpus_server.console.auditing.held import decide, held_back
from corpus_server.library.library import Library
from corpus_server.settings import Settings

PRIVATE = "---\nprivate: true\n---\nMine."
NOTES = {
    "posts/hello.md": "Hello, world. ![[journal/scan.pdf]] ![[diary/scan.pdf]]",
    "journal/monday.md": "I cried. It rained. The bus was late.",
    "journal/2024/june.md": "I was ill.",
    "journal/scan.pdf": "A scan.",
    "health/index.md": PRIVATE,
    "health/knee.md": "My knee hurts.",
    "career/acme.md": "---\nroles: recruiter\n---\nAcme pays badly.",
    "career/bolt.md": "---\nroles: recruiter\n---\nBolt is fine.",
}
ROLES = {"public": ALL + '\ndeny = ["journal"]', "recruiter": ALL + '\ndeny = ["journal"]'}


class Opened:
    """A site's notes in this process, which can be restarted."""

    def __init__(self, folder, stack, notes, roles):
        self.site = Site(folder, notes, roles)
        self._stack = stack
        self.restart()

    def restart(self):
        self._stack.close()
        settings = Settings(notes=str(self.site.notes), roles=str(self.site.roles), data=str(self.site.data))
        database = self._stack.enter_context(closing(state.connect(settings)))
        self.invites = Invites(database)
        self.library = self._stack.enter_context(closing(Library(settings, self.site.data / "index.db", database)))
        self.library.refresh()

    def move(self, source, target):
        (self.site.notes / target).parent.mkdir(parents=True, exist_ok=True)
        (self.site.notes / source).rename(self.site.notes / target)

    def reads(self, audience=None):
        self.library.refresh()
        collection = self.library.scope(audience or Audience()).collection
        return sorted([*collection.notes, *collection.files])

    def held(self):
        return [held.place for held in held_back(self.library, self.invites.all())]

    def invite(self, **more):
        return self.invites.create(self.library.roles.require("recruiter"), **more)[0].audience


@pytest.fixture
def open_notes(tmp_path):
    with ExitStack() as stack:
        yield lambda notes=NOTES, roles=ROLES: Opened(tmp_path, stack, notes, roles)


@pytest.mark.parametrize("while_stopped", [False, True])
def test_a_denied_folder_that_is_renamed_is_held_with_its_files_and_new_notes(open_notes, while_stopped):
    notes = open_notes()
    notes.move("journal", "diary")
    if while_stopped:
        notes.restart()
    else:
        notes.library.refresh()
    write(notes.site.notes, {"diary/tuesday.md": "New.", "journal/today.md": "A daily note."})
    assert notes.reads() == ["posts/hello"]
    notes.restart()
    assert notes.reads() == ["posts/hello"]
    assert notes.held() == ["diary"]


def test_a_held_folder_that_is_renamed_again_is_still_held(open_notes):
    notes = open_notes()
    for source, target in [("journal", "diary"), ("diary", "posts/log")]:
        notes.move(source, target)
        assert notes.reads() == ["posts/hello"]


@pytest.mark.parametrize(
    "name", ["diary ", " diary", "diary\xa0", "a\\b", "diary.md", "[old] {a,b} ", "{a,b}", "!x", "-"]
)
def test_a_folder_is_held_whatever_its_new_name(open_notes, name):
    notes = open_notes()
    notes.move("journal", name)
    assert notes.reads() == ["posts/hello"]


def test_a_folder_that_is_copied_and_then_deleted_is_held_from_the_start(open_notes):
    notes = open_notes()
    shutil.copytree(notes.site.notes / "journal", notes.site.notes / "diary")
    assert notes.reads() == ["posts/hello"]


def test_a_folder_that_comes_back_later_under_another_name_is_held(open_notes):
    notes = open_notes()
    notes.move("journal", "../away")
    notes.library.refresh()
    notes.move("../away", "diary")
    assert notes.reads() == ["posts/hello"]


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_note_that_an_invite_denies_is_held_from_that_invite_alone(open_notes, rewritten):
    notes = open_notes()
    denying = notes.invite(denied=("career/acme",))
    other = notes.invite()
    notes.move("career/acme.md", "career/acme-corp.md")
    if rewritten:
        write(notes.site.notes, {"career/acme-corp.md": "---\nroles: recruiter\n---\nThey underpay."})
    assert "career/acme-corp" not in notes.reads(denying)
    assert "career/acme-corp" in notes.reads(other)


def test_a_folder_whose_private_page_is_renamed_is_held(open_notes):
    notes = open_notes()
    notes.move("health/index.md", "health/overview.md")
    assert notes.reads() == ["posts/hello"]
    assert notes.held() == ["health"]


def test_a_page_that_a_sync_tool_replaces_opens_nothing_and_then_decides_again(open_notes):
    notes = open_notes()
    (notes.site.notes / "health/index.md").unlink()
    assert notes.reads() == ["posts/hello"]
    write(notes.site.notes, {"health/index.md": "Now for all."})
    assert "health/knee" in notes.reads()


@pytest.mark.parametrize("change", [("_config.yml", "../config"), ("wip", "soon")])
def test_what_a_generators_config_excluded_is_held(open_notes, change):
    notes = open_notes({"_config.yml": "exclude: [wip]", "wip/a.md": "---\ntitle: A\n---\nUnfinished."})
    notes.move(*change)
    assert notes.reads() == []


@pytest.mark.parametrize("target", ["posts/monday.md", "essays/monday.md"])
@pytest.mark.parametrize("is_the_last", [False, True])
def test_a_draft_that_is_moved_into_a_public_folder_is_published_at_once(open_notes, target, is_the_last):
    others = {} if is_the_last else {"journal/other.md": "Another draft."}
    notes = open_notes({"posts/hello.md": "Hello.", "journal/monday.md": "A draft."} | others)
    notes.move("journal/monday.md", target)
    assert target.removesuffix(".md") in notes.reads()


def test_deleting_the_denial_publishes_what_is_held(open_notes):
    notes = open_notes()
    notes.move("journal", "diary")
    notes.library.refresh()
    write(notes.site.roles, {"public.toml": ALL})
    assert "diary/monday" in notes.reads()


def test_deleting_the_denial_does_not_publish_what_the_owner_kept_hidden(open_notes):
    notes = open_notes()
    notes.move("journal", "diary")
    notes.library.refresh()
    decide(notes.library, [], "diary", "kept")
    write(notes.site.roles, {"public.toml": ALL, "recruiter.toml": ALL})
    assert "diary/monday" not in notes.reads(Audience("recruiter"))


def test_a_rename_while_the_role_is_broken_is_held(open_notes):
    notes = open_notes(roles={"public": ROLES["public"]})
    write(notes.site.roles, {"public.toml": "allow = ["})
    notes.move("journal", "diary")
    notes.library.refresh()
    write(notes.site.roles, {"public.toml": ROLES["public"]})
    assert "diary/monday" not in notes.reads()


def test_a_deleted_public_role_stays_closed_after_a_restart(open_notes):
    notes = open_notes({"journal/a.md": "---\npublish: true\n---\nDenied."})
    (notes.site.roles / "public.toml").unlink()
    notes.restart()
    assert notes.reads() == []


def test_an_invite_opens_only_what_its_role_allowed_then_and_allows_now(open_notes):
    notes = open_notes(
        {f"{name}/x.md": name for name in "abc"}, {"public": "allow = []", "recruiter": 'allow = ["a", "b"]'}
    )
    invited = notes.invite()
    write(notes.site.roles, {"recruiter.toml": 'allow = ["b", "c"]'})
    assert notes.reads(invited) == ["b/x"]


@pytest.fixture
def site_with_a_hold(tmp_path):
    """A running site whose denied folder `journal` has become `diary`, of which the console has told the owner."""
    with Site(tmp_path, NOTES, ROLES).serving() as site:
        owner = signed_in(site)
        (site.notes / "journal").rename(site.notes / "diary")
        eventually(lambda: "Keep it hidden" in owner.get("/admin").text)
        yield site


def test_check_says_why_a_folder_is_held(site_with_a_hold):
    report = site_with_a_hold.output_of("check")
    assert 'diary  It was journal, which deny "journal" hid. Releasing it opens 2 notes' in report


def test_a_folder_that_the_owner_keeps_hidden_is_not_asked_about_again(site_with_a_hold):
    owner = signed_in(site_with_a_hold)
    owner.post("/admin/held", data={"place": "diary", "decision": "keep"})
    assert "Keep it hidden" not in owner.get("/admin").text
    assert "kept hidden" in owner.get("/admin/privacy").text
    assert not site_with_a_hold.public.sees("diary/monday")


def test_a_folder_that_was_kept_hidden_can_be_released(site_with_a_hold):
    signed_in(site_with_a_hold).post("/admin/held", data={"place": "diary", "decision": "keep"})
    site_with_a_hold.output_of("held", "release", "diary")
    eventually(lambda: site_with_a_hold.public.sees("diary/monday"))


@pytest.mark.parametrize("seed", range(12))
def test_no_sequence_of_renames_role_edits_and_restarts_gives_a_note_a_reader(open_notes, seed):
    chance = random.Random(seed)
    folders = ["open", "open/deep", "shut", "shut/deep", "paged", "invited"]
    files = {}
    for folder, number in product(folders, range(2)):
        files[f"{folder}/n{number}.md"] = f"Words of {folder} {number}. More of {folder}."
    denials = {"public": ["shut", "open/deep/n0", "invited"], "recruiter": [chance.choice(["shut/**", "shut/", "sh*"])]}
    allowed = {"public": ["**"], "recruiter": ["**"]}

    def roles():
        return {name: f"allow = {allowed[name]}\ndeny = {denials[name]}" for name in denials}

    notes = open_notes(files | {"paged/index.md": PRIVATE}, roles())
    audiences = [Audience(), Audience("recruiter"), notes.invite(denied=("invited/n1",))]

    def words():
        notes.library.refresh()
        collections = (notes.library.scope(audience).collection for audience in audiences)
        return [{note.blocks[0].text for note in collection.notes.values()} for collection in collections]

    at_first = words()
    for step in range(15):
        entries = sorted(path.relative_to(notes.site.notes) for path in notes.site.notes.rglob("*"))
        entry = chance.choice(entries)
        match chance.choice(["rename", "rename", "nest", "deny", "restart"]):
            case "rename":
                notes.move(entry, entry.with_stem(f"r{step}"))
            case "nest" if not entry.suffix:
                notes.move(entry, f"new{step}/{entry.name}")
            case "deny":
                denials[chance.choice(list(denials))].append(str(entry.with_suffix("")))
                write(notes.site.roles, {f"{name}.toml": text for name, text in roles().items()})
            case "restart":
                notes.restart()
        if chance.random() < 0.7:
            for now, before in zip(words(), at_first, strict=True):
                assert now <= before, step
