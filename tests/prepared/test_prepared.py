"""Prepared answers: from a file, the provider and the owner's assistant, and whom they count for."""

import json
import re

import pytest
from harness import ALL, MODELS, ROOT, Site, eventually, login_link, signed_in, write
from playwright.sync_api import expect
from scripted_model import Reply

HOME = "I keep **two hives** behind the [[shed|old shed]]. The fence there needs mending before the winter comes."
SECRET = "> [!private|recruiter]\n> Quillon Holdings has made me an offer of employment."
NOTES = {
    "garden.md": f"{HOME}\n\n{SECRET}\n",
    "work.md": "I repair harpsichords in a workshop by the canal, as I have for nine years.",
    "diary.md": "---\ndraft: true\n---\nI am thinking of moving to Lisbon.",
}
ROLES = {"public": ALL, "recruiter": ALL}
QUESTION = "Are you an apiarist?"
HIVES = {"path": "garden", "quote": "I keep two hives behind the old shed.", "questions": [QUESTION]}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, NOTES, ROLES)


def load(site, *lines):
    write(site.folder, {"lines.jsonl": "\ufeff" + "\r\n".join(map(json.dumps, lines))})
    return site.printed("prepare", "--from", site.folder / "lines.jsonl")


def exported(site):
    return [json.loads(line) for line in site.printed("prepare", "--export").splitlines()]


def finds_the_hives(visitor):
    answer = visitor.begin().ask(QUESTION)
    return "two hives" in answer["content"] and not answer["uncertain"]


def replying(quote, question):
    return Reply(lambda request: json.dumps({"quote": quote, "questions": [question]}))


def test_a_quotation_is_found_as_it_is_read_and_as_it_is_written(site):
    written = HIVES | {"quote": "I keep **two hives**\n behind the [[shed|old shed]].", "questions": ["Any bees?"]}
    assert "Loaded 2" in load(site, HIVES, written)
    assert [line["questions"] for line in exported(site)] == [["Any bees?", QUESTION]]


def test_a_line_that_does_not_fit_is_named_and_skipped(site):
    printed = load(site, HIVES | {"quote": "I keep ten hives"}, HIVES | {"path": "none"}, {"path": "garden"}, HIVES)
    assert re.findall(r"Skipped line (\d)", printed) == ["1", "2", "3"]
    assert exported(site) == [HIVES]


def test_they_are_in_the_export_and_the_backup(site):
    load(site, HIVES)
    site.printed("backup", site.folder / "backup.db")
    site.sql("DELETE FROM prepared")
    site.printed("restore", site.folder / "backup.db")
    assert [one["questions"] for one in json.loads(site.printed("export"))["prepared"]] == [[QUESTION]]


@pytest.mark.parametrize("settings", [{}, MODELS], ids=["words", "models"])
def test_one_counts_at_once_follows_a_rename_and_ends_with_its_words(site, settings):
    with site.serving(**settings):
        assert not finds_the_hives(site.public)
        load(site, HIVES)
        assert finds_the_hives(site.public)
        (site.notes / "garden.md").rename(site.notes / "yard.md")
        eventually(lambda: site.public.sees("yard"))
        eventually(lambda: finds_the_hives(site.public))
        write(site.notes, {"yard.md": HOME.replace("I keep", "My neighbour keeps")})
        eventually(lambda: "neighbour" in site.public.get("/wiki/yard").text)
        site.settled()
        assert not finds_the_hives(site.public)


def test_an_approved_question_is_not_offered_once_the_note_hides_a_name_in_it(site):
    write(site.notes, {"client.md": "My client was Initech.\n\nI led a team of six there."})
    asked = ["What did you do at Initech?"]
    load(site, {"path": "client", "quote": "I led a team of six there.", "questions": asked, "approved": asked})
    with site.serving():
        assert "Initech" in site.public.get("/wiki/work").text
        write(site.notes, {"client.md": "%% My client was Initech. %%\n\nI led a team of six there."})
        eventually(lambda: "Initech" not in site.public.get("/wiki/work").text)


def test_the_provider_sees_one_view_a_call_and_only_what_has_changed(site, model):
    model.script(replying("I keep two hives behind the old shed.", QUESTION), Reply(lambda request: "NONE"))
    done = site.run("prepare", "--yes", **model.environment())
    assert "2 calls, with about" in done.stdout
    assert "Prepared 1 answer from 2 notes" in done.stdout
    assert not re.search("Quillon|Lisbon", json.dumps(model.requests))

    model.script(replying("I keep two hives behind the old shed.", "Will Quillon let you keep bees?"))
    assert (
        "Prepared 1 answer from 1 note"
        in site.run("prepare", "--role", "recruiter", "--yes", **model.environment()).stdout
    )
    site.sql("UPDATE prepared SET approved_json = questions_json")
    with site.serving():
        assert "Quillon" not in site.public.get("/").text
        assert "Will Quillon" in site.visitor(site.invite()["token"]).get("/").text


def test_a_failed_run_says_why_and_leaves_its_notes_to_do(site, model):
    model.script(Reply(lambda request: "Certainly!"), Reply(lambda request: "NONE"))
    failed = site.run("prepare", "--yes", **model.environment())
    assert "garden was not prepared: its reply could not be read" in failed.stderr
    model.script(Reply(lambda request: "NONE"))
    assert "from 1 note" in site.run("prepare", "--yes", **model.environment()).stdout


def test_an_assistant_is_led_through_the_job(site):
    with site.serving():
        assistant = site.visitor(site.printed("token", "create").strip())

        def call(name, **arguments):
            return assistant.rpc("tools/call", name=name, arguments=arguments)["structuredContent"]

        assert (
            "list_unprepared" in assistant.rpc("prompts/get", name="prepare_answers")["messages"][0]["content"]["text"]
        )
        assert sorted(note["path"] for note in call("list_unprepared")["notes"]) == ["garden", "garden", "work"]
        answers = [
            {"quote": HIVES["quote"], "questions": [QUESTION]},
            {"quote": "I keep goats.", "questions": ["Goats?"]},
        ]
        assert call("prepare_answers", path="garden", answers=answers)["code"] == "invalid"
        view = next(one["view"] for one in call("list_unprepared")["notes"] if one["text"].endswith("comes."))
        assert call("prepare_answers", path="garden", view=view, answers=answers) == {
            "stored": 1,
            "skipped": ["I keep goats."],
        }
        assert call("list_unprepared")["total"] == 2
        assert finds_the_hives(site.public)
        assert site.public.rpc("tools/call", name="list_unprepared", arguments={})["isError"]


def test_the_owner_prepares_approves_and_deletes_in_the_browser(site, model, page):
    model.script(replying(HIVES["quote"], QUESTION), Reply(lambda request: "NONE"))
    with site.serving(**model.environment()):
        page.goto(login_link(site))
        page.goto(f"{site.url}/admin/prepared")
        page.get_by_role("button", name="Prepare answers").click()
        eventually(lambda: len(site.sql("SELECT * FROM prepared_views")) == 2)
        assert QUESTION not in site.public.get("/wiki/work").text
        page.goto(f"{site.url}/admin/prepared?path=garden")
        page.get_by_label(QUESTION).check()
        page.get_by_role("button", name="Save").click()
        eventually(lambda: QUESTION in site.public.get("/wiki/work").text)

        page.goto(site.url)
        page.get_by_label("Your question").fill("What has Quillon Holdings offered?")
        page.keyboard.press("Enter")
        expect(page.locator(".also")).to_contain_text(QUESTION)

        ((answer_id,),) = site.sql("SELECT id FROM prepared")
        signed_in(site).post(f"/admin/prepared/{answer_id}", data={"delete": "yes"})
        assert QUESTION not in site.public.get("/wiki/work").text


def test_every_prepared_answer_of_the_sample_is_in_its_note(tmp_path):
    assert "Skipped" not in Site(tmp_path).printed("prepare", "--from", ROOT / "prepared.jsonl")
