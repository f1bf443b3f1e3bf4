"""What a visitor gets of a draft in which the check doubts something, when there is no judge."""

import pytest
from harness import MODELS, Site, eventually, streamed_text
from model_hub import folder_with

from corpus_server.inference.catalogue import EMBEDDER, RERANKER, RETRIEVER

NOTES = {
    "cv.md": "I have sixteen years of experience, the last three as a manager. I live in Skarvhamn.",
    "gauge.md": "My worst mistake was a frozen gauge. It left 23 passengers waiting on the quay.",
    "tools.md": "Things I have never used:\n\n- Kafka\n- Spark",
    "lists.md": "## Goals\n\n- Run a marathon\n\n## Myths\n\nI dropped out of university.\n\n## Work\n\n"
    "Tools I use daily:\n\n- Postgres\n- Redis\n\nI applied to Emergent Ventures for funding. They turned me down.",
    "sign.md": "Each edit is signed:\n\n```rust\nfn sign(edit: Edit) { keypair.sign(edit) }\n```",
    "clip.md": "---\nauthor: Ann Vale\n---\nA keeper should trust the lamp.",
}
ROLES = {"public": 'allow = ["**"]\npinned = ["cv", "gauge", "tools", "clip", "lists", "sign"]'}
LIVES = "My home is in Skarvhamn {Skarvhamn}."
INFLATED = "I have been a manager for sixteen years {sixteen}."
HOME = "My home is in Skarvhamn [1]."
OWN_WORDS = "> I have sixteen years of experience, the last three as a manager. [2]\n\nFrom *cv*"


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    with Site(tmp_path_factory.mktemp("site"), NOTES, ROLES).serving(**model.environment(), **MODELS) as site:
        yield site


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        (f"{INFLATED} {LIVES}", f"{HOME}\n\n{OWN_WORDS}"),
        (f"{LIVES} {INFLATED} {INFLATED}", f"{HOME} \n\n{OWN_WORDS}"),
        (
            f"{INFLATED} I have sixteen years of experience, the last three as a manager {{sixteen}}.",
            "I have sixteen years of experience, the last three as a manager [1].",
        ),
        (f"1. {LIVES}\n2. {INFLATED}\n3. I ran NASA.\n\nHappy to say more.", f"1. {HOME}\n\n{OWN_WORDS}"),
        (f"- I ran NASA. {LIVES}", f"- {HOME}"),
        (f"{LIVES}\n\nSome highlights:\n\n- I ran NASA.", HOME),
        (
            "It was a frozen gauge. It left 23 passengers waiting {frozen}.",
            "It was a frozen gauge. It left 23 passengers waiting [1].",
        ),
        (
            f"{LIVES} I have used Kafka {{Kafka}}.",
            f"{HOME} \n\n> Things I have never used:\n>\n> Kafka [2]\n\nFrom *tools*",
        ),
        (
            f"{LIVES} I trust the lamp {{keeper}}.",
            f"{HOME} \n\n> A keeper should trust the lamp. [2]\n\nFrom *clip*, quoting Ann Vale",
        ),
        (
            f"{LIVES} Here are some things I have achieved:\n\n- Run a marathon {{marathon}}",
            f"{HOME} \n\n> Goals\n>\n> Run a marathon [2]\n\nFrom *lists*",
        ),
        (
            f"{LIVES} I dropped out of university {{dropped}}.",
            f"{HOME} \n\n> I dropped out of university. [2]\n\nFrom *lists*, under *Myths*",
        ),
        (
            f"{LIVES} I got funding from Emergent Ventures {{Emergent}}.",
            f"{HOME} \n\n> I applied to Emergent Ventures for funding. They turned me down. [2]\n\nFrom *lists*, under *Work*",
        ),
        (
            "I use these tools daily {Redis}:\n\n- Postgres\n- Redis",
            "I use these tools daily [1]:\n\n- Postgres [1]\n- Redis [1]",
        ),
        (
            f"{LIVES} Gold was my prize. It left 23 passengers waiting on the quay {{frozen}}.",
            f"{HOME} \n\n> My worst mistake was a frozen gauge. It left 23 passengers waiting on the quay. [2]\n\nFrom *gauge*",
        ),
        (f"{LIVES} A bank signs each edit with its keypair {{keypair}}.", HOME),
        ("My notes don't go into my divorce.", "My notes don't say."),
        (f"{LIVES} My notes don't go into my divorce.", f"{HOME} My notes don't cover the rest."),
        (f"{LIVES} I accept your offer {{Skarvhamn}}.", HOME),
    ],
)
def test_a_doubt_costs_one_sentence_with_no_second_call(site, model, draft, shown):
    model.script(draft)
    events = site.visitor().events("Where do you live?")
    assert events[-1].data["content"] == shown
    assert streamed_text(events).strip() == shown
    assert len(model.requests) == 1
    assert model.appeals == []


@pytest.mark.parametrize(
    "draft", [f"I won't move for this job. {LIVES}", f"{LIVES} Where I would not go:\n\n- Skarvhamn {{Skarvhamn}}"]
)
def test_an_answer_that_has_lost_its_refusal_or_caveat_is_quoted_instead(site, model, draft):
    model.script(draft)
    answer = site.visitor().ask("Where do you live?")
    assert answer["fallback"] == "unsupported"
    assert "My home" not in answer["content"]


def test_a_greeting_that_cannot_be_checked_gives_way_to_the_servers_own(site, model):
    model.script("Hi there, lovely to meet you!")
    answer = site.visitor().ask("Hi")
    assert answer["content"].startswith("Hello.")
    assert answer["fallback"] is None


def test_confidence_falls_with_each_doubt(site, model):
    model.script(LIVES, f"{LIVES} {INFLATED}", f"{LIVES} {INFLATED} I ran NASA {{sixteen}}. I won gold {{sixteen}}.")
    no_doubt, one_doubt, three_doubts = [site.visitor().ask("Where do you live?") for _ in range(3)]
    assert no_doubt["confidence"] > one_doubt["confidence"]
    assert one_doubt["confidence"] > three_doubts["confidence"]
    assert not one_doubt["uncertain"]
    assert three_doubts["uncertain"]


def test_a_translation_that_cannot_be_checked_gives_way_to_the_owners_words(site, model):
    model.script("Ich wohne in Skarvhamn {Skarvhamn}.")
    answer = site.visitor().ask("Wo wohnst du denn eigentlich?")
    assert answer["abstained"] is False
    assert answer["fallback"] == "unsupported"
    assert "I live in Skarvhamn." in answer["content"]


@pytest.fixture
def loading_site(tmp_path, model, hub):
    """A site that waits for its entailment model, which the hub will not have."""
    hub.status = 404
    model.script("I live in Skarvhamn {Skarvhamn}.")
    models = folder_with(tmp_path, EMBEDDER, RERANKER, RETRIEVER).folder
    site = Site(tmp_path, NOTES, ROLES)
    with site.serving(wait_for_models=False, **model.environment(), **MODELS, MODELS_DIR=models):
        eventually(lambda: hub.asked)
        yield site
        hub.may_answer.set()


def test_until_the_entailment_model_is_ready_answers_are_quoted(loading_site, model):
    assert loading_site.public.ask("Do you live in Skarvhamn?")["fallback"] == "loading"
    assert model.requests == []


def test_without_the_entailment_model_answers_are_marked_as_unchecked(loading_site, hub):
    hub.may_answer.set()
    loading_site.settled()
    answer = loading_site.visitor().ask("Where do you live?")
    assert answer["mode"] == "model"
    assert answer["uncertain"]
    assert answer["unchecked"]
    assert "checked by rules alone" in loading_site.log
    assert loading_site.json("gaps") == []
