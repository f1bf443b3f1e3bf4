"""Real processes, killed, hung and starved."""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest
from harness import ASKME, Site, eventually, signed_in, write
from scripted_model import Reply

ASKED = "When did you build Lantern?"
BUILT = "I built Lantern in 2019 {catalogue search I built}. "


def engine(site):
    return site.public.get("/healthz").json()["search"]


def all_gone(processes):
    def is_alive(process):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    eventually(lambda: not any(map(is_alive, processes)))


@pytest.mark.parametrize(("ending", "status", "turns_stored"), [(signal.SIGKILL, -9, 1), (signal.SIGTERM, 0, 2)])
def test_a_server_that_ends_in_mid_turn_leaves_all_in_order(tmp_path, model, ending, status, turns_stored):
    model.script(BUILT, Reply(BUILT * 2, hold=threading.Event()))
    site = Site(tmp_path).start(forked=False, SEARCH="meilisearch", **model.environment())
    token = site.invite()["token"]
    finished = site.public.events(ASKED)
    conversation = site.public.conversation_url
    cookies = site.public.cookies
    children = psutil.Process(site.process.pid).children(recursive=True)
    with site.visitor(token).asking(ASKED) as stream:
        next(event for event in stream if event.name == "text")
        site.process.send_signal(ending)
        assert site.process.wait(20) == status
    site.stop()
    all_gone(children)
    with site.serving(SEARCH="meilisearch"):
        site.public.cookies = cookies
        replayed = site.public.get(f"{conversation}/turns/{finished[0].data['turn']}/events").text
        assert replayed.count("event: ") == len(finished)
        assert site.visitor(token).sees("career/cv")
    assert len(site.sql("SELECT id FROM turns")) == turns_stored
    assert site.sql("SELECT turns_used FROM invites") == [(0,)]


def test_a_kill_mid_index_is_made_good_at_the_next_start(tmp_path):
    site = Site(tmp_path, {f"{n}.md": f"Note w{n}x. " + "Filler words. " * 50 for n in range(2500)})
    process = subprocess.Popen([*ASKME, "serve", "--port", "0"], cwd=tmp_path, env=site.environment({}))
    journal = site.data / "index.db-wal"
    eventually(lambda: journal.exists() and journal.stat().st_size > 200_000, 60)
    process.kill()
    process.wait()
    with site.serving():
        assert [site.public.found(f"w{n}x") for n in (0, 2499)] == [["0"], ["2499"]]


def test_a_kill_mid_migration_changes_nothing(tmp_path):
    site = Site(tmp_path)
    invite = site.invite()
    script = """
import os, pathlib, sqlite_utils
from corpus_server import database, state
later = sqlite_utils.Migrations("later")
later(name="m001")(lambda db: (db.execute("DELETE FROM invites"), os.kill(os.getpid(), 9)))
database.open_state(pathlib.Path(".askme/state.db"), [*state.SCHEMA, later])
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert invite["id"] in site.run("invite", "list").stdout


def test_search_goes_on_while_meilisearch_is_dead_or_hung(tmp_path):
    with Site(tmp_path).serving(SEARCH="meilisearch") as site:
        (child,) = site.children("--http-addr")
        child.suspend()
        assert site.public.found("Lantern")[0] == "projects/lantern"
        assert engine(site) == "sqlite"
        write(site.notes, {"ideas/new.md": "Walrus."})
        child.kill()
        eventually(lambda: engine(site) == "meilisearch", 40)
        eventually(lambda: site.public.found("walrus") == ["ideas/new"])


def test_a_second_server_on_one_data_folder_is_refused(sample):
    second = sample.run("serve", "--port", 0)
    assert second.returncode == 1
    assert "already using the data folder" in second.stderr


def test_an_index_that_is_damaged_before_the_start_is_written_anew(tmp_path):
    site = Site(tmp_path)
    write(site.data, {"index.db": b"not a database" * 100})
    with site.serving():
        assert site.public.found("Lantern")[0] == "projects/lantern"


def overwrite(file):
    file.write_bytes(b"\xff" * file.stat().st_size)


@pytest.mark.parametrize("damage", [overwrite, Path.unlink])
def test_an_index_that_is_lost_while_serving_is_written_anew(tmp_path, damage):
    with Site(tmp_path).serving() as site:
        for file in site.data.glob("index.db*"):
            if not file.name.endswith("shm"):
                damage(file)
        assert site.public.found("Lantern")[0] == "projects/lantern"
        write(site.notes, {"ideas/new.md": "Walrus."})
        eventually(lambda: site.public.found("walrus") == ["ideas/new"])


def test_a_notes_folder_that_goes_away_is_served_again_when_it_is_back(tmp_path):
    with Site(tmp_path).serving() as site:
        site.notes.rename(tmp_path / "away")
        eventually(lambda: not site.public.sees("about"))
        assert site.public.ask(ASKED)["abstained"]
        (tmp_path / "away").rename(site.notes)
        eventually(lambda: site.public.found("Lantern")[:1] == ["projects/lantern"])


@contextmanager
def full_disk(site):
    """Limit the size of the server's files. That fails each write as a full disk does, and needs no privileges."""
    server = psutil.Process(site.process.pid)
    soft, hard = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (4000, hard))
    yield
    server.rlimit(psutil.RLIMIT_FSIZE, (soft, hard))


def test_on_a_full_disk_a_note_can_still_be_hidden(tmp_path):
    with Site(tmp_path).serving() as site, full_disk(site):
        write(site.notes, {"uses.md": "---\nprivate: true\n---\nSecret."})
        eventually(lambda: not site.public.sees("uses"))
        assert site.public.found("Lantern")[0] == "projects/lantern"


def test_questions_are_refused_while_the_disk_is_full(tmp_path):
    with Site(tmp_path).serving() as site:
        site.public.ask(ASKED)
        with full_disk(site):
            assert site.public.ask(ASKED)["code"] == "storage"
            assert site.public.post("/api/conversations").status_code == 503
        assert site.public.ask(ASKED)["citations"]
        assert len(site.public.turns()) == 2


def test_a_locked_database_holds_up_neither_health_nor_pages(tmp_path):
    with Site(tmp_path).serving() as site, ThreadPoolExecutor(12) as pool:
        invited = site.invited()
        owner = signed_in(site)
        with closing(sqlite3.connect(site.data / "state.db")) as locker:
            locker.execute("BEGIN IMMEDIATE")
            writers = [pool.submit(site.visitor().post, "/api/conversations") for _ in range(12)]
            for path in ("/wiki/career/cv", "/healthz", "/", "/api/search?q=ferry") * 3:
                assert invited.get(path).status_code == 200
            assert owner.get("/admin").status_code == 200
            assert not any(writer.done() for writer in writers)
        assert {writer.result().status_code for writer in writers} == {201}


def test_oversized_notes_are_refused_by_name_under_a_memory_cap_while_the_rest_is_served(tmp_path):
    with Site(tmp_path).serving() as site:
        server = psutil.Process(site.process.pid)
        cap = server.memory_info().data + 400_000_000
        server.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
        write(tmp_path, {"huge.md": "", "deep.md": ">" * 10_000, "bomb.md": f"---\n{bomb}---\n"})
        os.truncate(tmp_path / "huge.md", 100_000_000)
        for name in ("huge.md", "deep.md", "bomb.md"):
            (tmp_path / name).rename(site.notes / name)
        eventually(lambda: all(limit in site.log for limit in ("2 MB", "60 levels", "5000 values")))
        assert "limit of 200 kB" in site.public.post("/api/tools/corpus_map", content=b" " * 5_000_000).text
        assert site.public.ask(ASKED)["citations"]


def test_state_from_a_newer_version_is_refused_untouched(tmp_path):
    site = Site(tmp_path)
    site.invite()
    site.sql("INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES ('invites', 'm999', '')")
    before = (site.data / "state.db").read_bytes()
    assert "newer version" in site.run("serve", "--port", 0).stderr
    assert (site.data / "state.db").read_bytes() == before
