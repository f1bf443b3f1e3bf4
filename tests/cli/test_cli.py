import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile

import click
import pytest
from harness import ROOT, Site, write

from corpus_server.cli import askme


@pytest.mark.parametrize(
    ("files", "arguments", "settings", "cause"),
    [
        ({"roles/public.toml": "denny = []"}, [], {}, "unknown key `denny`"),
        ({"askme.toml": "port = "}, [], {}, "askme.toml"),
        ({"askme.toml": "prot = 1"}, [], {}, "prot"),
        ({}, ["--notes", "nowhere"], {}, "nowhere"),
        ({}, ["--data", "notes/data"], {}, "among your notes"),
        ({}, [], {"DAILY_TOKENS": "many"}, "ASKME_DAILY_TOKENS"),
        ({}, [], {"PROVIDER": "gpt"}, "anthropic, openai, quote"),
        ({}, [], {"PROVIDER": "anthropic"}, "ASKME_API_KEY"),
    ],
)
def test_bad_input_gives_one_line_that_names_the_cause(tmp_path, files, arguments, settings, cause):
    site = Site(tmp_path, {"a.md": "Text."})
    write(tmp_path, files)
    done = site.run("serve", "--port", 0, *arguments, **settings)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert cause in done.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = Site(tmp_path, {}).run("serve", "--port", taken.getsockname()[1])
    assert "already in use" in done.stderr


def test_without_meilisearch_auto_says_how_to_get_it_and_insisting_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    site = Site(tmp_path, {"a.md": "Text."}, {"public": "allow = []"})
    assert "No Meilisearch was found" in site.run("serve", "--port", 0, "--search", "meilisearch").stderr
    with site.serving(SEARCH="auto"):
        assert "askme setup meilisearch" in site.log
        assert "publish: true" in site.log
        assert "Nothing is public here yet" in site.public.get("/").text


def test_a_key_in_the_environment_switches_nothing_on(tmp_path, model):
    model.script()
    answer = Site(tmp_path).json("ask", "What is Lantern?", ANTHROPIC_API_KEY="scripted-key", BASE_URL=model.url)
    assert answer["mode"] == "quote"
    assert model.requests == []


def test_ask_takes_a_role_and_works_beside_a_running_server(sample):
    assert sample.json("ask", "What is your notice period?")["abstained"]
    assert "three months" in sample.run("ask", "What is your notice period?", "--role", "recruiter").stdout
    assert "no role named" in sample.run("ask", "Hi", "--role", "boss").stderr


def test_check_tells_what_is_seen_why_and_what_is_wrong(tmp_path):
    notes = {
        "a.md": "One.\n\n[[nope]] [[h]] [[a#Nope]]",
        "h.md": "---\ndraft: true\n---\n",
        "bad.md": "---\na: b: c\n---\n",
    }
    done = Site(tmp_path, notes, {"public": 'allow = ["**"]\ndeny = ["jornal"]'}).run("check", "--role", "public")
    report = " ".join(done.stdout.split())
    for line in (
        'a rule 5: allow "**"',
        "h rule 1",
        "a.md:3 h",
        "a.md:3 nope",
        "a#Nope",
        "bad.md line 2",
        '"jornal" matches nothing',
    ):
        assert line in report


def test_the_sample_site_has_nothing_to_mend(sample):
    report = sample.run("check").stdout
    assert "sees 20 of 29" in report
    assert not any(word in report for word in ("Broken", "Warning", "skipped", "Links to hidden"))


def test_init_for_a_vault_publishes_nothing_and_writes_nothing_into_it(tmp_path):
    vault = Site(tmp_path / "old", {"a.md": "Text."})
    assert vault.run("init", "../new", "--notes", "notes").returncode == 0
    assert "already exists" in vault.run("init", "../new").stderr
    vault.folder = tmp_path / "new"
    assert "public sees 0 of 1" in vault.run("check").stdout
    assert [file.name for file in vault.notes.iterdir()] == ["a.md"]


def test_a_wheel_carries_all_that_it_needs(tmp_path):
    subprocess.run([ROOT / "scripts/uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    script = (
        "import corpus_server.bundled as b, corpus_server.cli as c, sys; assert 'installed' in str(b.ROOT);"
        "assert (b.ROOT / 'templates/base.html').exists() and (b.ROOT / 'static/site.js').exists(); c.main()"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed"), "ASKME_SEARCH": "sqlite"}

    def installed(*arguments, cwd):
        return subprocess.check_output([sys.executable, "-c", script, *arguments], cwd=cwd, env=environment)

    installed("init", "site", cwd=tmp_path)
    assert json.loads(installed("ask", "What is Lantern?", "--json", cwd=tmp_path / "site"))["citations"]


def test_a_site_with_no_roles_folder_shows_only_what_is_published(tmp_path):
    site = Site(tmp_path, {"a.md": "---\npublish: true\n---\nText.", "b.md": "Text."})
    shutil.rmtree(site.roles)
    assert "public sees 1 of 2" in site.run("check").stdout
    assert "no roles folder" in site.run("check", "--roles", "roles").stderr


def test_every_command_can_be_pointed_at_a_site_from_elsewhere(tmp_path):
    site = Site(tmp_path / "site", {"a.md": "I keep bees."})
    write(tmp_path, {"site/askme.toml": 'photo = "me.png"', "site/me.png": "", "other/b.md": "B.", "other/c.md": "C."})
    site.folder = tmp_path
    assert "bees" in site.json("ask", "Do you keep bees?", "--site", "site")["content"]
    assert "public sees 2 of 2" in site.run("check", "--site", "site", "--notes", "other").stdout
    assert not (tmp_path / ".askme").exists()
    commands = [*askme.commands.values(), *askme.commands["invite"].commands.values()]
    lacking = [command.name for command in commands if not any("--site" in flag.opts for flag in command.params)]
    assert all(isinstance(askme.commands[name], click.Group) for name in lacking)


def test_an_assistant_gets_whole_addresses_and_can_present_an_invite_in_the_path(sample):
    def search(path, query):
        call = {"name": "corpus_search", "arguments": {"query": query}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        return sample.visitor().post(path, json=message, headers={"Accept": "application/json, text/event-stream"})

    invite = sample.invite()
    hits = search(f"/i/{invite['token']}/mcp", "notice period").json()["result"]["structuredContent"]["hits"]
    assert hits[0]["url"] == f"{sample.url}/wiki/career/availability"
    assert "career/availability" not in search("/mcp", "notice period").text
    sample.run("invite", "revoke", invite["id"])
    assert search(f"/i/{invite['token']}/mcp", "notice period").status_code == 401
