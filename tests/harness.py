"""Real sites for tests: a folder, a server process over it, and visitors."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import psutil
from click.testing import CliRunner
from forking import Forked

from corpus_server.cli import askme

ROOT = Path(__file__).parent.parent
MODELS = {"LOCAL_MODELS": "true"}
ALL = 'allow = ["**"]'
ASKME = [sys.executable, "-m", "corpus_server"]


def write(folder, files):
    for name, content in files.items():
        file = Path(folder) / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


def eventually(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.05)
    return result


class Site:
    def __init__(self, folder, notes=None, roles=None):
        """The sample site, unless notes are given."""
        self.folder = Path(folder)
        self.notes, self.roles, self.data = (self.folder / name for name in ("notes", "roles", ".askme"))
        if notes is None:
            shutil.copytree(ROOT / "notes", self.notes)
            shutil.copytree(ROOT / "roles", self.roles)
        else:
            self.notes.mkdir(parents=True)
            write(self.notes, notes)
            write(self.roles, {f"{name}.toml": text for name, text in (roles or {"public": ALL}).items()})
        self._visitors = []

    def environment(self, settings):
        chosen = {"SEARCH": "sqlite", "RATE_LIMIT": "off", "LOCAL_MODELS": "false", **settings}
        return os.environ | {name if "_API_" in name else f"ASKME_{name}": str(chosen[name]) for name in chosen}

    def run(self, *arguments, **settings):
        arguments = list(map(str, arguments))
        with tempfile.TemporaryDirectory() as folder:
            outputs = [Path(folder, name) for name in ("stdout", "stderr")]
            code = Forked(arguments, self.folder, self.environment(settings), outputs).wait()
            return subprocess.CompletedProcess(arguments, code, *(file.read_text() for file in outputs))

    def json(self, *arguments, **settings):
        done = self.run(*arguments, "--json", **settings)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def printed(self, *arguments):
        """A command's output. It runs in this process, which is quicker still than a fork."""
        arguments = map(str, [*arguments, "--site", self.folder])
        done = CliRunner().invoke(askme, list(arguments), env=self.environment({}), catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        return done.stdout

    def invite(self, role="recruiter", *flags):
        return json.loads(self.printed("invite", "create", "--role", role, *flags, "--json"))

    def sql(self, query, *parameters):
        with closing(sqlite3.connect(self.data / "state.db", timeout=10)) as connection, connection:
            return connection.execute(query, parameters).fetchall()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self, port=0, *, wait_for_models=True, forked=True, **settings):
        """Unless `forked`, it starts and ends as an owner's does, in an interpreter of its own."""
        arguments = ["serve", "--port", str(port)]
        environment = self.environment(settings)
        log = self.folder / "log"
        with log.open("w") as stderr:
            if forked:
                self.process = Forked(arguments, self.folder, environment, [Path(os.devnull), log])
            else:
                self.process = subprocess.Popen([*ASKME, *arguments], cwd=self.folder, env=environment, stderr=stderr)
        eventually(lambda: "Serving" in self.log or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.log
        self.port = int(re.search(r"Serving .*127\.0\.0\.1:(\d+)", self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.public = self.visitor()
        if wait_for_models:
            self.settled()
        return self

    def settled(self):
        """The state of the local models, once they are no longer loading."""
        eventually(lambda: self.public.get("/healthz").json()["models"] != "loading", 120)
        return self.public.get("/healthz").json()["models"]

    def stop(self, *, kill=False):
        while self._visitors:
            self._visitors.pop().close()
        self.process.kill() if kill else self.process.terminate()
        return self.process.wait(30)

    @contextmanager
    def serving(self, **settings):
        try:
            yield self.start(**settings)
        finally:
            self.stop()

    def visitor(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._visitors.append(Visitor(base_url=self.url, headers=headers, timeout=40, verify=False, trust_env=False))
        return self._visitors[-1]

    def children(self, name=""):
        return [child for child in psutil.Process(self.process.pid).children() if name in " ".join(child.cmdline())]


def events(lines):
    fields = {}
    for line in lines:
        if line:
            fields.update([line.partition(": ")[::2]])
        elif "event" in fields:
            yield int(fields["id"]), fields["event"], json.loads(fields["data"])
            fields = {}


class Visitor(httpx.Client):
    conversation = None

    def begin(self):
        self.conversation = "/api/conversations/" + self.post("/api/conversations").raise_for_status().json()["id"]
        return self

    def send_question(self, question, headers=None, **more):
        if not self.conversation:
            self.begin()
        return self.post(f"{self.conversation}/turns", json={"question": question, **more}, headers=headers)

    def events(self, question, **more):
        return list(events(self.send_question(question, **more).raise_for_status().text.split("\n")))

    def ask(self, question, **more):
        return self.events(question, **more)[-1][2]

    @contextmanager
    def asking(self, question):
        with self.stream("POST", f"{self.begin().conversation}/turns", json={"question": question}) as response:
            yield events(response.raise_for_status().iter_lines())

    def turns(self):
        return self.get(self.conversation).raise_for_status().json()["turns"]

    def tool(self, name, /, **arguments):
        return self.post(f"/api/tools/corpus_{name}", json=arguments).raise_for_status().json()

    def rpc(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        accept = {"Accept": "application/json, text/event-stream"}
        return self.post("/mcp", json=message, headers=accept).json()["result"]

    def found(self, query, **arguments):
        return [hit["path"] for hit in self.tool("search", query=query, **arguments)["hits"]]

    def sees(self, path):
        return self.get(f"/wiki/{path}", follow_redirects=True).status_code == 200


def login_link(site):
    return site.printed("login").strip()


def signed_in(site):
    owner = site.visitor()
    owner.get(login_link(site))
    return owner
