"""Answers with no model."""

import json
import re

import pytest
from harness import MODELS, ROOT, Site, cited_paths

from corpus_server.agent.turn import Citation
from corpus_server.conversations.present import to_html

QUESTIONS = ROOT / "tests/data/sample_questions.jsonl"


def test_the_sample_questions_are_mostly_answered(sample):
    measures = sample.json("eval", QUESTIONS, **MODELS)
    assert measures["answerable"] == 30
    assert measures["unanswerable"] == 10
    assert measures["hit_at_5"] >= 90
    assert measures["right"] >= 80
    assert measures["abstained"] >= 70
    for case in measures["cases"]:
        assert case.keys() == {"question", "answer", "fault"}


def test_every_quote_is_on_the_page_that_its_citation_opens(sample):
    citations = []
    for line in QUESTIONS.read_text().splitlines()[:15]:
        citations += sample.visitor().ask(json.loads(line)["question"])["citations"]
    assert len(citations) > 10
    for citation in citations:
        address, _, anchor = citation["url"].partition("#")
        assert f'id="{anchor}"' in sample.public.get(address).text
        assert citation["quote"] in sample.public.tool("read", path=citation["path"])["text"]
        assert not re.search(r"\[\[|\*\*|==|%%", citation["quote"])


@pytest.mark.parametrize("role", ["public", "recruiter", "friend"])
def test_every_starter_is_answered(sample, role):
    visitor = sample.public if role == "public" else sample.invited(role)
    starters = re.findall(r'class="chip"[^>]*>(.*?)<', visitor.get("/").text)
    assert len(starters) >= 3
    assert [starter for starter in starters if visitor.begin().ask(starter)["abstained"]] == []


def test_an_abstention_offers_the_nearest_notes(sample):
    answer = sample.visitor().ask("Have you run Kubernetes on the ferries?")
    assert answer["abstained"]
    assert answer["citations"] == []
    assert answer["confidence"] == 0
    assert answer["nearest"]


@pytest.fixture(scope="module", params=[{}, MODELS], ids=["words", "models"])
def workshop(request, tmp_path_factory):
    padding = "The weather that week was mild and nothing else happened in the yard. " * 6
    notes = {
        "Kiln.md": f"I built the kiln myself.\n\n## Firing\n{padding}The glaze needs an hour. It cracks above 1200 degrees. {padding}",
        "Bag.md": f"{padding}\n\nI pack three things for a market:\n- a trestle\n- a cashbox\n- a thermos",
        "Myths.md": "Here are claims that I think are false:\n"
        + "".join(f"- Saying number {n} of the trade is repeated wherever potters meet.\n" for n in range(30))
        + "- Air bubbles make pots explode.",
        "Tools.md": "## Tools I refuse to use\n### Wheels\nThe electric wheel, for everything from mugs to plates.",
        "Jobs.md": "From 2019-2023: thrower at Acme.\n\nSource: a spring gives us our water. Run `PATH=$HOME/bin:$PATH`.",
        "Terms.md": "---\naliases: [Lead time]\n---\nI take commissions for plates and bowls, and I like large orders best.\n\n"
        "## When\nMy lead time is six weeks.",
        "Glazes.md": "| Glaze | Cone | Note |\n|-|-|-|\n| Celadon | 10 | |\n| Tenmoku | 9 | runs \\| drips |\n| Shino | 11 | crawls |",
        "Home.md": "My studio is in ~~Berlin~~ Lisbon.\n\n~~I am seeking an apprentice.~~",
        "Questions.md": "## Do you ship abroad?\nNo. Parcels break, and customs forms bore me.",
        "Dos and Donts.md": "## Donts\n- Quench a hot crucible in water",
        "Danger.md": "Never run this on the controller:\n```\npyrometer = probes[0] + probes[1]\n```",
        "Suppliers.md": "These are the suppliers that I tried last year and would never use again.\n- Borealis for feldspar",
        "Diet.md": "| Likes | Why |\n|-|-|\n| figs | sweet |\n\n| | |\n|-|-|\n| allergy | walnuts |",
        "Log.md": "| Date | Book |\n|-|-|\n| | |\n\n| Date | Film |\n|-|-|\n| | |",
        "Short.md": "I live in Oslo.",
        "Shrinkage.md": "Clay shrinks by $\\frac{1}{8}$ when dried, and costs $5 or $10.\n\n$$v = w^3$$",
    }
    with Site(tmp_path_factory.mktemp("site"), notes).serving(**request.param) as site:
        yield site


def test_a_quotation_brings_the_sentence_that_it_leans_on(workshop):
    answer = workshop.visitor().ask("What cracks above 1200 degrees?")
    assert answer["content"].startswith("> The glaze needs an hour. **It cracks above 1200 degrees.**")
    assert "The glaze needs an hour. It cracks above 1200 degrees." in answer["citations"][0]["quote"]
    assert len(answer["content"]) <= 700


def test_a_quotation_says_where_it_stands(workshop):
    assert "From *Kiln*, under *Firing*" in workshop.visitor().ask("What cracks above 1200 degrees?")["content"]


def test_what_a_colon_announces_is_quoted_with_it(workshop):
    assert "market:\na trestle" in workshop.visitor().ask("What do you pack for a market?")["citations"][0]["quote"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Do air bubbles make pots explode?", "> Here are claims that I think are false:\n>\n> Air"),
        ("Do you use an electric wheel?", "Tools I refuse to use › Wheels"),
        ("Do you ship parcels abroad?", "> Do you ship abroad?\n>\n> No."),
        ("Do you quench a hot crucible?", "> Donts\n"),
        ("pyrometer probes", "Never run this on the controller:"),
        ("Borealis feldspar?", "would never use again."),
        ("What is your lead time?", "six weeks"),
        ("When were you at Acme?", "From 2019-2023"),
        ("Which spring gives you water?", "Source: a spring"),
    ],
)
def test_a_quotation_keeps_what_gives_it_its_meaning(workshop, question, expected):
    assert expected in workshop.visitor().ask(question)["content"].replace("**", "")


def test_a_row_comes_with_its_header_as_a_table(workshop):
    html = workshop.visitor().ask("Which cone for tenmoku?")["html"]
    assert re.findall(r"<t[hd]>(.*?)</t[hd]>", html)[:6] == ["Glaze", "Cone", "Note", "Tenmoku", "9", "runs ¦ drips"]


def test_a_row_never_takes_another_tables_header(workshop):
    assert workshop.visitor().ask("Any allergy to walnuts?")["content"].startswith("> |  |  |\n> |-|-|\n> | allergy |")


def test_an_index_in_quoted_code_is_no_citation_even_in_a_recap(workshop):
    visitor = workshop.visitor()
    for question in ("pyrometer probes", "recap"):
        assert "probes[0] + probes[1]" in visitor.ask(question)["html"]


def test_more_does_not_repeat_a_short_note(workshop):
    visitor = workshop.visitor()
    assert cited_paths(visitor.ask("Do you live in Oslo?")) == ["Short"]
    assert cited_paths(visitor.ask("Tell me more")) == []


def test_struck_words_are_never_evidence(workshop):
    assert "My studio is in Lisbon." in workshop.visitor().ask("Where is your studio?")["content"]
    assert "apprentice" not in workshop.visitor().ask("Are you seeking an apprentice?")["content"]


def test_struck_words_stay_on_the_page(workshop):
    assert "<s>Berlin</s>" in workshop.public.get("/wiki/Home", follow_redirects=True).text


def test_a_shell_variable_is_no_formula(workshop):
    assert "PATH=$HOME/bin:$PATH" in workshop.visitor().ask("What PATH do you run?")["html"]


def test_a_quoted_formula_is_typeset(workshop):
    html = workshop.visitor().ask("How much does clay shrink?")["html"]
    assert "<mfrac>" in html
    assert "<msup>" in html


def test_two_prices_are_no_formula(workshop):
    assert "$5 or $10" in workshop.visitor().ask("How much does clay shrink?")["html"]


def test_a_formula_that_is_not_from_the_notes_stays_text():
    assert "<math" not in to_html("I did $\\phantom{not}$ resign.", [Citation(1, "a", "A", "/a", "I did not resign.")])


def test_other_peoples_words_are_marked(sample):
    (clipping,) = (sample.notes / "clippings").iterdir()
    author = re.search(r"author: \"?([^\"\n]+)", clipping.read_text())[1]
    answer = sample.visitor().ask("What is this about?", about=f"clippings/{clipping.stem}")
    assert f"quoting {author}" in answer["content"] or "set as a quotation" in answer["content"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Hi!", "Hello"),
        ("ok thanks", "welcome"),
        ("Who are you?", "I'm Mira"),
        ("what do you write about?", "projects"),
    ],
)
def test_small_talk_gets_a_sensible_reply(sample, question, expected):
    answer = sample.visitor().ask(question)
    assert expected in answer["content"]
    assert not answer["abstained"]


def test_a_follow_up_stays_on_the_subject(sample):
    sample.public.ask("What is Lantern?")
    assert "projects/lantern" in cited_paths(sample.public.ask("What would you change about it?"))


def test_a_new_question_leaves_the_subject(sample):
    sample.public.ask("What is Lantern?")
    sample.public.ask("What would you change about it?")
    assert sample.public.ask("Do you know Haskell?")["abstained"]


def test_a_recap_cites_what_its_answers_cited(sample):
    first = sample.public.ask("What is Lantern?")
    second = sample.public.ask("What is your cat called?")
    recap = sample.public.ask("Please summarise this conversation")
    assert cited_paths(recap) == cited_paths(first) + cited_paths(second)
    assert re.findall(r"\[(\d+)\]", recap["content"]) == [str(citation["n"]) for citation in recap["citations"]]


def test_only_its_visitor_can_print_a_recap(sample):
    sample.public.ask("What is your cat called?")
    address = sample.public.conversation_url.removeprefix("/api") + "/recap"
    assert "Fathom" in sample.public.get(address).text
    assert sample.visitor().get(address).status_code == 404
