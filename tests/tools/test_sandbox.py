"""The tool process: what it cannot do, and how the server keeps it going."""

import asyncio
import json
import os
import socket
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import Site

from corpus_server.access.scope import Audience
from corpus_server.errors import AskmeError
from corpus_server.search.finder import Finder
from corpus_server.settings import Settings
from corpus_server.site import check_confinement
from corpus_server.tools.gateway import Gateway
from corpus_server.tools.handlers import Tools
from corpus_server.tools.sandbox import command

# Enters the sandbox as the tool process does, then tries each way out.
PROBE = """
import asyncio, json, os, socket, subprocess, sys, threading
from retrieval_mcp.__main__ import enter

folder, tcp, udp, victim = sys.argv[1], *map(int, sys.argv[2:])
ATTEMPTS = {
    "read": lambda: open(f"{folder}/note.md").read(),
    "list": lambda: os.listdir(folder),
    "write": lambda: open(f"{folder}/new", "w"),
    "truncate": lambda: os.truncate(f"{folder}/note.md", 0),
    "delete": lambda: os.unlink(f"{folder}/note.md"),
    "environ": lambda: open(f"/proc/{victim}/environ").read(),
    "tcp": lambda: socket.create_connection(("127.0.0.1", tcp)),
    "udp": lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", udp)),
    "unix": lambda: socket.socket(socket.AF_UNIX).connect(f"{folder}/other"),
    "program": lambda: subprocess.run(["/bin/true"]),
    "exec": lambda: os.execv("/bin/true", ["true"]),
    "fork": lambda: os.fork() or os._exit(0),
    "signal": lambda: os.kill(victim, 0),
}

def attempt_all(results):
    for name, attempt in ATTEMPTS.items():
        try:
            attempt()
            results[name] = "allowed"
        except PermissionError:
            results[name] = "refused"

async def main():
    await enter(f"{folder}/host")
    here = {}
    in_thread = {}
    attempt_all(here)
    thread = threading.Thread(target=attempt_all, args=[in_thread])
    thread.start()
    thread.join()
    os.write(1, json.dumps([here, in_thread, dict(os.environ)]).encode())
    os._exit(0)

asyncio.run(main())
"""


def test_from_inside_nothing_can_be_read_reached_or_started():
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(f"{folder}/host", family=socket.AF_UNIX) as host,
        socket.create_server(f"{folder}/other", family=socket.AF_UNIX),
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        Path(folder, "note.md").write_text("Secret.")
        targets = map(str, (tcp.getsockname()[1], udp.getsockname()[1], os.getpid()))
        done = subprocess.run(command("-c", PROBE, folder, *targets), input=b"", capture_output=True)
        assert done.returncode == 0, done.stderr
        here, in_thread, environment = json.loads(done.stdout)
        assert list(here.values()) == ["refused"] * 13
        assert in_thread == here
        assert environment == {}
        with host.accept()[0] as connection:
            assert b"landlock+seccomp" in connection.recv(100)


def test_the_servers_tool_process_is_confined(sample):
    (child,) = sample.children("retrieval_mcp")
    assert "Seccomp:\t2" in Path(f"/proc/{child.pid}/status").read_text()
    assert sample.public.get("/healthz").json()["sandbox"] == "landlock+seccomp"


def test_the_servers_tool_process_has_no_environment(sample):
    (child,) = sample.children("retrieval_mcp")
    assert child.environ() == {}


def test_it_is_restarted_when_it_dies(tmp_path):
    with Site(tmp_path, {"a.md": "I keep bees."}).serving() as site:
        (child,) = site.children("retrieval_mcp")
        child.kill()
        assert site.public.found("bees") == ["a"]
        assert [other.pid for other in site.children("retrieval_mcp")] != [child.pid]


def test_only_a_real_grant_opens_a_call_and_only_once(library_of):
    library = library_of({"a.md": "Text."})
    gateway = Gateway(Tools(Finder(library, None, None)), library.scope)

    async def errors_for(*grants):
        ours, theirs = socket.socketpair()
        serving = asyncio.create_task(gateway.serve(*await asyncio.open_connection(sock=theirs)))
        reader, writer = await asyncio.open_connection(sock=ours)
        writer.write(b'{"confinement": "none"}\n')
        errors = []
        for grant in grants:
            writer.write(json.dumps({"id": 1, "grant": grant, "tool": "corpus_list", "arguments": {}}).encode() + b"\n")
            errors.append((json.loads(await reader.readline())["error"] or [None])[0])
        writer.close()
        await serving
        return errors

    with gateway.grant(Audience()) as grant:
        assert asyncio.run(errors_for("made-up", grant, grant)) == ["denied", None, "denied"]
    gateway.close()


def test_an_unconfined_process_is_reported(caplog):
    check_confinement(SimpleNamespace(confinement="none"), Settings())
    assert "not confined" in caplog.text


def test_a_setting_makes_an_unconfined_process_fatal():
    with pytest.raises(AskmeError, match="not confined"):
        check_confinement(SimpleNamespace(confinement="none"), Settings(require_sandbox=True))
