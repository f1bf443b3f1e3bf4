"""Correcting an answer: what it changes, for whom, and how a later edit shows."""

import json
import re

import pytest
from browsing import answered, ask
from harness import ALL, MODELS, Site, eventually, login_link, signed_in, write
from playwright.sync_api import expect
from scripted_model import text_of

WRONG = "My favourite city to live in was Manchester, when I was a student."
RIGHT = "Home is a narrowboat moored at Hebden Bridge."
SECRET = "From March I shall be in Lisbon for Quillon."
NOTES = {
    "student.md": WRONG,
    "boat.md": f"{RIGHT} The stove is lit from October onwards.\n\n> [!private|recruiter]\n> {SECRET}\n",
}
QUESTION = "Which city do you live in?"


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, NOTES, {"public": ALL, "recruiter": ALL})


def turn_of(visitor, question=QUESTION):
    return visitor.begin().events(question)[0].data["turn"]


def correct(owner, turn, field, path, text):
    form = {"question": QUESTION, field: json.dumps({"path": path, "text": text})}
    return owner.post(f"/admin/correct/{turn}", data=form)


def told(visitor, question=QUESTION):
    return visitor.begin().ask(question)["content"]


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    """A site with the local models, whose owner has chosen the right words for a question that it got wrong."""
    with Site(tmp_path_factory.mktemp("site"), NOTES).serving(**MODELS) as site:
        assert "Manchester" in told(site.public)
        correct(signed_in(site), turn_of(site.public), "spot", "boat", RIGHT)
        yield site


def test_chosen_words_answer_a_rewording(corrected):
    answer = corrected.visitor().ask("In what city are you living?")
    assert [citation["quote"] for citation in answer["citations"]] == [RIGHT]
    assert not answer["uncertain"]


def test_chosen_words_do_not_answer_another_question(corrected):
    assert "Manchester" in told(corrected.public, "Where were you a student?")


def test_a_correction_can_be_taken_back(site):
    with site.serving():
        owner = signed_in(site)
        correct(owner, turn_of(site.public), "spot", "boat", RIGHT)
        assert RIGHT in told(site.public)
        owner.post(re.search(r"/admin/corrections/\w+/delete", owner.get("/admin/corrections").text)[0])
        assert "Manchester" in told(site.public)


def test_words_that_the_asker_cannot_read_cannot_be_chosen(corrected):
    refusal = correct(signed_in(corrected), turn_of(corrected.public), "spot", "boat", SECRET)
    assert "cannot read those words" in refusal.text


def test_words_of_a_private_part_answer_only_those_who_can_read_them(site):
    with site.serving():
        recruiter = site.invited()
        before = told(site.public)
        correct(signed_in(site), turn_of(recruiter), "spot", "boat", SECRET)
        assert SECRET in told(recruiter)
        assert told(site.public) == before


def test_barred_words_are_not_quoted_for_that_question(site):
    with site.serving():
        correct(signed_in(site), turn_of(site.public), "never", "student", WRONG)
        assert "Manchester" not in told(site.public)
        assert "Manchester" in told(site.public, "Were you a student?")


def test_barred_words_are_not_shown_to_a_model(site, model):
    with site.serving():
        correct(signed_in(site), turn_of(site.public), "never", "student", WRONG)
    model.script("That is not in my notes.")
    with site.serving(**model.environment()):
        told(site.public)
    assert "narrowboat" in text_of(model.requests)
    assert "Manchester" not in text_of(model.requests)


def test_a_correction_that_holds_passes_eval(corrected):
    assert "all hold" in signed_in(corrected).get("/admin/corrections?run=0").text
    assert re.search(r"(\d) of \1 corrections hold", corrected.run("eval").stdout)


def test_eval_refuses_a_role_that_it_would_not_use(corrected):
    assert "--role needs a FILE" in corrected.run("eval", "--role", "recruiter").stderr


@pytest.fixture
def broken(site):
    """A site whose owner has deleted the words that a correction chose, and has been told so."""
    with site.serving():
        owner = signed_in(site)
        correct(owner, turn_of(site.public), "spot", "boat", RIGHT)
        write(site.notes, {"boat.md": "I sold the boat."})
        eventually(lambda: "An edit has broken" in owner.get("/admin").text)
        yield site


def test_a_broken_correction_answers_no_more(broken):
    assert "narrowboat" not in told(broken.public)


def test_a_broken_correction_fails_its_check(broken):
    assert "no longer in boat" in signed_in(broken).get("/admin/corrections?run=0").text
    assert broken.run("eval").returncode == 1


def test_a_sure_answer_is_listed_until_the_owner_calls_it_right(corrected):
    owner = signed_in(corrected)
    question = "When is the stove lit?"
    turn = turn_of(corrected.public, question)
    assert question in owner.get("/admin/gaps").text
    owner.post(f"/admin/correct/{turn}/right")
    assert question not in owner.get("/admin/gaps").text


def test_an_answer_that_the_owner_votes_down_under_view_as_is_a_gap(site):
    with site.serving():
        owner = signed_in(site)
        owner.post("/admin/view-as", data={"whom": "role:public"})
        turn = turn_of(owner)
        owner.post(f"{owner.conversation_url}/turns/{turn}/vote", json={"vote": -1})
        assert QUESTION in site.output_of("gaps")


@pytest.fixture
def viewing_as_public(site, page):
    with site.serving():
        page.goto(login_link(site))
        page.goto(f"{site.url}/admin/privacy")
        page.get_by_role("button", name="See the site as they do").click()
        yield page


def test_the_owner_writes_a_better_answer_from_the_chat(site, page, viewing_as_public):
    ask(page, QUESTION)
    page.get_by_role("link", name="Use this instead").click()
    page.get_by_label("Your answer. It is saved as a note.").fill("I live afloat, in Yorkshire.")
    page.get_by_role("button", name="Answer with what I wrote").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert "afloat" in told(site.public)
    assert site.sql("SELECT kind, role FROM corrections") == [("use", "public")]


def test_the_owner_keeps_an_answer_as_right_from_the_chat(site, page, viewing_as_public):
    answered(page, QUESTION)
    page.reload()
    expect(page.get_by_role("button", name="This is right")).to_have_count(1)
    answered(page, "When is the stove lit?")
    page.get_by_role("button", name="This is right").nth(1).click()
    expect(page.get_by_role("link", name="Kept as right")).to_be_visible()
    assert site.sql("SELECT kind, role FROM corrections") == [("right", "public")]


def test_only_the_ticked_item_is_quoted(tmp_path):
    notes = {"a.md": "At university I never got the hang of Kubernetes.\n\n## Daily\n\n- Kubernetes\n- Postgres"}
    with Site(tmp_path, notes).serving() as site:
        correct(signed_in(site), turn_of(site.public), "spot", "a", "Kubernetes")
        assert site.public.ask(QUESTION)["citations"][0]["quote"] == "Kubernetes"


def test_words_chosen_for_one_employer_do_not_answer_on_anothers_page(tmp_path):
    notes = {"oak.md": "I chose to leave when Oak went bankrupt.", "iron.md": "I chose to leave Iron for the sea."}
    with Site(tmp_path, notes).serving(**MODELS) as site:
        spot = json.dumps({"path": "oak", "text": notes["oak.md"]})
        form = {"question": "Why did you leave?", "spot": spot}
        signed_in(site).post(f"/admin/correct/{turn_of(site.public)}", data=form)
        assert "bankrupt" not in site.public.begin().ask("Why did you leave?", about="iron")["content"]
