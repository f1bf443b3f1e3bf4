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
from typing import NamedTuple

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
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while True:
        result = condition()
        if result:
            return result
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.05)


def mentions(text, *phrases):
    """Return those of the phrases that the text has."""
    return [phrase for phrase in phrases if phrase in text]


class Site:
    def __init__(self, folder, notes=None, roles=None):
        """Write a site into the folder: the sample site, unless notes are given."""
        self.folder = Path(folder)
        self.notes = self.folder / "notes"
        self.roles = self.folder / "roles"
        self.data = self.folder / ".askme"
        if notes is None:
            shutil.copytree(ROOT / "notes", self.notes)
            shutil.copytree(ROOT / "roles", self.roles)
        else:
            self.notes.mkdir(parents=True)
            write(self.notes, notes)
            roles = roles or {"public": ALL}
            write(self.roles, {f"{name}.toml": text for name, text in roles.items()})
        self._visitors = []

    def owners_files(self):
        """Return the content of each note, role and settings file."""
        paths = [*self.notes.rglob("*"), *self.roles.iterdir(), *self.folder.glob("*.toml")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def environment(self, settings):
        """Return the environment for a command. Settings get the prefix `ASKME_`, except the providers' own keys."""
        chosen = {"SEARCH": "sqlite", "RATE_LIMIT": "off", "LOCAL_MODELS": "false", **settings}
        environment = dict(os.environ)
        for name, value in chosen.items():
            variable = name if "_API_" in name else f"ASKME_{name}"
            environment[variable] = str(value)
        return environment

    def run(self, *arguments, **settings):
        """Run a command in a process of its own, and return its status and output."""
        arguments = list(map(str, arguments))
        with tempfile.TemporaryDirectory() as folder:
            outputs = [Path(folder, name) for name in ("stdout", "stderr")]
            code = Forked(arguments, self.folder, self.environment(settings), outputs).wait()
            return subprocess.CompletedProcess(arguments, code, *(file.read_text() for file in outputs))

    def json(self, *arguments, **settings):
        done = self.run(*arguments, "--json", **settings)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def output_of(self, *arguments):
        """Return a command's output. It runs in this process, which is quicker still than a fork.

        A command that starts an event loop needs `run` in a file that has browser tests, as Playwright keeps one running.
        """
        arguments = map(str, [*arguments, "--site", self.folder])
        done = CliRunner().invoke(askme, list(arguments), env=self.environment({}), catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        return done.stdout

    def invite(self, role="recruiter", *flags):
        return json.loads(self.output_of("invite", "create", "--role", role, *flags, "--json"))

    def sql(self, query, *parameters):
        with closing(sqlite3.connect(self.data / "state.db", timeout=10)) as connection, connection:
            return connection.execute(query, parameters).fetchall()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self, port=0, *, wait_for_models=True, forked=True, **settings):
        """Start the server. Unless `forked`, it starts and ends as an owner's does, in an interpreter of its own."""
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
        """Wait until the local models are no longer loading, and return their state."""
        eventually(lambda: self.public.get("/healthz").json()["models"] != "loading", 120)
        return self.public.get("/healthz").json()["models"]

    def stop(self, *, kill=False):
        while self._visitors:
            self._visitors.pop().close()
        if kill:
            self.process.kill()
        else:
            self.process.terminate()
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

    def invited(self, role="recruiter", *flags):
        """Return a visitor with a new invite."""
        return self.visitor(self.invite(role, *flags)["token"])

    def last_trace(self):
        """Return the stored trace of the latest turn."""
        return json.loads(self.sql("SELECT trace_json FROM turns ORDER BY created DESC LIMIT 1")[0][0])

    def children(self, name=""):
        return [child for child in psutil.Process(self.process.pid).children() if name in " ".join(child.cmdline())]


class Event(NamedTuple):
    id: int
    name: str
    data: dict


def events(lines):
    """Yield the server-sent events in these lines."""
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "event" in fields:
            yield Event(int(fields["id"]), fields["event"], json.loads(fields["data"]))
            fields = {}


def streamed_text(events):
    return "".join(event.data["text"] for event in events if event.name == "text")


def cited_paths(answer):
    return [citation["path"] for citation in answer["citations"]]


class Visitor(httpx.Client):
    """A browser without scripts. It keeps its cookies and its current conversation."""

    conversation_url = None

    def begin(self):
        self.conversation_url = "/api/conversations/" + self.post("/api/conversations").raise_for_status().json()["id"]
        return self

    def send_question(self, question, headers=None, **more):
        if not self.conversation_url:
            self.begin()
        return self.post(f"{self.conversation_url}/turns", json={"question": question, **more}, headers=headers)

    def events(self, question, **more):
        return list(events(self.send_question(question, **more).raise_for_status().text.split("\n")))

    def ask(self, question, **more):
        """Return the data of the turn's closing event."""
        return self.events(question, **more)[-1].data

    @contextmanager
    def asking(self, question):
        """Ask in a new conversation, and give the events as they come."""
        with self.stream("POST", f"{self.begin().conversation_url}/turns", json={"question": question}) as response:
            yield events(response.raise_for_status().iter_lines())

    def turns(self):
        return self.get(self.conversation_url).raise_for_status().json()["turns"]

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
    return site.output_of("login").strip()


def signed_in(site):
    owner = site.visitor()
    owner.get(login_link(site))
    return owner


def csrf(owner):
    """Return the token that the console's forms carry for this signed-in owner."""
    return re.search(r'name="csrf" value="(\w+)"', owner.get("/admin/invites").text)[1]
