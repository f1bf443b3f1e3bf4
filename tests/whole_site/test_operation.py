"""The schema, the log, the spans and the manual."""

import json
import re
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import ROOT, Site, write
from scripted_model import Reply

from corpus_server.web import ROUTES, console

BUILT = "I built Lantern in 2019 {catalogue search I built}. "
MANUAL = "".join(file.read_text() for file in (ROOT / "docs").rglob("*.md"))


def test_no_generated_request_is_a_server_error(sample, tmp_path):
    visitor = sample.visitor()
    turn = visitor.events("What is Lantern?")[0][2]["turn"]
    known = f'[parameters]\nconversation_id = "{visitor.conversation.rpartition("/")[2]}"\nturn_id = "{turn}"\nname = "corpus_search"'
    write(tmp_path, {"schemathesis.toml": known})
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    command += [f"{sample.url}/api/schema/openapi.json", "--checks", "not_a_server_error", "--seed", "1", "-n", "15"]
    command += ["--phases", "coverage,fuzzing", "--exclude-name", "DELETE /api/conversations/{conversation_id}"]
    command += ["-H", f"Cookie: askme_visitor={visitor.cookies['askme_visitor']}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
    assert "Traceback" not in sample.log


def test_the_log_is_json_without_secrets_and_spans_are_exported(tmp_path, model):
    spans = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            spans.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

    model.script(BUILT, Reply(status=400))
    with ThreadingHTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        settings = {"LOG_FORMAT": "json", "OTLP_URL": f"http://127.0.0.1:{collector.server_port}/v1/traces"}
        with Site(tmp_path).serving(**model.environment(), **settings) as site:
            for _ in range(2):
                site.public.ask("When did you build Lantern?")
        collector.shutdown()
    assert [json.loads(line).get("event") for line in site.log.splitlines()].count("answer") == 2
    assert "[secret]" in site.log
    assert "scripted-key" not in site.log
    assert all(name in b"".join(spans) for name in (b"turn", b"tool corpus_search", b"model call"))
    assert b"Lantern" not in b"".join(spans)


def test_the_reference_pages_are_as_the_code_says():
    pages = runpy.run_path(str(ROOT / "scripts/write_reference.py"))["pages"]()
    assert {page: page.read_text() for page in pages} == pages, "run scripts/write_reference.py"


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")):
        for file, heading in re.findall(r"\]\(([\w/.-]*)(?:#([\w-]+))?\)", re.sub("`.*?`", "", page.read_text())):
            target = page.parent / file if file else page
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text()) if heading and target.exists() else []
            if not target.exists() or heading not in (
                "",
                *(re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings),
            ):
                broken.append((page.name, file, heading))
    assert broken == []


API = [path for handler in ROUTES if handler not in console.ROUTES for path in handler.paths if path.startswith("/api")]


def test_the_manual_has_every_route():
    names = {"turn_id": "TURN", "conversation_id": "ID", "proposal_id": "ID", "name": "NAME"}
    written = (re.sub(r"\{(\w+):str}", lambda found: names[found[1]], path) for path in API)
    assert [path for path in written if path not in MANUAL] == []
