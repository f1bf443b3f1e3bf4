"""The interview, in which the owner approves or writes answers to usual questions."""

import hashlib
import json
import re

import pytest
from harness import ALL, Site, eventually, login_link, signed_in, write
from playwright.sync_api import expect

from corpus_server.console.interview import QUESTIONS


def address(question):
    return f"/admin/interview/{QUESTIONS.index(question) + 1}"


@pytest.fixture
def interview(own_sample, page):
    """A function that opens the interview at a question, in a browser."""
    page.goto(login_link(own_sample))
    return lambda question: page.goto(own_sample.url + address(question))


def answered_count(owner):
    counted = re.search(r"You have answered (\d+) of the 50", owner.get("/admin").text)
    return int(counted[1]) if counted else 0


def test_one_key_approves_an_answer(page, interview):
    interview("What is your notice period?")
    told = page.locator(".told", has_text="recruiter")
    expect(told).to_contain_text("three months")
    page.keyboard.press(told.locator("button").get_attribute("data-key"))
    expect(page.locator("h1")).to_have_text("When can you start?")


def test_one_key_skips_a_question(page, interview):
    interview("When can you start?")
    page.keyboard.press("s")
    expect(page.locator("h1")).to_have_text("What are your salary expectations?")


def test_an_answer_written_by_keyboard_is_given_whole_to_its_readers(own_sample, page, interview):
    interview("Would you work part-time?")
    page.keyboard.press("w")
    page.keyboard.type("Yes, four days suits me.\n\nFridays are for the boat.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".meta")).to_contain_text(re.compile(r"[1-9] answered"))
    content = own_sample.invited().ask("is part time work an option for you")["content"]
    assert "Yes, four days suits me." in content
    assert "Fridays are for the boat." in content
    assert "Fridays" not in own_sample.visitor().ask("Would you work part-time?")["content"]


def test_the_overview_counts_the_answers(own_sample):
    owner = signed_in(own_sample)
    before = answered_count(owner)
    owner.post(address("When can you start?"), data={"text": "In May.", "roles": "recruiter"})
    assert answered_count(owner) == before + 1


RELOCATING = address("Would you relocate?")
APPROVAL = {"sentence": json.dumps({"path": "career/plans", "text": "I will not relocate."})}
COPY = "answers/Would you relocate"


@pytest.fixture
def approved(tmp_path):
    """A site whose owner has approved, as an answer, a sentence from a note for recruiters."""
    roles = {"public": 'allow = ["answers"]', "recruiter": ALL}
    with Site(tmp_path, {"career/plans.md": "I like it here. I will not relocate."}, roles).serving() as site:
        assert signed_in(site).post(RELOCATING, data=APPROVAL).status_code == 303
        yield site


def test_approving_twice_makes_one_note(approved):
    assert signed_in(approved).post(RELOCATING, data=APPROVAL).status_code == 303
    assert len(list(approved.notes.glob(f"{COPY}*"))) == 1


def test_an_approved_sentence_is_read_only_where_its_source_is(approved):
    assert approved.invited().sees(COPY)
    assert not approved.public.sees(COPY)
    assert not approved.invited("recruiter", "--deny", "career/plans").sees(COPY)


def test_an_approved_sentence_goes_when_it_is_hidden_in_its_source(approved):
    recruiter = approved.invited()
    write(approved.notes, {"career/plans.md": "I like it here. %% I will not relocate. %%"})
    eventually(lambda: not recruiter.sees(COPY))
    assert "has changed or been hidden" in signed_in(approved).post(RELOCATING, data=APPROVAL).text


def test_a_refused_answer_keeps_what_was_typed(own_sample):
    refused = signed_in(own_sample).post(address("Can you code?"), data={"text": "Every <day>."})
    assert refused.status_code == 400
    assert "Every &lt;day&gt;." in refused.text


CODING = "Can you code?"


@pytest.fixture
def answered_twice(tmp_path):
    """A site whose owner answered a question for the public, and then again for recruiters."""
    with Site(tmp_path, {"a.md": "Text."}, {"public": "allow = []", "recruiter": "allow = []"}).serving() as site:
        owner = signed_in(site)
        owner.post(address(CODING), data={"text": "In Fortran, on Mondays.", "roles": "public"})
        owner.post(address(CODING), data={"text": "In Cobol, on Fridays.", "roles": "recruiter"})
        yield site


def test_a_new_answer_puts_the_old_one_aside(answered_twice):
    assert answered_twice.public.tool("grep", pattern="Fortran|Cobol")["matches"] == []
    assert "Cobol" in answered_twice.invited().ask(CODING)["content"]
    assert "Fortran" in (answered_twice.notes / "answers/Can you code 2.md").read_text()


def test_an_answer_can_be_withdrawn(answered_twice):
    signed_in(answered_twice).post(address(CODING), data={"withdraw": "yes"})
    assert "Cobol" not in answered_twice.invited().ask(CODING)["content"]


def test_an_invite_that_denies_an_answer_denies_the_next_one_too(answered_twice):
    owner = signed_in(answered_twice)
    owner.post(address(CODING), data={"withdraw": "yes"})
    denied = answered_twice.invited("recruiter", "--deny", "answers/Can you code")
    owner.post(address(CODING), data={"text": "In Pascal, on Sundays.", "roles": "recruiter"})
    assert "Pascal" in answered_twice.invited().ask(CODING)["content"]
    assert "Pascal" not in denied.ask(CODING)["content"]


def test_an_approved_answer_that_is_reworded_is_still_read(own_sample):
    owner = signed_in(own_sample)
    file = "answers/Cat.md"
    text = "---\npublish: true\ncopied_from: about\n---\nI have a grey cat called Fathom.\n"
    write(own_sample.notes, {file: text})
    eventually(lambda: own_sample.public.sees("answers/Cat"))
    form = {"text": text.replace("grey", "silver"), "stamp": hashlib.sha256(text.encode()).hexdigest()}
    assert owner.post(f"/admin/edit?file={file}", data=form).status_code == 303
    assert "silver" in own_sample.public.get("/wiki/answers/Cat").text


def test_typing_in_a_field_fires_no_shortcut(own_sample, page):
    page.goto(login_link(own_sample))
    page.goto(own_sample.url + address("What are your salary expectations?"))
    page.get_by_placeholder("Search").press_sequentially("kafkas")
    expect(page.get_by_placeholder("Search")).to_have_value("kafkas")
