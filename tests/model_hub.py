"""A model hub on loopback, and folders that hold only some of the models."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corpus_server.inference.store import ModelStore


class Hub(BaseHTTPRequestHandler):
    """Serves every file as a few wrong bytes, once it is allowed to answer."""

    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.server.may_answer.wait(60)
        self.send_response(self.server.status)
        for name, value in {"X-Repo-Commit": "0" * 40, "ETag": '"1"', "Content-Length": "2"}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        server.status = 200
        server.may_answer = threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.may_answer.set()
        server.shutdown()


def folder_with(tmp_path, *sources):
    """Each is a link to the installed model."""
    store = ModelStore(str(tmp_path / "models"))
    store.folder.mkdir()
    for source in sources:
        store.place_of(source).symlink_to(ModelStore("").place_of(source))
    return store
