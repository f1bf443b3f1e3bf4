"""A receiver of webhooks on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SECRET = "a-signing-secret"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.append((self.path, dict(self.headers), body))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == "stall":
            self.server.released.wait(30)
        elif status != "drop":
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def webhook_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.settings = {"WEBHOOK_URL": f"http://127.0.0.1:{server.server_port}/hook", "WEBHOOK_SECRET": SECRET}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def receiver(webhook_server):
    """The server, with nothing received yet. It replies with `statuses` in turn, which may be "stall" or "drop"."""
    webhook_server.received = []
    webhook_server.statuses = []
    webhook_server.released = threading.Event()
    yield webhook_server
    webhook_server.released.set()
