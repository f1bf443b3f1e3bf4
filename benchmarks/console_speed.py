"""The console's pages and the export, at 10,000 and at 100,000 stored turns.

    python benchmarks/console_speed.py SET

The set's questions are asked once, and their turns are then stored again and again, over the last 300 days.
"""

import statistics
import sys
import threading
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

import httpx
import psutil
from common import open_to_all, report, serving
from msgspec.structs import replace

from corpus_server import state
from corpus_server.access.tokens import new_id
from corpus_server.console.sign_ins import SignIns
from corpus_server.conversations.review import Review
from corpus_server.conversations.store import Conversations
from corpus_server.evaluation import read_cases

SIZES = (10_000, 100_000)
TURNS_A_CONVERSATION = 4
SPAN_SECONDS = 300 * 86_400
SEARCHES = ("", "?q=team+the", "?q=zebra+crossing", "?q=qz", "?role=recruiter", "?page=20")
PAGES = ("", *(f"/conversations{query}" for query in SEARCHES), "/gaps", "/inbox", "/invites", "/account")


def fill(database, turns, count):
    """Store `count` more turns, which repeat the given ones."""
    store = Conversations(database)
    turn = cycle(turns)
    with database.transaction():
        for at in range(0, count, TURNS_A_CONVERSATION):
            made = store.create(new_id(), "public", None)
            created = time.time() - SPAN_SECONDS * (1 - at / count)
            for _ in range(TURNS_A_CONVERSATION):
                store.save(replace(next(turn), id=new_id(), conversation=made.id, created=created))


def seconds_for(client, path):
    client.get(path).raise_for_status()
    return statistics.median(client.get(path).elapsed.total_seconds() for _ in range(9))


def export(client, server):
    """Download the export. Return its size, and how far the server's memory rose meanwhile, in MB."""
    process = psutil.Process(server.pid)
    done = threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.05):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    with client.stream("GET", "/admin/export.json") as response:
        size = sum(map(len, response.iter_raw()))
    done.set()
    return size / 1e6, (max(sizes) - sizes[0]) / 1e6


def main(folder):
    with (
        open_to_all(folder / "notes", search="sqlite") as settings,
        serving(settings) as (url, server),
        closing(state.connect(settings)) as database,
        httpx.Client(base_url=url, timeout=300) as client,
    ):
        for case in read_cases(folder / "questions.jsonl"):
            made = client.post("/api/conversations").json()["id"]
            client.post(f"/api/conversations/{made}/turns", json={"question": case.question})
        turns = []
        for exported in Review(database).export():
            turns += exported.turns
        client.get("/admin/login", params={"token": SignIns(database).issue("link")[1]})
        times = []
        for before, size in zip((0, *SIZES), SIZES, strict=False):
            fill(database, turns, size - before)
            times.append([1000 * seconds_for(client, f"/admin{page}") for page in PAGES])
        for page, small, large in zip(PAGES, *times, strict=True):
            report(f"/admin{page}", large, small, "ms", "2x")
        size, growth = export(client, server)
        print(f"the export: {size:.0f} MB, for which the server took {growth:.0f} MB more")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
