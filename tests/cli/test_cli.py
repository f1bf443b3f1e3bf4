"""The commands, as an owner runs them."""

import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile

import click
import pytest
from harness import ROOT, Site, mentions, write
from scripted_model import Reply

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
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert cause in done.stderr


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = Site(tmp_path, {}).run("serve", "--port", taken.getsockname()[1])
    assert "already in use" in done.stderr


@pytest.fixture
def no_meilisearch(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def test_insisting_on_a_missing_meilisearch_fails(tmp_path, no_meilisearch):
    done = Site(tmp_path, {"a.md": "Text."}).run("serve", "--port", 0, "--search", "meilisearch")
    assert "No Meilisearch was found" in done.stderr


def test_without_meilisearch_the_log_says_how_to_get_it(tmp_path, no_meilisearch):
    with Site(tmp_path, {"a.md": "Text."}).serving(SEARCH="auto") as site:
        assert "askme setup meilisearch" in site.log


def test_a_site_with_nothing_public_says_so(tmp_path):
    with Site(tmp_path, {"a.md": "Text."}, {"public": "allow = []"}).serving() as site:
        assert "No note is public" in site.log
        assert "Nothing is public here yet" in site.public.get("/").text


def test_a_key_in_the_environment_switches_nothing_on(tmp_path, model):
    model.script()
    answer = Site(tmp_path).json("ask", "What is Lantern?", ANTHROPIC_API_KEY="scripted-key", BASE_URL=model.url)
    assert answer["mode"] == "quote"
    assert model.requests == []


def test_ask_is_public_by_default(sample):
    assert sample.json("ask", "What is your notice period?")["abstained"]


def test_ask_takes_a_role(sample):
    assert "three months" in sample.run("ask", "What is your notice period?", "--role", "recruiter").stdout


def test_ask_refuses_an_unknown_role(sample):
    assert "no role named" in sample.run("ask", "Hi", "--role", "boss").stderr


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """What `check` prints for a site with one fault of each kind, with single spaces."""
    notes = {
        "a.md": "One.\n\n[[nope]] [[h]] [[a#Nope]]",
        "h.md": "---\ndraft: true\n---\n",
        "bad.md": "---\na: b: c\n---\n",
    }
    site = Site(tmp_path_factory.mktemp("site"), notes, {"public": 'allow = ["**"]\ndeny = ["jornal"]'})
    return " ".join(site.run("check", "--role", "public").stdout.split())


@pytest.mark.parametrize("line", ['a rule 5: allow "**"', "h rule 1"])
def test_check_gives_the_rule_that_decides_each_note(report, line):
    assert line in report


@pytest.mark.parametrize("line", ["a.md:3 h", "a.md:3 nope", "a#Nope", "bad.md line 2", '"jornal" matches nothing'])
def test_check_says_where_each_fault_is(report, line):
    assert line in report


def test_the_sample_site_has_nothing_to_mend(sample):
    report = sample.run("check").stdout
    assert "sees 20 of 29" in report
    assert mentions(report, "Broken", "Warning", "skipped", "Links to hidden") == []


@pytest.fixture
def vault(tmp_path):
    """A folder of notes, for which `init` has made a site beside it."""
    vault = Site(tmp_path / "old", {"a.md": "Text."})
    assert vault.run("init", "../new", "--notes", "notes").returncode == 0
    return vault


def test_init_for_a_vault_publishes_nothing(vault):
    assert "public sees 0 of 1" in vault.run("check", "--site", "../new").stdout


def test_init_writes_nothing_into_a_vault(vault):
    vault.run("check", "--site", "../new")
    assert [file.name for file in vault.notes.iterdir()] == ["a.md"]


def test_init_does_not_write_over_a_site(vault):
    assert "already exists" in vault.run("init", "../new").stderr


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


def test_a_roles_folder_that_is_named_must_exist(tmp_path):
    site = Site(tmp_path, {"a.md": "Text."})
    shutil.rmtree(site.roles)
    assert "no roles folder" in site.run("check", "--roles", "roles").stderr


def test_a_command_can_be_pointed_at_a_site_from_elsewhere(tmp_path):
    site = Site(tmp_path / "site", {"a.md": "I keep bees."})
    write(tmp_path, {"site/askme.toml": 'photo = "me.png"', "site/me.png": "", "other/b.md": "B.", "other/c.md": "C."})
    site.folder = tmp_path
    assert "bees" in site.json("ask", "Do you keep bees?", "--site", "site")["content"]
    assert "public sees 2 of 2" in site.run("check", "--site", "site", "--notes", "other").stdout
    assert not (tmp_path / ".askme").exists()


def test_every_command_takes_the_site_flag():
    for command in [*askme.commands.values(), *askme.commands["invite"].commands.values()]:
        if not isinstance(command, click.Group):
            assert any("--site" in flag.opts for flag in command.params), command.name


def test_doctor_says_how_to_mend_a_refused_key(sample, model):
    model.script(Reply(status=401))
    done = sample.run("doctor", **model.environment("openai"))
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["ok"] * 5 + ["MEND", "ok"]
    assert done.returncode == 1
    assert "ASKME_API_KEY" in done.stdout
