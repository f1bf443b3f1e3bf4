"""A visitor's list of their conversations, and deleting from it."""

from functools import partial

import pytest
from harness import mentions
from proposing import leave_message, receipts


@pytest.fixture
def invite(sample):
    return sample.invite()


@pytest.fixture
def visitor(sample, invite):
    """An invited visitor with two conversations. The current one has two turns."""
    visitor = sample.visitor(invite["token"])
    visitor.ask("What is Lantern?")
    visitor.begin().ask("What is Cairn?")
    visitor.ask("What is Tidewatch?")
    return visitor


def conversations(visitor):
    return visitor.get("/api/conversations").json()


def first_turn_url(visitor):
    return f"{visitor.conversation_url}/turns/{visitor.turns()[0]['id']}"


def end_invite(site, invite, visitor):
    """Revoke the invite. The visitor is then known only by their cookie, as a browser is."""
    site.output_of("invite", "revoke", invite["id"])
    del visitor.headers["Authorization"]


def test_conversations_are_listed_with_the_latest_first(visitor):
    listed = [(conversation["question"], conversation["turns"]) for conversation in conversations(visitor)]
    assert listed == [("What is Cairn?", 2), ("What is Lantern?", 1)]


def test_another_visitor_lists_only_their_own(sample, visitor):
    other = sample.visitor()
    other.ask("What is Gangway?")
    assert [conversation["question"] for conversation in conversations(other)] == ["What is Gangway?"]


def test_another_visitor_cannot_delete_a_turn(sample, visitor):
    assert sample.visitor().begin().delete(first_turn_url(visitor)).status_code == 404


def test_deleting_a_turn_also_deletes_a_recap_of_it(visitor):
    assert visitor.ask("Summarise this conversation")["recap"]
    visitor.delete(first_turn_url(visitor))
    assert [turn["question"] for turn in visitor.turns()] == ["What is Tidewatch?"]


def test_deleting_a_turn_also_blanks_the_transcript_sent_with_a_message(sample, visitor):
    receipt = leave_message(visitor).json()
    transcript = partial(sample.sql, "SELECT transcript FROM inbox WHERE id = ?", receipt["id"])
    assert "What is Cairn?" in str(transcript())
    visitor.delete(first_turn_url(visitor))
    assert transcript() == [("",)]


def test_after_an_invite_ends_its_conversations_are_listed_without_their_words(sample, invite, visitor):
    end_invite(sample, invite, visitor)
    listed = [(conversation["open"], conversation["question"]) for conversation in conversations(visitor)]
    assert listed == [(False, ""), (False, "")]


def test_after_an_invite_ends_its_conversations_can_be_deleted(sample, invite, visitor):
    end_invite(sample, invite, visitor)
    for conversation in conversations(visitor):
        assert visitor.delete(f"/api/conversations/{conversation['id']}").status_code == 204
    assert conversations(visitor) == []


def test_after_an_invite_ends_a_receipt_no_longer_shows_what_was_typed(sample, invite, visitor):
    leave_message(visitor, email="tidy@example.com", message="We offer 90.")
    end_invite(sample, invite, visitor)
    (receipt,) = receipts(visitor)
    assert receipt["state"] == "new"
    assert mentions(str(receipt), "tidy@", "We offer") == []


def test_a_receipt_outlasts_its_conversation(visitor):
    leave_message(visitor)
    visitor.delete(visitor.conversation_url).raise_for_status()
    assert [receipt["state"] for receipt in receipts(visitor)] == ["new"]
