"""A visitor's list of their conversations, and deleting from it."""

import pytest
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


def first_turn(visitor):
    return f"{visitor.conversation}/turns/{visitor.turns()[0]['id']}"


def end_invite(site, invite, visitor):
    site.printed("invite", "revoke", invite["id"])
    del visitor.headers["Authorization"]


def test_conversations_are_listed_with_the_latest_first(visitor):
    listed = [(conversation["question"], conversation["turns"]) for conversation in conversations(visitor)]
    assert listed == [("What is Cairn?", 2), ("What is Lantern?", 1)]


def test_another_visitor_lists_only_their_own(sample, visitor):
    assert len(conversations(sample.visitor().begin())) == 1


def test_another_visitor_cannot_delete_a_turn(sample, visitor):
    assert sample.visitor().begin().delete(first_turn(visitor)).status_code == 404


def test_a_deleted_turn_takes_its_recap_along(visitor):
    assert visitor.ask("Summarise this conversation")["recap"]
    visitor.delete(first_turn(visitor))
    assert [turn["question"] for turn in visitor.turns()] == ["What is Tidewatch?"]


def test_a_deleted_turn_takes_a_messages_transcript_along(sample, visitor):
    receipt = leave_message(visitor).json()
    visitor.delete(first_turn(visitor))
    assert sample.sql("SELECT transcript FROM inbox WHERE id = ?", receipt["id"]) == [("",)]


def test_an_ended_invites_conversations_are_listed_without_their_words(sample, invite, visitor):
    end_invite(sample, invite, visitor)
    listed = [(conversation["open"], conversation["question"]) for conversation in conversations(visitor)]
    assert listed == [(False, ""), (False, "")]


def test_an_ended_invites_conversations_can_be_deleted(sample, invite, visitor):
    end_invite(sample, invite, visitor)
    for conversation in conversations(visitor):
        assert visitor.delete(f"/api/conversations/{conversation['id']}").status_code == 204
    assert conversations(visitor) == []


def test_an_ended_invites_message_keeps_a_receipt_without_its_words(sample, invite, visitor):
    leave_message(visitor, email="tidy@example.com")
    end_invite(sample, invite, visitor)
    visitor.delete(visitor.conversation)
    (receipt,) = receipts(visitor)
    assert receipt["state"] == "new"
    assert "tidy@" not in str(receipt)
