"""What each earlier format stored opens whole. `data/make_state.py` makes the fixtures."""

import json
import re
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from harness import ROOT, Site

from corpus_server import state
from corpus_server.database import open_state

FIXTURES = sorted((ROOT / "tests/data").glob("state-*.db"))
each_format = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda file: file.stem)


def tables_of(file):
    with closing(sqlite3.connect(file)) as database:
        database.row_factory = sqlite3.Row
        names = [
            row[0]
            for row in database.execute("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'")
        ]
        rows = {name: [dict(row) for row in database.execute(f"SELECT * FROM {name}")] for name in names}
        return {name: rows[name] for name in rows if not name.startswith("sqlite_")}


@each_format
def test_every_row_keeps_every_value(tmp_path, fixture):
    file = shutil.copy(fixture, tmp_path)
    before = tables_of(file)
    with closing(open_state(tmp_path / fixture.name, state.SCHEMA)) as migrated:
        assert migrated.rows("PRAGMA foreign_key_check") == []
    after = tables_of(file)
    for name, rows in before.items():
        assert rows, f"the fixture has no {name}"
        assert [row for row in rows if not any(row.items() <= now.items() for now in after[name])] == []
    assert len(after["activity"]) == len(before["conversations"])
    assert bool(after["tallies"])
    if fixture == FIXTURES[-1]:
        assert after == before, "a new format needs a fixture"


@each_format
def test_old_links_cookies_and_records_work(tmp_path, fixture):
    site = Site(tmp_path)
    old = json.loads(fixture.with_suffix(".json").read_text())
    site.data.mkdir()
    shutil.copy(fixture, site.data / "state.db")
    for table in ("credentials", "memories"):
        site.sql(f"UPDATE {table} SET expires = ?", time.time() + 600)
    with site.serving(RETENTION_DAYS=0):
        recruiter = site.visitor(old["invite"])
        owner = site.visitor()
        recruiter.cookies["askme_visitor"] = old["visitor"]
        owner.cookies["askme_owner"] = old["sign-in"]
        recruiter.conversation = old["conversation"]
        (turn,) = recruiter.turns()
        assert turn["citations"][0]["path"] == "projects/lantern"
        assert recruiter.get("/api/memory").json()["name"] == "Kim"
        assert "event: answer" in recruiter.get(f"{old['conversation']}/turns/{turn['id']}/events").text
        assert "three months" in recruiter.ask("What is your notice period?")["content"]
        assert [one["action"] for one in recruiter.get("/api/requests").json()] == ["call", "message"]
        assert "BEGIN:VEVENT" in site.public.get(f"{old['call']}/call.ics").text
        assert site.visitor(old["token"]).found("notice period")
        expected = {
            "": "Lantern",
            "/conversations?q=submarine": "/admin/conversations/",
            old["conversation"].removeprefix("/api"): "When did you build Lantern?",
            "/inbox": "Refused.",
            "/invites": "Acme",
            "/account": "dismissed a gap",
            "/export.json": "kim@example.com",
        }
        assert [path for path, words in expected.items() if words not in owner.get(f"/admin{path}").text] == []
        assert re.findall("saxophone|submarine", site.printed("gaps")) == ["saxophone"]  # the other was dismissed
    assert "Traceback" not in site.log
