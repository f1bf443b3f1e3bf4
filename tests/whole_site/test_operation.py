"""The schema, the log, the spans and the manual."""

import json
import re
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from harness import ROOT, Site, write
from scripted_model import Reply

from corpus_server.web import ROUTES, console

BUILT = "I built Lantern in 2019 {catalogue search I built}. "
MANUAL = "".join(file.read_text() for file in (ROOT / "docs").rglob("*.md"))


def test_no_generated_request_is_a_server_error(sample, tmp_path):
    visitor = sample.visitor()
    turn = visitor.events("What is Lantern?")[0].data["turn"]
    known = f'[parameters]\nconversation_id = "{visitor.conversation_url.rpartition("/")[2]}"\nturn_id = "{turn}"\nname = "corpus_search"'
    write(tmp_path, {"schemathesis.toml": known})
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    command += [f"{sample.url}/api/schema/openapi.json", "--checks", "not_a_server_error", "--seed", "1", "-n", "15"]
    command += ["--phases", "coverage,fuzzing", "--exclude-name", "DELETE /api/conversations/{conversation_id}"]
    command += ["-H", f"Cookie: askme_visitor={visitor.cookies['askme_visitor']}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
    assert "Traceback" not in sample.log


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.spans += self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, model):
    """The JSON log and the exported spans of one good turn, and of one whose provider repeats the key in an error."""
    model.script(BUILT, Reply(status=400))
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as collector:
        collector.spans = b""
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        settings = {"LOG_FORMAT": "json", "OTLP_URL": f"http://127.0.0.1:{collector.server_port}/v1/traces"}
        with Site(tmp_path_factory.mktemp("site")).serving(**model.environment(), **settings) as site:
            for _ in range(2):
                site.public.ask("When did you build Lantern?")
        collector.shutdown()
    return SimpleNamespace(log=site.log, spans=collector.spans)


def test_the_log_has_a_line_of_json_for_each_answer(recorded):
    assert [json.loads(line).get("event") for line in recorded.log.splitlines()].count("answer") == 2


def test_the_log_has_no_secret(recorded):
    assert "[secret]" in recorded.log
    assert "scripted-key" not in recorded.log


@pytest.mark.parametrize("name", [b"turn", b"tool corpus_search", b"model call"])
def test_each_step_is_a_span(recorded, name):
    assert name in recorded.spans


def test_no_span_has_a_visitors_words(recorded):
    assert b"Lantern" not in recorded.spans


def test_the_reference_pages_are_as_the_code_says():
    pages = runpy.run_path(str(ROOT / "scripts/write_reference.py"))["pages"]()
    assert {page: page.read_text() for page in pages} == pages, "run scripts/write_reference.py"


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_link_in_the_manual_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")):
        outside_code = re.sub("`.*?`", "", page.read_text())
        for file, anchor in re.findall(r"\]\(([\w/.-]*)(?:#([\w-]+))?\)", outside_code):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                assert anchor in anchors_of(target), f"{page.name} links to {file}#{anchor}"


def test_the_manual_has_every_route():
    placeholders = {"turn_id": "TURN", "conversation_id": "ID", "proposal_id": "ID", "name": "NAME"}
    for handler in ROUTES:
        for path in handler.paths:
            if path.startswith("/api") and handler not in console.ROUTES:
                assert re.sub(r"\{(\w+):str}", lambda found: placeholders[found[1]], path) in MANUAL
