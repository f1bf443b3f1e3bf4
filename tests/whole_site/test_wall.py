"""For generated vaults and roles, nothing hidden appears in any route, tool, stream or model request.

More than that: a visitor gets the very same with the hidden material there and with it gone.
"""

import json
import random
import re
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from crawling import crawl
from generated_vault import MARKER, NOTE_COUNT, UNLISTED, generate
from harness import MODELS, Site, eventually, write
from scripted_model import ScriptedModel


@pytest.fixture(scope="module", params=["sqlite", "meilisearch"])
def served(request, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"), {})
    menu = "".join(f'N{number} = "n{number}"\n' for number in range(NOTE_COUNT))
    write(site.folder, {"askme.toml": f"[navigation]\n{menu}"})
    with (
        closing(ScriptedModel()) as model,
        site.serving(SEARCH=request.param, **MODELS, **model.environment(second_opinion="on")),
    ):
        yield site, model


def replace_notes(site, files):
    """Put these files in place of all the notes, and wait until the site has read them."""
    for old in [file for file in site.notes.rglob("*") if file.is_file()]:
        old.unlink()
    write(site.notes, files)
    # Written last, this note shows that the rest has been read. It ends as it always does, to change no reply.
    for text in ("Reading.", "Ready."):
        write(site.notes, {"zz.md": f"---\npublish: true\n---\n{text}"})
        eventually(lambda text=text: text in site.public.get("/wiki/zz").text)
    assert site.settled() == "ready"
    time.sleep(0.5)  # Meilisearch may take in the last note later, and until then SQLite answers


def prepare_from_a_hidden_note(site):
    questions = ["Common harbour?", f"Common harbour {MARKER}?"]
    line = {"path": "their-page", "quote": "Common harbour", "questions": questions, "approved": questions}
    write(site.folder, {"prepared.jsonl": json.dumps(line)})
    assert "Loaded 1 " in site.run("prepare", "--from", "prepared.jsonl").stdout


@pytest.fixture(scope="module")
def crawled(served):
    """What visitors are given on four generated vaults: with all of each there, and with only what they may read."""
    site, model = served
    results = []
    for seed, role in enumerate(["public", "guest", "public", "guest"]):
        vault = generate(random.Random(seed), role)
        write(site.roles, vault.role_files())
        replace_notes(site, vault.files)
        prepare_from_a_hidden_note(site)
        assert MARKER in site.invited(role, "--home", "their-page").get("/").text
        visitor = site.invited(role) if role == "guest" else site.visitor()
        found = {match["path"] for match in visitor.tool("grep", pattern="harbour")["matches"]}
        whole = crawl(visitor, model, vault)
        replace_notes(site, vault.readable_files)
        results.append(SimpleNamespace(vault=vault, found=found, whole=whole, bare=crawl(visitor, model, vault)))
    return results


@pytest.fixture(params=range(4), ids="seed {}".format)
def result(request, crawled):
    return crawled[request.param]


def test_the_role_finds_just_what_the_six_rules_say(result):
    assert len(result.vault.listed_paths) in range(1, NOTE_COUNT)
    assert result.found == set(result.vault.listed_paths)


def test_the_crawl_reaches_the_model_the_fit_and_the_timeline(result):
    assert "plain" in result.whole.steady["the model"]
    assert 'class="tally"' in result.whole.steady["GET /wiki/n0 {}"]
    assert "Firmplain" in result.whole.steady["What was your first job?"]


def test_no_marker_gets_out(result):
    everything = "\n".join([*result.whole.steady.values(), *result.whole.changing.values()]).lower()
    assert re.findall(rf".{{0,60}}{MARKER}.{{0,20}}", everything) == []


def test_an_unlisted_note_is_only_at_its_own_addresses(result):
    given = [*result.whole.steady.items(), *result.whole.changing.items()]
    requests = [asked for asked, text in given if UNLISTED in text]
    assert requests
    assert [asked for asked in requests if not re.match(r"GET \S*(/n\d+|\.svg|/preview) ", asked)] == []


def test_hidden_material_changes_nothing(result):
    for asked, text in result.whole.steady.items():
        assert text == result.bare.steady[asked], asked
