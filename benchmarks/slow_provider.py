"""A provider that takes a set time, and costs the processor almost nothing.

    python benchmarks/slow_provider.py PORT SECONDS

It answers with a copy of the first passage's start, and with a rewording of that, which is appealed. As a judge, it says yes.
"""

import asyncio
import json
import re
import sys
from functools import partial

import uvicorn

PIECE_CHARACTERS = 40


def text_for(request):
    asked = request.get("messages", [{}])[-1].get("content", "")
    claims = asked.count("<claim ")
    if claims:
        return "\n".join(f"{number}: yes" for number in range(1, claims + 1))
    passage = re.search(r'<passage n="(\d+)"[^>]*>([^.<!?\n]{25,})', asked)
    if not passage:
        return "My notes don't say."
    number, words = passage.groups()
    return f"{words} [{number}]. As far as I recall, {words} [{number}]."


def events_for(text):
    """Yield the events of Anthropic's protocol that stream this text."""
    usage = {"input_tokens": 900, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    for start in range(0, len(text), PIECE_CHARACTERS):
        delta = {"type": "text_delta", "text": text[start : start + PIECE_CHARACTERS]}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 40}}
    yield {"type": "message_stop"}


async def app(seconds, scope, receive, send):
    body = b""
    while True:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    events = events_for(text_for(json.loads(body or "{}")))
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    if body:
        await asyncio.sleep(seconds)
    await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
    await send({"type": "http.response.body", "body": stream.encode()})


if __name__ == "__main__":
    port, seconds = sys.argv[1:]
    uvicorn.run(partial(app, float(seconds)), port=int(port), interface="asgi3", lifespan="off", access_log=False)
