"""What each earlier format stored opens whole. `data/make_state.py` makes the fixtures."""

import json
import re
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from harness import ROOT, Site

from corpus_server import state
from corpus_server.database import open_state

FIXTURES = sorted((ROOT / "tests/data").glob("state-*.db"))


@pytest.fixture(scope="module", params=FIXTURES, ids=lambda file: file.stem)
def stored(request):
    """A `state.db` as one release wrote it. The JSON file beside it has its links, cookies and tokens."""
    return request.param


def tables_of(file):
    """Return each table's rows, by its name."""
    tables = {}
    with closing(sqlite3.connect(file)) as database:
        database.row_factory = sqlite3.Row
        for (name,) in database.execute("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"):
            if not name.startswith("sqlite_"):
                tables[name] = [dict(row) for row in database.execute(f"SELECT * FROM {name}")]
    return tables


def migrate(stored, folder):
    """Return the tables of a copy, before and after its migration."""
    file = Path(shutil.copy(stored, folder))
    before = tables_of(file)
    with closing(open_state(file, state.SCHEMA)) as migrated:
        assert migrated.rows("PRAGMA foreign_key_check") == []
    return before, tables_of(file)


def test_every_row_keeps_every_value(tmp_path, stored):
    before, after = migrate(stored, tmp_path)
    for name, rows in before.items():
        assert rows, f"the fixture has no {name}"
        for row in rows:
            assert any(row.items() <= now.items() for now in after[name]), (name, row)


def test_the_tables_that_are_derived_are_filled(tmp_path, stored):
    before, after = migrate(stored, tmp_path)
    assert len(after["activity"]) == len(before["conversations"])
    assert after["tallies"]


def test_the_latest_format_has_a_fixture(tmp_path):
    before, after = migrate(FIXTURES[-1], tmp_path)
    assert after == before


@pytest.fixture(scope="module")
def old(stored):
    return json.loads(stored.with_suffix(".json").read_text())


@pytest.fixture(scope="module")
def site(tmp_path_factory, stored):
    site = Site(tmp_path_factory.mktemp("site"))
    site.data.mkdir()
    shutil.copy(stored, site.data / "state.db")
    for table in ("credentials", "memories"):
        site.sql(f"UPDATE {table} SET expires = ?", time.time() + 600)
    with site.serving(RETENTION_DAYS=0):
        yield site
    assert "Traceback" not in site.log


@pytest.fixture
def recruiter(site, old):
    visitor = site.visitor(old["invite"])
    visitor.cookies["askme_visitor"] = old["visitor"]
    visitor.conversation_url = old["conversation"]
    return visitor


def test_an_old_turn_is_read_again(recruiter):
    turn = recruiter.turns()[0]
    assert turn["citations"][0]["path"] == "projects/lantern"
    assert "event: answer" in recruiter.get(f"{recruiter.conversation_url}/turns/{turn['id']}/events").text


def test_an_old_conversation_goes_on_under_its_invite(recruiter):
    assert "three months" in recruiter.ask("What is your notice period?")["content"]


def test_an_old_visitor_is_remembered(recruiter):
    assert recruiter.get("/api/memory").json()["name"] == "Kim"


def test_old_receipts_open(site, old, recruiter):
    assert [receipt["action"] for receipt in recruiter.get("/api/requests").json()] == ["call", "message"]
    assert "BEGIN:VEVENT" in site.public.get(f"{old['call']}/call.ics").text


def test_an_old_token_works(site, old):
    assert site.visitor(old["token"]).found("notice period")


def test_an_old_sign_in_opens_the_console_with_its_records(site, old):
    owner = site.visitor()
    owner.cookies["askme_owner"] = old["sign-in"]
    expected = {
        "": "Lantern",
        "/conversations?q=submarine": "/admin/conversations/",
        old["conversation"].removeprefix("/api"): "When did you build Lantern?",
        "/inbox": "Refused.",
        "/invites": "Acme",
        "/account": "dismissed a gap",
        "/export.json": "kim@example.com",
    }
    for path, words in expected.items():
        assert words in owner.get(f"/admin{path}").text, path


def test_a_dismissed_gap_stays_dismissed(site):
    assert re.findall("saxophone|submarine", site.output_of("gaps")) == ["saxophone"]
