"""Why a model could not be downloaded, against a hub on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import MODELS, Site


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.tokens.append(self.headers["authorization"])
        self.send_response(self.server.status)
        self.send_header("ratelimit", '"resolvers";r=0;t=0')
        self.send_header("content-length", "0")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.tokens = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def fetch(tmp_path):
    return Site(tmp_path, {}).run("setup", "models", MODELS_DIR=tmp_path / "models", **MODELS).stderr


def test_a_hub_that_limits_requests_is_named_and_gets_no_token(tmp_path, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_stale")
    hub.status = 429
    assert "too many requests" in fetch(tmp_path)
    assert set(hub.tokens) == {None}


def test_offline_mode_is_named(tmp_path, hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE is set" in fetch(tmp_path)
