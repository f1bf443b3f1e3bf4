"""A loopback server that speaks the providers' streaming protocols, and says what it is told to.

It refuses what the real servers refuse. `like` picks one whose ways differ, as their docs and bug reports give them.
"""

import html
import json
import re
import threading
import time
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from provider_rules import ENCRYPTED, SIGNATURE, THOUGHT, refusal_of

from corpus_server.agent.llm.judge_test import TEST


@dataclass
class Reply:
    """In `text`, `{some words}` becomes the marker of the passage that holds those words."""

    text: str = ""  # or a function of the request
    tools: list = field(default_factory=list)  # (name, arguments)
    status: int = 200
    error: str = "refused scripted-key"
    stop: str | None = None
    cut: bool = False
    hold: threading.Event | None = None  # waited for after the text
    seconds: float = 0.0


def text_of(value):
    if isinstance(value, dict):
        return "\n".join(map(text_of, value.values()))
    return "\n".join(map(text_of, value)) if isinstance(value, list) else str(value)


def system_of(request):
    if "system" in request:
        return request["system"][0]["text"]
    return request.get("instructions") or request["messages"][0]["content"]


def messages_of(request):
    return [message for message in request.get("input") or request["messages"] if message.get("role") != "system"]


def passages(request):
    return {int(n): body for n, body in re.findall(r'<passage n="(\d+)"(.*?)</passage>', text_of(request), re.S)}


def claims(request):
    """The sentences of a request for a second opinion, by their numbers."""
    found = re.findall(r'<claim n="(\d+)"[^>]*>(.*?)</claim>', text_of(messages_of(request)), re.S)
    return {int(n): html.unescape(sentence) for n, sentence in found}


def judging(verdict):
    """A judge's reply, from a function that gives "yes" or "no, …" for a sentence."""
    return Reply(lambda request: "\n".join(f"{n}: {verdict(claim)}" for n, claim in claims(request).items()))


def refusing(*words):
    """A judge that passes the built-in test, and then says no to each sentence that has one of these words."""
    false = [*words, *(claim.sentence for claim in TEST.claims if not claim.supported)]
    return judging(lambda claim: "no, the passage differs" if any(word in claim for word in false) else "yes")


ALWAYS_YES = judging(lambda claim: "yes")


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *replies, like="", judge=ALWAYS_YES):
        """The last reply is repeated. `judge` answers the requests for a second opinion, which are kept in `appeals`.

        The usual one fails the built-in test, and the site then has no judge.
        """
        self.replies = [Reply(reply) if isinstance(reply, str) else reply for reply in replies or ["Hello."]]
        self.like = like
        self.judge = judge
        self.requests = []
        self.appeals = []
        self.headers = []
        self.refusals = []
        self.abandoned = threading.Event()

    def reply_to(self, request):
        if claims(request):
            self.appeals.append(request)
            return self.judge
        self.requests.append(request)
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]

    def environment(self, provider="anthropic", second_opinion="off"):
        chosen = {"PROVIDER": "openai", "OPENAI_API": provider} if provider == "responses" else {"PROVIDER": provider}
        return chosen | {
            "BASE_URL": self.url,
            "API_KEY": "scripted-key",
            "MODEL": "scripted",
            "SECOND_OPINION": second_opinion,
        }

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
        protocol = self.path.rpartition("/")[2]
        refusal = refusal_of(protocol, model.like, request)
        if refusal:
            model.refusals.append(refusal)
            return self.fail(400, refusal)
        abandoned = model.abandoned
        reply = model.reply_to(request)
        model.headers.append({name.lower(): value for name, value in self.headers.items()})
        if reply.status != 200:
            return self.fail(reply.status, reply.error)
        self.begin(200, "text/event-stream")
        shown = passages(request)
        if callable(reply.text):
            text = reply.text(request)
        else:
            try:
                text = re.sub(r"\{(.+?)\}", lambda m: f"[{next(n for n in shown if m[1] in shown[n])}]", reply.text)
            except StopIteration:
                return self.fail(500, "The scripted reply cites a passage that was not shown.")
        pieces = [text[start : start + 12] for start in range(0, len(text), 12)]
        try:
            {"messages": self.anthropic, "completions": self.chat, "responses": self.openai}[protocol](reply, pieces)
        except OSError:
            abandoned.set()
        return None

    def begin(self, status, kind):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("retry-after", "3600")
        self.end_headers()

    def fail(self, status, message):
        self.begin(status, "application/json")
        self.wfile.write(json.dumps({"error": {"type": "error", "message": message}}).encode())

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
        thinking = [
            {"type": "thinking_delta", "thinking": THOUGHT},
            {"type": "signature_delta", "signature": SIGNATURE},
        ]
        blocks = [({"type": "thinking", "thinking": "", "signature": ""}, thinking)]
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces]))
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
        for piece in pieces:
            self.send({"type": "response.output_text.delta", "delta": piece})
        self.pause(reply)
        text = {"type": "output_text", "text": "".join(pieces), "annotations": []}
        output = [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": ENCRYPTED},
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]},
            *(
                {
                    "type": "function_call",
                    "id": f"fc_{n}",
                    "call_id": f"call{n}",
                    "name": name,
                    "arguments": as_json(given),
                }
                for n, (name, given) in enumerate(reply.tools)
            ),
        ]
        reason = {"refusal": "content_filter", "max_tokens": "max_output_tokens"}.get(reply.stop)
        status = "incomplete" if reason else "completed"
        response = {"status": status, "output": output, "incomplete_details": reason and {"reason": reason}}
        if not reply.cut:
            usage = {"input_tokens": 100, "output_tokens": 20}
            self.send({"type": f"response.{status}", "response": response | {"usage": usage}})

    def chat(self, reply, pieces):
        like = self.server.like

        def chunk(delta, finish=None):
            self.send({"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
            if like == "azure":
                self.send({"id": "", "choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]})

        if like == "deepseek":
            chunk({"reasoning_content": THOUGHT[:5]})
            chunk({"reasoning_content": THOUGHT[5:]})
        for piece in pieces:
            chunk({"content": piece})
        for number, (name, arguments) in enumerate(reply.tools):
            if like == "gemini":
                signed = {} if number else {"extra_content": {"google": {"thought_signature": SIGNATURE}}}
                chunk(
                    {"tool_calls": [{"id": "", "function": {"name": name, "arguments": as_json(arguments)}, **signed}]}
                )
                reply = replace(reply, stop="stop")
            else:
                chunk({"tool_calls": [{"index": number, "id": f"call{number}", "function": {"name": name}}]})
                chunk({"tool_calls": [{"index": number, "function": {"arguments": as_json(arguments)}}]})
        self.pause(reply)
        if not reply.cut:
            stops = {"refusal": "content_filter", "max_tokens": "length", "stop": "stop"}
            chunk({}, stops.get(reply.stop) or ("tool_calls" if reply.tools else "stop"))
            self.send({"id": "c", "choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})
            self.wfile.write(b"data: [DONE]\n\n")


def as_json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)
