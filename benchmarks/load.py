"""A crowd, on loopback, with a scripted model that takes four seconds. Each part is bounded in count.

python benchmarks/load.py SET [crowd] [memory] [memory-without-models] [scale]
"""

import asyncio
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import psutil
import uvloop
from bare_client import fetch, turn
from common import free_port, listening, open_to_all, report, serving

from corpus_server.evaluation import read_cases

MODEL_SECONDS = 4
CROWD = 200
TURNS = 2000
FOR_A_CROWD = {
    "ASKME_DAILY_TOKENS": str(10**12),
    "ASKME_MAX_CONCURRENT_TURNS": str(CROWD),
    "ASKME_SECOND_OPINION": "on",
}


def seconds_per_call(turns):
    return [turn.seconds / turn.model_calls for turn in turns if turn.model_calls]


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


@contextmanager
def slow_provider(seconds):
    """Run a provider that takes this long, and give the variables that make a server use it."""
    port = free_port()
    script = Path(__file__).resolve().with_name("slow_provider.py")
    with listening([sys.executable, str(script), str(port), str(seconds)], port, "/"):
        yield {
            "ASKME_PROVIDER": "anthropic",
            "ASKME_BASE_URL": f"http://127.0.0.1:{port}",
            "ASKME_API_KEY": "scripted",
        }


async def crowd(folder, questions):
    """Report the wait of one visitor and of a crowd, each beside that of asking the provider directly."""
    with (
        slow_provider(MODEL_SECONDS) as provider,
        open_to_all(folder / "notes", search="sqlite") as settings,
        serving(settings, **provider, **FOR_A_CROWD) as (url, _),
    ):
        direct_call = partial(fetch, provider["ASKME_BASE_URL"], "/", {})
        direct_crowd = [reply.seconds for reply in await asyncio.gather(*(direct_call() for _ in range(CROWD)))]
        alone = seconds_per_call([await turn(url, question) for question in questions[-7:]])
        report("one visitor, for each call", statistics.median(alone), (await direct_call()).seconds, "s", "1.06x")

        asking = asyncio.gather(*(turn(url, question) for question in questions[:CROWD]))
        page = re.search(r'href="(/wiki/[^"]+)"', (await fetch(url, "/wiki")).text)[1]
        page_milliseconds = []
        while not asking.done():
            page_milliseconds.append(1000 * (await fetch(url, page)).seconds)
            await asyncio.sleep(0.05)
    turns = asking.result()
    report(
        f"{CROWD} at once, 95th percentile, for each call", p95(seconds_per_call(turns)), p95(direct_crowd), "s", "2x"
    )
    print(f"  turns by their calls: {Counter(done.model_calls for done in turns)}; none failed")
    usual = statistics.median(page_milliseconds)
    print(f"  a note page meanwhile: median {usual:.0f} ms, slowest {max(page_milliseconds):.0f} ms")


def megabytes(process):
    server = psutil.Process(process.pid)
    return sum(part.memory_info().rss for part in (server, *server.children())) / 1e6


async def memory(folder, questions, local_models=True):
    """Print the memory of the server and its children, after every 500 turns."""
    target = 600 if local_models else 400
    next_questions = cycle(questions)
    with (
        slow_provider(0) as provider,
        open_to_all(folder / "notes", search="sqlite", local_models=local_models) as settings,
        serving(settings, **provider, **FOR_A_CROWD) as (url, server),
    ):
        for done in range(10, TURNS + 1, 10):
            await asyncio.gather(*(turn(url, question) for question in islice(next_questions, 10)))
            if done % 500 == 0:
                print(f"after {done} turns: {megabytes(server):.0f} MB (target {target})", flush=True)


async def costs_of(notes, questions):
    """Return a site's seconds to start, its megabytes, and a search's milliseconds."""
    with open_to_all(notes, search="sqlite", local_models=False) as settings:
        start = time.perf_counter()
        with serving(settings) as (url, server):
            start_seconds = time.perf_counter() - start
            replies = [await fetch(url, "/api/tools/corpus_search", {"query": query}) for query in questions[:200]]
            return start_seconds, megabytes(server), 1000 * statistics.median(reply.seconds for reply in replies)


async def scale(folder, questions):
    """Report what ten copies of the notes cost, beside one."""
    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(10):
            shutil.copytree(folder / "notes", Path(scratch, str(copy)))
        small = await costs_of(folder / "notes", questions)
        large = await costs_of(Path(scratch), questions)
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
