"""Correcting an answer: what it changes, for whom, and how a later edit shows."""

import json
import re

import pytest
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
    return visitor.begin().events(question)[0][2]["turn"]


def correct(owner, turn, field, path, text):
    form = {"question": QUESTION, field: json.dumps({"path": path, "text": text})}
    return owner.post(f"/admin/correct/{turn}", data=form)


def told(visitor, question=QUESTION):
    return visitor.begin().ask(question)["content"]


def test_chosen_words_answer_at_once_and_for_a_rewording_until_taken_back(site):
    with site.serving(**MODELS):
        owner = signed_in(site)
        assert "Manchester" in told(site.public)
        correct(owner, turn_of(site.public), "spot", "boat", RIGHT)
        answer = site.public.begin().ask("In what city are you living?")
        assert [citation["quote"] for citation in answer["citations"]] == [RIGHT]
        assert not answer["uncertain"]
        assert "Manchester" in told(site.public, "Where were you a student?")

        owner.post(re.search(r"/admin/corrections/\w+/delete", owner.get("/admin/corrections").text)[0])
        assert "Manchester" in told(site.public)


def test_words_of_a_private_part_answer_only_those_who_can_read_them(site):
    with site.serving():
        owner = signed_in(site)
        recruiter = site.visitor(site.invite()["token"])
        before = told(site.public)
        assert "cannot read those words" in correct(owner, turn_of(site.public), "spot", "boat", SECRET).text
        correct(owner, turn_of(recruiter), "spot", "boat", SECRET)
        assert SECRET in told(recruiter)
        assert told(site.public) == before


def test_barred_words_are_neither_quoted_nor_shown_to_a_model(site, model):
    with site.serving():
        correct(signed_in(site), turn_of(site.public), "never", "student", WRONG)
        assert "Manchester" not in told(site.public)
        assert "Manchester" in told(site.public, "Were you a student?")
    model.script("That is not in my notes.")
    with site.serving(**model.environment()):
        told(site.public)
    assert "narrowboat" in text_of(model.requests)
    assert "Manchester" not in text_of(model.requests)


def test_an_edit_that_breaks_an_answer_is_shown_and_fails_eval(site):
    with site.serving():
        owner = signed_in(site)
        correct(owner, turn_of(site.public), "spot", "boat", RIGHT)
        assert "all hold" in owner.get("/admin/corrections?run=0").text
        assert "1 of 1 corrections hold" in site.run("eval").stdout
        write(site.notes, {"boat.md": "I sold the boat."})
        eventually(lambda: "An edit has broken" in owner.get("/admin").text)
        assert "no longer in boat" in owner.get("/admin/corrections?run=0").text
        assert "narrowboat" not in told(site.public)
    assert site.run("eval").returncode == 1


def test_sure_answers_and_those_voted_down_reach_gaps(site):
    with site.serving(**MODELS):
        owner = signed_in(site)
        question = "When is the stove lit?"
        turn = turn_of(site.public, question)
        assert question in owner.get("/admin/gaps").text
        owner.post(f"/admin/correct/{turn}/right")
        assert question not in owner.get("/admin/gaps").text

        owner.post("/admin/view-as", data={"whom": "role:public"})
        turn = turn_of(owner)
        owner.post(f"{owner.conversation}/turns/{turn}/vote", json={"vote": -1})
        assert QUESTION in site.printed("gaps")


def test_the_owner_corrects_from_the_chat_under_view_as(site, page):
    with site.serving():
        page.goto(login_link(site))
        page.goto(f"{site.url}/admin/privacy")
        page.get_by_role("button", name="See the site as they do").click()
        page.wait_for_selector("[data-ready]")
        page.get_by_label("Your question").fill(QUESTION)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Use this instead").click()
        page.get_by_label("Your answer. It is saved as a note.").fill("I live afloat, in Yorkshire.")
        page.get_by_role("button", name="Answer with what I wrote").click()
        expect(page.get_by_role("status")).to_contain_text("Saved")
        assert "afloat" in told(site.public)

        page.goto(site.url)
        page.wait_for_selector("[data-ready]")
        page.get_by_label("Your question").fill("When is the stove lit?")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="This is right")).to_have_count(2)
        page.get_by_role("button", name="This is right").last.click()
        expect(page.get_by_role("link", name="Kept as right")).to_be_visible()
        assert sorted(site.sql("SELECT kind, role FROM corrections")) == [("right", "public"), ("use", "public")]


def test_the_ticked_item_is_quoted_and_no_other_sentence_with_its_word(tmp_path):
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
