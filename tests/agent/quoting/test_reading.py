"""Questions and conversations on the sample site, read by the local models."""

import re

import pytest
from harness import MODELS, Site

from corpus_server.agent.quoting.answer import ONLY_NEAR


def lead(answer):
    """Return the path of the note that an answer cites first."""
    return answer["citations"][0]["path"] if answer["citations"] else None


def last_answer(visitor, *questions):
    answers = [visitor.ask(question) for question in questions]
    return answers[-1]


def test_an_answer_opens_with_the_sentence_that_answers(sample):
    answer = sample.visitor().ask("What is your cat called?")
    assert answer["content"].replace("**", "").startswith("> I have a grey cat called Fathom.")
    assert answer["uncertain"] is False
    assert len(answer["citations"]) == 1


@pytest.mark.parametrize("question", ["Tell me about Cairn", "what's cairn"])
def test_a_note_asked_for_by_name_is_answered_surely_with_its_opening(sample, question):
    answer = sample.visitor().ask(question)
    assert answer["uncertain"] is False
    assert answer["citations"][0]["quote"][:20] == "Cairn is the logging"


def test_a_near_miss_is_offered_as_one(sample):
    answer = sample.visitor().ask("How much did Lantern cost to build?")
    assert answer["uncertain"]
    assert answer["abstained"] is False
    assert answer["content"].startswith(ONLY_NEAR)


def test_a_near_miss_reaches_gaps(sample):
    sample.visitor().ask("How much did Lantern cost to build?")
    assert "How much did Lantern cost to build?" in [gap["question"] for gap in sample.json("gaps")]


@pytest.mark.parametrize(
    ("query", "path"), [("got any pets?", "about"), ("salary expectations?", "career/availability")]
)
def test_a_question_need_not_use_the_notes_words(sample, query, path):
    assert lead(sample.invited().ask(query)) == path


@pytest.mark.parametrize("question", ["Can you explain this?", "What are the key points?", "What went wrong?"])
def test_on_a_page_a_question_is_about_that_note(sample, question):
    visitor = sample.visitor()
    for path in ("projects/cairn", "writings/the-frozen-gauge"):
        assert lead(visitor.ask(question, about=path)) == path


def test_on_a_page_a_past_role_is_not_the_present_job(sample):
    recruiter = sample.invited()
    assert lead(recruiter.ask("What was your role?", about="projects/lantern")) == "projects/lantern"


def test_on_a_page_a_question_may_name_something_else(sample):
    assert lead(sample.visitor().ask("What is your cat called?", about="projects/cairn")) == "about"
    assert lead(sample.visitor().ask("What is Lantern?", about="projects/cairn")) == "projects/lantern"


def test_a_follow_up_with_no_pronoun_keeps_its_subject(sample):
    answer = last_answer(sample.visitor(), "Tell me about Cairn", "thanks", "What were the results?")
    assert lead(answer) == "projects/cairn"


def test_a_follow_up_with_a_pronoun_keeps_its_subject(sample):
    assert "Fathom" in last_answer(sample.visitor(), "Do you have a cat?", "What's it called?")["content"]


def test_more_goes_on_from_where_the_last_answer_stopped(sample):
    visitor = sample.visitor()
    first = visitor.ask("What is Lantern?")
    second = visitor.ask("Tell me more")
    assert lead(first) == lead(second) == "projects/lantern"
    assert second["citations"][0]["quote"] not in first["content"]


@pytest.mark.parametrize(
    ("question", "proposed"),
    [
        # The sample site has no hours, so it offers a message in place of a call.
        ("Can we have a call next week?", "message"),
        ("Might we speak by phone on Monday?", "message"),
        ("I would love to read the private pages", "access"),
        ("How do I arrange a good meeting?", None),
        ("Can I get access logs from Tidewatch?", None),
    ],
)
def test_a_wish_to_reach_the_owner_is_known_by_its_meaning(sample, question, proposed):
    assert sample.visitor().ask(question)["proposes"] == proposed


def test_a_greeting_with_a_subject_is_a_question(sample):
    assert "Hello" in sample.visitor().ask("Hey Mira!")["content"]
    assert "Hello" not in sample.visitor().ask("Hey Kubernetes?")["content"]


def test_the_latest_writing_is_known_from_the_dates(sample):
    newest = max(sample.public.tool("list", path="writings")["notes"], key=lambda note: note["date"])
    assert lead(sample.visitor().ask("What did you write last?")) == newest["path"]


def test_a_question_in_another_language_goes_by_words(sample):
    asked = {"query": "Was ist Lantern und wie funktioniert es?", "passages": 3}
    assert sample.public.tool("search", **asked) == sample.public.tool("search", **asked, by_words=True)


def test_what_is_only_near_is_in_the_sites_own_voice_with_titles_and_years(sample):
    content = sample.visitor().ask("How much did Lantern cost to build?")["content"]
    assert "**Lantern** · 2019" in content
    assert "written about" not in content


def test_a_quotation_from_a_post_has_its_year(sample):
    answer = sample.visitor().ask("What is this about?", about="writings/the-frozen-gauge")
    assert re.search(r"From \*[^*]+\* \(20\d\d\)", answer["content"])


@pytest.mark.parametrize(
    "question",
    ["How big was the team?", "What language did you use?", "How long did it take?", "Who paid for the work?", "Why?"],
)
def test_a_plain_question_stays_on_its_page(sample, question):
    answer = sample.visitor().ask(question, about="projects/gangway")
    assert {citation["path"] for citation in answer["citations"]} == {"projects/gangway"}


def test_a_greeting_before_a_question_changes_nothing(sample):
    plain = sample.visitor().ask("What do you do for a living?")
    assert sample.visitor().ask("Hi! What do you do for a living?")["content"] == plain["content"]


def test_a_wish_for_contact_gets_an_address_or_the_card(sample):
    answer = sample.visitor().ask("How can I reach you?")
    assert "@" in answer["content"] or answer["proposes"] == "message"


def test_a_question_in_another_language_is_told_which_the_notes_are_in(sample):
    assert "The notes are in English" in sample.visitor().ask("Welche Haustiere hast du und wie heißen sie?")["content"]


def test_nonsense_finds_nothing(sample):
    assert sample.public.tool("search", query="zzzz")["hits"] == []
    assert "No note matches" in sample.public.get("/search?q=zzzz").text


def test_what_is_only_related_stands_apart(sample):
    hits = sample.public.tool("search", query="Do you have any pets?")["hits"]
    assert hits[0]["path"] == "about"
    assert hits[0]["related"]
    assert "Related" in sample.public.get("/search?q=pets").text


def test_a_written_answer_is_shown_under_its_question(tmp_path):
    notes = {"answers/a.md": "---\ntitle: Would you move to Oslo?\n---\nNo. We are settled."}
    answer = Site(tmp_path, notes).json("ask", "Would you move to Oslo?", **MODELS)
    assert answer["content"].startswith("> Would you move to Oslo?\n>\n> No.")
