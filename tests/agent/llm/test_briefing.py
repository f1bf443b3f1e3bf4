"""What a model is given to answer from."""

from datetime import date

import pytest
from harness import Site
from scripted_model import Reply, messages_of, passages, system_of, text_of

from corpus_server.agent.llm.background import MAX_OUTLINE_NOTES, MAX_PAGE_CHARACTERS

NOTES = {
    "index.md": "---\ntitle: Mira Lind\n---\nWelcome to my harbour.",
    "about.md": "I build ferry software.\n\n> [!private]\n> The ZEBRA plan.",
    "now.md": "I am learning to weld.",
    "cv.md": "---\nroles: recruiter\n---\n" + "\n\n".join(f"The OKAPI years were long, part {n}." for n in range(900)),
    "projects/lantern.md": "Lantern is a search for a library catalogue. It serves 42 branches.",
    "projects/secret.md": "---\nprivate: true\n---\nThe ZEBRA project is the one that I hide.",
    "tools.md": "Ropes:\n\n- Own\n  - hemp\n- Want\n  - sisal",
    "praise.md": "## Ann\n\nShe is calm, says Ann.\n\n## Bo\n\nShe is quick with a splice, says Bo.",
    **{f"log/{n}.md": f"The ledger has a row for sailing number {n}." for n in range(60)},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory, model):
    roles = {"public": 'allow = ["**"]', "recruiter": "allow = []"}
    with Site(tmp_path_factory.mktemp("site"), NOTES, roles).serving(**model.environment()) as site:
        yield site


@pytest.fixture
def prefix(site, model):
    """The system prompt for a question from the public."""
    model.script("My notes don't say.")
    site.visitor().ask("Why should we hire you?")
    return system_of(model.requests[0])


@pytest.mark.parametrize("words", ["Mira Lind", "my harbour", "ferry software", "to weld"])
def test_the_prefix_has_the_owners_own_pages(prefix, words):
    assert words in prefix


def test_the_prefix_has_the_date(prefix):
    assert str(date.today().year) in prefix


def test_the_outline_is_bounded(prefix):
    own_pages = 3
    assert "log (60)" in prefix
    assert "library catalogue" in prefix
    assert len(passages(prefix)) == own_pages + MAX_OUTLINE_NOTES


def test_the_prefix_has_nothing_hidden(prefix):
    assert "ZEBRA" not in prefix
    assert "OKAPI" not in prefix


def test_a_long_cv_is_given_to_its_readers_from_its_start(site, model):
    model.script("My notes don't say.")
    site.invited().ask("Why should we hire you?")
    pages = [body for body in passages(system_of(model.requests[0])).values() if 'path="cv"' in body]
    assert MAX_PAGE_CHARACTERS / 2 < sum(map(len, pages)) < MAX_PAGE_CHARACTERS


def test_an_entry_of_the_outline_can_be_cited(site, model):
    model.script("Lantern is a search for a library catalogue {library catalogue}.")
    answer = site.visitor().ask("What have you made?")
    assert [citation["path"] for citation in answer["citations"]] == ["projects/lantern"]


def test_a_follow_up_gets_the_passages_last_cited(site, model):
    model.script("It serves 42 branches {42}.", "My notes don't say.")
    visitor = site.visitor()
    visitor.ask("How many branches does Lantern serve?")
    visitor.ask("Does the ledger have a row for each sailing?")
    assert "42 branches" in messages_of(model.requests[1])[-1]["content"]


def test_lists_keep_their_nesting(site, model):
    model.script("My notes don't say.")
    site.visitor().ask("Which ropes, hemp or sisal?")
    assert "- Own\n  - hemp\n- Want\n  - sisal" in text_of(model.requests[0])


@pytest.mark.parametrize("call", [("corpus_read", {"path": "praise"}), ("corpus_search", {"query": "calm splice"})])
def test_a_tool_gives_citable_passages_with_none_left_out(site, model, call):
    model.script(Reply(tools=[call]), "My notes don't say.")
    site.visitor().ask("Are you calm, says Ann?")
    result = messages_of(model.requests[1])[-1]
    assert len(passages(result)) == 2
    assert "picks" not in text_of(result)


def test_only_the_actions_on_offer_are_described(site, model):
    model.script("My notes don't say.")
    site.visitor().ask("Why should we hire you?")
    (described,) = [tool["description"] for tool in model.requests[0]["tools"] if tool["name"] == "propose_action"]
    assert "leave the owner a message" in described
    assert "book a call" not in described
