"""The tables beside the turns, against a real `state.db`."""

import json
import shutil
import time
from contextlib import closing

import pytest
from harness import ROOT

from corpus_server import state
from corpus_server.agent.turn import Trace
from corpus_server.backups import archives
from corpus_server.conversations.events import Event
from corpus_server.conversations.review import Day, Review
from corpus_server.conversations.store import Conversations, Turn
from corpus_server.database import BATCH_ROWS, open_state

CITED = {"citations": [{"path": "kiln"}, {"path": "kiln"}], "abstained": False, "uncertain": False}
SILENT = {"citations": [], "abstained": True, "uncertain": False}
GREETING = SILENT | {"abstained": False}


@pytest.fixture
def database(tmp_path):
    with closing(open_state(tmp_path / "state.db", state.SCHEMA)) as opened:
        yield opened


def talk(database, *exchanges, role="public", by_owner=False):
    """Store a conversation of these questions and answers, and return its id."""
    store = Conversations(database)
    made = store.create("visitor", role, None, by_owner=by_owner)
    for at, (question, answer) in enumerate(exchanges):
        closing_event = Event(1, "answer", answer)
        store.save(
            Turn(f"{made.id}{at}", made.id, time.time(), 0, question, "", None, 0, (), closing_event, (), Trace())
        )
    return made.id


def found(database, words, role=""):
    return [conversation.id for conversation in Review(database).search(words, role, "", 1)]


@pytest.fixture
def kiln(database):
    return talk(database, ("Is your KILN gas?", CITED | {"content": "Électrique."}), ('你有猫吗 "x"', SILENT))


@pytest.mark.parametrize("words", ["gas kiln", "électrique 猫", '"x" your', "is\0"])
def test_search_takes_words_in_any_order_or_script(database, kiln, words):
    talk(database, ("A kiln?", SILENT))
    assert found(database, words) == [kiln]


def test_search_needs_every_word(database, kiln):
    assert found(database, "kiln wood") == []


@pytest.mark.parametrize("words", ["kiln", ""])
def test_the_latest_conversation_comes_first(database, kiln, words):
    later = talk(database, ("A kiln?", SILENT))
    assert found(database, words) == [later, kiln]


def test_search_can_keep_to_a_role(database, kiln):
    friends = talk(database, ("A kiln?", SILENT), role="friend")
    assert found(database, "kiln", "friend") == [friends]


def test_search_forgets_a_deleted_turn(database, kiln):
    database.write("DELETE FROM turns WHERE id = ?", f"{kiln}0")
    assert found(database, "gas") == []
    assert found(database, "你有猫") == [kiln]


def test_search_forgets_a_deleted_conversation(database, kiln):
    Conversations(database).delete(kiln)
    assert found(database, "") == []
    assert found(database, "kiln") == []
    # SQLite raises an error here if the index and the turns disagree.
    database.write("INSERT INTO activity_words (activity_words, rank) VALUES ('integrity-check', 1)")


def test_only_visitors_questions_are_counted(database):
    answers = (GREETING, CITED, CITED | {"uncertain": True}, SILENT, CITED | {"recap": True})
    talk(database, *(("?", answer) for answer in answers))
    talk(database, ("?", CITED), by_owner=True)
    (today,) = Review(database).days(1)
    assert today == Day(today.day, questions=3, answered=1)
    assert Review(database).most_cited(1) == [("kiln", 2)]


def test_the_counts_outlast_a_deletion(database):
    Conversations(database).delete(talk(database, ("?", CITED)))
    (today,) = Review(database).days(1)
    assert today == Day(today.day, questions=1, answered=1)
    assert Review(database).most_cited(1) == [("kiln", 1)]


def test_the_first_format_gains_its_counts_and_its_search(tmp_path):
    shutil.copy(ROOT / "tests/data/state-1.db", tmp_path)
    with closing(open_state(tmp_path / "state-1.db", state.SCHEMA)) as migrated:
        assert len(found(migrated, "lantern when")) == 1
        assert migrated.rows("SELECT answered FROM tallies") == [(1,)]
        strays = "SELECT 1 FROM inbox JOIN conversations c ON c.id = conversation WHERE inbox.visitor != c.visitor"
        assert migrated.rows(strays) == []


def test_a_long_export_comes_whole_in_pieces(database):
    with database.transaction():
        made = [talk(database, ("?", SILENT)) for _ in range(BATCH_ROWS + 1)]
    pieces = list(archives.export(database))
    exported = json.loads(b"".join(pieces))["conversations"]
    assert [entry["conversation"]["id"] for entry in exported] == made
    assert len(pieces) > len(made)
