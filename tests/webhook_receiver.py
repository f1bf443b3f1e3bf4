"""A receiver of webhooks on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SECRET = "a-signing-secret"


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(
                (self.path, dict(self.headers), self.rfile.read(int(self.headers["content-length"])))
            )
            status = server.statuses.pop(0) if server.statuses else 200
            if status == "stall":
                server.released.wait(30)
            elif status != "drop":
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received = []
        server.statuses = []
        server.released = threading.Event()
        server.settings = {"WEBHOOK_URL": f"http://127.0.0.1:{server.server_port}/hook", "WEBHOOK_SECRET": SECRET}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()
