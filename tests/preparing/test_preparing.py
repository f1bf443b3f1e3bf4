"""Having answers prepared: by the provider, by the owner's assistant, and from the console."""

import json
import re

import pytest
from browsing import ask
from harness import ALL, Site, eventually, login_link, signed_in
from playwright.sync_api import expect
from scripted_model import Reply

KEEPS_HIVES = "I keep two hives behind the old shed."
NOTES = {
    "garden.md": f"{KEEPS_HIVES} The fence there needs mending before the winter comes.\n\n"
    "> [!private|recruiter]\n> Quillon Holdings has made me an offer of employment.\n",
    "work.md": "I repair harpsichords in a workshop by the canal, as I have for nine years.",
    "diary.md": "---\ndraft: true\n---\nI am thinking of moving to Lisbon.",
}
QUESTION = "Are you an apiarist?"
NOTHING = Reply("NONE")


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, NOTES, {"public": ALL, "recruiter": ALL})


def hives_for(question):
    """Return a model's reply that prepares the sentence about the hives for this question."""
    return Reply(lambda request: json.dumps({"quote": KEEPS_HIVES, "questions": [question]}))


def prepare(site, model, *flags):
    return site.run("prepare", "--yes", *flags, **model.environment())


def test_the_provider_gets_one_call_for_each_public_note(site, model):
    model.script(hives_for(QUESTION), NOTHING)
    printed = prepare(site, model).stdout
    assert "2 calls, with about" in printed
    assert "Prepared 1 answer from 2 notes" in printed
    assert not re.search("Quillon|Lisbon", json.dumps(model.requests))


def test_for_another_role_only_the_views_that_differ_are_prepared(site, model):
    model.script(hives_for(QUESTION), NOTHING)
    prepare(site, model)
    model.script(hives_for("Any bees?"))
    assert "Prepared 1 answer from 1 note" in prepare(site, model, "--role", "recruiter").stdout


def test_a_question_from_a_roles_view_is_offered_to_that_role_alone(site, model):
    model.script(hives_for("Will Quillon let you keep bees?"), NOTHING)
    prepare(site, model, "--role", "recruiter")
    site.sql("UPDATE prepared SET approved_json = questions_json")
    with site.serving():
        assert "Quillon" not in site.public.get("/").text
        assert "Will Quillon" in site.invited().get("/").text


def test_a_note_that_failed_is_left_to_do_with_its_cause(site, model):
    model.script("Certainly!", NOTHING)
    assert "garden was not prepared: its reply could not be read" in prepare(site, model).stderr
    model.script(NOTHING)
    assert "from 1 note" in prepare(site, model).stdout


ANSWERS = [{"quote": KEEPS_HIVES, "questions": [QUESTION]}, {"quote": "I keep goats.", "questions": ["Goats?"]}]


@pytest.fixture
def assistant(site):
    with site.serving():
        yield site.visitor(site.output_of("token", "create").strip())


def call(assistant, name, **arguments):
    return assistant.rpc("tools/call", name=name, arguments=arguments)["structuredContent"]


def test_an_assistant_is_told_where_to_begin(assistant):
    (message,) = assistant.rpc("prompts/get", name="prepare_answers")["messages"]
    assert "list_unprepared" in message["content"]["text"]


def test_an_assistant_is_given_each_view_of_each_shared_note(assistant):
    assert sorted(note["path"] for note in call(assistant, "list_unprepared")["notes"]) == ["garden", "garden", "work"]


def test_an_assistant_must_say_which_view_it_read(assistant):
    assert call(assistant, "prepare_answers", path="garden", answers=ANSWERS)["code"] == "invalid"


def test_of_an_assistants_answers_those_in_the_note_are_stored(site, assistant):
    (public_view,) = [note for note in call(assistant, "list_unprepared")["notes"] if note["text"].endswith("comes.")]
    result = call(assistant, "prepare_answers", path="garden", view=public_view["view"], answers=ANSWERS)
    assert result == {"stored": 1, "skipped": ["I keep goats."]}
    assert call(assistant, "list_unprepared")["total"] == 2
    assert "two hives" in site.public.ask(QUESTION)["content"]


def test_the_public_cannot_list_the_views(sample):
    assert sample.public.rpc("tools/call", name="list_unprepared", arguments={})["isError"]


@pytest.fixture
def prepared(site, model, page):
    """A site whose owner has had answers prepared from the console."""
    model.script(hives_for(QUESTION), NOTHING)
    with site.serving(**model.environment()):
        page.goto(login_link(site))
        page.goto(f"{site.url}/admin/prepared")
        page.get_by_role("button", name="Prepare answers").click()
        eventually(lambda: len(site.sql("SELECT * FROM prepared_views")) == 2)
        yield site


def is_offered(site):
    return QUESTION in site.public.get("/wiki/work").text


def approve(site, page):
    page.goto(f"{site.url}/admin/prepared?path=garden")
    page.get_by_label(QUESTION).check()
    page.get_by_role("button", name="Save").click()
    eventually(lambda: is_offered(site))


def test_a_question_is_offered_once_it_is_approved(prepared, page):
    assert not is_offered(prepared)
    approve(prepared, page)
    page.goto(prepared.url)
    ask(page, "What has Quillon Holdings offered?")
    expect(page.locator(".also")).to_contain_text(QUESTION)


def test_a_deleted_answers_question_is_offered_no_more(prepared, page):
    approve(prepared, page)
    ((answer_id,),) = prepared.sql("SELECT id FROM prepared")
    signed_in(prepared).post(f"/admin/prepared/{answer_id}", data={"delete": "yes"})
    assert not is_offered(prepared)
