"""A loopback server that speaks both providers' streaming protocols, and says what it is told to."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """In `text`, `{some words}` becomes the marker of the passage that holds those words."""

    text: str = ""
    tools: list = field(default_factory=list)  # (name, arguments)
    status: int = 200
    stop: str | None = None
    cut: bool = False
    hold: threading.Event | None = None  # waited for after the text
    seconds: float = 0.0


def text_of(value):
    if isinstance(value, dict):
        return "\n".join(map(text_of, value.values()))
    return "\n".join(map(text_of, value)) if isinstance(value, list) else str(value)


def passages(request):
    return {int(n): body for n, body in re.findall(r'<passage n="(\d+)"(.*?)</passage>', text_of(request), re.S)}


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *replies):
        """The last reply is repeated."""
        self.replies = [Reply(reply) if isinstance(reply, str) else reply for reply in replies or ["Hello."]]
        self.requests, self.headers = [], []
        self.abandoned = threading.Event()

    def environment(self, provider="anthropic"):
        return {"PROVIDER": provider, "BASE_URL": self.url, "API_KEY": "scripted-key", "MODEL": "scripted"}

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        model = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = model.replies.pop(0) if len(model.replies) > 1 else model.replies[0]
        abandoned = model.abandoned
        model.requests.append(request)
        model.headers.append({name.lower(): value for name, value in self.headers.items()})
        self.send_response(reply.status)
        self.send_header("content-type", "text/event-stream" if reply.status == 200 else "application/json")
        self.send_header("retry-after", "3600")
        self.end_headers()
        if reply.status != 200:
            self.wfile.write(json.dumps({"error": {"type": "error", "message": "refused scripted-key"}}).encode())
            return
        shown = passages(request)
        text = re.sub(r"\{(.+?)\}", lambda m: f"[{next(n for n in shown if m[1] in shown[n])}]", reply.text)
        pieces = [text[start : start + 12] for start in range(0, len(text), 12)]
        try:
            (self.anthropic if self.path.endswith("/messages") else self.openai)(reply, pieces)
        except OSError:
            abandoned.set()

    def send(self, data):
        name = f"event: {data['type']}\n" if "type" in data else ""
        self.wfile.write(f"{name}data: {json.dumps(data)}\n\n".encode())

    def pause(self, reply):
        time.sleep(reply.seconds)
        for _ in range(600):
            if not reply.hold or reply.hold.wait(0.05):
                return
            self.wfile.write(b": waiting\n\n")

    def anthropic(self, reply, pieces):
        usage = {"input_tokens": 90, "cache_read_input_tokens": 10, "output_tokens": 1}
        message = {"id": "m", "type": "message", "role": "assistant", "model": "scripted", "content": []}
        self.send({"type": "message_start", "message": {**message, "usage": usage}})
        blocks = [({"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces])]
        for number, (name, arguments) in enumerate(reply.tools):
            delta = {"type": "input_json_delta", "partial_json": as_json(arguments)}
            blocks.append(({"type": "tool_use", "id": f"call{number}", "name": name, "input": {}}, [delta]))
        for index, (block, deltas) in enumerate(blocks):
            self.send({"type": "content_block_start", "index": index, "content_block": block})
            for delta in deltas:
                self.send({"type": "content_block_delta", "index": index, "delta": delta})
            self.send({"type": "content_block_stop", "index": index})
        self.pause(reply)
        if not reply.cut:
            stop = reply.stop or ("tool_use" if reply.tools else "end_turn")
            self.send({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}})
            self.send({"type": "message_stop"})

    def openai(self, reply, pieces):
        def chunk(delta, finish=None):
            self.send({"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

        for piece in pieces:
            chunk({"content": piece})
        for number, (name, arguments) in enumerate(reply.tools):
            chunk({"tool_calls": [{"index": number, "id": f"call{number}", "function": {"name": name}}]})
            chunk({"tool_calls": [{"index": number, "function": {"arguments": as_json(arguments)}}]})
        self.pause(reply)
        if not reply.cut:
            stops = {"refusal": "content_filter", "max_tokens": "length"}
            chunk({}, stops.get(reply.stop) or ("tool_calls" if reply.tools else "stop"))
            self.send({"id": "c", "choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})
            self.wfile.write(b"data: [DONE]\n\n")


def as_json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)
