"""A bare HTTP client for loopback, which leaves the processor to the server that is measured."""

import asyncio
import json
import re
import time
from typing import NamedTuple


class Reply(NamedTuple):
    seconds: float
    text: str  # with the status line and the headers

    @property
    def status(self):
        return self.text.partition(" ")[2][:3]

    def json(self):
        return json.loads(self.text.rpartition("\n")[2])


class Turn(NamedTuple):
    seconds: float
    model_calls: int  # 0 for a quoted answer


class Conversation(NamedTuple):
    url: str
    path: str
    cookie: str
    address: str

    async def ask(self, question, patience=120):
        return await fetch(self.url, self.path, {"question": question}, self.cookie, self.address, patience)


async def fetch(url, path, body=None, cookie="", address="127.0.0.1", patience=120):
    """Send a GET, or with a body a POST, from the given address. Give up after `patience` seconds."""
    start = time.perf_counter()
    port = int(url.rpartition(":")[2])
    reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(address, 0))
    method = "GET" if body is None else "POST"
    content = "" if body is None else json.dumps(body)
    lines = [
        f"{method} {path} HTTP/1.1",
        "Host: x",
        "Connection: close",
        f"Cookie: {cookie}",
        "Content-Type: application/json",
        f"Content-Length: {len(content)}",
        "",
        content,
    ]
    writer.write("\r\n".join(lines).encode())
    try:
        reply = await asyncio.wait_for(reader.read(), patience)
    finally:
        writer.close()
    return Reply(time.perf_counter() - start, reply.decode())


async def begin(url, address="127.0.0.1"):
    """Begin a conversation as a new visitor. A refusal raises LookupError."""
    reply = await fetch(url, "/api/conversations", {}, address=address)
    path = f"/api/conversations/{reply.json()['id']}/turns"
    return Conversation(url, path, re.search(r"askme_visitor=[^;]+", reply.text)[0], address)


async def turn(url, question, address="127.0.0.1"):
    """Ask one question as a new visitor."""
    start = time.perf_counter()
    conversation = await begin(url, address)
    stream = (await conversation.ask(question)).text
    seconds = time.perf_counter() - start
    assert "event: answer" in stream, stream
    if '"mode":"model"' not in stream:
        return Turn(seconds, 0)
    return Turn(seconds, 1 + stream.count('"step":"review"'))
