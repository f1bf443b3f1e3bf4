"""Prepared answers: how they are loaded, and when they count."""

import json
import re

import pytest
from harness import ALL, MODELS, ROOT, Site, eventually, write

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
    return site.output_of("prepare", "--from", site.folder / "lines.jsonl")


def exported(site):
    return [json.loads(line) for line in site.output_of("prepare", "--export").splitlines()]


def finds_the_hives(visitor):
    answer = visitor.begin().ask(QUESTION)
    return "two hives" in answer["content"] and not answer["uncertain"]


def test_a_quotation_is_found_with_or_without_its_markup(site):
    written = HIVES | {"quote": "I keep **two hives**\n behind the [[shed|old shed]].", "questions": ["Any bees?"]}
    assert "Loaded 2" in load(site, HIVES, written)
    assert [line["questions"] for line in exported(site)] == [["Any bees?", QUESTION]]


def test_a_line_that_does_not_fit_is_named_and_skipped(site):
    printed = load(site, HIVES | {"quote": "I keep ten hives"}, HIVES | {"path": "none"}, {"path": "garden"}, HIVES)
    assert re.findall(r"Skipped line (\d)", printed) == ["1", "2", "3"]
    assert exported(site) == [HIVES]


def test_they_are_in_the_export_and_the_backup(site):
    load(site, HIVES)
    site.output_of("backup", site.folder / "backup.db")
    site.sql("DELETE FROM prepared")
    site.output_of("restore", site.folder / "backup.db")
    (answer,) = json.loads(site.output_of("export"))["prepared"]
    assert answer["questions"] == [QUESTION]


@pytest.fixture(params=[{}, MODELS], ids=["words", "models"])
def served(request, site):
    with site.serving(**request.param):
        yield site


def test_a_prepared_answer_counts_at_once(served):
    assert not finds_the_hives(served.public)
    load(served, HIVES)
    assert finds_the_hives(served.public)


def test_a_prepared_answer_follows_a_rename(served):
    load(served, HIVES)
    (served.notes / "garden.md").rename(served.notes / "yard.md")
    eventually(lambda: served.public.sees("yard"))
    eventually(lambda: finds_the_hives(served.public))


def test_a_prepared_answer_ends_with_its_words(served):
    load(served, HIVES)
    assert finds_the_hives(served.public)
    write(served.notes, {"garden.md": HOME.replace("I keep", "My neighbour keeps")})
    eventually(lambda: "neighbour" in served.public.get("/wiki/garden").text)
    served.settled()
    assert not finds_the_hives(served.public)


def test_an_approved_question_is_not_offered_once_the_note_hides_a_name_in_it(site):
    write(site.notes, {"client.md": "My client was Initech.\n\nI led a team of six there."})
    asked = ["What did you do at Initech?"]
    load(site, {"path": "client", "quote": "I led a team of six there.", "questions": asked, "approved": asked})
    with site.serving():
        assert "Initech" in site.public.get("/wiki/work").text
        write(site.notes, {"client.md": "%% My client was Initech. %%\n\nI led a team of six there."})
        eventually(lambda: "Initech" not in site.public.get("/wiki/work").text)


def test_every_prepared_answer_of_the_sample_is_in_its_note(tmp_path):
    assert "Skipped" not in Site(tmp_path).output_of("prepare", "--from", ROOT / "prepared.jsonl")
