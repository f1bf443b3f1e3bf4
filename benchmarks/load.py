"""A crowd, on loopback, with a scripted model that takes four seconds. Each part is bounded in count.

python benchmarks/load.py SET [crowd] [memory] [memory-without-models] [scale]
"""

import asyncio
import json
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import psutil
import uvloop
from common import free_port, listening, open_to_all, report, serving

from corpus_server.evaluation import read_cases

MODEL_SECONDS = 4
CROWD = 200
TURNS = 2000
# Answers with a copy of the first passage's start, and with a rewording of it that is appealed. As a judge it says yes.
MODEL = """
import asyncio, json, re, sys, uvicorn

async def app(scope, receive, send):
    body = b""
    while True:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    asked = json.loads(body or "{}").get("messages", [{}])[-1].get("content", "")
    found = re.search(r'<passage n="(\\d+)"[^>]*>([^.<!?\\n]{25,})', asked)
    text = f"{found[2]} [{found[1]}]. As far as I recall, {found[2]} [{found[1]}]." if found else "My notes don't say."
    if "<claim " in asked:
        text = "\\n".join(f"{n}: yes" for n in range(1, asked.count("<claim ") + 1))
    start = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": {"input_tokens": 900, "output_tokens": 1}}
    events = [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text[i : i + 40]}} for i in range(0, len(text), 40)),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 40}},
        {"type": "message_stop"},
    ]
    await asyncio.sleep(float(sys.argv[2]) if body else 0)
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
    await send({"type": "http.response.body", "body": "".join(f"event: {e['type']}\\ndata: {json.dumps(e)}\\n\\n" for e in events).encode()})

uvicorn.run(app, port=int(sys.argv[1]), lifespan="off", access_log=False)
"""


async def fetch(url, path, body=None, cookie="", address="127.0.0.1", patience=120):
    """A bare HTTP client, which leaves the two cores to the server. Gives the seconds and the raw reply."""
    start = time.perf_counter()
    reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]), local_addr=(address, 0))
    content = b"" if body is None else json.dumps(body).encode()
    head = (
        f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\nCookie: {cookie}\r\n"
    )
    writer.write(f"{head}Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n".encode() + content)
    try:
        reply = await asyncio.wait_for(reader.read(), patience)
    finally:
        writer.close()
    return time.perf_counter() - start, reply.decode()


async def begin(url, address="127.0.0.1"):
    """Gives the seconds, the path to ask at, and the cookie. A refusal raises LookupError."""
    seconds, reply = await fetch(url, "/api/conversations", {}, address=address)
    path = f"/api/conversations/{json.loads(reply.rpartition(chr(10))[2])['id']}/turns"
    return seconds, path, re.search(r"askme_visitor=[^;]+", reply)[0]


async def turn(url, question, address="127.0.0.1"):
    """Gives the seconds, and the calls that a worded answer took."""
    opening, path, cookie = await begin(url, address)
    seconds, stream = await fetch(url, path, {"question": question}, cookie, address)
    assert "event: answer" in stream, stream
    return opening + seconds, 1 + stream.count('"step":"review"') if '"mode":"model"' in stream else 0


def per_call(turns):
    return [seconds / calls for seconds, calls in turns if calls]


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def with_model(seconds):
    port = free_port()
    variables = {"PROVIDER": "anthropic", "BASE_URL": f"http://127.0.0.1:{port}", "API_KEY": "scripted"}
    variables |= {"DAILY_TOKENS": str(10**12), "MAX_CONCURRENT_TURNS": str(CROWD), "SECOND_OPINION": "on"}
    model = listening([sys.executable, "-c", MODEL, str(port), str(seconds)], port, "/")
    return model, variables["BASE_URL"], {f"ASKME_{name}": value for name, value in variables.items()}


async def crowd(folder, questions):
    model, model_url, variables = with_model(MODEL_SECONDS)
    with model, open_to_all(folder / "notes", search="sqlite") as settings, serving(settings, **variables) as (url, _):
        direct = [seconds for seconds, _ in await asyncio.gather(*(fetch(model_url, "/", {}) for _ in range(CROWD)))]
        alone = [await turn(url, question) for question in questions[-7:]]
        report(
            "one visitor, for each call",
            statistics.median(per_call(alone)),
            (await fetch(model_url, "/", {}))[0],
            "s",
            "1.06x",
        )
        asking = asyncio.gather(*(turn(url, question) for question in questions[:CROWD]))
        page = re.search(r'href="(/wiki/[^"]+)"', (await fetch(url, "/wiki"))[1])[1]
        pages = []
        while not asking.done():
            pages.append((await fetch(url, page))[0])
            await asyncio.sleep(0.05)
        report(
            f"{CROWD} at once, 95th percentile, for each call",
            p95(per_call(asking.result())),
            p95(direct),
            "s",
            "2x",
        )
        print(f"  turns by their calls: {Counter(calls for _, calls in asking.result())}; none failed")
        print(
            f"  a note page meanwhile: median {1000 * statistics.median(pages):.0f} ms, slowest {1000 * max(pages):.0f} ms"
        )


def megabytes(process):
    server = psutil.Process(process.pid)
    return sum(one.memory_info().rss for one in (server, *server.children())) / 1e6


async def memory(folder, questions, local_models=True):
    model, _, variables = with_model(0)
    with (
        model,
        open_to_all(folder / "notes", search="sqlite", local_models=local_models) as settings,
        serving(settings, **variables) as (url, server),
    ):
        for done in range(0, TURNS, 10):
            await asyncio.gather(*(turn(url, questions[(done + n) % len(questions)]) for n in range(10)))
            if (done + 10) % 500 == 0:
                print(
                    f"after {done + 10} turns: {megabytes(server):.0f} MB (target {600 if local_models else 400})",
                    flush=True,
                )


async def scale(folder, questions):
    async def measure(notes):
        with open_to_all(notes, search="sqlite", local_models=False) as settings:
            start = time.perf_counter()
            with serving(settings) as (url, server):
                started = time.perf_counter() - start
                times = [(await fetch(url, "/api/tools/corpus_search", {"query": q}))[0] for q in questions[:200]]
                return started, megabytes(server), 1000 * statistics.median(times)

    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(10):
            for file in (folder / "notes").rglob("*.md"):
                target = Path(scratch, str(copy), file.relative_to(folder / "notes"))
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(file.read_bytes())
        small = await measure(folder / "notes")
        large = await measure(Path(scratch))
    labels = [("first start", "s", "10x"), ("memory", "MB", "10x"), ("search", "ms", "5x")]
    for (name, unit, target), once, tenfold in zip(labels, small, large, strict=True):
        report(f"ten times the notes, {name}", tenfold, once, unit, target)


if __name__ == "__main__":
    chosen = Path(sys.argv[1])
    parts = {
        "crowd": crowd,
        "memory": memory,
        "memory-without-models": partial(memory, local_models=False),
        "scale": scale,
    }
    for part in sys.argv[2:] or parts:
        asked = [case.question for case in read_cases(chosen / "questions.jsonl")]
        uvloop.run(parts[part](chosen, asked))
