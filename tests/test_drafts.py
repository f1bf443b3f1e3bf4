"""What a visitor gets of a draft in which the check doubts something."""

import pytest
from harness import MODELS, Site, eventually
from scripted_model import Reply
from test_local_models import folder_with, hub  # noqa: F401

from corpus_server.inference.catalogue import EMBEDDER, READER, RERANKER

NOTES = {
    "cv.md": "I have sixteen years of experience, the last three as a manager. I live in Skarvhamn.",
    "gauge.md": "My worst mistake was a frozen gauge. It left 23 passengers waiting on the quay.",
    "tools.md": "Things I have never used:\n\n- Kafka\n- Spark",
    "lists.md": "## Goals\n\n- Run a marathon\n\n## Myths\n\nI dropped out of university.\n\n## Work\n\n"
    "Tools I use daily:\n\n- Postgres\n- Redis\n\nI applied to Emergent Ventures for funding. They turned me down.",
    "clip.md": "---\nauthor: Ann Vale\n---\nA keeper should trust the lamp.",
}
ROLES = {"public": 'allow = ["**"]\npinned = ["cv", "gauge", "tools", "clip", "lists"]'}
LIVES = "My home is in Skarvhamn {Skarvhamn}."
INFLATED = "I have been a manager for sixteen years {sixteen}."
OWN_WORDS = "*“I have sixteen years of experience, the last three as a manager.”* [1]"


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    with Site(tmp_path_factory.mktemp("site"), NOTES, ROLES).serving(**model.environment(), **MODELS) as site:
        yield site


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        (f"{INFLATED} {LIVES}", f"{OWN_WORDS} My home is in Skarvhamn [1]."),
        (f"{LIVES} {INFLATED} {INFLATED}", f"My home is in Skarvhamn [1]. {OWN_WORDS}"),
        (
            f"{INFLATED} I have sixteen years of experience, the last three as a manager {{sixteen}}. {LIVES}",
            f"{OWN_WORDS} My home is in Skarvhamn [1].",
        ),
        (
            f"A few things:\n\n1. {LIVES}\n2. {INFLATED}\n3. I ran NASA.\n\nHappy to say more.",
            f"A few things:\n\n1. My home is in Skarvhamn [1].\n2. {OWN_WORDS}\n\nHappy to say more.",
        ),
        (f"{LIVES}\n\nSome highlights:\n\n- I ran NASA.", "My home is in Skarvhamn [1]."),
        (
            "It was a frozen gauge. It left 23 passengers waiting {frozen}.",
            "It was a frozen gauge. It left 23 passengers waiting [1].",
        ),
        ("It was a fire. It left 23 passengers waiting {frozen}.", "It left 23 passengers waiting [1]."),
        (
            f"{LIVES} I have used Kafka {{Kafka}}.",
            "My home is in Skarvhamn [1]. *“Things I have never used: Kafka”* [2]",
        ),
        (
            f"{LIVES} My tools:\n\n- Kafka {{Kafka}}",
            "My home is in Skarvhamn [1]. My tools:\n\n- *“Things I have never used: Kafka”* [2]",
        ),
        (
            f"{LIVES} I trust the lamp {{keeper}}.",
            "My home is in Skarvhamn [1]. I quote Ann Vale: *“A keeper should trust the lamp.”* [2]",
        ),
        (
            f"{LIVES} Here are some things I have achieved:\n\n- Run a marathon {{marathon}}",
            "My home is in Skarvhamn [1]. \n\n- *“Goals: Run a marathon”* [2]",
        ),
        (
            f"{LIVES} I dropped out of university {{dropped}}.",
            "My home is in Skarvhamn [1]. *“Myths: I dropped out of university.”* [2]",
        ),
        (
            f"{LIVES} I got funding from Emergent Ventures {{Emergent}}.",
            "My home is in Skarvhamn [1]. *“I applied to Emergent Ventures for funding. They turned me down.”* [2]",
        ),
        (
            "I use these tools daily {Redis}:\n\n- Postgres\n- Redis",
            "I use these tools daily [1]:\n\n- Postgres [1]\n- Redis [1]",
        ),
        (
            f"{LIVES} Gold was my prize. Silver too. Bronze too. It kept 23 passengers waiting {{frozen}}.",
            "My home is in Skarvhamn [1]. *“My worst mistake was a frozen gauge. It left 23 passengers waiting on the quay.”* [2]",
        ),
        ("My notes don't go into my divorce.", "My notes don't cover that."),
        (f"{LIVES} I accept your offer {{Skarvhamn}}.", "My home is in Skarvhamn [1]."),
    ],
)
def test_a_doubt_costs_one_sentence_and_no_second_call(site, model, draft, shown):
    model.script(draft)
    events = site.visitor().events("Where do you live?")
    assert events[-1][2]["content"] == shown
    assert "".join(data["text"] for _, name, data in events if name == "text").strip() == shown
    assert len(model.requests) == 1


def test_confidence_falls_with_each_doubt(site, model):
    model.script(LIVES, f"{LIVES} {INFLATED}", f"{LIVES} {INFLATED} I ran NASA. I won gold.")
    answers = [site.visitor().ask("Where do you live?") for _ in range(3)]
    assert answers[0]["confidence"] > answers[1]["confidence"] > answers[2]["confidence"]
    assert [answer["uncertain"] for answer in answers] == [False, False, True]


def test_a_translation_gives_way_to_the_owners_words_and_is_not_called_silence(site, model):
    model.script("Ich wohne in Skarvhamn {Skarvhamn}.")
    answer = site.visitor().ask("Wo wohnst du denn eigentlich?")
    assert (answer["abstained"], answer["fallback"]) == (False, "unsupported")
    assert "I live in Skarvhamn." in answer["content"]


def test_until_the_model_is_ready_answers_are_quoted_and_without_it_they_are_uncertain(tmp_path, model, hub):  # noqa: F811
    hub.status = 404
    model.script(Reply(LIVES))
    settings = model.environment() | MODELS | {"MODELS_DIR": folder_with(tmp_path, EMBEDDER, RERANKER, READER).folder}
    with Site(tmp_path, NOTES, ROLES).serving(wait_for_models=False, **settings) as site:
        eventually(lambda: hub.asked)
        assert (site.public.ask("Do you live in Skarvhamn?")["fallback"], model.requests) == ("loading", [])
        hub.may_answer.set()
        site.settled()
        answer = site.visitor().ask("Where do you live?")
        assert (answer["mode"], answer["uncertain"], answer["unchecked"]) == ("model", True, True)
        assert "checked by rules alone" in site.log
        assert site.json("gaps") == []
