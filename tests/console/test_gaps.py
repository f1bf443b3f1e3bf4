"""Questions that went unanswered, and how they close."""

import re

import pytest
from harness import MODELS, eventually, mentions, signed_in, write


def test_a_gap_with_its_rewordings_comes_before_one_that_was_asked_once(own_sample):
    for question in ("Can you ride a unicycle?", "Do you play bridge?", "do you ever play bridge"):
        own_sample.visitor().ask(question)
    gaps = own_sample.json("gaps")
    bridge = gaps.index({"question": "Do you play bridge?", "count": 2})
    unicycle = gaps.index({"question": "Can you ride a unicycle?", "count": 1})
    assert bridge < unicycle


def test_an_answer_that_is_voted_down_is_a_gap(own_sample):
    voter = own_sample.visitor()
    turn = voter.events("What is Lantern?")[0].data["turn"]
    voter.post(f"{voter.conversation_url}/turns/{turn}/vote", json={"vote": -1}).raise_for_status()
    assert {"question": "What is Lantern?", "count": 1} in own_sample.json("gaps")


def test_a_gap_closes_when_a_new_note_answers_it(own_sample):
    own_sample.visitor().ask("Can you juggle torches?")
    assert "juggle" in own_sample.output_of("gaps")
    write(own_sample.notes, {"ideas/circus.md": "I can juggle three torches."})
    eventually(lambda: "juggle" not in str(own_sample.json("gaps")))


def test_a_gap_is_answered_in_a_new_note_that_takes_no_others_place(own_sample):
    owner = signed_in(own_sample)
    own_sample.visitor().ask("Do you play chess?")
    write(own_sample.notes, {"answers/Do you play chess.md": "Mine."})
    editor = re.search(r'chess.*?href="(/admin/gaps/\w+)">Write', owner.get("/admin/gaps").text, re.S)[1]
    form = {"title": "Do you play chess?", "text": "I play chess on Sundays.", "roles": ["public"]}
    assert "It now answers for: everyone" in owner.post(editor, data=form, follow_redirects=True).text
    assert (own_sample.notes / "answers/Do you play chess.md").read_text() == "Mine."
    assert "Sundays" in own_sample.visitor().ask("Do you play chess?")["content"]
    assert "chess" not in str(own_sample.json("gaps"))


TERRAFORM = "Have you run Terraform in production?"
KAFKA = "Have you run Kafka in production?"
KUBERNETES = ["Have you used Kubernetes?", "Do you have Kubernetes experience?"]


@pytest.fixture(scope="module")
def gaps_before(own_sample):
    """The gaps of four questions. Two answers are then written: for Terraform, and for one wording of Kubernetes."""
    for question in (TERRAFORM, KAFKA, *KUBERNETES):
        own_sample.visitor().ask(question)
    counts = {gap["question"]: gap["count"] for gap in own_sample.json("gaps", **MODELS)}
    answers = {
        "answers/kubernetes.md": f"---\npublish: true\n---\n# {KUBERNETES[0]}\n\nOnly on a course.",
        "answers/terraform.md": f"---\npublish: true\n---\n# {TERRAFORM}\n\nYes, for two years.",
    }
    write(own_sample.notes, answers)
    eventually(lambda: own_sample.public.sees("answers/kubernetes") and own_sample.public.sees("answers/terraform"))
    return counts


def test_gaps_are_grouped_by_meaning(gaps_before):
    assert gaps_before[TERRAFORM] == 1
    assert gaps_before[KAFKA] == 1
    assert [gaps_before[question] for question in KUBERNETES if question in gaps_before] == [2]


def test_a_written_answer_answers_a_rewording(own_sample, gaps_before):
    answer = own_sample.visitor().ask(KUBERNETES[1])
    assert answer["citations"][0]["quote"] == "Only on a course."
    assert answer["uncertain"] is False


def test_a_written_answer_does_not_answer_a_look_alike(own_sample, gaps_before):
    answer = own_sample.visitor().ask(KAFKA)
    assert answer["abstained"] or answer["uncertain"]


def test_a_written_answer_closes_only_its_own_gap(own_sample, gaps_before):
    gaps = signed_in(own_sample).get("/admin/gaps").text.partition('id="sure"')[0]
    assert mentions(gaps, "Kubernetes", "Terraform", "Kafka") == ["Kafka"]
