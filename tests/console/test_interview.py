"""The interview, written answers and the grouping of gaps."""

import hashlib
import json

from harness import eventually, login_link, signed_in, write
from playwright.sync_api import expect

from corpus_server.console.interview import QUESTIONS


def address(question):
    return f"/admin/interview/{QUESTIONS.index(question) + 1}"


def test_the_owner_approves_writes_and_skips_by_keyboard(sample, page):
    page.goto(login_link(sample))
    page.goto(sample.url + address("What is your notice period?"))
    expect(page.locator(".told", has_text="recruiter")).to_contain_text("three months")
    page.keyboard.press(page.locator(".told", has_text="recruiter").locator("button").get_attribute("data-key"))
    expect(page.locator("h1")).to_have_text("When can you start?")
    page.wait_for_load_state()
    page.keyboard.press("s")
    expect(page.locator("h1")).to_have_text("What are your salary expectations?")
    page.goto(sample.url + address("Would you work part-time?"))
    page.keyboard.press("w")
    page.keyboard.type("Yes, four days suits me.\n\nFridays are for the boat.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".meta")).to_contain_text("2 answered")
    page.goto(f"{sample.url}/admin")
    expect(page.get_by_text("You have answered 2 of the 50")).to_be_visible()

    answer = sample.visitor(sample.invite()["token"]).ask("is part time work an option for you")
    assert "Yes, four days suits me." in answer["content"]
    assert "Fridays are for the boat." in answer["content"]
    assert "Fridays" not in sample.visitor().ask("Would you work part-time?")["content"]


def test_an_approved_sentence_is_read_only_where_its_source_is(sample):
    owner = signed_in(sample)
    source = sample.notes / "career/availability.md"
    form = {"sentence": json.dumps({"path": "career/availability", "text": "I will not relocate."})}
    assert [owner.post(address("Would you relocate?"), data=form).status_code for _ in range(2)] == [303, 303]
    assert len(list(sample.notes.glob("answers/Would you relocate*"))) == 1
    copy = "answers/Would you relocate"
    recruiter = sample.visitor(sample.invite()["token"])
    assert recruiter.sees(copy)
    assert not sample.public.sees(copy)
    assert not sample.visitor(sample.invite("recruiter", "--deny", "career/availability")["token"]).sees(copy)

    source.write_text(source.read_text().replace("I will not relocate.", "%% I will not relocate. %%"))
    eventually(lambda: not recruiter.sees(copy))
    assert "has changed or been hidden" in owner.post(address("Would you relocate?"), data=form).text


def test_a_refused_answer_keeps_what_was_typed(sample):
    refused = signed_in(sample).post(address("Can you code?"), data={"text": "Every <day>."})
    assert refused.status_code == 400
    assert "Every &lt;day&gt;." in refused.text


def test_gaps_group_by_meaning_and_an_answer_closes_only_its_own(sample):
    asked = ["Have you run Terraform in production?", "Have you run Kafka in production?"]
    for question in [*asked, "Have you used Kubernetes?", "Do you have Kubernetes experience?"]:
        sample.visitor().ask(question)
    owner = signed_in(sample)
    page = owner.get("/admin/gaps").text
    assert all(question in page for question in asked)
    assert "asked 2 times" in page

    notes = {"Have you used Kubernetes?": "Only on a course.", asked[0]: "Yes, for two years."}
    write(
        sample.notes,
        {f"answers/{n}.md": f"---\npublish: true\n---\n# {q}\n\n{a}" for n, (q, a) in enumerate(notes.items())},
    )
    eventually(lambda: sample.public.sees("answers/1"))
    answer = sample.visitor().ask("Do you have Kubernetes experience?")
    assert answer["citations"][0]["quote"] == "Only on a course."
    assert answer["uncertain"] is False
    other = sample.visitor().ask(asked[1])
    assert other["abstained"] or other["uncertain"]
    page = owner.get("/admin/gaps").text
    gaps = page.partition('id="sure"')[0]
    assert "Kubernetes" not in gaps
    assert "Terraform" not in gaps
    assert "Kafka" in gaps


def test_a_new_answer_replaces_the_old_and_can_be_withdrawn(sample):
    owner = signed_in(sample)
    question = "Can you code?"
    recruiter = sample.visitor(sample.invite()["token"])
    owner.post(address(question), data={"text": "In Fortran, on Mondays.", "roles": "public"})
    owner.post(address(question), data={"text": "In Cobol, on Fridays.", "roles": "recruiter"})
    assert sample.public.tool("grep", pattern="Fortran|Cobol") == sample.public.tool("grep", pattern="Algol|Snobol")
    assert "Cobol" in recruiter.ask(question)["content"]
    owner.post(address(question), data={"withdraw": "yes"})
    assert "Cobol" not in recruiter.begin().ask(question)["content"]
    assert "Fortran" in (sample.notes / "answers/Can you code 2.md").read_text()
    denied = sample.visitor(sample.invite("recruiter", "--deny", "answers/Can you code")["token"])
    owner.post(address(question), data={"text": "In Pascal, on Sundays.", "roles": "recruiter"})
    assert "Pascal" in recruiter.begin().ask(question)["content"]
    assert "Pascal" not in denied.ask(question)["content"]


def test_an_approved_answer_that_is_reworded_is_still_read(sample):
    owner = signed_in(sample)
    file = "answers/Cat.md"
    text = "---\npublish: true\ncopied_from: about\n---\nI have a grey cat called Fathom.\n"
    write(sample.notes, {file: text})
    eventually(lambda: sample.public.sees("answers/Cat"))
    form = {"text": text.replace("grey", "silver"), "stamp": hashlib.sha256(text.encode()).hexdigest()}
    assert owner.post(f"/admin/edit?file={file}", data=form).status_code == 303
    assert "silver" in sample.public.get("/wiki/answers/Cat").text


def test_typing_in_a_field_fires_no_shortcut(sample, page):
    page.goto(login_link(sample))
    page.goto(sample.url + address("What are your salary expectations?"))
    page.get_by_placeholder("Search").press_sequentially("kafkas")
    expect(page.get_by_placeholder("Search")).to_have_value("kafkas")
