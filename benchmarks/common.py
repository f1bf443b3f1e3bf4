"""What the benchmarks share: a site over an evaluation set, in this process or as a server."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from msgspec.structs import replace

from corpus_server.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "benchmarks/data"
sys.path.append(str(ROOT / "tests"))  # for the scripted provider and the visitor


def lines_of(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text().splitlines()]


@contextmanager
def open_to_all(notes: Path, **settings) -> Iterator[Settings]:
    """Give the settings of a site in which the public reads every note."""
    with tempfile.TemporaryDirectory() as folder:
        roles = Path(folder) / "roles"
        roles.mkdir()
        (roles / "public.toml").write_text('allow = ["**"]')
        yield Settings(notes=str(notes.resolve()), roles=str(roles), data=f"{folder}/data", **settings)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command: list[str], port: int, path: str, **variables: str) -> Iterator[subprocess.Popen]:
    """Run a process, and give it once it answers on loopback. It gets none of this shell's keys."""
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    with tempfile.TemporaryDirectory() as cwd, httpx.Client() as client:
        process = subprocess.Popen(command, env=environment | variables, cwd=cwd, stderr=subprocess.DEVNULL)
        try:
            for _ in range(30_000):
                if process.poll() is not None:
                    raise SystemExit(f"{' '.join(command)} ended")
                try:
                    client.get(f"http://127.0.0.1:{port}{path}")
                    break
                except httpx.TransportError:
                    time.sleep(0.02)
            yield process
        finally:
            process.terminate()
            process.wait()


@contextmanager
def serving(settings: Settings, **variables: str) -> Iterator[tuple[str, subprocess.Popen]]:
    """Run `askme serve`, and give its address and process once its models have loaded."""
    port = free_port()
    folders = ["--notes", settings.notes, "--roles", settings.roles, "--data", settings.data]
    command = [
        sys.executable,
        "-m",
        "corpus_server",
        "serve",
        *folders,
        "--port",
        str(port),
        "--search",
        settings.search,
    ]
    variables = {"ASKME_LOCAL_MODELS": str(settings.local_models).lower(), "ASKME_RATE_LIMIT": "off"} | variables
    with listening(command, port, "/healthz", **variables) as process:
        while httpx.get(f"http://127.0.0.1:{port}/healthz").json()["models"] == "loading":
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}", process


@contextmanager
def site_with_provider(notes: Path, model, *, roles=None, data=None, local_models=True, **variables: str):
    """Give a visitor to a server whose provider is `model`, with no limit on tokens."""
    from harness import Visitor

    with open_to_all(notes, search="sqlite", local_models=local_models) as settings:
        settings = replace(settings, roles=str(roles or settings.roles), data=str(data or settings.data))
        variables = model.environment(second_opinion="auto") | {"DAILY_TOKENS": "1000000000"} | variables
        with (
            serving(settings, **{f"ASKME_{name}": value for name, value in variables.items()}) as (url, _),
            Visitor(base_url=url, timeout=60, trust_env=False) as visitor,
        ):
            yield visitor


def report(name: str, ours: float, baseline: float, unit: str, target: str) -> None:
    print(
        f"{name}: {ours:.2f} {unit} against {baseline:.2f} {unit} = {ours / baseline:.2f}x (target {target})",
        flush=True,
    )
