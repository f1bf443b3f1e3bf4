"""The summary of a conversation, and its printable page."""

import pytest
from harness import Site, eventually, write


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")).serving() as site:
        yield site


@pytest.fixture
def visitor(site):
    """A visitor who has had one answer and one abstention."""
    visitor = site.visitor()
    visitor.ask("What is Lantern?")
    visitor.ask("Do you own a submarine?")
    return visitor


def printed_recap(visitor):
    return visitor.get(visitor.conversation_url.removeprefix("/api") + "/recap").text


def test_a_recap_has_each_quotation_once(visitor):
    quote = visitor.turns()[0]["citations"][0]["quote"]
    assert printed_recap(visitor).count(quote[:30]) == 1


def test_a_recap_has_what_went_unanswered(visitor):
    assert "submarine" in printed_recap(visitor)


def test_a_recap_that_names_a_page_is_withheld_once_that_is_hidden(site):
    write(site.notes, {"ideas/leaving.md": "---\npublish: true\ntitle: Leaving Acme\n---\nIt is time."})
    eventually(lambda: site.public.sees("ideas/leaving"))
    visitor = site.visitor()
    visitor.ask("What is Lantern?")
    visitor.ask("Do you own a submarine?", about="ideas/leaving")
    visitor.ask("Summarise this conversation")
    (site.notes / "ideas/leaving.md").unlink()
    eventually(lambda: not site.public.sees("ideas/leaving"))
    assert "Leaving Acme" not in str(visitor.turns())
